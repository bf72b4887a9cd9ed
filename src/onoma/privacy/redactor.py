"""The object that redacts texts, records and files with consistent stand-ins."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, overload

from onoma.core.batching import BATCH_CHARACTERS, to_document
from onoma.core.document import Doc, Entity
from onoma.core.errors import ConfigError
from onoma.core.files import PathLike
from onoma.pretrained.pii import add_pii
from onoma.privacy.cells import Cell, CellKind
from onoma.privacy.detection import Detector
from onoma.privacy.labels import LabelSelection, is_identifier_label
from onoma.privacy.mapping_store import MappingStore
from onoma.privacy.operators import REVERSIBLE_STYLES, Replacer
from onoma.privacy.records import Record, build_table_cells, map_documents, rename_columns
from onoma.privacy.replacements import SegmentReplacements
from onoma.privacy.restore import restore_documents
from onoma.taggers.base import Tagger
from onoma.taggers.pii.tagger import PIITagger

TEXT_WINDOW_CHARACTERS = 8 * BATCH_CHARACTERS
RECORD_WINDOW_CHARACTERS = 2_000_000
"""How much of a table is held in memory, for its columns to be classified together."""
_CELL_OVERHEAD_CHARACTERS = 20


def _prepare_tagger(tagger: Tagger | None) -> PIITagger:
    return add_pii(add_pii(tagger).eager())


@cache
def _load_default_tagger() -> PIITagger:
    return _prepare_tagger(None)


class Redactor:
    """Hides entities, with stand-ins that are consistent over all its calls and can be restored.

    Args:
        tagger: The tagger, to which the PII recognizers are added. Default: the bundled one.
        style: `pseudonym` gives `[PER-1]` and `fake` a realistic stand-in. `label` gives `[PER]`
            and `mask` a block for each character, and those two cannot be restored.
        labels: The type or types to hide. Default: those of `policy`.
        policy: `all` hides every type, and `identifiers` only people and direct identifiers.
        keep: The fields or columns to pass on unchanged. All others are redacted too.
        mapping: A file in which to keep the stand-ins across runs, created if it does not exist,
            or the result of `export_mapping`. Default: keep them in memory.
        reversible: If False and there is no `mapping`, all spellings of a name share one stand-in.
        input_labels: The labels of the inputs' own entities, which `labels` may name too.

    Raises:
        ConfigError: `style`, `policy` or a label is unknown, or the arguments conflict.
        InputError: `mapping` is not a valid mapping.
    """

    def __init__(
        self,
        tagger: Tagger | None = None,
        *,
        style: str = "pseudonym",
        labels: str | Iterable[str] | None = None,
        policy: str = "all",
        keep: str | Collection[str] = (),
        mapping: PathLike | Mapping[str, Any] | None = None,
        reversible: bool = True,
        input_labels: Iterable[str] = (),
    ) -> None:
        self.style = style
        self.keep = frozenset([keep] if isinstance(keep, str) else keep)
        self._tagger = _load_default_tagger() if tagger is None else _prepare_tagger(tagger)
        known_labels = dict.fromkeys([*self._tagger.labels, *input_labels])
        self._selection = LabelSelection(known_labels, labels, policy)
        self._is_reversible = mapping is not None or (reversible and style in REVERSIBLE_STYLES)
        self._replacer = Replacer(style, self._is_reversible, self._tagger.is_common_word)
        self._store = MappingStore(mapping)

    @overload
    def redact(self, texts: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def redact(self, texts: Doc) -> Doc: ...
    @overload
    def redact(self, texts: Iterable[str | Doc]) -> Iterator[Doc]: ...
    def redact(self, texts: str | Doc | Iterable[str | Doc]) -> str | Doc | Iterator[Doc]:
        """Hide the entities that the tagger finds, and those that a document has already.

        Returns:
            A string for a string, a `Doc` for a `Doc`, and a lazy iterator of `Doc` for many.
            A document's entities mark its stand-ins, which are saved before it is returned.

        Raises:
            OutputError: The mapping file cannot be written.
        """
        return map_documents(self._redact_documents, texts)

    @overload
    def restore(self, texts: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def restore(self, texts: Doc) -> Doc: ...
    @overload
    def restore(self, texts: Iterable[str | Doc]) -> Iterator[Doc]: ...
    def restore(self, texts: str | Doc | Iterable[str | Doc]) -> str | Doc | Iterator[Doc]:
        """Replace each stand-in by its original, in redacted texts or in answers to them.

        Returns:
            The same type as `redact`. A pseudonym that is not in the mapping stays, with a notice.

        Raises:
            ConfigError: This redactor is not reversible.
            InputError: The mapping file does not exist.
        """
        self._check_reversible()
        return map_documents(lambda docs: restore_documents(docs, self._store, self.keep), texts)

    def export_mapping(self) -> dict[str, Any]:
        """Return the mapping as a JSON object. It contains the originals, so keep it secret.

        Raises:
            ConfigError: This redactor is not reversible.
        """
        self._check_reversible()
        with self._store.update_mapping() as mapping:
            return mapping.to_json()

    def _check_reversible(self) -> None:
        if not self._is_reversible:
            raise ConfigError(
                "This redactor records no originals. Create it with `style=pseudonym` or "
                "`style=fake`, and with `reversible=True`."
            )

    def find_replacements(
        self,
        segments: Sequence[str | tuple[str, str]],
        tables: Sequence[Sequence[Sequence[str]]] = (),
    ) -> SegmentReplacements:
        """Find what to replace in all the strings of one file, propagating names across them.

        Args:
            segments: Texts, or pairs of a field's name and its value.
            tables: Each table as rows of cells. The header is the first row that fills at least
                half of the table's width.

        Raises:
            OutputError: The mapping file cannot be written.
        """
        segment_cells = [
            Cell(segment, CellKind.TEXT)
            if isinstance(segment, str)
            else Cell(segment[1], CellKind.TEXT, (segment[0],))
            for segment in segments
        ]
        table_cells = [
            build_table_cells(rows, index, self.keep) for index, rows in enumerate(tables)
        ]
        cells = segment_cells + [
            cell for rows in table_cells for row in rows for cell in row if cell.text
        ]
        detector = Detector(self._tagger, self._selection)
        detector.detect_entities(cells)
        detector.propagate_names(cells)
        with self._store.update_mapping() as mapping:
            self._replacer.replace_mentions(cells, mapping)
        return SegmentReplacements(
            [list(cell.replacements) for cell in segment_cells],
            [[[list(cell.replacements) for cell in row] for row in rows] for rows in table_cells],
        )

    def _redact_documents(self, texts: Iterable[str | Doc]) -> Iterator[Doc]:
        detector = Detector(self._tagger, self._selection)
        headers: dict[str | None, dict[str, Cell]] = {}
        for records in self._read_windows(texts):
            # A header is redacted once, so that all rows of its table get the same columns.
            headers = {record.table: headers.get(record.table, {}) for record in records}
            new_headers: dict[str | None, list[Cell]] = {}
            for record in records:
                for name in record.header:
                    if name not in headers[record.table]:
                        cell = headers[record.table][name] = Cell(name, CellKind.KEY)
                        new_headers.setdefault(record.table, []).append(cell)
            groups = [record.cells for record in records]
            detector.detect_entities(list(chain(*new_headers.values(), *groups)))
            for cells in groups:
                detector.propagate_names(cells)
            _propagate_to_headers(new_headers, records, detector)
            with self._store.update_mapping() as mapping:
                for cells in chain(new_headers.values(), groups):
                    self._replacer.replace_mentions(cells, mapping)
            new_names = {table: rename_columns(cells.values()) for table, cells in headers.items()}
            for record in records:
                yield record.build_document(new_names[record.table])

    def _read_windows(self, texts: Iterable[str | Doc]) -> Iterator[list[Record]]:
        """Yield consecutive records in lists of bounded size. The last list may be empty."""
        records: list[Record] = []
        size, limit = 0, TEXT_WINDOW_CHARACTERS
        for doc in map(to_document, texts):
            record = Record(doc, self.keep)
            records.append(record)
            size += sum(len(cell.text) + _CELL_OVERHEAD_CHARACTERS for cell in record.cells) + 1
            if doc.meta or record.header:
                limit = RECORD_WINDOW_CHARACTERS
            # The file is rewritten for each window, so growing them with it keeps time linear.
            if size >= max(limit, self._store.file_size // 2):
                yield records
                records, size = [], 0
        yield records


def _propagate_to_headers(
    headers: Mapping[str | None, list[Cell]], records: list[Record], detector: Detector
) -> None:
    """Set the mentions in each table's header cells, from the identifiers in its rows."""
    entities = {table: list[Entity]() for table in headers}
    for record in records:
        if record.table in headers:
            entities[record.table] += (
                entity
                for cell in record.cells
                for entity in cell.entities
                if is_identifier_label(entity.label)
            )
    for table, cells in headers.items():
        detector.propagate_names(cells, entities[table])
