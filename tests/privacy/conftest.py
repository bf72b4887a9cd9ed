import pytest

from onoma import Entity, Tagger
from onoma.pretrained.pii import add_pii
from onoma.taggers.pii.tagger import PIITagger


class FirstMatchTagger(Tagger):
    """Finds only the first occurrence in a text of each of its names."""

    labels = ("PER", "ORG", "LOC")

    def __init__(self, labels_by_name):
        self._labels_by_name = labels_by_name

    def find(self, docs):
        return [
            sorted(
                Entity(start, start + len(name), label, name)
                for name, label in self._labels_by_name.items()
                if (start := doc.text.find(name)) >= 0
            )
            for doc in docs
        ]


@pytest.fixture(scope="session")
def make_tagger():
    """Return a factory of taggers that have the PII rules and some names, but no learned model."""
    artifact = add_pii().to_model()
    artifact.settings["min_scores"] = dict.fromkeys(artifact.settings["min_scores"], 2.0)

    def create_tagger(*people, **labels_by_name):
        return PIITagger(artifact, FirstMatchTagger(dict.fromkeys(people, "PER") | labels_by_name))

    return create_tagger


@pytest.fixture(scope="session")
def tagger(make_tagger):
    return make_tagger("Mira Holt")
