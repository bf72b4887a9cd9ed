"""Detection of a file's format, and of the readable files in a directory."""

import os
import re
from pathlib import Path

from onoma.core.errors import InputError, emit_notice
from onoma.core.files import STDIO_PATH, PathLike
from onoma.formats.base import InputFile, get_suffix
from onoma.formats.registry import (
    DOCUMENT_FORMATS,
    FORMAT_SPECS,
    INPUT_FORMATS_BY_SUFFIX,
    KNOWN_SUFFIXES,
    READERS,
    SignatureKind,
)

GENERIC_FORMATS = ("csv", "conll", "text")
"""The formats that have no signature, and that a file of another format can resemble."""
OFFICE_LOCK_PREFIX = "~$"
"""Starts the name of the file that Microsoft Office keeps beside an open document."""
_DOCUMENT_SIGNATURES = {
    "pdf": rb"%PDF-",
    "html": rb"(?i)\s*<(?:!doctype html|html[\s>])",
    "mbox": rb"From \S+ .*\d:\d\d.*\n[\w-]+:",
    "eml": rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*+)*?(?i:mime-version|message-id|received):",
}
_JOB_METADATA = re.compile(r"_(?:SUCCESS|job\.json|(?:common_)?metadata|(?:committed|started)_.*)")


def _raise_walk_error(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}. Check its permissions.")


def list_input_files(directory: PathLike) -> list[Path]:
    """List the readable files below `directory` in name order, and report the skipped ones.

    Names that start with . or _ are excluded, as is the text file of a brat document.

    Raises:
        InputError: A directory cannot be listed, or no file has a readable suffix.
    """
    readable_paths: list[Path] = []
    skipped_paths: list[Path] = []
    underscore_paths: list[Path] = []
    for parent, subdirectories, names in os.walk(directory, onerror=_raise_walk_error):
        underscore_paths += [
            Path(parent, name)
            for name in sorted(subdirectories + names)
            if name[0] == "_" and not _JOB_METADATA.fullmatch(name)
        ]
        subdirectories[:] = sorted(name for name in subdirectories if name[0] not in "._")
        skipped_paths += filter(Path.is_symlink, (Path(parent, name) for name in subdirectories))
        brat_texts = {name.removesuffix(".ann") + ".txt" for name in names if name.endswith(".ann")}
        for name in sorted(names):
            if name.startswith((".", "_", OFFICE_LOCK_PREFIX)) or name in brat_texts:
                continue
            suffix = get_suffix(name)
            is_readable = not suffix or suffix in INPUT_FORMATS_BY_SUFFIX
            (readable_paths if is_readable else skipped_paths).append(Path(parent, name))
    if skipped_paths:
        emit_notice(
            f"{directory}: skipped {len(skipped_paths)} links to directories or files of other "
            f"types, such as {skipped_paths[0]}. Pass one as an input to read it."
        )
    if underscore_paths:
        emit_notice(
            f"{directory}: skipped {len(underscore_paths)} paths whose names start with _, such as "
            f"{underscore_paths[0]}. Pass one as an input to read it."
        )
    if not readable_paths:
        raise InputError(
            f"{directory}: no file in this directory is of a known type. Check the path."
        )
    return readable_paths


def detect_format(source: InputFile) -> str:
    """Return the name of a file's format: `source.format`, or else by suffix, or else by content.

    Raises:
        InputError: The format has no reader, or the file cannot be decoded or is ambiguous.
    """
    if source.format:
        return source.format
    name = _detect_by_path(source) or _detect_by_content(source)
    if name in GENERIC_FORMATS:
        return _match_signature(source, "refining") or name
    return name


def detect_document_format(path: PathLike) -> str | None:
    """Return a file's format if it is one of `DOCUMENT_FORMATS`.

    The suffix decides. Without a known one, as in a Maildir, the first bytes of a regular file do.
    """
    suffix = get_suffix(path)
    if name := INPUT_FORMATS_BY_SUFFIX.get(suffix) or KNOWN_SUFFIXES.get(suffix):
        return name if name in DOCUMENT_FORMATS else None
    if path == STDIO_PATH or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with open(path, "rb") as stream:
        head = stream.read(20_000)
    matches = (name for name, pattern in _DOCUMENT_SIGNATURES.items() if re.match(pattern, head))
    return next(matches, None)


def _detect_by_path(source: InputFile) -> str | None:
    suffix = get_suffix(source.path)
    if name := detect_document_format(source.path):
        return name
    name = KNOWN_SUFFIXES.get(suffix)
    if name and (refusal := FORMAT_SPECS[name].refusal):
        raise source.make_unreadable_error(refusal)
    # Several formats are commonly saved under the CoNLL suffixes and under .tsv.
    if name and name in READERS and name != "conll" and suffix != ".tsv":
        return name
    if suffix == ".txt" and not source.text_only and source.path != STDIO_PATH:
        return "brat" if Path(source.path).with_suffix(".ann").is_file() else None
    return None


def _detect_by_content(source: InputFile) -> str:
    if name := _match_signature(source, "strong"):
        return name

    # Imported here to keep the table readers out of start-up.
    from onoma.formats.corpus.conll import is_conll
    from onoma.formats.corpus.header import is_delimited_table

    if is_delimited_table(source):
        return "csv"
    if name := _match_signature(source, "weak"):
        return name
    if source.text_column:
        return "csv"
    if source.column or is_conll(source.head):
        return "conll"
    name = KNOWN_SUFFIXES.get(get_suffix(source.path), "text")
    return name if name in READERS else "text"


def _match_signature(source: InputFile, kind: SignatureKind) -> str | None:
    head = "".join(line[:5000] for line in source.head)
    for name, spec in FORMAT_SPECS.items():
        if spec.signature and spec.signature_kind == kind and re.search(spec.signature, head, re.M):
            return name
    return None
