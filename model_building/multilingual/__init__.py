"""The multilingual student."""
