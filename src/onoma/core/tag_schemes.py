"""Tag schemes, which encode spans as one tag per token."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from onoma.core.errors import make_unknown_name_error

TokenSpan = tuple[int, int, str]
"""Start token index, exclusive end token index, and label."""

OUTSIDE_TAG = "O"
TAG_PREFIXES = "BIESLUM"


@dataclass(frozen=True)
class TagScheme:
    """The tag prefixes of a single-token entity, and of a first, inner and last token."""

    single: str
    first: str
    inner: str
    last: str
    adjacent_first: str | None = None
    """The first prefix of an entity that directly follows one of the same label, if it differs."""

    def encode_spans(self, spans: Iterable[TokenSpan], length: int) -> list[str]:
        """Encode non-overlapping spans as one tag for each of `length` tokens."""
        tags = [OUTSIDE_TAG] * length
        previous = None
        for start, end, label in sorted(spans):
            inner = self.inner * (end - start - 2)
            prefixes = self.single if end - start == 1 else self.first + inner + self.last
            if self.adjacent_first and previous == (start, label):
                prefixes = self.adjacent_first + prefixes[1:]
            tags[start:end] = [f"{prefix}-{label}" for prefix in prefixes]
            previous = (end, label)
        return tags

    def decode_strict(self, tags: Sequence[str]) -> list[TokenSpan]:
        """Decode the spans that are well formed in this scheme, and discard the other tags."""
        spans: list[TokenSpan] = []
        start = 0
        while start < len(tags):
            if tags[start] == OUTSIDE_TAG:
                start += 1
                continue
            label, end = tags[start][2:], start + 1
            while end < len(tags) and tags[end] == f"{self.inner}-{label}":
                end += 1
            if self.last != self.inner:
                end += tags[end : end + 1] == [f"{self.last}-{label}"]
                end = start + 1 if tags[start][0] != self.first else end
            adjacent_spans = [(0, 1, label)] if spans and spans[-1][1:] == (start, label) else []
            expected_tags = self.encode_spans(
                [*adjacent_spans, (1, 1 + end - start, label)], 1 + end - start
            )
            if label and expected_tags[1:] == tags[start:end]:
                spans.append((start, end, label))
            start = end if label else start + 1
        return spans


TAG_SCHEMES = {
    "io": TagScheme("I", "I", "I", "I"),
    "iob1": TagScheme("I", "I", "I", "I", adjacent_first="B"),
    "iob2": TagScheme("B", "B", "I", "I"),
    "bioes": TagScheme("S", "B", "I", "E"),
    "bilou": TagScheme("U", "B", "I", "L"),
    "bmes": TagScheme("S", "B", "M", "E"),
}


def get_tag_scheme(name: str) -> TagScheme:
    """Return the scheme with a case-insensitive `name`.

    Raises:
        ConfigError: `name` is not in `TAG_SCHEMES`.
    """
    if name.lower() not in TAG_SCHEMES:
        raise make_unknown_name_error("tag scheme", name, TAG_SCHEMES)
    return TAG_SCHEMES[name.lower()]


def decode_tags(tags: Sequence[str]) -> list[TokenSpan]:
    """Decode the tags of any scheme into spans.

    As in conlleval, a tag that cannot continue the preceding entity starts a new one.
    """
    spans: list[TokenSpan] = []
    continuation_index = -1
    for i, tag in enumerate(tags):
        if tag == OUTSIDE_TAG:
            continue
        prefix, label = tag[0], tag[2:]
        if i == continuation_index and prefix in "IMEL" and spans[-1][2] == label:
            spans[-1] = (spans[-1][0], i + 1, label)
        else:
            spans.append((i, i + 1, label))
        continuation_index = i + 1 if prefix in "BIM" else -1
    return spans
