"""One `Tagger` for each model family."""
