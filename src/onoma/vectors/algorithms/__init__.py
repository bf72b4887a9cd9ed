"""Algorithms that train word vectors and clusters."""
