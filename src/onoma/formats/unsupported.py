"""Refusal of formats that onoma can identify but cannot read or write."""

import os
import re

from onoma.core.errors import OutputError
from onoma.core.files import PathLike
from onoma.formats.base import InputFile, get_suffix
from onoma.formats.registry import find_format_spec

_FILE_SIGNATURES = {
    "XML": r"\A\s*<(?:\?xml\b|xmi:XMI\b|TEI\b|GateDocument\b|!DOCTYPE collection)",
    "Rasa training data": r"^nlu:\s*$|^## ?intent:",
    "NIF": r"^@prefix nif:|nif:(?:beginIndex|anchorOf)",
    "brat annotations": r"\AT\d+\t\S+ \d+ \d+",
}
_INLINE_SIGNATURES = {
    "[text](LABEL) annotations": r'\[[^\[\]\n]+\](?:\([A-Za-z_]+(?::[^()/\n]+)?\)|\{\s*"entity")',
    "OpenNLP annotations": r"<START(?::[\w-]+)?> ",
    "<LABEL>text</LABEL> annotations": r"<([A-Z][A-Z_]{2,30})>[^<>\n]+</\1>",
    "token/TAG annotations": r"\S/O \S+/(?:O|[A-Z][A-Z_-]+)(?!\S)",
}
_MIN_ANNOTATED_LINE_FRACTION = 0.25


def check_unannotated(source: InputFile) -> None:
    """Refuse to read a file as plain text if it holds annotations that would be dropped."""
    lines = [line[:5000] for line in source.head if line.strip()]
    head = "".join(lines)
    names = [name for name, pattern in _FILE_SIGNATURES.items() if re.search(pattern, head, re.M)]
    for name, pattern in _INLINE_SIGNATURES.items():
        match_count = sum(bool(re.search(pattern, line)) for line in lines)
        if match_count > _MIN_ANNOTATED_LINE_FRACTION * len(lines):
            names.append(name)
    spec = find_format_spec(source.path)
    if spec and not spec.reader and not spec.is_binary:
        names.append(get_suffix(source.path))
    if names:
        raise source.make_error(
            0,
            f"onoma reads no annotations from this format ({names[0]}). Export it as CoNLL, JSONL "
            "or brat, or use `format=text` to read it, including its markup, as one document.",
        )


def check_output_suffix(path: PathLike, format: str | None) -> None:
    """Refuse an output name that implies a format which onoma does not write.

    Args:
        path: The output file.
        format: The explicit output format. With one, the name of any text format is accepted.

    Raises:
        OutputError: The suffix of `path` would misstate the file's content.
    """
    spec, suffix = find_format_spec(path), get_suffix(path)
    if spec is None:
        return
    if not spec.writer and (spec.is_binary or not format):
        raise OutputError(
            f"{path}: onoma cannot write {suffix} files. Use a name that ends in .csv, which "
            "spreadsheets open, or in .jsonl."
        )
    if spec.is_binary and os.fspath(path).lower().endswith(".gz"):
        raise OutputError(f"{path}: {suffix} files are already compressed. Remove .gz.")
