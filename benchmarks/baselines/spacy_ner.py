"""A spaCy model with only its entity recognizer."""

import spacy

UNUSED_COMPONENTS = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]


def load_ner(model):
    """Load a spaCy model without its other components."""
    return spacy.load(model, exclude=UNUSED_COMPONENTS)
