"""Tokenization, sentence splitting and text normalization."""
