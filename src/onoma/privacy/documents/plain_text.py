"""In-place redaction of plain text and CSV, as attachments or as files of a directory."""

import csv
import io
import re
from typing import IO

from onoma.core.csv_dialect import detect_delimiter, read_rows
from onoma.core.files import join_lines
from onoma.formats.base import InputFile
from onoma.privacy.documents.plan import FileWriter, RedactionPlan, report_removal

_ENCODED_DATA = re.compile(
    r"^(?:[> \t]*+[A-Za-z0-9+/]{60,}+={0,2}\r?(?:\n|\Z))++(?:[> \t]*+[A-Za-z0-9+/]++={0,2}\r?$)?"
    r"|data:[\w.+-]+/[\w.+;=-]+,[^\s\"')>]*+"
    r"|^begin [0-7]{3} .*\n(?:[ -`]++\r?\n)++end\b",
    re.MULTILINE,
)
_HEXADECIMAL = re.compile(r"[0-9A-Fa-f\s]+")


def remove_encoded_data(text: str, source: InputFile) -> str:
    """Remove and report lines of base64, data URLs and uuencoded files."""

    def replace_match(match: re.Match[str]) -> str:
        if _HEXADECIMAL.fullmatch(match[0]):  # A checksum.
            return match[0]
        report_removal(source, "encoded data")
        return "[removed]\n" if match[0].endswith("\n") else "[removed]"

    return _ENCODED_DATA.sub(replace_match, text)


def prepare_plain_text(source: InputFile, plan: RedactionPlan) -> FileWriter:
    """Prepare a text file, which is written in UTF-8."""
    text = join_lines(source.iterate_lines(), source.name)
    planned = plan.add_text(remove_encoded_data(text, source))

    def write_plain_text(stream: IO[bytes]) -> None:
        stream.write(planned.redact_text().encode())

    return write_plain_text


def prepare_csv(source: InputFile, plan: RedactionPlan) -> FileWriter:
    """Prepare a delimited table, which needs no text column. It is written in UTF-8."""
    delimiter = detect_delimiter(source.head)
    rows = [cells for _, cells in read_rows(source.iterate_lines(), source.name, delimiter)]
    table = plan.add_table(rows)
    line_end = "\r\n" if source.head and source.head[0].endswith("\r\n") else "\n"
    encoding = "utf-8-sig" if source.has_bom() else "utf-8"

    def write_csv(stream: IO[bytes]) -> None:
        output = io.StringIO()
        csv.writer(output, delimiter=delimiter[0], lineterminator=line_end).writerows(
            [table.redact_cell(row_index, column_index) for column_index in range(len(row))]
            for row_index, row in enumerate(rows)
        )
        stream.write(output.getvalue().encode(encoding))

    return write_csv
