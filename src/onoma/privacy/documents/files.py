"""Redaction of files and directories, each file in its own format."""

import gzip
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from onoma.core.errors import InputError, OutputError, emit_notice
from onoma.core.files import STDIO_PATH, PathLike, translate_write_errors, write_atomically
from onoma.formats.base import InputFile, emit_unread_notice, get_suffix
from onoma.formats.detection import OFFICE_LOCK_PREFIX, detect_document_format
from onoma.formats.io import emit_file_notices, stream_documents, write_rows
from onoma.formats.registry import DOCUMENT_FORMATS, INPUT_FORMATS_BY_SUFFIX
from onoma.privacy.documents.known_names import KnownNames
from onoma.privacy.documents.plan import PREPARERS, RedactionPlan, split_file_name
from onoma.privacy.redactor import Redactor

_RECORD_FORMATS = ("jsonl", "parquet")
"""Formats that are redacted as a stream of records, by `Redactor.redact`."""


def redact_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    redactor: Redactor | None = None,
    *,
    encoding: str = "utf-8",
    text_column: str | None = None,
) -> dict[Path, Path]:
    """Write redacted copies of files, in their own formats.

    Parts that cannot be inspected, such as images, are removed with a `Notice`. So is a file that
    cannot be redacted, if `output` is a directory. `output` is written whole or not at all.

    Args:
        inputs: A file or a directory, or several.
        output: For one file, a file of the same format. Otherwise a new or empty directory, in
            which the names of files and subdirectories are redacted too.
        redactor: What to hide, and how. Default: every type, as `[PER]`.
        encoding: The encoding of text files. Their copies are UTF-8.
        text_column: The field of the texts in JSON and Parquet files, if it is not `text`.

    Returns:
        The path of the copy of each input file that has one.

    Raises:
        InputError: An input does not exist, or no input can be redacted.
        OutputError: `output` cannot be written, is an input, or implies another format.
    """
    paths = [Path(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or directory. Check the path.")
        if Path(output).resolve().is_relative_to(path.resolve()):
            raise OutputError(f"{output}: this output is, or is inside, an input. Name another.")
    is_directory = len(paths) != 1 or paths[0].is_dir() or _is_directory_name(output)
    _check_output(paths, Path(output), is_directory)
    job = _RedactionJob(redactor or Redactor(style="label"), encoding, text_column)
    with translate_write_errors(output), write_atomically(output) as temporary_path:
        if is_directory:
            copies = job.redact_tree(paths, temporary_path)
        else:
            job.redact_file(paths[0], temporary_path)
            copies = {paths[0]: Path()}
    return {path: Path(output, copy) for path, copy in copies.items()}


def is_in_place_output(inputs: Sequence[PathLike], output: PathLike) -> bool:
    """Check whether the name `output` asks for `redact_files`, rather than for extracted text."""
    if not inputs or STDIO_PATH in (*inputs, output):
        return False
    suffix = get_suffix(output)
    if _is_directory_name(output):
        return True
    if len(inputs) > 1 or os.path.isdir(inputs[0]):
        return not suffix and not os.path.exists(output)
    output_format = INPUT_FORMATS_BY_SUFFIX.get(suffix)
    if output_format in ("html", "markdown"):  # These can also hold the text of another format.
        return output_format == detect_document_format(inputs[0])
    return output_format in DOCUMENT_FORMATS


def _is_directory_name(path: PathLike) -> bool:
    """Check whether `path` is a directory, or ends with a slash."""
    return os.path.isdir(path) or os.fspath(path).endswith(("/", os.sep))


def _detect_file_format(path: Path) -> str | None:
    suffix = get_suffix(path)
    return (
        INPUT_FORMATS_BY_SUFFIX.get(suffix)
        or detect_document_format(path)
        or (None if suffix else "text")
    )


def _check_output(paths: list[Path], output: Path, is_directory: bool) -> None:
    if is_directory:
        if output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise OutputError(f"{output}: writing would replace its content. Name a new directory.")
    elif INPUT_FORMATS_BY_SUFFIX.get(get_suffix(output)) not in (
        None,
        _detect_file_format(paths[0]),
    ):
        raise OutputError(
            f"{output}: a redacted copy has the format of {paths[0]}. "
            f"End the name in {get_suffix(paths[0]) or '.txt'}."
        )


def _list_files(paths: list[Path]) -> Iterator[tuple[Path, Path]]:
    """Yield each file, and its path relative to the output directory."""
    for path in paths:
        if not path.is_dir():
            yield path, Path(path.name)
            continue
        root = path if len(paths) == 1 else path.parent
        for parent, subdirectories, names in path.walk(on_error=emit_unread_notice):
            hidden_names = [
                name
                for name in subdirectories + names
                if name.startswith((".", OFFICE_LOCK_PREFIX))
            ]
            if hidden_names:
                emit_notice(
                    f"{parent}: left out the hidden files {', '.join(sorted(hidden_names))}."
                )
            subdirectories[:] = sorted(set(subdirectories).difference(hidden_names))
            for name in sorted(set(names).difference(hidden_names)):
                yield parent / name, (parent / name).relative_to(root)


class _RedactionJob:
    """The state that the files of one call share."""

    def __init__(self, redactor: Redactor, encoding: str, text_column: str | None) -> None:
        self._name_counts = Counter[tuple[Path, str]]()
        self._redactor = redactor
        self._options: dict[str, Any] = {"encoding": encoding, "text_column": text_column}
        self._known_names = KnownNames()

    def redact_file(self, path: Path, output: Path, *, redacts_name: bool = False) -> str:
        """Write the copy of one file, and return its redacted name if `redacts_name`."""
        format = _detect_file_format(path) or ""
        if not path.is_file() or (format not in PREPARERS and format not in _RECORD_FORMATS):
            raise InputError(
                f"{path}: onoma cannot redact this type of file in place. "
                "Save it as .docx, .pptx, .xlsx, .eml, PDF, CSV or text."
            )
        plan = RedactionPlan(self._redactor)
        get_name = plan.add_file_name(path.name if redacts_name else "")
        if format in _RECORD_FORMATS:
            docs = stream_documents([path], text_only=True, **self._options)
            write_rows(self._redactor.redact(docs), output, format)
            plan.find_replacements()
            return get_name()
        source = InputFile(path, format, text_only=True, **self._options)
        write_file = PREPARERS.load(format)(source, plan)
        plan.find_replacements()
        opener: Callable[..., Any] = gzip.open if output.suffix.lower() == ".gz" else open
        with opener(output, "wb") as stream:
            write_file(stream)
        # Each file reports its own removals, so that the user can tell which copies lost what.
        emit_file_notices(source.notice_counts, source.notice_origins)
        self._known_names.words |= plan.known_names.words
        return get_name()

    def redact_tree(self, paths: list[Path], output: Path) -> dict[Path, Path]:
        """Fill the new directory `output`, and return the relative path of each copy."""
        output.mkdir()
        staged: list[tuple[Path, Path, Path]] = []
        for number, (path, relative_path) in enumerate(_list_files(paths)):
            staged_path = output / f".{number}{path.suffix if path.suffix.lower() == '.gz' else ''}"
            try:
                name = self.redact_file(path, staged_path, redacts_name=True)
            except InputError as error:
                staged_path.unlink(missing_ok=True)
                emit_unread_notice(f"{error} It is left out.")
            else:
                staged.append((path, staged_path, relative_path.parent / name))
        if not staged:
            raise InputError(f"{', '.join(map(str, paths))}: no file can be redacted.")
        # Paths are settled last, when the names in all files are known.
        directories = self._redact_directories({item[2].parent for item in staged}, output)
        copies = {}
        for path, staged_path, copy_path in staged:
            target = self._choose_unused_path(directories[copy_path.parent], copy_path.name)
            copies[path] = staged_path.rename(target).relative_to(output)
        return copies

    def _redact_directories(self, directories: set[Path], output: Path) -> dict[Path, Path]:
        """Create a directory with a redacted name for each of `directories` and their parents."""
        plan = RedactionPlan(self._redactor)
        ancestors = {parent for path in directories for parent in (path, *path.parents)} - {Path()}
        names = {path: plan.add_file_name(path.name) for path in sorted(ancestors)}
        plan.find_replacements()
        targets = {Path(): output}
        for path, get_name in names.items():
            targets[path] = self._choose_unused_path(targets[path.parent], get_name())
            targets[path].mkdir()
        return targets

    def _choose_unused_path(self, directory: Path, name: str) -> Path:
        stem, suffix = split_file_name(name)
        stem = self._known_names.hide_names(stem)
        path = directory / f"{stem}{suffix}"
        while path.exists():
            self._name_counts[directory, stem] += 1
            path = directory / f"{stem}-{self._name_counts[directory, stem] + 1}{suffix}"
        return path
