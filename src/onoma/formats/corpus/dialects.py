"""The record dialects of annotation tools: where each has its text and spans, and how it counts."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

ANNOTATOR = "{annotator}"
"""A path component that matches any key, and takes that key for the annotator's name."""


class Dialect(NamedTuple):
    """The layout of one tool's records.

    A path is a list of keys joined by dots, in which `*` matches any key. Arrays on a path are
    traversed implicitly.

    Attributes:
        name: The tool.
        text: The path of the text, or of the tokens if `unit` is "token".
        spans: The path of the spans.
        keys: The keys of a span's start, end and label. Empty for `[start, end, label]` arrays.
        quote: The key of the text that a span covers.
        is_quote_exact: False if the tool may normalize the quote, so that a mismatch is no error.
        end: What the end key holds. "either" is exclusive unless only inclusive fits the words.
        unit: What the offsets count.
        container: The path of the records, if the file is one object around them.
        is_text_external: Whether `text` holds the name of a file instead of the text.
    """

    name: str
    text: str = "text"
    spans: str = "entities"
    keys: tuple[str, ...] = ("start", "end", "label")
    quote: str = "text"
    is_quote_exact: bool = True
    end: Literal["exclusive", "inclusive", "either", "length"] = "exclusive"
    unit: Literal["code point", "UTF-16", "token"] = "code point"
    container: str = ""
    is_text_external: bool = False


NATIVE_DIALECT = Dialect("onoma")
_DOCCANO_KEYS = ("start_offset", "end_offset", "label")
# fmt: off
DIALECTS = (
    NATIVE_DIALECT,
    Dialect("Prodigy", spans="spans"),
    Dialect("spaCy", spans="ents", keys=("start_char", "end_char", "label")),
    Dialect("NER Annotator", keys=(), container="annotations"),
    Dialect("doccano", spans="label", keys=(), unit="UTF-16"),
    Dialect("doccano", spans="labels", keys=(), unit="UTF-16"),
    Dialect("doccano", spans="entities", keys=_DOCCANO_KEYS, unit="UTF-16"),
    Dialect("doccano", spans="annotations", keys=_DOCCANO_KEYS, unit="UTF-16"),
    Dialect("Label Studio JSON-MIN", spans="*", keys=("start", "end", "labels")),
    Dialect("Argilla 1", spans="annotation"),
    Dialect("Argilla 2", "fields.text", "responses.*.value"),
    Dialect("Dataturks", "content", "annotation.points", end="inclusive", unit="UTF-16"),
    Dialect("UBIAI", "document", "tokens", ("start", "end", "entityLabel")),
    Dialect("GLiNER", "tokenized_text", "ner", (), end="inclusive", unit="token"),
    Dialect("GLiNER benchmark", "sentence", keys=("pos", "pos", "type"), quote="name",
            is_quote_exact=False),
    Dialect("Rasa", keys=("start", "end", "entity"), quote="value", is_quote_exact=False,
            container="rasa_nlu_data.common_examples"),
    Dialect("Transformers", keys=("start", "end", "entity_group"), quote="word",
            is_quote_exact=False),
    Dialect("Text Anonymization Benchmark", spans=f"annotations.{ANNOTATOR}.entity_mentions",
            keys=("start_offset", "end_offset", "entity_type"), quote="span_text"),
    Dialect("SageMaker Ground Truth", "source", "*.annotations.entities",
            ("startOffset", "endOffset", "label")),
    Dialect("Comprehend", spans="Entities", keys=("BeginOffset", "EndOffset", "Type"),
            quote="Text"),
    Dialect("Vertex AI", "textContent", "textSegmentAnnotations",
            ("startOffset", "endOffset", "displayName"), end="either"),
    Dialect("AutoML", "text_snippet.content", "annotations",
            ("start_offset", "end_offset", "display_name"), quote="content"),
    Dialect("Azure Language", "location", "entities.labels", ("offset", "length", "category"),
            end="length", unit="UTF-16", container="assets.documents", is_text_external=True),
    Dialect("Azure Language", "location", "extractors.labels",
            ("offset", "length", "extractorName"),
            end="length", unit="UTF-16", container="documents", is_text_external=True),
)
# fmt: on


@lru_cache(1024)
def normalize_key(key: object) -> str:
    """Return `key` without case and separators, so that `startOffset` equals `start_offset`."""
    return str(key).lower().replace("_", "").replace("-", "").replace(" ", "")


def match_path(pattern: str, path: tuple[str, ...]) -> bool:
    """Return whether the keys in `path` match a dialect's path `pattern`."""
    parts = pattern.split(".")
    return len(parts) == len(path) and all(
        part in ("*", ANNOTATOR) or normalize_key(part) == normalize_key(key)
        for part, key in zip(parts, path, strict=True)
    )


def select_values(record: Any, pattern: str) -> Iterator[Any]:
    """Yield the values in `record` at the path `pattern`."""
    part, _, remainder = pattern.partition(".")
    for item in record if isinstance(record, list) else [record]:
        for key, value in item.items() if isinstance(item, dict) else ():
            if match_path(part, (key,)):
                yield from select_values(value, remainder) if remainder else [value]


def find_text_dialect(record: dict[str, Any]) -> Dialect | None:
    """Return the dialect of a record that has no `text` field, if there is one.

    The dialect's span field must exist too, since a name such as `source` proves nothing alone.
    """
    for dialect in DIALECTS:
        text_type = list if dialect.unit == "token" else str
        if any(isinstance(value, text_type) for value in select_values(record, dialect.text)):
            pattern = dialect.spans if dialect.spans[0] == "*" else dialect.spans.split(".")[0]
            if list(select_values(record, pattern)):
                return dialect
    return None
