"""Decoders that turn scores into spans."""
