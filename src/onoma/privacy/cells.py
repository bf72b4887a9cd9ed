"""The unit of redaction: one string of a record, a table or a file."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from onoma.core.document import Doc, Entity
from onoma.privacy.name_propagation import Mention
from onoma.privacy.replacements import Replacement


class CellKind(Enum):
    """The role of a string, which determines what is hidden in it."""

    TEXT = auto()
    """Running text."""
    VALUE = auto()
    """The value of a field. Its dates and amounts stay, unless they occur in the text."""
    KEY = auto()
    """A column header or an object's key."""
    FIRST_ROW = auto()
    """A cell of a table's first row, which is a header only if the table has one."""
    ANNOTATION = auto()
    """A value that may quote part of the text, such as the text of a span."""
    TOKEN = auto()
    """An item of the tokenized text, which may be only part of a word."""


@dataclass(slots=True)
class Cell:
    """A string, and the results of each stage of its redaction.

    Attributes:
        text: The string.
        kind: Its role.
        field_path: The keys that lead to it, from the outermost.
        table: Identifies its table. Cells with the same `table` and `field_path` form a column.
        doc: For a document's text, the document, whose tokens and entities are used too.
        entities: The entities that detection selected.
        mentions: The spans to hide, after propagation.
        replacements: The stand-ins for those spans.
    """

    text: str
    kind: CellKind
    field_path: tuple[str, ...] = ()
    table: Hashable = None
    doc: Doc | None = None
    entities: Sequence[Entity] = ()
    mentions: Sequence[Mention] = ()
    replacements: Sequence[Replacement] = ()
