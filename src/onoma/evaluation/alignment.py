"""Alignment of predictions to gold documents that differ in white space or segmentation."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from onoma.core.document import Doc, Entity
from onoma.core.errors import InputError

_REMEDY = "Predict on the gold file's own documents, in their order."
_WHITESPACE_CODE_POINTS = [code for code in range(0x3001) if chr(code).isspace()]


def _encode_code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


class _ConcatenatedCorpus:
    """The concatenated texts of documents, indexed by their characters other than white space.

    Attributes:
        document_starts: The offset of each document in the concatenation, and its total length.
        characters: The concatenation without white space.
        character_offsets: The offset in the concatenation of each of `characters`.
    """

    def __init__(self, docs: Sequence[Doc]) -> None:
        self._docs = docs
        text = "".join(doc.text for doc in docs)
        self.document_starts = np.array([0, *accumulate(len(doc.text) for doc in docs)])
        self.characters = "".join(text.split())
        is_whitespace = np.isin(_encode_code_points(text), _WHITESPACE_CODE_POINTS)
        self.character_offsets = np.flatnonzero(~is_whitespace)

    def find_document(self, offset: int) -> int:
        """Return the index of the document that contains `offset`."""
        return int(self.document_starts.searchsorted(offset, "right")) - 1

    def describe_character(self, index: int) -> str:
        """Quote the text from `characters[index]`, with its location."""
        if index >= len(self.characters):
            return "the end of the data"
        offset = int(self.character_offsets[index])
        document_index = self.find_document(offset)
        doc, start = self._docs[document_index], offset - self.document_starts[document_index]
        origin = f" ({doc.origin})" if doc.origin else ""
        return f"{doc.text[start : start + 30]!r} in document {document_index + 1}{origin}"


def _find_first_difference(left: str, right: str) -> int:
    length = min(len(left), len(right))
    differs = _encode_code_points(left[:length]) != _encode_code_points(right[:length])
    return int(np.append(differs, True).argmax())


def align_predictions(gold: Sequence[Doc], predicted: Sequence[Doc]) -> Sequence[Doc]:
    """Return a copy of each gold document that has the predicted entities instead of its own.

    Raises:
        InputError: The texts differ in more than white space and document boundaries, or a
            predicted entity cannot be assigned to one gold document.
    """
    target, source = _ConcatenatedCorpus(gold), _ConcatenatedCorpus(predicted)
    if target.characters != source.characters:
        index = _find_first_difference(target.characters, source.characters)
        raise InputError(
            f"The texts differ: the gold data has {target.describe_character(index)}, where the "
            f"predictions have {source.describe_character(index)}. {_REMEDY}"
        )
    entity_lists: list[list[Entity]] = [[] for _ in gold]
    for offset, doc in zip(source.document_starts, predicted, strict=False):
        for entity in doc.entities:
            span = [offset + entity.start, offset + entity.end]
            start_index, end_index = source.character_offsets.searchsorted(span)
            if start_index == end_index:
                raise InputError(f"A predicted entity is only white space. {_REMEDY}")
            start = int(target.character_offsets[start_index])
            end = int(target.character_offsets[end_index - 1]) + 1
            index = target.find_document(start)
            document_start, document_end = target.document_starts[index : index + 2].tolist()
            if end > document_end:
                raise InputError(f"The predicted {entity.text!r} spans two gold texts. {_REMEDY}")
            entity_lists[index].append(
                entity._replace(start=start - document_start, end=end - document_start, text="")
            )
    docs = [doc.with_entities(entities) for doc, entities in zip(gold, entity_lists, strict=True)]
    return _copy_tags(docs, predicted)


def _copy_tags(docs: list[Doc], predicted: Sequence[Doc]) -> list[Doc]:
    """Return `docs` with the predicted tags, if there is one for each of their tokens."""
    tags = [tag for doc in predicted for sentence in doc.tags or () for tag in sentence]
    lengths = [len(sentence) for doc in docs for sentence in doc.sentences or ()]
    if len(tags) != sum(lengths) or not tags:
        return docs
    sentence_tags = (tags[start:end] for start, end in pairwise(accumulate(lengths, initial=0)))
    return [replace(doc, tags=[next(sentence_tags) for _ in doc.sentences or ()]) for doc in docs]
