"""Tagging for requests that name their entity types."""

import threading
from collections.abc import Sequence
from typing import cast

from onoma.core.batching import BATCH_CHARACTERS
from onoma.core.document import Doc
from onoma.pretrained.catalog import OPEN_TYPES_MODEL
from onoma.pretrained.loader import load
from onoma.server.batching import Batcher
from onoma.server.middleware import RequestRejectedError
from onoma.taggers.open_type import NOT_ENGLISH_MESSAGE, OpenTypeTagger, has_non_english_text

MAX_CHARACTERS = 500_000
"""The most text in one request, which takes about two minutes on one core."""
_COST_RATIO = 100
"""The approximate cost of a character, relative to the default model."""


class OpenTypeService:
    """Runs the open-type model, which it loads on first use.

    Args:
        batcher: Provides the threads, so that these slow requests do not delay short ones.
    """

    def __init__(self, batcher: Batcher) -> None:
        self._batcher = batcher
        self._tagger: OpenTypeTagger | None = None
        self._load_lock = threading.Lock()

    async def tag_texts(self, texts: list[str], types: Sequence[str]) -> list[Doc]:
        """Find `types` in `texts`. A text that is not English gets a `notice` in its metadata.

        Raises:
            ConfigError: A type name is invalid.
            RequestRejectedError: The texts exceed `MAX_CHARACTERS`.
        """
        character_count = sum(map(len, texts))
        if character_count > MAX_CHARACTERS:
            message = f"With types, the limit is {MAX_CHARACTERS:,} characters. Send them in parts."
            raise RequestRejectedError(413, message)
        # A job of at most BATCH_CHARACTERS would run on the event loop.
        size = BATCH_CHARACTERS + 1 + _COST_RATIO * character_count
        return await self._batcher.run_job(size, lambda: self._run_tagger(texts, types))

    def _run_tagger(self, texts: list[str], types: Sequence[str]) -> list[Doc]:
        with self._load_lock:
            if self._tagger is None:
                self._tagger = cast(OpenTypeTagger, load(OPEN_TYPES_MODEL))
        docs = list(self._tagger.with_types(types).pipe(texts, 1))
        for doc in docs:
            if has_non_english_text([doc.text]):
                doc.meta = {**doc.meta, "notice": NOT_ENGLISH_MESSAGE}
        return docs
