"""Adapters that run any tagger inside spaCy, Presidio and Ray."""
