"""Readers and writers for document and corpus formats."""
