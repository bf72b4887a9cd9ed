"""Redaction of files in their own format."""
