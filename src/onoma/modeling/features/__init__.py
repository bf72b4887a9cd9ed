"""Feature extraction from tokens."""
