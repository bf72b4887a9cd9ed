"""Formats that store annotations."""
