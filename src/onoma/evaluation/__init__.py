"""Scores, significance tests and corpus audits."""
