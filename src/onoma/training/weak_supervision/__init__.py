"""Weak supervision: training data from seed names, translations and noisy sources."""
