"""Conversion between token indices and character offsets, for the token-based formats."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

from onoma.core.document import Doc, Entity, Origin, Span, filter_overlaps_by_length
from onoma.core.tag_schemes import OUTSIDE_TAG, TAG_PREFIXES, decode_tags
from onoma.formats.base import OutputFile, sort_entities

_TAG = re.compile(rf"{OUTSIDE_TAG}|[{TAG_PREFIXES}][-_]\S.*", re.IGNORECASE)
_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")
_CLUSTER_ID = re.compile(r"e?\d+(?:\[\d+/\d+\])?")


def normalize_tag(cell: str) -> str | None:
    """Return a tag such as `b_PER` as `B-PER`, or None if `cell` is not a tag."""
    cell = cell.strip()
    if not _TAG.fullmatch(cell):
        return None
    return f"{cell[0].upper()}-{cell[2:]}" if len(cell) > 1 else OUTSIDE_TAG


def decode_tag_entities(tags: Sequence[str]) -> list[Entity]:
    """Decode tags into entities whose offsets are token indices."""
    return [Entity(*span) for span in decode_tags(tags)]


def decode_bracket_entities(cells: Sequence[str]) -> list[Entity]:
    """Decode cells such as `(person-1` and `person-1)` into entities with token indices."""
    entities = []
    open_mentions: dict[str, list[tuple[int, str]]] = {}
    for i, cell in enumerate(cells):
        for opening, closes_at_once, closing in _BRACKET.findall(cell):
            fields = (opening or closing).split("-")[:2]
            cluster = next(filter(_CLUSTER_ID.fullmatch, fields), fields[0])
            label = next((field for field in fields if field != cluster), "MENTION")
            if opening:
                open_mentions.setdefault(cluster, []).append((i, label))
            if (closes_at_once or closing) and open_mentions.get(cluster):
                start, label = open_mentions[cluster].pop()
                entities.append(Entity(start, i + 1, label, meta={"cluster": cluster}))
    return entities


def convert_to_character_offsets(
    tokens: Sequence[Span], entities: Iterable[Entity], text: str
) -> list[Entity]:
    """Convert entities from token indices to offsets in `text`, ignoring empty tokens."""
    converted = []
    for entity in entities:
        if spans := [span for span in tokens[entity.start : entity.end] if span[0] < span[1]]:
            start, end = spans[0][0], spans[-1][1]
            converted.append(Entity(start, end, entity.label, text[start:end], None, entity.meta))
    return sort_entities(converted)


class TaggedSentence(NamedTuple):
    """One sentence of a token-based format.

    Attributes:
        words: The text of each token.
        entities: Entities whose offsets are indices into `words`.
        tags: The tag of each token, if the file has tags.
        text: The original text, if the file has it.
    """

    words: list[str]
    entities: list[Entity]
    tags: list[str] | None = None
    text: str | None = None


def _locate_words(sentence: TaggedSentence, offset: int) -> tuple[str, list[Span]]:
    """Return the sentence's text and its token spans, shifted by `offset`.

    The text is the original if it contains the words in order, and else the space-joined words.
    """
    text = sentence.text
    if text is not None:
        spans, end = [], 0
        for word in sentence.words:
            start = text.find(word, end)
            if start < 0:
                break
            end = start + len(word)
            spans.append((offset + start, offset + end))
        else:
            return text, spans
    end = offset - 1
    spans = [(end + 1, end := end + 1 + len(word)) for word in sentence.words]
    return " ".join(sentence.words), spans


def assemble_document(
    sentences: Sequence[TaggedSentence], origin: Origin, meta: dict[str, Any] | None = None
) -> Doc:
    """Build a document whose text has a line for each sentence."""
    lines, token_spans, offset = [], [], 0
    for sentence in sentences:
        line, spans = _locate_words(sentence, offset)
        lines.append(line)
        token_spans.append(spans)
        offset += len(line) + 1
    text = "\n".join(lines)
    entities: list[Entity] = []
    tags = [sentence.tags or [] for sentence in sentences]
    for i, sentence in enumerate(sentences):
        entities += convert_to_character_offsets(token_spans[i], sentence.entities, text)
        if "" in sentence.words:
            tags[i] = [tag for tag, word in zip(tags[i], sentence.words, strict=False) if word]
            token_spans[i] = [(start, end) for start, end in token_spans[i] if start < end]
    nonempty_tags = list(filter(None, tags)) or None
    return Doc(text, entities, meta or {}, list(filter(None, token_spans)), nonempty_tags, origin)


class TokenizedDocument:
    """A document's tokens, split at every entity boundary, for a token-based writer.

    Attributes:
        tokens: The character span of each token.
        words: The text of each token.
        entities: The entities, with token indices as offsets.
        sentences: The token index range of each sentence. None ends inside an entity.
    """

    def __init__(self, doc: Doc, target: OutputFile) -> None:
        self._target = target
        self.tokens: list[Span] = []
        sentence_ends = self._add_tokens(doc)
        self.words = [doc.text[start:end] for start, end in self.tokens]
        self.entities: list[Entity] = []
        token_starts = [start for start, _ in self.tokens]
        for entity in doc.entities:
            start = bisect_left(token_starts, entity.start)
            end = bisect_left(token_starts, entity.end)
            if start == end:
                target.loss_counts["entities of white space alone"] += 1
                continue
            is_exact = (token_starts[start], self.tokens[end - 1][1]) == entity.span
            target.loss_counts["white space at an entity boundary"] += not is_exact
            sentence_ends.difference_update(range(start + 1, end))
            self.entities.append(Entity(start, end, *entity[2:]))
        self.sentences = list(pairwise(sorted({0, *sentence_ends})))

    def _add_tokens(self, doc: Doc) -> set[int]:
        """Fill `tokens`, and return the token index at which each sentence ends."""
        sentences = doc.sentences
        if not sentences:
            # Imported here so that reading a corpus does not load the tokenizer.
            from onoma.text.sentence_splitter import split_sentences

            sentences = split_sentences(doc.text)
        entity_boundaries = {offset for entity in doc.entities for offset in entity.span}
        cuts = sorted(entity_boundaries.difference(chain.from_iterable(chain(*sentences))))
        sentence_ends = set()
        for sentence in filter(None, sentences):
            if bisect_right(cuts, sentence[0][0]) == bisect_left(cuts, sentence[-1][1]):
                self.tokens += sentence
            else:
                for start, end in sentence:
                    inner_cuts = cuts[bisect_right(cuts, start) : bisect_left(cuts, end)]
                    self._target.loss_counts["tokens split at an entity boundary"] += bool(
                        inner_cuts
                    )
                    self.tokens += pairwise([start, *inner_cuts, end])
            sentence_ends.add(len(self.tokens))
        return sentence_ends

    def encode_tags(self) -> list[str]:
        """Return a tag for each token. Of two overlapping entities, the longer is encoded."""
        spans = [
            (entity.start, entity.end, " ".join(entity.label.split()))
            for entity in filter_overlaps_by_length(self.entities)
        ]
        tags = self._target.scheme.encode_spans(spans, len(self.tokens))
        decoded_spans = {
            (sentence_start + start, sentence_start + end, label)
            for sentence_start, sentence_end in self.sentences
            for start, end, label in decode_tags(tags[sentence_start:sentence_end])
        }
        losses = self._target.loss_counts
        losses["entities that overlap a longer one"] += len(self.entities) - len(spans)
        losses["entities that merge with an adjacent one"] += len(set(spans) - decoded_spans)
        return tags
