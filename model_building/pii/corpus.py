"""The training corpus: generated values and templates, placed in real text.

People in the real text are model-labelled by the bundled tagger, except in the Text Anonymization
Benchmark (TAB), whose own annotations are used.
"""

import json
import lzma
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import onoma
from model_building.en.raw_corpora import read_slate, read_wikinews
from model_building.pii.values import SLOT_LABELS, ValueGenerator
from onoma import Doc, Entity
from onoma.core.document import filter_overlaps_by_priority
from onoma.taggers.pii.lexicon import Lexicon
from onoma.taggers.pii.recognizers import MASK_CHARACTER, find_rule_matches, mask_rule_matches

COMMENTS_PATH = "text-informal-en/reddit-goemotions.jsonl.xz"
QUERIES_PATH = "text-informal-en/support-banking77.jsonl.xz"
TECHNICAL_PATHS = ("stackoverflow-ner/train.jsonl.xz", "wet-lab-protocols/train.jsonl.xz")
TEMPLATES_PATH = Path(__file__).with_name("templates.txt")
TITLE = re.compile(r"(?:(?:Mrs?|Ms|Miss|Dr|Sir|Lord|Lady|Judge|Justice|Professor)\.?\s+)*")
"""TAB includes a title in a person's name, and our taggers do not."""
_CHOICE = re.compile(r"(?<!\\)\(((?:\\.|[^()\\])*)\)")
_PRONOUN = re.compile(r"\b([Hh]e|[Ss]he|him|I|me|you)\b(?!['’])")
_SLOT = re.compile(r"\{(\w+)\}")

Piece = tuple[str, str | None]
"""A string, and its label if it is an entity."""


def read_templates() -> tuple[list[str], list[float]]:
    """Return the templates and their sampling weights."""
    templates: list[str] = []
    weights: list[float] = []
    for section in TEMPLATES_PATH.read_text("utf-8").split("\n\n[")[1:]:
        header, *lines = section.strip().split("\n")
        templates += lines
        weights += [int(header.strip("]").split()[1]) / len(lines)] * len(lines)
    return templates, weights


def fill_template(template: str, values: ValueGenerator) -> list[Piece]:
    """Make the choices of a template and generate its slots."""
    text = _CHOICE.sub(
        lambda match: values.random.choice(re.split(r"(?<!\\)\|", match[1])), template
    )
    text = re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text)
    parts = _SLOT.split(re.sub(" +", " ", text).replace(" :", ":").strip())
    return [
        (values.generate(part), SLOT_LABELS.get(part)) if index % 2 else (part, None)
        for index, part in enumerate(parts)
    ]


def join_pieces(pieces: Iterable[Piece]) -> Doc:
    """Concatenate pieces into a labeled document."""
    text, entities = "", []
    for piece, label in pieces:
        if label and piece:
            entities.append(Entity(len(text), len(text) + len(piece), label))
        text += piece
    return Doc(text, entities)


def read_records(path: Path) -> list[dict]:
    """Return the records of an xz-compressed JSON Lines file."""
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [*map(json.loads, lines)]


def read_texts(data_directory: Path, relative_path: str) -> list[str]:
    """Return the texts of an xz-compressed JSON Lines file."""
    return [record["text"] for record in read_records(data_directory / relative_path)]


def read_dialog_turns(data_directory: Path, split: str) -> list[Doc]:
    """Return turns of the Schema-Guided Dialogue corpus, with its street addresses as ADDRESS."""
    return [
        Doc(
            record["text"],
            [
                Entity(start, end, "ADDRESS")
                for start, end, slot in record["entities"]
                if re.search("address|location|destination", slot)
                and re.match(r"\d+\S* \w", record["text"][start:end])
            ],
        )
        for record in read_records(data_directory / f"sgd-slots/{split}.jsonl.xz")
    ]


def read_tab(data_directory: Path, split: str) -> list[dict]:
    """Return the documents of one part of TAB."""
    return json.loads(lzma.decompress((data_directory / f"tab/echr_{split}.json.xz").read_bytes()))


