"""Serve a spaCy model through onoma's server.

spacy_server.py MODEL
"""

import sys

import spacy_ner

from onoma import Entity, Tagger
from onoma.server import serve


class SpacyTagger(Tagger):
    """A spaCy model as a tagger."""

    def __init__(self, model):
        self.nlp = spacy_ner.load_ner(model)
        self.labels = self.nlp.get_pipe("ner").labels

    def find(self, docs):
        """Return the entities of each document."""
        tagged = self.nlp.pipe(doc.text for doc in docs)
        return [[Entity(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in tagged]


serve(SpacyTagger(sys.argv[1]), port=0)
