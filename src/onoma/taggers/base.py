"""The interface of every tagger."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from onoma.core.artifact import ModelArtifact, write_artifact
from onoma.core.batching import batch_documents, to_document
from onoma.core.document import Doc, Entity
from onoma.core.files import PathLike
from onoma.core.parallel import map_parallel
from onoma.taggers.filtering import EntityFilter
from onoma.taggers.windowing import SECTION_CHARACTERS

if TYPE_CHECKING:
    from onoma.evaluation.scores import Scores


def _has_long_document(batch: Sequence[Doc]) -> bool:
    """Check whether a batch is parallelized by section. Only its last document can be that long."""
    return len(batch[-1].text) > SECTION_CHARACTERS


class Tagger(ABC):
    """Finds entities. A document's result never depends on the other documents in its batch.

    A subclass sets `labels` and implements `find`.
    """

    labels: tuple[str, ...]
    """The entity types that the tagger predicts."""
    broader: Mapping[str, str] = {}
    """For a general-purpose model, the broader type that corpora may use for one of its labels."""
    scripts: tuple[str, ...] = ()
    """For a model that is offered for any text, the Unicode scripts that it was trained on."""
    dev_scores: Scores | None = None
    """For a tagger that was just trained, its scores on the dev data."""

    @abstractmethod
    def find(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        """Predict the entities of one batch. It must be safe to call from several threads.

        Returns:
            The entities of each document, sorted by start offset.
        """

    def tag(self, docs: Sequence[Doc]) -> list[Doc]:
        """Return copies of the documents of one batch, with the predicted entities."""
        predictions = self.find(docs)
        return [
            doc.with_entities(entities) for doc, entities in zip(docs, predictions, strict=True)
        ]

    def __call__(
        self, text: str | Doc, *, labels: str | Iterable[str] | None = None, min_score: float = 0.0
    ) -> Doc:
        """Tag one text.

        Args:
            text: The text. A `Doc` is copied, and the predicted entities replace its entities.
            labels: The entity type or types to keep. Default: all.
            min_score: The lowest score to keep, from 0 to 1.

        Returns:
            The document with its entities, sorted by start offset.

        Raises:
            ConfigError: `labels` has an unknown label, or `min_score` is out of range.
        """
        if labels is None and not min_score:
            return self.tag([to_document(text)])[0]
        entity_filter = EntityFilter(self.labels, labels, min_score)
        return entity_filter.filter_document(self.tag([to_document(text)])[0])

    def pipe(
        self,
        texts: Iterable[str | Doc],
        jobs: int | None = None,
        *,
        labels: str | Iterable[str] | None = None,
        min_score: float = 0.0,
    ) -> Iterator[Doc]:
        """Tag many texts lazily, in batches.

        Args:
            texts: The texts or documents.
            jobs: The number of threads. Default: one for each available core.
            labels: The entity type or types to keep. Default: all.
            min_score: The lowest score to keep, from 0 to 1.

        Returns:
            One tagged document for each text, in input order.

        Raises:
            ConfigError: `labels` has an unknown label, or `min_score` is out of range.
            TypeError: `texts` is a single string.
        """
        if isinstance(texts, str):
            raise TypeError("pipe takes many texts. For one, call the tagger: tagger(text).")
        batches = map_parallel(self.tag, batch_documents(texts), jobs, _has_long_document)
        docs = chain.from_iterable(batches)
        if labels is None and not min_score:
            return docs
        return map(EntityFilter(self.labels, labels, min_score).filter_document, docs)

    def eager(self) -> Tagger:
        """Return a variant that trades precision for recall, or this tagger if it has none."""
        return self

    def to_model(self) -> ModelArtifact:
        """Return the artifact from which this tagger can be recreated.

        Raises:
            NotImplementedError: The tagger cannot be saved.
        """
        raise NotImplementedError(f"{type(self).__name__} cannot be saved.")

    def save(self, path: PathLike) -> None:
        """Write a model directory that `onoma.load` opens.

        Raises:
            OutputError: `path` cannot be written, or holds something other than a model.
            NotImplementedError: The tagger cannot be saved.
        """
        write_artifact(self.to_model(), path)

    def fingerprint(self) -> int:
        """Return a 32-bit integer that identifies the tagger in caches of its predictions.

        It is the checksum of the saved model. A tagger that cannot be saved gets a random value for
        each instance, so it never reuses another's results. To reuse results between runs, override
        this method with a hash of everything that the predictions depend on.
        """
        try:
            return self.to_model().compute_fingerprint()
        except NotImplementedError:
            return self._instance_fingerprint

    @cached_property
    def _instance_fingerprint(self) -> int:
        return int.from_bytes(os.urandom(4))


class DocumentTagger(Tagger):
    """A tagger that transforms the documents of another tagger, so implements `tag`, not `find`."""

    @abstractmethod
    def tag(self, docs: Sequence[Doc]) -> list[Doc]:
        """Return copies of the documents of one batch, with the predicted entities."""

    def find(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        """Return the entities of the documents that `tag` returns."""
        return [doc.entities for doc in self.tag(docs)]
