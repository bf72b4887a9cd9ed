"""Classification of names by topic signatures."""

import pytest

from onoma import ConfigError
from onoma.training.weak_supervision.candidates import CandidateMentions
from onoma.training.weak_supervision.wordnet import classify_by_topic_signatures

SYNSETS = {
    1: "person 0 001 ~ 3 n 0000",
    2: "place 0 001 ~i 4 n 0000",
    3: "Holt 0 000",
    4: "Velm 0 000",
}
TEXTS = [f"we asked {name} , who smiled" for name in ("Holt", "Ruiz")]
TEXTS += [f"rain fell in {name} ." for name in ("Velm", "Arden")]


@pytest.fixture
def wordnet_directory(tmp_path):
    data = [f"{offset} 03 n 01 {fields} | gloss\n" for offset, fields in SYNSETS.items()]
    index = [
        f"{fields.split()[0].lower()} n 1 0 1 0 {offset}\n" for offset, fields in SYNSETS.items()
    ]
    (tmp_path / "data.noun").write_text("  1 licence\n" + "".join(data))
    (tmp_path / "index.noun").write_text("".join(index))
    return tmp_path


def test_classify_by_topic_signatures_labels_unlisted_names(wordnet_directory):
    candidates = CandidateMentions(TEXTS * 3, [])
    classes = {"person": "PER", "place": "LOC"}
    actual = classify_by_topic_signatures(candidates, classes, wordnet_directory)
    assert {(seed.name, seed.label) for seed in actual} >= {("Ruiz", "PER"), ("Arden", "LOC")}
    assert len(actual) == 4


def test_classify_by_topic_signatures_rejects_unknown_noun(wordnet_directory):
    candidates = CandidateMentions(TEXTS, [])
    with pytest.raises(ConfigError, match="no noun 'places'"):
        classify_by_topic_signatures(candidates, {"places": "LOC"}, wordnet_directory)
