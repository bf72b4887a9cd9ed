"""The builds of the coreference ranker and the name lexicon."""
