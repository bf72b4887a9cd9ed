"""The openly licensed English corpora and raw text."""

import json
import lzma
import re
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

import onoma
from model_building.en import gold_corpora, label_mapping, raw_corpora
from model_building.passages import LABELS, NAME_LABELS, NUMERIC_LABELS, UNKNOWN_LABEL, Passage
from onoma.pretrained.catalog import ENGLISH_MODEL

FEW_NERD_LABELS = {
    "person": "PER",
    "organization": "ORG",
    "organization-religion": UNKNOWN_LABEL,
    "organization-sportsleague": UNKNOWN_LABEL,
    "location": "LOC",
    "location-GPE": "LOC|NORP",
    "building": "LOC",
    "product": "PRODUCT",
    "product-food": UNKNOWN_LABEL,
    "event": "EVENT",
    "art": "WORK",
    "other": "NORP|PRODUCT|EVENT|WORK|O",
    "other-language": "NORP",
    "other-law": "WORK",
}
"""A fine-grained type that is not listed takes the label of its coarse type."""
_TOKENIZER_SPACE = re.compile(r" (?=[.,;:!?%)\]]|'s\b| )|(?<=[(\[$]) ")
_MIN_SILVER_SCORE = 0.8


def _read_compressed_rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in lzma.decompress(path.read_bytes()).splitlines()]


def read_few_nerd(data: Path) -> Iterator[Passage]:
    """Yield Few-NERD's training sentences, detokenized."""
    annotated_labels = (*NAME_LABELS, "PRODUCT", "EVENT", "WORK")
    for row in _read_compressed_rows(data / "few-nerd/train.jsonl.xz"):
        text = row["text"].replace("``", '" ').replace("''", '" ')
        removed = [match.start() for match in _TOKENIZER_SPACE.finditer(text)]
        spans = []
        for start, end, name in row["entities"]:
            label = FEW_NERD_LABELS.get(name) or FEW_NERD_LABELS[name.split("-")[0]]
            spans.append((*(i - bisect_left(removed, i) for i in (start, end)), label, 1))
        yield Passage(_TOKENIZER_SPACE.sub("", text), spans, "en", "en-fewnerd", annotated_labels)


def read_labeled_corpora(data: Path) -> Iterator[Passage]:
    """Yield annotated documents. The English model adds the labels that a corpus omits."""
    rows = gold_corpora.read_training_passages(data)
    revised_rows = gold_corpora.read_docred(data / "docred/test_revised.json")
    rows += [{"source": "docred", **row} for row in revised_rows]
    docs = onoma.load(ENGLISH_MODEL).pipe(row["text"] for row in rows)
    for row, doc in zip(rows, docs, strict=True):
        spans = label_mapping.merge_annotations(
            row | {"teacher_spans": [entity.key for entity in doc.entities]}
        )
        yield Passage(row["text"], [(*x, 1) for x in spans], "en", f"en-{row['source']}", LABELS)


def read_dev_corpora(data: Path) -> Iterator[Passage]:
    """Yield the dev documents, except CoNLL-2003, whose license is for research only."""
    for row in gold_corpora.read_dev_passages(data):
        if row["source"] != "news":
            spans = [(*span, 1) for span in row["gold_spans"]]
            yield Passage(row["text"], spans, "en", f"en-{row['source']}", NAME_LABELS)


def add_silver_labels(passages: list[Passage]) -> Iterator[Passage]:
    """Label `passages` with the English model, which supplies the numeric labels and NORP."""
    trusted = ("NORP", *NUMERIC_LABELS)
    for doc in onoma.load(ENGLISH_MODEL).pipe(passage.text for passage in passages):
        spans = []
        for entity in doc.entities:
            is_trusted = entity.label in trusted or entity.score > _MIN_SILVER_SCORE
            spans.append(
                (entity.start, entity.end, entity.label if is_trusted else UNKNOWN_LABEL, 1)
            )
        yield Passage(doc.text, spans, "en", "en-silver", (*NAME_LABELS, *trusted))


def read_raw_text(data: Path) -> Iterator[Passage]:
    """Yield passages of news, Wikipedia, web text, comments and court judgments."""
    for row in raw_corpora.read_unlabeled_passages(data):
        yield Passage(row["text"], [], "en", f"en-{row['source']}")
    rows = _read_compressed_rows(data / "text-informal-en/reddit-goemotions.jsonl.xz")
    comments = [row["text"] for row in rows if "[" not in row["text"]]  # "[NAME]" masks a name
    for i in range(0, len(comments), 2):
        yield Passage("\n".join(comments[i : i + 2]), [], "en", "en-reddit")
    for case in json.loads(lzma.decompress((data / "tab/echr_train.json.xz").read_bytes())):
        for text in raw_corpora.join_paragraphs(case["text"].split("\n"), 130, 5):
            yield Passage(text, [], "en", "en-court")
