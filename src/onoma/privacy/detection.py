"""Detection of what to hide in cells: tagging, column classification and propagation."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain

from onoma.core.batching import batch_documents
from onoma.core.document import Entity
from onoma.core.errors import InputError
from onoma.core.parallel import map_parallel
from onoma.privacy import columns
from onoma.privacy.cells import Cell, CellKind
from onoma.privacy.labels import AMOUNT_LABELS, LabelSelection, is_identifier_label, is_person_label
from onoma.privacy.name_propagation import Mention, Name, NameIndex, merge_mentions
from onoma.privacy.people import load_given_name_genders
from onoma.privacy.words import locate_words, split_words
from onoma.taggers.pii.cues import classify_field_name
from onoma.taggers.pii.fallbacks import find_non_latin_names
from onoma.taggers.pii.tagger import PIITagger
from onoma.text.scripts import find_unknown_script_words, get_script_name

_MIN_VALUES_TO_REMEMBER = 10
"""A column's label applies to later calls too, if at least this many values support it."""
_MAX_REMEMBERED_COLUMNS = 10_000
_MIN_KEY_SCORE = 0.5
_ABBREVIATIONS = frozenset(
    "acct addr amt avg cat cnt cust dept desc idx max min msg num pct prod qty ref sku src std "  # noqa: SIM905
    "txn val".split()
)
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FRAGMENT_LABEL = "TOKEN"


class Detector:
    """Finds the spans to hide. It remembers column labels, so it serves one stream of records.

    Args:
        tagger: The tagger.
        selection: The labels to hide.
    """

    def __init__(self, tagger: PIITagger, selection: LabelSelection) -> None:
        self._tagger = tagger
        self._selection = selection
        self._column_labels: dict[Hashable, str] = {}

    def detect_entities(self, cells: Sequence[Cell]) -> None:
        """Set the `entities` of `cells`, which may come from many records."""
        cells_by_column: defaultdict[Hashable, list[Cell]] = defaultdict(list)
        cells_to_tag = []
        for cell in cells:
            if cell.kind is CellKind.TOKEN or columns.is_null(cell.text):
                continue
            if label := self._classify_by_name(cell):
                cell.entities = [_cover_text(cell.text, label)]
                continue
            if cell.kind is CellKind.TEXT or not columns.is_short_number(cell.text):
                cells_to_tag.append(cell)
            if cell.field_path:
                cells_by_column[cell.table, cell.field_path].append(cell)
        self._tag_cells(cells_to_tag)
        for column, column_cells in cells_by_column.items():
            self._classify_by_values(column, column_cells)
        for cell in cells:
            if cell.entities or cell.doc:
                cell.entities = self._select_entities(cell)
        if self._tagger.scripts and "PER" in self._selection:
            for cell in cells_to_tag:
                _reject_unknown_script(cell, self._tagger.scripts)

    def _classify_by_name(self, cell: Cell) -> str | None:
        label = columns.classify_field_path(cell.field_path)
        if label is None or label not in self._selection:
            return None
        # In a chat log, the field `user` or `agent` holds a message.
        can_be_prose = cell.kind is CellKind.TEXT or label in ("PER", "USERNAME")
        return None if can_be_prose and columns.is_prose(cell.text) else label

    def _tag_cells(self, cells: list[Cell]) -> None:
        """Tag each document, and each other distinct string once."""
        docs = [cell.doc for cell in cells if cell.doc]
        texts = list(dict.fromkeys(cell.text for cell in cells if not cell.doc))
        batches = batch_documents(chain(docs, map(columns.strip_zero_fraction, texts)))
        predictions = list(chain.from_iterable(map_parallel(self._tagger.find, batches)))
        entities_by_text = dict(zip(texts, predictions[len(docs) :], strict=True))
        doc_predictions = iter(predictions)
        for cell in cells:
            cell.entities = next(doc_predictions) if cell.doc else entities_by_text[cell.text]

    def _classify_by_values(self, column: Hashable, cells: list[Cell]) -> None:
        """Hide every value of a column in which most are entities, and else keep its numbers."""
        name = cells[0].field_path[-1]
        labels_by_text = {
            text: columns.classify_value(text, entities, name)
            for text, entities in {cell.text: cell.entities for cell in cells}.items()
        }
        column_label = self._column_labels.get(column)
        if column_label is None:
            column_label = columns.classify_column(labels_by_text.values())
            is_supported = len(labels_by_text) >= _MIN_VALUES_TO_REMEMBER
            if column_label and is_supported and len(self._column_labels) < _MAX_REMEMBERED_COLUMNS:
                self._column_labels[column] = column_label
        is_hidden = column_label is not None and column_label in self._selection
        for cell in cells:
            label = labels_by_text[cell.text]
            if column_label and is_hidden and not columns.is_prose(cell.text):
                if label is None or label in AMOUNT_LABELS or label not in self._selection:
                    cell.entities = [_cover_text(cell.text, column_label)]
            elif cell.kind is not CellKind.TEXT and columns.is_number(cell.text):
                cell.entities = cell.entities if label and columns.is_verified_label(label) else ()

    def _select_entities(self, cell: Cell) -> list[Entity]:
        entities: Iterable[Entity] = cell.entities
        if cell.doc:
            entities = chain(cell.doc.entities, entities)
        elif cell.kind is CellKind.KEY or (
            cell.kind is CellKind.FIRST_ROW and self._is_field_name(cell.text)
        ):
            entities = filter(self._is_personal_key, entities)
        elif cell.kind is not CellKind.TEXT:
            entities = (entity for entity in entities if entity.label not in AMOUNT_LABELS)
        return [entity for entity in entities if entity.label in self._selection]

    def _is_field_name(self, text: str) -> bool:
        return bool(classify_field_name(text)) or all(map(self._is_schema_word, split_words(text)))

    def _is_personal_key(self, entity: Entity) -> bool:
        """Check an entity in a key. Without context, taggers take many field names for names."""
        if not is_identifier_label(entity.label):
            return False
        if entity.score is None:
            return True
        if not is_person_label(entity.label):
            return any(map(str.isdigit, entity.text))
        words = split_words(_CAMEL_CASE_BOUNDARY.sub(" ", entity.text))
        if not words or entity.text.islower() or classify_field_name(entity.text):
            return False
        if not all(map(self._is_schema_word, words)):
            return len(words) > 1 or entity.score >= _MIN_KEY_SCORE
        return len(words) > 1 and words[0] in load_given_name_genders()  # such as Will Hope

    def _is_schema_word(self, word: str) -> bool:
        return word in _ABBREVIATIONS or self._tagger.is_common_word(word)

    def propagate_names(self, cells: Sequence[Cell], other_entities: Iterable[Entity] = ()) -> None:
        """Set the `mentions` of the cells of one record or file.

        Args:
            cells: The cells, whose `entities` are set.
            other_entities: Entities from elsewhere, to be hidden in `cells` too.
        """
        entities = [entity for cell in cells for entity in cell.entities]
        entities += other_entities
        if not entities:
            return
        index = NameIndex(entities, self._tagger.is_common_word)
        for cell in cells:
            mentions = index.find_mentions(cell.text)
            if mentions and cell.kind is CellKind.KEY:
                mentions = [item for item in mentions if not self._is_field_word(cell.text, item)]
            elif mentions and cell.kind is not CellKind.TEXT and columns.is_number(cell.text):
                mentions = [item for item in mentions if item.name.label not in AMOUNT_LABELS]
            cell.mentions = merge_mentions([*map(index.get_mention, cell.entities), *mentions])
        _hide_quoted_fragments(cells)

    def _is_field_word(self, key: str, mention: Mention) -> bool:
        """Check whether a propagated mention in a key is more likely an ordinary word."""
        word = key[mention.start : mention.end]
        return word.isalpha() and (
            len(word) <= 2 or self._tagger.is_common_word(word) or bool(classify_field_name(word))
        )


def _reject_unknown_script(cell: Cell, scripts: tuple[str, ...]) -> None:
    """Raise `InputError` for a word in none of `scripts`, unless a rule hides it whole."""
    if not (words := list(find_unknown_script_words(cell.text, scripts))):
        return
    is_hidden = bytearray(len(cell.text))
    rule_matches = [entity for entity in cell.entities if entity.score is None]
    for entity in chain(rule_matches, find_non_latin_names(cell.text)):
        is_hidden[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
    for start, end in words:
        if 0 in is_hidden[start:end]:
            raise InputError(
                f"The text has words in the {get_script_name(cell.text[start])} script, in which "
                "no bundled model can find names. Set `model` to one for that language, or remove "
                "those words."
            )


def _cover_text(text: str, label: str) -> Entity:
    """Return an entity that covers `text`, except for leading and trailing whitespace."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    return Entity(start, end, label, text[start:end])


def _hide_quoted_fragments(cells: Sequence[Cell]) -> None:
    """In the annotations of a text, hide each word of a span that is hidden in the text."""
    annotations = [cell for cell in cells if cell.kind in (CellKind.ANNOTATION, CellKind.TOKEN)]
    if not annotations:
        return
    labels_by_word: dict[str, str] = {}
    text_words: set[str] = set()
    for cell in cells:
        if cell.kind is CellKind.TEXT:
            text_words.update(split_words(cell.text))
            for start, end, name in cell.mentions:
                labels_by_word |= dict.fromkeys(split_words(cell.text[start:end]), name.label)
    for cell in annotations:
        mentions = list(cell.mentions)
        words, offsets = locate_words(cell.text)
        for index, word in enumerate(words):
            # A token that is no word of the text may be a piece of a hidden word.
            if word in labels_by_word or (cell.kind is CellKind.TOKEN and word not in text_words):
                name = Name(labels_by_word.get(word, _FRAGMENT_LABEL), word)
                mentions.append(Mention(offsets[2 * index], offsets[2 * index + 1], name))
        cell.mentions = merge_mentions(mentions)
