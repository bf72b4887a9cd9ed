"""Conversion of a document and its fields to cells, and back."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from onoma.core.document import Doc, Origin
from onoma.core.errors import InputError
from onoma.formats.base import TableOrigin, attach_table_format
from onoma.privacy.cells import Cell, CellKind
from onoma.privacy.columns import is_prose
from onoma.privacy.replacements import apply_replacements, locate_replacements

MAX_FIELD_DEPTH = 200
_TOKEN_SAMPLE_SIZE = 20
_TOKEN_FIELDS = frozenset({"tokens", "words"})
_ANNOTATION_FIELDS = _TOKEN_FIELDS | {"spans", "input_entities", "annotations", "label", "labels"}


def _choose_kind(name: str, value: Any, text: str) -> CellKind:
    """Return the kind of the cells of a top-level field, given the document's `text`."""
    if name not in _ANNOTATION_FIELDS or not isinstance(value, list):
        return CellKind.VALUE
    if name in _TOKEN_FIELDS and all(isinstance(item, str) for item in value):
        sample, folded_text = value[:_TOKEN_SAMPLE_SIZE], text.lower()
        if 2 * sum(token.lstrip("#▁Ġ").lower() in folded_text for token in sample) > len(sample):
            return CellKind.TOKEN
    return CellKind.ANNOTATION


class Record:
    """A document as cells.

    Args:
        doc: The document.
        keep: The top-level fields to pass on unchanged.

    Attributes:
        doc: The document.
        table: For a table row, the name of its file. Otherwise None.
        cells: The text, and then each key and value of the fields that are not kept.
        header: For a table row, its column names. They are not among `cells`.

    Raises:
        InputError: A field nests deeper than `MAX_FIELD_DEPTH`.
    """

    def __init__(self, doc: Doc, keep: Collection[str]) -> None:
        self.doc = doc
        self._keep = keep
        origin = doc.origin
        self.table = origin.file if origin and origin.position is not None else None
        self.header: list[str] = []
        text_path: tuple[str, ...] = ()
        if origin and self.table is not None:
            self.header = [name for name in (origin.field, *doc.meta) if name not in keep]
            text_path = (origin.field,)
        self._keeps_text = origin is not None and origin.field in keep
        self.cells = (
            [] if self._keeps_text else [Cell(doc.text, CellKind.TEXT, text_path, self.table, doc)]
        )
        for name, value in doc.meta.items():
            if name not in keep:
                if self.table is None:
                    self.cells.append(Cell(str(name), CellKind.KEY))
                self._add_cells(value, _choose_kind(name, value, doc.text), (str(name),), 0)

    def _add_cells(self, value: Any, kind: CellKind, path: tuple[str, ...], depth: int) -> None:
        if isinstance(value, str):
            self.cells.append(Cell(value, kind, path, self.table))
        elif depth > MAX_FIELD_DEPTH:
            raise InputError(
                f"{self.doc.origin or 'A document'}: a field nests more than {MAX_FIELD_DEPTH} "
                "levels deep. Flatten it."
            )
        elif isinstance(value, Mapping):
            for key, item in value.items():
                self.cells.append(Cell(str(key), CellKind.KEY))
                self._add_cells(item, kind, (*path[-1:], str(key)), depth + 1)
        elif isinstance(value, list | tuple):
            for item in value:
                self._add_cells(item, kind, path, depth + 1)
        elif value is not None and not isinstance(value, bool):
            text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
            self.cells.append(Cell(text, CellKind.VALUE, path, self.table))

    def build_document(self, new_header: Mapping[str, str]) -> Doc:
        """Return the document with the `replacements` of its cells applied.

        Args:
            new_header: For a table row, the new name of each column that is renamed.
        """
        doc, cells = self.doc, iter(self.cells)
        replacements = () if self._keeps_text else next(cells).replacements
        meta: dict[Any, Any] = {}
        names = KeyAllocator(doc.meta)
        for name, value in doc.meta.items():
            if name in self._keep:
                meta[name] = value
                continue
            if self.table is None:
                new_name = names.rename_key(name, next(cells))
            else:
                new_name = new_header.get(name, name)
            meta[new_name] = _rebuild_value(value, cells)
        text = apply_replacements(doc.text, replacements)
        origin = _rename_text_column(doc.origin, new_header)
        return Doc(text, locate_replacements(replacements), meta, origin=origin)


