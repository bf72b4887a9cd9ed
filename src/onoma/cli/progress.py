"""Progress of long-running commands, on standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from onoma.core.document import Doc
from onoma.taggers.windowing import progress_callback

INITIAL_DELAY_SECONDS = 2.0
"""A command that ends sooner shows no progress."""
_LOG_INTERVAL_SECONDS = 10.0
_TERMINAL_INTERVAL_SECONDS = 0.2


class _StatusLine:
    """A rate-limited status: overwritten on a terminal, and appended in a log."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._start_time = time.monotonic()
        self._next_write_time = self._start_time + INITIAL_DELAY_SECONDS
        self._latest_text = ""
        self._written_text = ""

    def update(self, text: str) -> None:
        self._latest_text = text
        if time.monotonic() >= self._next_write_time:
            self._write()

    def close(self) -> None:
        """Write the final status, if an earlier one was written."""
        if not self._written_text:
            return
        if self._written_text != self._latest_text:
            self._write()
        if self._is_terminal:
            sys.stderr.write("\n")

    def _write(self) -> None:
        now = time.monotonic()
        line = f"{self._latest_text}, {now - self._start_time:.0f} s"
        sys.stderr.write(f"\r{line}\x1b[K" if self._is_terminal else f"{line}\n")
        interval = _TERMINAL_INTERVAL_SECONDS if self._is_terminal else _LOG_INTERVAL_SECONDS
        self._next_write_time = now + interval
        self._written_text = self._latest_text


@contextmanager
def show_status() -> Iterator[Callable[[str], None]]:
    """Yield a progress callback that shows its latest event on standard error."""
    status_line = _StatusLine()
    try:
        yield status_line.update
    finally:
        status_line.close()


def track_progress(docs: Iterable[Doc]) -> Iterator[Doc]:
    """Yield `docs`, and show the number of documents and characters so far."""
    document_count = character_count = 0
    with show_status() as update_status:

        def show_counts(current_document_characters: int = 0) -> None:
            millions = (character_count + current_document_characters) / 1e6
            update_status(f"{document_count:,} documents, {millions:,.1f}M characters")

        progress_callback.set(show_counts)
        try:
            for doc in docs:
                document_count += 1
                character_count += len(doc.text)
                show_counts()
                yield doc
        finally:
            progress_callback.set(None)
