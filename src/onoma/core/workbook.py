"""Reading of a workbook's sheets as the rows that a CSV export would have."""

import datetime
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any

from onoma.core.archive import (
    COMPOUND_FILE_SIGNATURE,
    MAX_EXPANDED_BYTES,
    ErrorFactory,
    describe_damage,
    open_zip,
)
from onoma.core.csv_dialect import NumberedRow
from onoma.core.errors import InputError, require_extra
from onoma.core.files import PathLike

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_SHEET_CELLS = 50_000_000
"""Limit on the rectangle from a sheet's first row to its last filled cell."""
_MIN_CELL_BYTES = len('<c t="s"><v>0</v></c>')
_STRING_START = re.compile(rb"<(?:\w+:)?si\b")
_STRING_REFERENCE = re.compile(rb'\bt="s"[^<>]*+>\s*+<(?:\w+:)?v>(\d{1,9})')
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def is_workbook(path: PathLike) -> bool:
    """Return whether the suffix of `path` is that of a workbook."""
    return os.fspath(path).lower().endswith(_WORKBOOK_SUFFIXES)


def format_column_name(index: int) -> str:
    """Return the letters of the column at `index`, from 0: A, B, ..., Z, AA."""
    quotient, remainder = divmod(index, 26)
    return (format_column_name(quotient - 1) if quotient else "") + chr(ord("A") + remainder)


def format_cell_value(value: Any) -> str:
    """Format a number, a boolean, a date or an error. Dates are in ISO 8601."""
    if type(value) is float:  # Excel shows 15 significant digits.
        return str(int(value)) if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
    if type(value) is bool:
        return "TRUE" if value else "FALSE"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time.min:
        return str(value.date())
    return str(getattr(value, "value", value))  # An error has a value such as "#N/A".


@dataclass
class Sheet:
    """One sheet of a workbook.

    Attributes:
        name: The sheet's name.
        is_hidden: Whether a spreadsheet program hides it.
        first_column: The index, from 0, of the column at which each row starts.
    """

    name: str
    is_hidden: bool
    first_column: int
    _cells: CalamineSheet

    def iterate_rows(
        self, format_value: Callable[[Any], str] = format_cell_value
    ) -> Iterator[NumberedRow]:
        """Yield each row's number and cells. A formula gives its saved result.

        Args:
            format_value: Converts each value that is not a string.
        """
        rows: Iterator[list[Any]] = self._cells.iter_rows(preserve_errors=True)
        for row_number, values in enumerate(rows, 1):
            cells = [value if type(value) is str else format_value(value) for value in values]
            yield row_number, cells if any(map(str.strip, cells)) else []


def load_sheets(stream: IO[bytes], make_error: ErrorFactory) -> Iterator[Sheet]:
    """Yield the sheets that have a value, loading one at a time.

    Args:
        stream: The seekable content of a workbook.
        make_error: Creates the errors.

    Raises:
        InputError: The file is encrypted, damaged or too large.
        MissingExtraError: The extra `documents` is not installed.
    """
    with require_extra("documents", "Reading a workbook"):
        from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    stream.seek(0)
    is_compound_file = stream.read(4) == COMPOUND_FILE_SIGNATURE
    if not is_compound_file:
        with open_zip(stream, make_error) as archive:
            _check_shared_strings(archive, make_error)
    stream.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(stream)
        for index, metadata in enumerate(workbook.sheets_metadata):
            cells = workbook.get_sheet_by_index(index, load_merged_cells=False)
            if cells.start is None or cells.end is None:
                continue
            if (cells.end[0] + 1) * cells.width > MAX_SHEET_CELLS:
                raise make_error(_describe_oversized_sheet())
            is_hidden = metadata.visible != SheetVisibleEnum.Visible
            yield Sheet(metadata.name, is_hidden, cells.start[1], cells)
    except PasswordError:
        raise make_error("the file is encrypted. Save it without a password.") from None
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise make_error(_describe_oversized_sheet()) from None
        if is_compound_file:
            raise make_error(
                f"the file is encrypted or damaged ({error}). Save it again, without a password."
            ) from None
        raise make_error(describe_damage(error)) from None


def _check_shared_strings(archive: zipfile.ZipFile, make_error: ErrorFactory) -> None:
    """Refuse a workbook whose cells repeat long strings, since each cell gets its own copy."""
    members = archive.infolist()
    sheets = [member for member in members if "worksheets/" in member.filename]
    max_cell_count = sum(member.file_size for member in sheets) // _MIN_CELL_BYTES
    for member in members:
        if not member.filename.lower().endswith("sharedstrings.xml"):
            continue
        lengths = [len(item) for item in _STRING_START.split(archive.read(member))[1:]]
        if max(lengths, default=0) * max_cell_count <= MAX_EXPANDED_BYTES:
            continue
        matches = (
            item for sheet in sheets for item in _STRING_REFERENCE.finditer(archive.read(sheet))
        )
        indices = (int(match[1]) for match in matches)
        if sum(lengths[index] for index in indices if index < len(lengths)) > MAX_EXPANDED_BYTES:
            raise make_error(
                f"the cells expand to more than {MAX_EXPANDED_BYTES:,} bytes. Split the workbook."
            )


def _describe_oversized_sheet() -> str:
    return (
        f"a sheet spans more than {MAX_SHEET_CELLS:,} cells. "
        "Delete the cells far from the table, or split the sheet."
    )


def read_visible_sheets(path: PathLike) -> Iterator[Sheet]:
    """Yield the sheets of a workbook file that have a value and are not hidden.

    Raises:
        InputError: The file is missing, encrypted, damaged or too large.
        MissingExtraError: The extra `documents` is not installed.
    """
    try:
        with open(path, "rb") as stream:
            sheets = load_sheets(stream, lambda message: InputError(f"{path}: {message}"))
            yield from (sheet for sheet in sheets if not sheet.is_hidden)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path and its permissions.") from None
