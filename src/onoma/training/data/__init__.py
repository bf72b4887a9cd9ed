"""Validation and encoding of training data."""
