"""Joint entity recognition and linking."""
