"""Taggers that wrap other taggers."""
