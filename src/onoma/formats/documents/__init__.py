"""Formats that store unannotated documents."""
