"""The interface between a format's redactor and the detection of what to hide.

A file is redacted in two phases. A `FilePreparer` parses it and adds every string to a
`RedactionPlan`. After one detection over all strings, its `FileWriter` writes the result.
"""

import io
import re
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import IO, TYPE_CHECKING

from onoma.core.errors import InputError, MissingExtraError
from onoma.core.registry import Registry, RegistryEntry
from onoma.formats.base import InputFile, get_suffix
from onoma.formats.documents.attachments import detect_attachment_format
from onoma.formats.registry import FORMAT_SPECS, INPUT_FORMATS_BY_SUFFIX
from onoma.privacy.documents.known_names import KnownNames
from onoma.privacy.replacements import Replacement, apply_replacements

if TYPE_CHECKING:
    from onoma.privacy.redactor import Redactor

FileWriter = Callable[[IO[bytes]], None]
"""Writes the redacted file to a seekable stream."""
FilePreparer = Callable[[InputFile, "RedactionPlan"], FileWriter]

PREPARERS = Registry[FilePreparer](
    "document format",
    {
        name: RegistryEntry(f"onoma.privacy.documents.{spec.redactor}", spec.extra)
        for name, spec in FORMAT_SPECS.items()
        if spec.redactor
    },
)

_NAME_SEPARATORS = str.maketrans("_-.+", "    ")
_RESERVED_IN_FILE_NAME = re.compile(r'[\\/:*?"<>|\x00-\x1f]')
_MAX_STEM_BYTES = 200


class PlannedText:
    """A string of a file. Its `replacements` are set before the `FileWriter` runs."""

    __slots__ = ("field", "replacements", "runs", "text")

    def __init__(self, runs: Sequence[str], field: str | None) -> None:
        self.runs = runs
        self.text = "".join(runs)
        self.field = field
        self.replacements: list[Replacement]

    def redact_text(self) -> str:
        """Return the text with its stand-ins."""
        return apply_replacements(self.text, self.replacements)

    def redact_runs(self) -> list[str]:
        """Return the redacted text of each run. A stand-in goes into the run where it starts."""
        redacted_runs = []
        replacements = iter(self.replacements)
        replacement = next(replacements, None)
        position = 0
        for start, end in pairwise(accumulate(map(len, self.runs), initial=0)):
            pieces: list[str] = []
            position = max(position, start)
            while replacement and replacement.start < end:
                pieces += (self.text[position : replacement.start], replacement.text)
                position = replacement.end
                replacement = next(replacements, None)
            redacted_runs.append("".join(pieces) + self.text[position:end])
        return redacted_runs


class PlannedTable:
    """A table of a file. `replacements[row][column]` is set before the `FileWriter` runs."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self.rows = rows
        self.replacements: list[list[list[Replacement]]]

    def redact_cell(self, row_index: int, column_index: int) -> str:
        """Return the text of a cell with its stand-ins."""
        text = self.rows[row_index][column_index]
        return apply_replacements(text, self.replacements[row_index][column_index])


class RedactionPlan:
    """The strings of one file and of its attachments, among which names propagate.

    Attributes:
        redactor: Decides what to hide, and the stand-ins.
        known_names: After detection, the people that were found, to be hidden in identifiers.
    """

    def __init__(self, redactor: Redactor) -> None:
        self.redactor = redactor
        self.known_names = KnownNames()
        self._texts: list[PlannedText] = []
        self._tables: list[PlannedTable] = []

    def add_text(self, text: str, field: str | None = None) -> PlannedText:
        """Add a string. `field` is a name that may imply its label, such as "author"."""
        return self.add_runs((text,), field)

    def add_runs(self, runs: Sequence[str], field: str | None = None) -> PlannedText:
        """Add a string that the file stores in consecutive pieces."""
        self._texts.append(PlannedText(runs, field))
        return self._texts[-1]

    def add_table(self, rows: Sequence[Sequence[str]]) -> PlannedTable:
        """Add a table, whose columns are classified by header and values."""
        self._tables.append(PlannedTable(rows))
        return self._tables[-1]

    def add_file_name(self, name: str) -> Callable[[], str]:
        """Add a file name, and return a function that gives its redacted form."""
        stem, suffix = split_file_name(name)
        # Separators belong to an address or a number, but hide the words of a name.
        texts = (stem, stem.translate(_NAME_SEPARATORS)) if len(stem) > 1 else ()
        variants = list(map(self.add_text, texts))

        def redact_name() -> str:
            candidates = [item for variant in variants for item in variant.replacements]
            replacements: list[Replacement] = []
            for item in sorted(candidates, key=lambda item: (item.start, -item.end)):
                if not replacements or item.start >= replacements[-1].end:
                    replacements.append(item)
                elif item.end > replacements[-1].end:
                    replacements[-1] = replacements[-1]._replace(end=item.end)
            text = self.known_names.hide_names(apply_replacements(stem, replacements))
            encoded = _RESERVED_IN_FILE_NAME.sub("_", text).encode(errors="replace")
            return encoded[:_MAX_STEM_BYTES].decode(errors="ignore") + suffix

        return redact_name

    def add_attachment(
        self,
        parent: InputFile,
        name: str,
        data: bytes,
        media_type: str = "",
        encoding: str = "utf-8",
    ) -> Callable[[], bytes] | None:
        """Add a file inside `parent`. The arguments are those of `read_attachment`.

        Returns:
            A function that gives the redacted content, to be called by the `FileWriter`. None if
            the file cannot be inspected: the caller must then omit it, which has been reported.
        """
        format = detect_attachment_format(name, media_type)
        if format is None or format not in PREPARERS:
            report_removal(parent, f"the attachment {name}")
            return None
        try:
            attachment = parent.create_attachment(name, data, encoding)
            write_file = PREPARERS.load(format)(attachment, self)
        except (InputError, MissingExtraError) as error:
            parent.add_notice(0, f"removed the attachment {name} ({str(error).rstrip('.')})")
            return None

        def render_attachment() -> bytes:
            stream = io.BytesIO()
            write_file(stream)
            return stream.getvalue()

        return render_attachment

    def find_replacements(self) -> None:
        """Set the replacements of everything that was added."""
        segments = [(item.field, item.text) if item.field else item.text for item in self._texts]
        result = self.redactor.find_replacements(segments, [table.rows for table in self._tables])
        for text, replacements in zip(self._texts, result.segments, strict=True):
            text.replacements = replacements
            self.known_names.add_replacements(text.text, replacements)
        for table, table_replacements in zip(self._tables, result.tables, strict=True):
            table.replacements = table_replacements
            for row, row_replacements in zip(table.rows, table_replacements, strict=True):
                for cell, replacements in zip(row, row_replacements, strict=True):
                    self.known_names.add_replacements(cell, replacements)


def split_file_name(name: str) -> tuple[str, str]:
    """Split `name` before the suffix of a readable format. Any other suffix can be a name."""
    suffix = get_suffix(name)
    if suffix not in INPUT_FORMATS_BY_SUFFIX:
        return name, ""
    stem_length = name.lower().rindex(suffix) - len(name.lower())
    return name[:stem_length], name[stem_length:]


def report_removal(source: InputFile, description: str) -> None:
    """Record that a part, such as "an image", is left out because it cannot be inspected."""
    source.add_notice(0, f"removed {description}, which cannot be inspected")
