"""Reading of text files, and atomic writing of outputs."""

import gzip
import io
import os
import re
import shutil
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from onoma.core.errors import ConfigError, InputError, OutputError

STDIO_PATH = "-"
"""The path that denotes standard input or output."""
MAX_DOCUMENT_CHARACTERS = 200_000_000
"""Exclusive limit on the length of a document, and of a line of a file."""
PathLike = str | os.PathLike[str]

_UNDECODABLE = re.compile("[\udc80-\udcff\0]")
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
"""Matches what a terminal would execute instead of displaying."""
_protected_files: list[set[tuple[int, int]]] = []


def get_display_name(path: PathLike) -> str:
    """Return the name of an input path for use in messages."""
    return "standard input" if path == STDIO_PATH else os.fspath(path)


def _open_text(path: PathLike, mode: str, **options: Any) -> IO[str]:
    if path == STDIO_PATH:
        stream = sys.stdin if mode == "rt" else sys.stdout
        return open(stream.fileno(), mode, closefd=False, **options)
    opener: Any = gzip.open if os.fspath(path).lower().endswith(".gz") else open
    return opener(path, mode, **options)


def read_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    """Yield the lines of a plain or gzipped text file, with their original line endings.

    Args:
        path: The file, or `STDIO_PATH`.
        encoding: The text encoding. A UTF-8 byte order mark is skipped.

    Raises:
        ConfigError: `encoding` is unknown.
        InputError: The file cannot be read or decoded, or a line exceeds the size limit.
    """
    display_name = get_display_name(path)
    if _protected_files and path != STDIO_PATH and (file_id := get_file_id(path)):
        _protected_files[-1].add(file_id)
    encoding = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
    try:
        with _open_text(
            path, "rt", encoding=encoding, errors="surrogateescape", newline=""
        ) as stream:
            lines = iter(partial(stream.readline, MAX_DOCUMENT_CHARACTERS), "")
            for line_number, line in enumerate(lines, 1):
                if len(line) == MAX_DOCUMENT_CHARACTERS:
                    raise make_size_limit_error(f"{display_name}, line {line_number}")
                if ("\0" in line or not line.isascii()) and _UNDECODABLE.search(line):
                    raise _make_decoding_error(f"{display_name}, line {line_number}", encoding)
                yield line
    except FileNotFoundError:
        raise InputError(f"{display_name}: no such file or directory. Check the path.") from None
    except UnicodeError:
        raise _make_decoding_error(display_name, encoding) from None
    except LookupError:
        raise ConfigError(f"Unknown encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"{display_name}: not a complete gzip file ({error}). Copy it again."
        ) from None
    except OSError as error:
        raise InputError(
            f"{display_name}: {error.strerror}. Check the path and its permissions."
        ) from None


def decode_line(line: bytes, display_name: str, encoding: str) -> str:
    """Decode one line that was read by random access.

    Raises:
        InputError: `line` is not valid in `encoding`.
    """
    try:
        return line.decode(encoding)
    except UnicodeError, LookupError:
        raise _make_decoding_error(display_name, encoding) from None


def join_lines(lines: Iterable[str], display_name: str) -> str:
    """Concatenate lines into one text.

    Raises:
        InputError: The text reaches `MAX_DOCUMENT_CHARACTERS`.
    """
    parts, character_count = [], 0
    for line in lines:
        parts.append(line)
        character_count += len(line)
        if character_count >= MAX_DOCUMENT_CHARACTERS:
            raise make_size_limit_error(display_name)
    return "".join(parts)


def _make_decoding_error(location: str, encoding: str) -> InputError:
    return InputError(
        f"{location}: the bytes are not {encoding.removesuffix('-sig')} text. "
        "Save the file as UTF-8, or specify its encoding, "
        "as in `encoding=cp1252` or `encoding=utf-16`."
    )


def make_size_limit_error(location: str) -> InputError:
    """Return the error for a document at `location` that reaches `MAX_DOCUMENT_CHARACTERS`."""
    return InputError(
        f"{location}: a document must have fewer than {MAX_DOCUMENT_CHARACTERS:,} characters. "
        "Split it into several files, or into JSON lines."
    )


def get_file_id(path: PathLike | int) -> tuple[int, int] | None:
    """Return the device and inode of a regular file or a directory, or None for anything else.

    Args:
        path: A path, whose symbolic links are followed, or a file descriptor.
    """
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return None
    is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if is_stored else None


@contextmanager
def protect_files(paths: Iterable[PathLike]) -> Iterator[None]:
    """Make `write_atomically` reject `paths`, and any file that `read_lines` opens in the body."""
    _protected_files.append({file_id for path in paths if (file_id := get_file_id(path))})
    try:
        yield
    finally:
        _protected_files.pop()


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, and rename it to `path` on success.

    Raises:
        OutputError: `path` is protected by `protect_files`.
        OSError: `path` is a device or a pipe, or cannot be replaced.
    """
    target = Path(path).resolve()
    if target.exists() and not (target.is_file() or target.is_dir()):
        raise OSError("it is a device or a pipe")
    temporary_directory = target.with_name(f".onoma-{os.urandom(6).hex()}")
    temporary_path = temporary_directory / target.name
    backup_path = temporary_directory / f"{target.name}.old"
    try:
        temporary_directory.mkdir(mode=0o700)
        yield temporary_path
        if any(get_file_id(target) in file_ids for file_ids in _protected_files):
            raise OutputError(f"{path}: this output is also an input. Specify another output.")
        if target.exists():
            shutil.copymode(target, temporary_path)
        if temporary_path.is_dir() and target.is_dir():
            target.rename(backup_path)
        temporary_path.replace(target)
    finally:
        if backup_path.exists() and not target.exists():
            backup_path.rename(target)
        if temporary_directory.exists():
            shutil.rmtree(temporary_directory)


@contextmanager
def translate_write_errors(path: PathLike) -> Iterator[None]:
    """Translate an `OSError` from writing `path`, except a broken pipe, into `OutputError`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(
            f"{path}: cannot write ({error.strerror or error}). "
            "Specify a file in an existing, writable directory with free space."
        ) from None


class _EscapingWriter(io.TextIOBase):
    """A stream that writes control characters as their backslash escapes."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], text))
        return len(text)

    def flush(self) -> None:
        if not self._stream.closed:
            self._stream.flush()


@contextmanager
def open_text_output(path: PathLike, *, allow_escapes: bool = False) -> Iterator[IO[str]]:
    """Open a UTF-8 stream to a file (gzipped if its name says so), a device or standard output.

    Args:
        path: The file, or `STDIO_PATH`.
        allow_escapes: Pass control characters to a terminal. By default they are shown as text.
    """
    # A lone surrogate has no UTF-8 encoding, but its escape sequence round-trips through JSON.
    options = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    with translate_write_errors(path):
        if path == STDIO_PATH or (os.path.exists(path) and not os.path.isfile(path)):
            with _open_text(path, "wt", **options) as stream:
                is_escaped = stream.isatty() and not allow_escapes
                yield cast(IO[str], _EscapingWriter(stream)) if is_escaped else stream
        else:
            with (
                write_atomically(path) as temporary_path,
                _open_text(temporary_path, "wt", **options) as stream,
            ):
                yield stream
