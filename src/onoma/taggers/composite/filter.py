"""A tagger that keeps a subset of another tagger's entities."""

import zlib
from collections.abc import Collection, Sequence

from onoma.core.document import Doc
from onoma.taggers.base import DocumentTagger, Tagger
from onoma.taggers.filtering import EntityFilter


class FilteredTagger(DocumentTagger):
    """Binds the `labels` and `min_score` arguments of `Tagger.pipe` to a tagger.

    Raises:
        ConfigError: `tagger` does not predict one of `labels`, or `min_score` is out of range.
    """

    def __init__(self, tagger: Tagger, labels: Collection[str], min_score: float) -> None:
        self._tagger = tagger
        self._filter = EntityFilter(tagger.labels, labels, min_score)
        self.labels = tuple(
            label for label in tagger.labels if label in (self._filter.labels or ())
        )

    def tag(self, docs: Sequence[Doc]) -> list[Doc]:
        """Tag one batch with the wrapped tagger, and filter the entities."""
        return [self._filter.filter_document(doc) for doc in self._tagger.tag(docs)]

    def fingerprint(self) -> int:
        """Combine the wrapped tagger's fingerprint with the filter's settings."""
        settings = repr((self.labels, self._filter.min_score))
        return zlib.crc32(settings.encode(), self._tagger.fingerprint())
