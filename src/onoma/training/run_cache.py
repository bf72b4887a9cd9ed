"""Checkpoints and intermediate results from which an interrupted run resumes."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from onoma.core.files import PathLike, open_text_output, translate_write_errors


class RunCache:
    """A directory of files, each named by a hash of its inputs so that runs cannot mix them up.

    A cache key is any object whose `repr` covers all inputs of the file.
    """

    def __init__(self, directory: PathLike) -> None:
        """Use `directory`, which is created on the first write."""
        self.directory = Path(directory)

    def _get_path(self, key: object, kind: str) -> Path:
        digest = hashlib.sha256(ascii(key).encode()).hexdigest()[:20]
        return self.directory / f"{digest}.onoma-{kind}"

    def get_checkpoint_path(self, key: object) -> Path:
        """Return the path of the checkpoint for `key`, which may not exist yet."""
        return self._get_path(key, "checkpoint")

    def get_or_compute(self, key: object, compute: Callable[[], Any]) -> Any:
        """Return the JSON value stored for `key`, first storing `compute()` if there is none.

        Raises:
            OutputError: The directory or the file cannot be written.
        """
        path = self._get_path(key, "result")
        if not path.exists():
            with translate_write_errors(path):
                self.directory.mkdir(parents=True, exist_ok=True)
            value = compute()
            with open_text_output(path) as stream:
                json.dump(value, stream)
        return json.loads(path.read_bytes())

    def clear(self) -> None:
        """Delete the cache's files, and the directory if it is then empty."""
        for path in self.directory.glob("*.onoma-*"):
            path.unlink()
        with suppress(OSError):
            self.directory.rmdir()
