"""Selection of sentences to annotate."""
