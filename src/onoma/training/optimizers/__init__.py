"""Optimizers for linear models."""
