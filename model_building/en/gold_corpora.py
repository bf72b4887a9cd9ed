"""Readers of the open, human-annotated corpora, as raw text with gold spans.

Each passage is a dict with its `text`, its `gold_spans` and its `source`.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import onoma
from onoma.core.tag_schemes import decode_tags
from onoma.training.data.encoded_corpus import UNKNOWN_LABEL

_CORPUS_LABELS = {
    "PER": "PER person researcher writer musicalartist politician scientist",
    "ORG": "ORG corporation group organisation university band politicalparty",
    "LOC": "LOC location country",
    "PRODUCT": "product",
    "WORK": "creative-work book poem album song",
    "EVENT": "event election",
    UNKNOWN_LABEL: "OTH MISC misc magazine academicjournal conference astronomicalobject",
}
_LABEL_MAP = {name: label for label, names in _CORPUS_LABELS.items() for name in names.split()}
_ATTACHES_LEFT = re.compile(r"[.,;:!?%)\]”]+|n['’]t|['’](?:s|re|ve|ll|d|m)?", re.IGNORECASE)
LabeledSpan = tuple[int, int, str]


def build_detokenized_passage(
    sentences: list[list[str]], spans: list[LabeledSpan], joins_hyphens: bool = False
) -> dict:
    """Join tokens as they would be typed. `spans` index the tokens of all `sentences`."""
    text, token_spans = "", []
    for words in sentences:
        attaches_next, is_in_quotes = not text, False
        for word in words:
            word = {"&amp;": "&", "&gt;": ">", "&lt;": "<"}.get(word, word.strip())
            is_in_quotes ^= word == '"'
            is_joiner = joins_hyphens and word in "-/"
            if not (
                attaches_next
                or is_joiner
                or _ATTACHES_LEFT.fullmatch(word)
                or (word == '"' and not is_in_quotes)
            ):
                text += " "
            token_spans.append((len(text), len(text) + len(word)))
            text += word
            attaches_next = is_joiner or word in "([$£#@“" or (word == '"' and is_in_quotes)
    gold_spans = {
        (token_spans[start_index][0], token_spans[end_index - 1][1], _LABEL_MAP[label])
        for start_index, end_index, label in spans
        if label in _LABEL_MAP
    }
    return {"text": text, "gold_spans": sorted(span for span in gold_spans if span[0] < span[1])}


def read_conll(path: Path) -> Iterator[dict]:
    """Yield a passage for each document of a CoNLL file."""
    for doc in onoma.read(path):
        tokens = [span for sentence in doc.sentences for span in sentence]
        index_by_start = {start: i for i, (start, _) in enumerate(tokens)}
        index_by_end = {end: i for i, (_, end) in enumerate(tokens, 1)}
        spans = [
            (index_by_start[entity.start], index_by_end[entity.end], entity.label)
            for entity in doc.entities
            if entity.start in index_by_start and entity.end in index_by_end
        ]
        yield build_detokenized_passage(
            [
                [doc.text[start_index:end_index] for start_index, end_index in sentence]
                for sentence in doc.sentences
            ],
            spans,
        )


def read_universal_ner(path: Path) -> Iterator[dict]:
    """Yield the documents of a Universal NER file, whose comments hold the original text."""
    for document in path.read_text("utf-8").split("# newdoc")[1:]:
        text, gold_spans = "", []
        for block in document.strip().split("\n\n"):
            rows = [line.split("\t") for line in block.split("\n") if line[0].isdigit()]
            offset = len(text)
            text += re.search(r"# text = (.*)", block)[1]
            text += " " if text[-1] in ".!?" else "\n"
            token_spans = []
            for row in rows:
                start = max(text.find(row[1], offset), offset)
                token_spans.append((start, offset := start + len(row[1])))
            for start_index, end_index, label in decode_tags([row[2] for row in rows]):
                if label in _LABEL_MAP:
                    gold_spans.append(
                        (
                            token_spans[start_index][0],
                            token_spans[end_index - 1][1],
                            _LABEL_MAP[label],
                        )
                    )
        yield {"text": text, "gold_spans": gold_spans}


def read_docred(path: Path) -> Iterator[dict]:
    """Yield a passage for each document of a DocRED file."""
    for document in json.loads(path.read_bytes()):
        lengths = [len(words) for words in document["sents"]]
        spans = [
            (*(sum(lengths[: mention["sent_id"]]) + i for i in mention["pos"]), mention["type"])
            for cluster in document["vertexSet"]
            for mention in cluster
        ]
        yield build_detokenized_passage(document["sents"], spans, joins_hyphens=True)


def read_training_passages(data_directory: Path) -> list[dict]:
    """Return the training passages. DocRED's original test set serves as its training set."""
    sources = {
        "ewt": [read_universal_ner(data_directory / "uner-en-ewt/train.iob2")],
        "wnut": [read_conll(data_directory / "wnut17/train.conll")],
        "btc": [read_conll(data_directory / f"btc/{section}.conll") for section in "abegh"],
        "crossner": [
            read_conll(path)
            for part in ("train", "dev")
            for path in sorted(data_directory.glob(f"crossner/*/{part}.txt"))
        ],
        "docred": [read_docred(data_directory / "docred/docred_test.json")],
    }
    return [
        {"source": name, **row} for name, files in sources.items() for rows in files for row in rows
    ]


def read_dev_passages(data_directory: Path) -> list[dict]:
    """Return the dev passages. CoNLL-2003 is for research only: measure with it, never fit."""
    stories = read_conll(data_directory / "conll2003-en/dev.txt")
    sources = {
        "news": [
            row for row in stories if sum(map(str.isdigit, row["text"])) < len(row["text"]) / 25
        ],
        "wiki": list(read_docred(data_directory / "docred/dev_revised.json"))[:250],
        "web": read_universal_ner(data_directory / "uner-en-ewt/dev.iob2"),
        "social": read_conll(data_directory / "wnut17/dev.conll"),
    }
    return [{"source": source, **row} for source, rows in sources.items() for row in rows]
