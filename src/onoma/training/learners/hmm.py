"""Learners of hidden Markov models, which are estimated by counting."""

from dataclasses import dataclass

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.errors import ConfigError
from onoma.core.hashing import Vocabulary
from onoma.core.tagset import get_tag_types
from onoma.taggers.hmm import compute_hmm_keys
from onoma.training.data.encoded_corpus import count_transitions
from onoma.training.data.featurized_corpus import FeaturizedCorpus
from onoma.training.learners.base import Learner, TrainingResult, TrainingTask


def _count_pairs(rows: Array, columns: Array, row_count: int, column_count: int) -> Array:
    """Return the float32 contingency table of two index arrays that broadcast together."""
    cells = (rows.astype(np.int64) * column_count + columns).ravel()
    counts = np.bincount(cells, minlength=row_count * column_count)
    return counts.reshape(row_count, column_count).astype(np.float32)


@dataclass(frozen=True)
class MutualInformationLearner(Learner):
    """Trains the HMM chunk tagger of Zhou and Su (2002).

    Attributes:
        min_count: The minimum frequency of a feature.
    """

    accepts_features = False

    min_count: int = 2

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Count feature-tag pairs and tag bigrams."""
        data, splits = task.featurize()
        corpus = data.corpus
        tag_count = len(corpus.tagset)
        vocabulary, features = data.build_vocabulary(self.min_count)
        artifacts = []
        for split in splits:
            labeled = corpus.get_labeled_token_indices(split.train)
            feature_counts = _count_pairs(
                features[labeled], corpus.tags[labeled, None], len(vocabulary), tag_count
            )
            feature_counts[0] = 0
            token_indices, offsets = corpus.get_token_indices(split.train)
            bigram_counts = count_transitions(corpus.tags[token_indices], offsets, tag_count)
            arrays = {"counts": feature_counts, "pairs": bigram_counts.astype(np.float32)}
            artifacts.append(data.build_artifact("mutual", vocabulary.keys, arrays))
        return TrainingResult(*artifacts)


@dataclass(frozen=True)
class HMMLearner(Learner):
    """Trains IdentiFinder (Bikel et al., 1999), a word bigram model within each name class.

    To model unknown words, the text is counted a second time, with the words that occur in only
    one of its halves replaced by the unknown word.
    """

    accepts_features = False

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Count words, word bigrams and class transitions."""
        data, splits = task.featurize()
        keys = np.concatenate(list(data.iterate_token_keys()))
        if keys.shape[1] != 2:
            raise ConfigError(
                'The hmm learner takes two features, such as "word" and "kind", but the recipe '
                f"has {keys.shape[1]}."
            )
        artifacts = []
        for split in splits:
            token_indices = data.corpus.get_token_indices(split.train)[0]
            words, word_shapes = keys[token_indices].T
            middle = len(words) // 2
            in_both_halves = np.isin(words, np.intersect1d(words[:middle], words[middle:]))
            event_keys = np.hstack(
                [
                    compute_hmm_keys(words, word_shapes, is_known)
                    for is_known in (np.ones(len(words), bool), in_both_halves)
                ]
            )
            artifacts.append(_build_hmm_artifact(data, event_keys, np.tile(token_indices, 2)))
        return TrainingResult(*artifacts)


def _build_hmm_artifact(data: FeaturizedCorpus, keys: Array, token_indices: Array) -> ModelArtifact:
    """Count the word, shape, unigram and bigram `keys`, of shape (4, tokens), by name class."""
    corpus = data.corpus
    class_count = len(corpus.tagset.labels) + 1
    boundary_class = class_count
    classes = get_tag_types(corpus.tags)
    previous_classes = corpus.shift_within_sequences(classes, boundary_class)[token_indices]
    classes = classes[token_indices]
    is_start = np.where(classes > 0, corpus.tags[token_indices] % 4 < 2, previous_classes > 0)
    is_end = np.roll(is_start, -1)
    ends_sequence = np.roll(previous_classes, -1) == boundary_class
    next_classes = np.where(ends_sequence, boundary_class, np.roll(classes, -1))

    vocabulary = Vocabulary()
    words, word_shapes, unigrams, bigrams = vocabulary.add(keys)
    shape = len(vocabulary), class_count
    counts = _count_pairs(np.stack([words, word_shapes, unigrams]), classes, *shape)
    counts += _count_pairs(bigrams[~is_start], classes[~is_start], *shape)
    counts[0] = 0
    continuations = np.stack([bigrams, np.roll(unigrams, 1), classes])[:, ~is_start]
    _, contexts, context_classes = np.unique(continuations, axis=1)
    unigram_types = np.unique(unigrams.astype(np.int64) * class_count + classes)
    type_counts = np.bincount(unigram_types % class_count, minlength=class_count)
    token_counts = np.bincount(classes, minlength=class_count)
    # Saved names: "kinds" counts the distinct successors of a word, for Witten-Bell smoothing.
    # "opens" and "ends" count a run's first and last word by the adjacent run's class.
    arrays = {
        "all": counts,
        "kinds": _count_pairs(contexts, context_classes, *shape),
        "totals": np.stack([token_counts, type_counts]).astype(np.float32),
    }
    for name, mask, adjacent_classes in (
        ("opens", is_start, previous_classes),
        ("ends", is_end, next_classes),
    ):
        boundary_unigrams, rows = np.unique(unigrams[mask], return_inverse=True)
        row_count = len(boundary_unigrams) + 1
        arrays[f"{name}_rows"] = np.zeros(len(vocabulary), np.int64)
        arrays[f"{name}_rows"][boundary_unigrams] = np.arange(1, row_count)
        class_pairs = adjacent_classes[mask] * class_count + classes[mask]
        pair_counts = _count_pairs(
            rows + 1, class_pairs, row_count, (class_count + 1) * class_count
        )
        arrays[name] = pair_counts.reshape(-1, class_count + 1, class_count)
    return data.build_artifact("hmm", vocabulary.keys, arrays)
