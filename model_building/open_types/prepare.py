"""Assemble the training examples from labeled corpora and distant supervision."""

import json
import re
from pathlib import Path

from model_building.open_types.corpora import read_train_corpora
from model_building.open_types.distant import DistantLabeler, label_wikipedia
from model_building.open_types.examples import Corpora
from model_building.open_types.subtypes import add_subtypes
from model_building.open_types.wordnet import NounTaxonomy

_NON_ALPHANUMERIC = re.compile(r"[\W_]+")


def _normalize_text(text: str) -> str:
    return _NON_ALPHANUMERIC.sub("", text).lower()


def _read_test_sentences(directory: Path) -> set[str]:
    sentences = set()
    for path in [*directory.glob("*.jsonl"), *directory.glob("open-types/*.jsonl")]:
        with path.open(encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                sentences.update([row["text"], *re.split(r"(?<=[.!?])\s+|\n", row["text"])])
    return set(map(_normalize_text, sentences))


def normalize_spans(corpora: Corpora, nationalities_path: Path) -> None:
    """Drop a leading "the" from spans, and retype the demonyms that are labeled as locations."""
    nationalities = set(json.loads(nationalities_path.read_bytes())["nationalities"])
    for words, spans, _ in (example for examples in corpora.values() for example in examples):
        for index, span in enumerate(spans):
            name = words[span.start : span.end]
            if len(name) > 1 and name[0] == "the":
                spans[index] = span._replace(start=span.start + 1)
            elif " ".join(name) in nationalities and span.types[-1].startswith("location"):
                spans[index] = span._replace(types=["nationality|demonym"], subtypes=[])


def prepare_corpora(data_directory: Path, wordnet_directory: Path, test_directory: Path) -> Corpora:
    """Return all training examples, less the sentences of the test sets in `test_directory`."""
    corpora, wordnet = read_train_corpora(data_directory), NounTaxonomy(wordnet_directory)
    cities_path = data_directory / "gazetteers/world-cities.csv.gz"
    labeler = DistantLabeler(wordnet, add_subtypes(corpora["few-nerd"], wordnet, cities_path))
    other_text = {name: corpora[name] for name in ("few-nerd", "docred", "multiconer2-en")}
    corpora |= label_wikipedia(data_directory / "text-wikipedia-en", labeler, other_text)
    normalize_spans(corpora, data_directory / "gazetteers/corpora/nationalities.json")
    excluded = _read_test_sentences(test_directory)
    return {
        name: [row for row in examples if _normalize_text("".join(row.words)) not in excluded]
        for name, examples in corpora.items()
    }