def split_vocabulary(texts: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return the everyday words of edited text, and its rare lower-case words."""
    counts = Counter(
        word for text in texts for word in re.findall(r"(?<![\w./@])[A-Za-z]+\b", text)
    )
    words = sorted(word for word in counts if word.islower())
    common = [word for word in words if counts[word] >= max(8, counts[word.title()] / 40)]
    return common, [word for word in words if counts[word] < 3 and len(word) > 5]


def convert_tab_paragraphs(records: Sequence[dict]) -> Iterator[Doc]:
    """Yield TAB's paragraphs, with people as PER and codes as ID."""
    labels = {"PERSON": "PER", "CODE": "ID"}
    for record in records:
        text = record["text"]
        entities = [
            Entity(TITLE.match(text, mention["start_offset"]).end(), mention["end_offset"], label)
            for mention in next(iter(record["annotations"].values()))["entity_mentions"]
            if (label := labels.get(mention["entity_type"]))
        ]
        for paragraph in re.finditer(r".{30,500}(?=\n)", text):
            start, end = paragraph.span()
            if text[start - 1] == "\n":
                yield Doc(
                    paragraph[0],
                    [
                        Entity(entity.start - start, entity.end - start, entity.label)
                        for entity in entities
                        if start <= entity.start < entity.end <= end
                    ],
                )


def substitute_entities(doc: Doc, values: ValueGenerator) -> list[Piece]:
    """Replace some people and places of a tagged text with generated names and addresses."""
    pieces: list[Piece] = []
    position = 0
    for entity in doc.entities:
        before = doc.text[position : entity.start]
        piece: Piece = (entity.text, entity.label if entity.label in ("PER", "ADDRESS") else None)
        if entity.label == "PER" and values.random.random() < 0.5:
            piece = (values.generate("name"), "PER")
        elif entity.label == "LOC" and before.endswith((" at ", " in ", " to ", " from ", " on ")):
            piece = (
                (values.generate("address"), "ADDRESS") if values.random.random() < 0.4 else piece
            )
        pieces += [*substitute_pronouns(before, values), piece]
        position = entity.end
    return pieces + substitute_pronouns(doc.text[position:], values)


def substitute_pronouns(text: str, values: ValueGenerator) -> list[Piece]:
    """Replace some personal pronouns with names, which gives names many more contexts."""
    return [
        (values.generate(values.random.choice(["first", "name"])), "PER")
        if index % 2 and values.random.random() < (0.06 if part in ("I", "me", "you") else 0.6)
        else (part, None)
        for index, part in enumerate(_PRONOUN.split(text))
    ]


def read_real_texts(data_directory: Path, values: ValueGenerator, count: int) -> list[list[Piece]]:
    """Return about `count` short texts from news, forums, dialogs and laboratory protocols."""

    def sample_texts(texts: Sequence[str], fraction: float) -> list[Doc]:
        return [*map(Doc, values.random.sample(texts, int(count * fraction)))]

    passages = chain(read_slate(data_directory), read_wikinews(data_directory))
    sentences = [
        sentence
        for passage in islice(passages, 0, None, 3)
        for sentence in re.split(r"(?<=[a-z]{3}[.?!]) (?=[A-Z])|\n", passage)
        if 20 < len(sentence) < 220
    ]
    # These look most like addresses, so they are the most useful negative examples.
    lookalikes = [text for text in sentences if re.search(r"\d,? [A-Z]|[A-Z]\w+,? \d", text)]
    comments = [
        re.sub(r"\[NAME\]", lambda _: values.generate("first"), doc.text)
        for doc in sample_texts(read_texts(data_directory, COMMENTS_PATH), 0.15)
    ]
    docs = [
        *sample_texts(sentences, 0.25),
        *sample_texts(lookalikes, 0.15),
        *map(Doc, comments),
        *sample_texts(read_texts(data_directory, QUERIES_PATH), 0.1),
        *(
            doc
            for path in TECHNICAL_PATHS
            for doc in sample_texts(read_texts(data_directory, path), 0.08)
        ),
        *values.random.sample(read_dialog_turns(data_directory, "train"), int(count * 0.19)),
    ]
    tagged_docs = onoma.load("bundled").pipe(docs, jobs=1)
    return [
        substitute_entities(
            doc.with_entities(filter_overlaps_by_priority(doc.entities + tagged.entities)), values
        )
        for doc, tagged in zip(docs, tagged_docs, strict=True)
    ]


def mask_document(doc: Doc, lexicon: Lexicon) -> Doc:
    """Mask what the rules find, as the tagger does before it runs the model."""
    text = mask_rule_matches(doc.text, find_rule_matches(doc.text, lexicon))
    spans = [entity.key for entity in doc.entities]
    return Doc(text, [Entity(*key) for key in spans if text[key[0] : key[1]].strip(MASK_CHARACTER)])


def generate_corpus(
    data_directory: Path, values: ValueGenerator, lexicon: Lexicon, document_count: int
) -> list[Doc]:
    """Generate documents that each mix two filled templates with about one real text."""
    generator: random.Random = values.random
    templates, weights = read_templates()
    real_texts = read_real_texts(data_directory, values, document_count)
    generator.shuffle(real_texts)
    docs = []
    for real_text in real_texts:
        parts = [fill_template(t, values) for t in generator.choices(templates, weights, k=2)]
        parts.insert(generator.randrange(3), real_text)
        pieces: list[Piece] = []
        for part in parts:
            ends_sentence = "".join(text for text, _ in part).endswith((".", "?", "!"))
            separator = generator.choice([" ", " ", "\n"] if ends_sentence else ["\n", "\n\n"])
            pieces += [*part, (separator, None)]
        if generator.random() < 0.1:
            pieces = [(text.lower(), label) for text, label in pieces]
        docs.append(join_pieces(pieces))
    paragraphs = list(convert_tab_paragraphs(read_tab(data_directory, "train")))
    docs += generator.sample(paragraphs, document_count // 7)
    generator.shuffle(docs)
    return [mask_document(doc, lexicon) for doc in docs]
