"""Readers of the labeled corpora, which name each label as `type_names.toml` says."""

import json
import lzma
import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import batched, pairwise
from pathlib import Path

import numpy as np

from model_building.open_types.examples import Corpora, SpanExample, TypedSpan
from onoma.text.tokenizer import tokenize

TRAIN_CORPORA = (
    *("few-nerd", "multiconer2-en", "sgd-slots", "snips", "stackoverflow-ner", "skillspan"),
    *("wet-lab-protocols", "bionlp/BioNLP11ID", "bionlp/BioNLP13CG", "bionlp/BioNLP13PC"),
    "bionlp/CRAFT",
)
DEV_FILES = {
    "figer-gold": "figer-gold/wfb-dev.jsonl.xz",
    "slurp": "slurp/dev.jsonl.xz",
    "tasteset": "tasteset/all.jsonl.xz",
}
DEV_TYPE_COUNT = 20
DEV_EXAMPLE_COUNT = 400
TYPE_NAMES = tomllib.loads(Path(__file__).with_name("type_names.toml").read_text("utf-8"))
_GENERAL_SLOTS = {"date": "date", "time": "time", "city": "city", "fare": "price", "price": "price"}

type LabeledText = tuple[str, Sequence[tuple[int, int, str]]]


@cache
def get_types(corpus: str, label: str) -> list[str]:
    """Return the types of a corpus's `label`, from specific to general."""
    if corpus in ("sgd-slots", "figer-gold"):
        label = re.split(r"[./]", label)[-1]
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", label).lower()
    types = TYPE_NAMES.get(corpus, {}).get(label, name).split(" > ")
    if corpus == "sgd-slots":
        types += [_GENERAL_SLOTS[word] for word in name.split() if word in _GENERAL_SLOTS]
    return [synonyms for synonyms in dict.fromkeys(types) if synonyms]


def tokenize_texts(corpus: str, rows: Sequence[LabeledText]) -> list[SpanExample]:
    """Convert character offsets to word indexes, widening spans that end inside a word."""
    examples = []
    for batch in batched(rows, 5000, strict=False):
        tokens = tokenize([text for text, _ in batch])
        words = tokens.get_words(np.arange(len(tokens)))
        bounds = zip(
            pairwise(tokens.token_offsets.tolist()), tokens.text_offsets.tolist(), strict=False
        )
        for (_, entities), ((first_word, end_word), offset) in zip(batch, bounds, strict=True):
            spans = [
                TypedSpan(
                    int(tokens.ends.searchsorted(offset + start, "right")) - first_word,
                    int(tokens.starts.searchsorted(offset + end)) - first_word,
                    types,
                    [],
                )
                for start, end, label in entities
                if (types := get_types(corpus, label))
            ]
            if first_word < end_word:
                examples.append(SpanExample(words[first_word:end_word], spans))
    return examples


def _read_jsonl(path: Path) -> list[LabeledText]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [(row["text"], row["entities"]) for row in map(json.loads, lines)]


def _read_docred(directory: Path) -> Iterator[LabeledText]:
    for path in sorted(directory.glob("*.json")):
        for document in json.loads(path.read_bytes()):
            mentions = [mention for cluster in document["vertexSet"] for mention in cluster]
            for index, words in enumerate(document["sents"]):
                offsets = np.cumsum([0, *(len(word) + 1 for word in words)]).tolist()
                entities = {
                    (offsets[mention["pos"][0]], offsets[mention["pos"][1]] - 1, mention["type"])
                    for mention in mentions
                    if mention["sent_id"] == index
                }
                yield " ".join(words), sorted(entities)


def _read_tab(directory: Path) -> Iterator[LabeledText]:
    for document in json.loads(lzma.decompress((directory / "echr_train.json.xz").read_bytes())):
        mentions = next(iter(document["annotations"].values()))["entity_mentions"]
        for line in re.finditer(r".{40,}", document["text"]):
            start, end = line.span()
            entities = [
                (
                    mention["start_offset"] - start,
                    mention["end_offset"] - start,
                    mention["entity_type"],
                )
                for mention in mentions
                if start <= mention["start_offset"] and mention["end_offset"] <= end
            ]
            yield line[0], entities


def read_train_corpora(data_directory: Path) -> Corpora:
    """Read the training corpora, keeping one in five of the sentences without entities."""
    rows = {
        Path(name).name: [
            row
            for path in sorted((data_directory / name).glob("*.jsonl.xz"))
            for row in _read_jsonl(path)
        ]
        for name in TRAIN_CORPORA
    }
    rows["docred"] = list(_read_docred(data_directory / "docred"))
    rows["tab"] = list(_read_tab(data_directory / "tab"))
    return {
        name: tokenize_texts(name, [row for i, row in enumerate(texts) if row[1] or i % 5 == 0])
        for name, texts in rows.items()
    }


def read_dev_corpora(data_directory: Path) -> Corpora:
    """Read the held-out corpora, each with only its most frequent types."""
    corpora = {}
    for name, path in DEV_FILES.items():
        rows = _read_jsonl(data_directory / path)
        labels, counts = np.unique([e[2] for row in rows for e in row[1]], return_counts=True)
        frequent_labels = set(labels[np.argsort(-counts, kind="stable")[:DEV_TYPE_COUNT]])
        rows = [(text, [e for e in entities if e[2] in frequent_labels]) for text, entities in rows]
        corpora[name] = tokenize_texts(name, rows[:: max(len(rows) // DEV_EXAMPLE_COUNT, 1)])
    return corpora
