"""The persistent cache of a language model's results, in the user's cache directory."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import platformdirs

from onoma.core.errors import OutputError

_LOCK_TIMEOUT_SECONDS = 60


def hash_request(request: object) -> bytes:
    """Return the SHA-256 digest of a JSON-serializable value."""
    return hashlib.sha256(json.dumps(request).encode()).digest()


class ResponseCache:
    """Maps digests of requests to JSON values. Threads and processes may share it.

    Only the user can read it, because a digest confirms a guess of a short text.

    Raises:
        OutputError: The cache cannot be read or written. Its methods raise this too.
    """

    def __init__(self) -> None:
        self.path = platformdirs.user_cache_path("onoma") / "llm" / "responses.sqlite"
        with self._connect():
            pass  # Fail before any request is billed.

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.parent.chmod(0o700)
            database = sqlite3.connect(self.path, timeout=_LOCK_TIMEOUT_SECONDS)
            with closing(database), database:
                self.path.chmod(0o600)
                database.execute("CREATE TABLE IF NOT EXISTS responses (key PRIMARY KEY, value)")
                yield database
        except (OSError, sqlite3.Error) as error:
            raise OutputError(
                f"{self.path}: the cache of LLM responses is unusable ({error}). Check its "
                "permissions and the free space, or delete it."
            ) from None

    def read_value(self, key: bytes) -> Any:
        """Return the value that is stored under `key`, or None."""
        with self._connect() as database:
            row = database.execute("SELECT value FROM responses WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def write_value(self, key: bytes, value: object) -> None:
        """Store `value` under `key`, and commit it."""
        with self._connect() as database:
            database.execute("REPLACE INTO responses VALUES (?, ?)", (key, json.dumps(value)))
