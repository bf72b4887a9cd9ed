"""Phrase and token-pattern matching."""
