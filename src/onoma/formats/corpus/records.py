"""Dispatch of a JSON, CSV or Parquet record to the parser that its fields indicate."""

from collections.abc import Iterator
from typing import Any

from onoma.core.document import Doc, Origin
from onoma.core.errors import InputError, OnomaError
from onoma.core.files import join_lines, read_lines
from onoma.formats.base import InputFile
from onoma.formats.corpus.dialects import DIALECTS, find_text_dialect, match_path, select_values
from onoma.formats.corpus.jsonl import normalize_record, read_json_records
from onoma.formats.corpus.label_studio import parse_task
from onoma.formats.corpus.merging import merge_records
from onoma.formats.corpus.span_records import parse_span_record
from onoma.formats.corpus.standoff import resolve_text_file
from onoma.formats.corpus.token_records import is_token_record, parse_token_record


def find_text_field(names: list[str], source: InputFile) -> str | None:
    """Return the one of `names` that is `source.text_column` or "text", in any letter case."""
    expected = source.text_column or "text"
    if expected in names:
        return expected
    return next((name for name in names if name.strip().lower() == expected.strip().lower()), None)


def _extract_text(record: dict[str, Any], source: InputFile) -> str | None:
    """Move the text of a known dialect to a top-level field of `record`, and return that field."""
    dialect = find_text_dialect(record)
    if dialect is None or dialect.unit == "token":
        return None
    text = next(value for value in select_values(record, dialect.text) if isinstance(value, str))
    root, _, nested = dialect.text.partition(".")
    field = next(key for key in record if match_path(root, (key,)))
    if dialect.is_text_external:
        lines = read_lines(resolve_text_file(text, source), source.encoding)
        text, field = join_lines(lines, text), "text"
    elif nested:
        record[field] = (
            {key: value for key, value in record[field].items() if key != nested}
            if isinstance(record[field], dict)
            else {}
        )
        if not record[field]:
            del record[field]
        field = "text"
    if source.text_only:  # The old spans quote the text, which redaction must not pass on.
        for key in [key for key in record if key != field and key == dialect.spans.split(".")[0]]:
            del record[key]
    record[field] = text
    return field


def _unwrap_records(value: Any, source: InputFile) -> list[Any] | None:
    """Return the records inside `value`, if it is a dialect's container and not a record."""
    if not isinstance(value, dict) or find_text_field(list(value), source):
        return None
    if "data" in value or "tokens" in value or find_text_dialect(value):
        return None
    for dialect in DIALECTS:
        for items in select_values(value, dialect.container) if dialect.container else ():
            if isinstance(items, list):
                return items
    return None


def parse_record(
    record: Any, source: InputFile, origin: Origin, error_prefix: str = ""
) -> list[Doc]:
    """Parse one record in any supported dialect.

    Args:
        record: A decoded JSON value or table row. It is modified, and may become `Doc.meta`.
        source: The file, with the reader's options.
        origin: The record's location, and the expected name of its text field.
        error_prefix: Identifies the record in an error message, such as "row 3: ".

    Returns:
        The record's documents: usually one, and none if it is rejected or not yet annotated.

    Raises:
        InputError: The record has no text, or its annotations are invalid or ambiguous.
    """
    try:
        if not isinstance(record, dict):
            raise InputError('not a JSON object. Write each record as {"text": "..."}.')
        if origin.field not in record and (field := find_text_field(list(record), source)):
            origin = origin._replace(field=field)
        is_text_missing = origin.field not in record and not source.text_column
        if is_text_missing and (field := _extract_text(record, source)):
            origin = origin._replace(field=field)
        if is_token_record(record, origin.field, source):
            return parse_token_record(record, source, origin)
        if origin.field in record:
            return parse_span_record(record, source, origin)
        if isinstance(record.get("data"), dict):
            return parse_task(record, source, origin)
        fields = ", ".join(map(repr, list(record)[:10])) or "none"
        if "pattern" in record:
            raise InputError("it holds a match pattern, not a text. Use the file with `rules`.")
        raise InputError(
            f'no "{origin.field}" field (its fields: {fields}). '
            "Give the record a text, or name the field that has it with `text_column`."
        )
    except OnomaError as error:
        raise source.make_error(origin.line, f"{error_prefix}{error}") from None


def read_jsonl(source: InputFile) -> Iterator[Doc]:
    """Read JSON Lines or a JSON array, in any supported record dialect."""
    return merge_records(_read_unmerged(source), source)


def _read_unmerged(source: InputFile) -> Iterator[Doc]:
    field = source.text_column or "text"
    for line, prefix, value in read_json_records(source):
        is_record = isinstance(value, dict) and field in value
        if is_record or (items := _unwrap_records(value, source)) is None:
            yield from parse_record(value, source, Origin(source.name, line, field), prefix)
            continue
        for number, item in enumerate(items, 1):
            if item is not None:  # NER Annotator writes null for a text that was skipped.
                record, origin = normalize_record(item), Origin(source.name, 0, field)
                yield from parse_record(record, source, origin, f"{prefix}record {number}: ")
