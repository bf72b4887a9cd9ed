"""Storage of a mapping, in memory or in a file that several processes may share."""

import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from onoma.core.errors import ConfigError, InputError
from onoma.core.files import STDIO_PATH, PathLike, translate_write_errors, write_atomically
from onoma.privacy.mapping import PseudonymMapping

OWNER_ONLY_MODE = 0o600


class MappingStore:
    """Gives exclusive access to a mapping, and keeps it in step with its file if it has one.

    Args:
        source: A file, which need not exist yet; the JSON object of a mapping; or None.

    Attributes:
        file_size: The size of the file in bytes, when it was last read or written.

    Raises:
        InputError: `source` is not a valid mapping.
        ConfigError: `source` is a stream, a device or a directory.
    """

    def __init__(self, source: PathLike | Mapping[str, Any] | None) -> None:
        self.file_size = 0
        self._mapping = PseudonymMapping()
        self._thread_lock = threading.Lock()
        self._path: Path | None = None
        self._file_state: tuple[int, ...] | None = None
        if isinstance(source, Mapping):
            self._mapping = PseudonymMapping.from_json(dict(source), "`mapping`")
        elif source is not None:
            self._display_name = os.fspath(source)
            self._path = Path(os.path.realpath(source))
            if source == STDIO_PATH or (os.path.exists(source) and not os.path.isfile(source)):
                raise ConfigError(f"`mapping={source}` is not a regular file. Specify a file.")
            self._reload_file(self._path)

    @contextmanager
    def read_mapping(self) -> Iterator[PseudonymMapping]:
        """Yield the current mapping, which the caller must not change.

        Raises:
            InputError: The file does not exist, or is invalid.
        """
        with self._thread_lock:
            if self._path is not None:
                self._reload_file(self._path)
                if self._file_state is None:
                    raise InputError(f"{self._display_name}: no such mapping file. Check the path.")
            yield self._mapping

    @contextmanager
    def update_mapping(self) -> Iterator[PseudonymMapping]:
        """Lock and yield the current mapping, and then save it if it was changed or has no file.

        Raises:
            InputError: The file is invalid.
            OutputError: The file cannot be written.
        """
        with self._thread_lock:
            if self._path is None:
                yield self._mapping
                return
            from filelock import FileLock

            # The mapping's own inode changes on each save, so it cannot hold the lock.
            lock_path = self._path.with_name(f".{self._path.name}.lock")
            with translate_write_errors(self._display_name):
                os.stat(self._path.parent)  # FileLock would create a missing directory.
                with FileLock(lock_path, mode=OWNER_ONLY_MODE):
                    self._reload_file(self._path)
                    change_count = self._mapping.change_count
                    try:
                        yield self._mapping
                        if self._mapping.change_count != change_count or not self.file_size:
                            self._write_file(self._path)
                    except BaseException:  # Discard the stand-ins that were not saved.
                        self._mapping, self._file_state = PseudonymMapping(), None
                        raise

    def _reload_file(self, path: Path) -> None:
        """Read the file if another process changed it. An empty file is an empty mapping."""
        try:
            with open(path, "rb") as stream:
                status = os.fstat(stream.fileno())
                if _get_file_state(status) == self._file_state:
                    return
                content = stream.read()
        except FileNotFoundError:
            self._file_state, self.file_size = None, 0
            return
        except OSError as error:
            raise InputError(
                f"{self._display_name}: {error.strerror}. Check the path and its permissions."
            ) from None
        if content:
            try:
                value = json.loads(content)
            except ValueError, RecursionError:
                value = None
            self._mapping = PseudonymMapping.from_json(value, self._display_name)
        self._file_state, self.file_size = _get_file_state(status), status.st_size

    def _write_file(self, path: Path) -> None:
        if path.exists():
            path.chmod(OWNER_ONLY_MODE)  # `write_atomically` preserves the mode.
        with write_atomically(path) as temporary_path:
            temporary_path.touch(OWNER_ONLY_MODE)
            with open(temporary_path, "w", encoding="utf-8", errors="backslashreplace") as stream:
                stream.write(json.dumps(self._mapping.to_json(), ensure_ascii=False) + "\n")
                stream.flush()
                os.fsync(stream.fileno())
        status = path.stat()
        self._file_state, self.file_size = _get_file_state(status), status.st_size


def _get_file_state(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns
