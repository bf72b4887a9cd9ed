"""Files of JSON records: one on each line, or one array of them."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from onoma.core.files import join_lines, open_text_output
from onoma.formats.base import InputFile, OutputFile, get_suffix

encode_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=str).encode


def parse_json(text: str, line: int, source: InputFile) -> Any:
    """Parse one JSON value.

    Args:
        text: The value. It may start with a BOM, as a line of concatenated files does.
        line: The line of `source` on which `text` starts, or 0 if that is unknown.
        source: The file that error messages name.

    Raises:
        InputError: `text` is not valid JSON.
    """
    try:
        return json.loads(text.lstrip("\ufeff").rstrip())
    except json.JSONDecodeError as error:
        raise source.make_error(
            line + error.lineno - 1 if line else 0,
            f"not valid JSON at column {error.colno} ({error.msg}). Put one whole object on each "
            "line, or use `format=text` to read the file as one document.",
        ) from None
    except ValueError, RecursionError:
        message = "the JSON nests too deep or holds a huge number. Simplify it."
        raise source.make_error(line, message) from None


def _starts_multiline_value(line: str) -> bool:
    line = line.strip()
    return (line[0] == "{" and line[-1] in "{[,") or (
        line[0] == "[" and (line[-1] != "]" or line.count("[") > line.count("]"))
    )


def normalize_record(item: Any) -> Any:
    """Return an array's item as an object, if it is a string or a `[text, fields]` pair."""
    match item:
        case str():
            return {"text": item}
        case [str(text), dict(fields)]:
            return {**fields, "text": text}
    return item


def read_json_records(source: InputFile) -> Iterator[tuple[int, str, Any]]:
    """Yield each record as (line, error message prefix, record).

    A record in an array has line 0, and a prefix that gives its number.
    """
    lines = source.iterate_lines()
    is_first = True
    for line_number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        if is_first and _starts_multiline_value(line):
            line = join_lines(chain([line], lines), source.name)
        is_first = False
        match value := parse_json(line, line_number, source):
            case [str(text), dict(fields)]:  # The layout of spaCy's training examples.
                yield line_number, "", {**fields, "text": text}
            case list():
                for number, item in enumerate(value, 1):
                    yield 0, f"record {number}: ", normalize_record(item)
            case _:
                yield line_number, "", value


def write_json_records(
    records: Iterable[dict[str, Any]], target: OutputFile, *, as_array: bool = False
) -> None:
    """Write one record on each line.

    Args:
        records: The objects. A value of a type that JSON lacks is written as a string.
        target: The output file.
        as_array: Enclose the records in an array, as is always done for a .json suffix.
    """
    with open_text_output(target.path) as stream:
        if as_array or get_suffix(target.path) == ".json":
            stream.write("[")
            for i, record in enumerate(records):
                stream.write((",\n" if i else "\n") + encode_json(record))
            stream.write("\n]\n")
        else:
            for record in records:
                stream.write(encode_json(record) + "\n")