class KeyAllocator:
    """Renames the keys of one object or header, and numbers those that would be equal.

    Args:
        keys: All its original keys.
    """

    def __init__(self, keys: Iterable[Hashable]) -> None:
        self._keys = keys
        self._used_keys: set[Hashable] = set()
        self._counts: dict[str, int] = {}

    def rename_key[Key](self, key: Key, cell: Cell) -> Key | str:
        """Return `key` with the `replacements` of its cell applied."""
        if not cell.replacements:
            return key
        self._used_keys = self._used_keys or set(self._keys)
        new_key = base = apply_replacements(cell.text, cell.replacements)
        while new_key in self._used_keys and new_key != key:
            self._counts[base] = self._counts.get(base, 1) + 1
            new_key = f"{base} ({self._counts[base]})"
        self._used_keys.add(new_key)
        return new_key


def _rebuild_value(value: Any, cells: Iterator[Cell]) -> Any:
    """Apply the replacements to a value, consuming its cells in the order of `_add_cells`."""
    if not isinstance(value, str):
        if isinstance(value, Mapping):
            keys = KeyAllocator(value)
            return {
                keys.rename_key(key, next(cells)): _rebuild_value(item, cells)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            items = [_rebuild_value(item, cells) for item in value]
            return items if isinstance(value, list) else tuple(items)
        if value is None or isinstance(value, bool):
            return value
    cell = next(cells)
    return apply_replacements(cell.text, cell.replacements) if cell.replacements else value


def _rename_text_column(origin: Origin | None, new_header: Mapping[str, str]) -> Origin | None:
    if origin is None or origin.field not in new_header:
        return origin
    renamed = origin._replace(field=new_header[origin.field])
    if isinstance(origin, TableOrigin):
        return attach_table_format(renamed, origin.table_format)
    return renamed


def rename_columns(header: Collection[Cell]) -> dict[str, str]:
    """Return the new, distinct name of each column whose header cell has replacements."""
    names = KeyAllocator([cell.text for cell in header])
    return {cell.text: names.rename_key(cell.text, cell) for cell in header if cell.replacements}


def build_table_cells(
    rows: Sequence[Sequence[str]], table_index: int, keep: Collection[str]
) -> list[list[Cell]]:
    """Return a cell for each string of a table. Those of the columns in `keep` are empty."""
    filled_counts = [sum(1 for text in row if text.strip()) for row in rows]
    width = max(filled_counts, default=0)
    header_index = next(
        (
            index
            for index, count in enumerate(filled_counts)
            if count >= min(width, max(width / 2, 2))
        ),
        0,
    )
    names = dict(enumerate(text.strip() for text in rows[header_index])) if rows else {}
    kept_names = {name.lower() for name in keep}
    cells = [[Cell(text, CellKind.TEXT) for text in row] for row in rows[:header_index]]
    for row_index, row in enumerate(rows[header_index:]):
        cells.append([])
        for column_index, text in enumerate(row):
            name = names.get(column_index, "")
            if name.lower() in kept_names:
                cell = Cell("", CellKind.VALUE)
            elif row_index == 0:
                cell = Cell(text, CellKind.FIRST_ROW)
            else:
                kind = CellKind.TEXT if is_prose(text) else CellKind.VALUE
                cell = Cell(text, kind, (name,), (table_index, column_index))
            cells[-1].append(cell)
    return cells


def map_documents(
    transform: Callable[[Iterable[str | Doc]], Iterator[Doc]],
    texts: str | Doc | Iterable[str | Doc],
) -> str | Doc | Iterator[Doc]:
    """Apply `transform` to one text or many. A string gives a string, and a `Doc` a `Doc`."""
    if not isinstance(texts, str | Doc):
        return transform(texts)
    (doc,) = transform([texts])
    return doc.text if isinstance(texts, str) else doc
