import pytest

import onoma
from onoma import Entity, OnomaError


class RecordingTagger(onoma.Tagger):
    """Finds the words of a table of labels and scores, and records the texts that it tags."""

    def __init__(self, **predictions):
        self.predictions = predictions
        self.texts = []
        self.labels = tuple(dict.fromkeys(label for label, _ in predictions.values()))

    def find(self, docs):
        self.texts += [doc.text for doc in docs]
        return [sorted(self.iterate_entities(doc.text)) for doc in docs]

    def iterate_entities(self, text):
        for word, (label, score) in self.predictions.items():
            start = text.find(word)
            if start >= 0:
                yield Entity(start, start + len(word), label, word, score)


@pytest.mark.parametrize(
    ("threshold", "expected_texts", "expected_labels"),
    [
        (0, [], "PER LOC DATE LOC"),
        (0.6, ["We saw Holt in May."], "PER PER DATE LOC"),
        (1, ["Mira left.", "We saw Holt in May.", "Oslo is far."], "PER PER DATE ORG"),
    ],
)
def test_cascade_routes_only_uncertain_sentences(threshold, expected_texts, expected_labels):
    fast = RecordingTagger(
        Mira=("PER", 0.9), Holt=("LOC", 0.5), May=("DATE", 0.1), Oslo=("LOC", 0.7)
    )
    slow = RecordingTagger(Mira=("PER", 1), Holt=("PER", 1), Oslo=("ORG", 1), Velm=("LOC", 1))
    cascade = onoma.cascade(fast, slow, threshold)

    doc = cascade("Mira left. It rained. We saw Holt in May. Oslo is far.")

    assert slow.texts == expected_texts
    assert [entity.label for entity in doc.entities] == expected_labels.split()


def test_saved_cascade_uses_labels_of_slow_model(bundled, corpus, cli, tmp_path):
    slow = onoma.train(corpus(60, 0, ["{PER} is {MISC} ."], MISC=["French", "Thai"]), "crf")
    slow.save(tmp_path / "slow")
    text = "Mira Holt is French."

    onoma.cascade(bundled, slow, 0.1).save(tmp_path / "cascade")

    entities = onoma.load(tmp_path / "cascade")(text).entities
    assert [entity.label for entity in entities] == ["PER", "MISC"]
    assert '"MISC"' in cli("tag", "--slow", "slow", "--sure", 1, "-t", text).stdout


def test_cascade_rejects_models_without_common_label(bundled):
    with pytest.raises(OnomaError, match="share no label"):
        onoma.cascade(bundled, RecordingTagger(flu=("DISEASE", 1)))
