"""Taggers that wrap outside models, which are slow but find types from their names."""
