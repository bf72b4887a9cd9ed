"""Sample data and helpers that the tests of several formats share."""

import json
from pathlib import Path

import onoma
from onoma import Doc, Entity

TEXT = "Mira Holt left Velm"
WORDS = TEXT.split()
TAGS = ["B-PER", "I-PER", "O", "B-LOC"]
ENTITIES = [("Mira Holt", "PER"), ("Velm", "LOC")]
DOC = Doc(
    "Mira Holt left the Bank of Velm.", [Entity(0, 9, "PER"), Entity(19, 31, "ORG")], {"id": "7"}
)
NESTED_DOC = DOC.with_entities([*DOC.entities, Entity(27, 31, "LOC")])


def format_rows(template, tags=TAGS, words=WORDS):
    """Format a line for each token. `template` may use `{i}`, `{word}` and `{tag}`."""
    pairs = enumerate(zip(words, tags, strict=True), 1)
    return "".join(template.format(word=word, tag=tag, i=i) + "\n" for i, (word, tag) in pairs)


def format_record(**record):
    return json.dumps(record) + "\n"


def format_task(*results, text="Mira Holt left Velm", **fields):
    return json.dumps([{"data": {"body": text}, "annotations": [{"result": results, **fields}]}])


def build_result(start, end, text, label="PER"):
    return {
        "type": "labels",
        "value": {"start": start, "end": end, "text": text, "labels": [label]},
    }


def list_entities(docs):
    return [(entity.text, entity.label) for doc in docs for entity in doc.entities]


def list_keys(docs):
    return [entity.key for doc in docs for entity in doc.entities]


def write_and_read(docs, format, directory, **options):
    name = format.removesuffix("-tokens")
    path = Path(directory, f"a.{name}" if name in ("csv", "parquet", "spacy") else "a")
    onoma.write(docs, path, format, **options)
    return onoma.read(path)
