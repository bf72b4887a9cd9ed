"""Features, scorers and decoders."""
