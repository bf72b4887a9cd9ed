"""Coreference resolution and entity linking."""
