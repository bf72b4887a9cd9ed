"""The build of the learned part of the PII tagger."""
