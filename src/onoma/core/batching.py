"""Grouping of documents into batches of bounded size."""

from collections.abc import Iterable, Iterator

from onoma.core.document import Doc

BATCH_CHARACTERS = 24_000
DOCUMENT_OVERHEAD_CHARACTERS = 50
"""Added to the size of each document, so that batches of empty documents are also bounded."""


def to_document(text: str | Doc) -> Doc:
    """Wrap a string in a `Doc`, or return a `Doc` unchanged."""
    return text if isinstance(text, Doc) else Doc(text)


def batch_documents(texts: Iterable[str | Doc]) -> Iterator[list[Doc]]:
    """Yield consecutive documents in batches that end on reaching `BATCH_CHARACTERS`."""
    batch, character_count = [], 0
    for doc in map(to_document, texts):
        batch.append(doc)
        character_count += len(doc.text) + DOCUMENT_OVERHEAD_CHARACTERS
        if character_count >= BATCH_CHARACTERS:
            yield batch
            batch, character_count = [], 0
    if batch:
        yield batch


WINDOW_CHARACTERS = 20_000
"""Maximum length of a text that is tagged without being split into windows."""
