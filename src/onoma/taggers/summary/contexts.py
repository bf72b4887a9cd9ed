"""Selection of the quotations that show an entity in context."""

from collections.abc import Mapping
from typing import NamedTuple

from onoma.core.document import Doc, Entity, Location, format_location
from onoma.text.quotation import collapse_whitespace, quote_after, quote_before

MAX_CONTEXTS = 3


class MentionContext(NamedTuple):
    """A mention with the text around it, in which each run of whitespace is one space.

    Attributes:
        before: The text before the mention, which starts with "…" if it is cut.
        mention: The text of the mention.
        after: The text after the mention, which ends with "…" if it is cut.
        document: The document's key in `EntityCluster.documents`.
        file: The file that the document was read from, if any.
        location: The position in that file, such as `{"page": 3}` or `{"line": 12}`.
    """

    before: str
    mention: str
    after: str
    document: str
    file: str | None
    location: Location

    @property
    def quote(self) -> str:
        """The whole quotation."""
        return self.before + self.mention + self.after

    @property
    def source(self) -> str:
        """The file, or else the document, and the location, as in "offer.pdf, page 3"."""
        name = self.file or f"document {self.document}"
        return f"{name}, {format_location(self.location)}" if self.location else name


def _locate_mention(doc: Doc, entity: Entity) -> tuple[str | None, Location]:
    """Return the source file of a mention, and its location in that file."""
    if doc.layout:
        entity = doc.layout.locate_entity(entity)
    stored_location = (entity.meta or {}).get("location")
    location = stored_location if isinstance(stored_location, Mapping) else {}
    if doc.meta.get("file"):  # In tagged records, `origin` is not the original file.
        return str(doc.meta["file"]), location
    if doc.origin is None:
        return None, location
    if doc.origin.line and not doc.layout:
        location = {"line": doc.origin.line, **location}
    return doc.origin.file, location


def _build_context(doc: Doc, entity: Entity, document_id: str) -> MentionContext:
    return MentionContext(
        quote_before(doc.text, entity.start),
        collapse_whitespace(entity.text),
        quote_after(doc.text, entity.end),
        document_id,
        *_locate_mention(doc, entity),
    )


def update_contexts(
    contexts: list[MentionContext], doc: Doc, entity: Entity, document_id: str
) -> None:
    """Add a mention to `contexts`, which keeps the first ones and prefers distinct documents.

    Args:
        contexts: The contexts of the mention's cluster, at most `MAX_CONTEXTS`.
        doc: The document of the mention.
        entity: The mention.
        document_id: The key of `doc`.
    """
    if len(contexts) < MAX_CONTEXTS:
        context = _build_context(doc, entity, document_id)
        if all(other.document != document_id or other.quote != context.quote for other in contexts):
            contexts.append(context)
        return
    document_ids = [context.document for context in contexts]
    if document_id not in document_ids:
        for index in reversed(range(len(contexts))):
            if document_ids[index] in document_ids[:index]:
                del contexts[index]
                contexts.append(_build_context(doc, entity, document_id))
                return
