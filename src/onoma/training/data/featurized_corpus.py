"""An encoded corpus with the features that a tagger would compute for it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.batching import batch_documents
from onoma.core.hashing import Vocabulary
from onoma.taggers.featurizer import EntitiesByTagger, FeatureBatch, Featurizer
from onoma.text.tokenizer import tokenize
from onoma.training.data.encoded_corpus import EncodedCorpus


class Split(NamedTuple):
    """The indices of a corpus's training sequences and of its dev sequences."""

    train: Array
    dev: Array


class FeaturizedCorpus:
    """The token attributes of a corpus, computed in the same batches as at inference.

    Attributes:
        corpus: The tokens and their gold tags.
        featurizer: The featurizer that computed the attributes.
        batches: The index of each batch's first token in the corpus, and the batch.
    """

    def __init__(
        self, corpus: EncodedCorpus, featurizer: Featurizer, predictions: EntitiesByTagger
    ) -> None:
        """Featurize `corpus`. An input tagger that has an entry in `predictions` is not run."""
        self.corpus = corpus
        self.featurizer = featurizer
        self.batches: list[tuple[int, FeatureBatch]] = []
        start = 0
        for docs in batch_documents(corpus.docs):
            end = start + len(docs)
            texts = [doc.text for doc in docs]
            entities = {name: per_doc[start:end] for name, per_doc in predictions.items()}
            batch = featurizer(texts, tokenize(texts), entities)
            self.batches.append((corpus.context.tokens.token_offsets[start], batch))
            start = end

    def iterate_token_keys(self) -> Iterator[Array]:
        """Yield the feature keys of each batch, of shape (tokens, features)."""
        return (self.featurizer.compute_keys(batch) for _, batch in self.batches)

    def iterate_span_keys(self, starts: Array, ends: Array) -> Iterator[Array]:
        """Yield, batch by batch, the span feature keys of token spans that are sorted by start."""
        for offset, batch in self.batches:
            in_batch = slice(*starts.searchsorted([offset, offset + len(batch.values)]))
            yield self.featurizer.compute_span_keys(
                batch, starts[in_batch] - offset, ends[in_batch] - offset
            )

    def concatenate_dense_inputs(self) -> Array | None:
        """Return the int8 dense inputs, of shape (tokens, width), or None if there are none."""
        blocks = [batch.dense for _, batch in self.batches if batch.dense is not None]
        return np.concatenate(blocks) if blocks else None

    def build_vocabulary(self, min_count: int) -> tuple[Vocabulary, Array]:
        """Index the token features that occur at least `min_count` times.

        Returns:
            The vocabulary, and the int32 feature ids, of shape (tokens, features).
        """
        return build_vocabulary(self.iterate_token_keys(), min_count)

    def build_artifact(
        self, kind: str, keys: Array, arrays: dict[str, Array], **settings: Any
    ) -> ModelArtifact:
        """Combine trained parameters with the featurizer into an artifact.

        Args:
            kind: The saved model kind.
            keys: The vocabulary's feature keys, including the reserved key at index 0.
            arrays: The trained parameters, by name.
            **settings: Additional manifest settings.
        """
        base = self.featurizer.artifact
        corpus_settings = {
            "labels": list(self.corpus.tagset.labels),
            "by_line": self.corpus.by_line,
        }
        return replace(
            base,
            kind=kind,
            settings=base.settings | corpus_settings | settings,
            arrays={**base.arrays, **arrays, "keys": keys[1:]},
        )


def build_vocabulary(key_batches: Iterable[Array], min_count: int = 1) -> tuple[Vocabulary, Array]:
    """Index the feature keys that occur at least `min_count` times, or all keys if none does.

    Returns:
        The vocabulary, and the int32 ids of the concatenated keys. A rarer key has id 0.
    """
    vocabulary = Vocabulary()
    ids = np.concatenate([vocabulary.add(keys) for keys in key_batches])
    if min_count <= 1:
        return vocabulary, ids
    is_frequent = np.bincount(ids.ravel(), minlength=len(vocabulary)) >= min_count
    is_frequent[0] = False
    if not is_frequent.any():
        return vocabulary, ids
    new_ids = np.where(is_frequent, is_frequent.cumsum(), 0).astype(np.int32)
    return Vocabulary(vocabulary.keys[is_frequent]), new_ids[ids]
