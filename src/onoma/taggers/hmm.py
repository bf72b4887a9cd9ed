"""IdentiFinder (Bikel et al., 1999): a name class for each run of words, with a bigram model each.

Class 0 is "not a name", and the index after the last class is the sequence boundary. So that the
linear chain decoder can run the model, a state is either "continues class c" or "starts class c
after class p". A unit is a pair of a word and its word feature, such as "capitalized".
"""

from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.hashing import HASH_MULTIPLIER
from onoma.modeling.decoders.linear_chain import Lattice
from onoma.modeling.scorers.witten_bell import estimate_distribution, smooth_witten_bell
from onoma.taggers.feature_tagger import FeatureTagger
from onoma.taggers.token_tagger import TokenSpans
from onoma.text.tokenizer import TokenBatch

UNKNOWN_WORD_KEY = 1
_WORD_FEATURE_COUNT = 12


class HMMKeys(NamedTuple):
    """The keys of the events that are counted. Each is int64, shape (tokens,).

    Attributes:
        word: The word.
        kind: Its word feature.
        unit: The word with its word feature.
        bigram: The unit with the previous unit.
    """

    word: Array
    kind: Array
    unit: Array
    bigram: Array


def compute_hmm_keys(words: Array, word_features: Array, is_known: Array) -> HMMKeys:
    """Compute the event keys of each token.

    Args:
        words: int64, shape (tokens,). The key of each word.
        word_features: int64, shape (tokens,). The key of each word feature.
        is_known: bool, shape (tokens,). Other words are replaced by the unknown word.
    """
    words = np.where(is_known, words, UNKNOWN_WORD_KEY)
    units = words * HASH_MULTIPLIER + word_features
    bigrams = np.roll(units, 1) * (HASH_MULTIPLIER + 2) + units
    return HMMKeys(words, word_features, units, bigrams)


class HMMTagger(FeatureTagger):
    """Estimates the model's probabilities from counts, with Witten-Bell back-off.

    The saved arrays are:

    - `all`: the count of each event in each class.
    - `kinds`: the number of distinct units that follow a unit in each class.
    - `ends`: how often a class ends after a unit, by the next class.
    - `opens`: how often a class starts with a unit, by the previous class.
    - `totals`: the token count and the type count of each class.
    """

    def __init__(self, artifact: ModelArtifact) -> None:
        super().__init__(artifact)
        class_count = len(self.labels) + 1
        self._class_count = class_count
        if len(self.featurizer.templates.conjunctions) != 2:
            raise artifact.make_corrupt_error("it needs two features, a word and its word feature")
        self._event_counts = self.get_vocabulary_array("all", class_count).clip(0)
        self._successor_type_counts = self.get_vocabulary_array("kinds", class_count).clip(0)
        shape = None, class_count + 1, class_count
        self._end_counts = artifact.get_float_array("ends", *shape).clip(0)
        self._start_counts = artifact.get_float_array("opens", *shape).clip(0)
        self._end_rows = artifact.get_index_array(
            "ends_rows", len(self._end_counts), len(self.vocabulary)
        )
        self._start_rows = artifact.get_index_array(
            "opens_rows", len(self._start_counts), len(self.vocabulary)
        )
        totals = artifact.get_float_array("totals", 2, class_count).clip(0)
        self._token_counts, self._type_counts = totals

        self._class_bigram_counts = self._start_counts.sum(0)
        self._first_type_counts_by_previous = np.count_nonzero(self._start_counts, 0)
        self._first_type_counts = np.count_nonzero(self._start_counts.sum(1), 0)
        self._class_start_counts = self._class_bigram_counts.sum(0)
        class_prior = estimate_distribution(self._class_start_counts, 1 / class_count)
        self._class_transitions = estimate_distribution(self._class_bigram_counts, class_prior)

        states = np.arange(class_count * (class_count + 2))
        self._state_classes = states % class_count
        previous_classes = np.append(states[:class_count], states[:-class_count] // class_count)
        is_legal = np.append(self._state_classes, class_count)[:, None] == previous_classes
        is_legal[:, class_count] = False  # "Not a name" does not start again after itself.
        is_legal = np.column_stack([is_legal, np.ones(len(is_legal))])
        self._transitions = np.where(is_legal, 0.0, -np.inf)

    def predict_spans(self, texts: list[str], tokens: TokenBatch) -> TokenSpans:
        """Decode the best state sequences, and return their runs of name classes."""
        batch = self.featurizer(texts, tokens)
        scores = self._compute_state_scores(self.featurizer.compute_keys(batch))
        lattice = Lattice(scores, self.compute_sequence_offsets(batch), self._transitions)
        path = lattice.find_best_path()
        (run_starts,) = (path >= self._class_count).nonzero()
        classes = self._state_classes[path[run_starts]]
        is_name = classes > 0
        starts = run_starts[is_name]
        ends = np.append(run_starts[1:], len(path))[is_name]
        probabilities = lattice.compute_span_probabilities(starts, ends)
        return TokenSpans(starts, ends, classes[is_name] - 1, probabilities)

    def _compute_state_scores(self, keys: Array) -> Array:
        """Return the log probability of each state at each token: float32, (tokens, states)."""
        class_count = self._class_count
        is_known = self.vocabulary.lookup(keys[:, 0].copy()) > 0
        words, word_features, units, bigrams = map(
            self.vocabulary.lookup, compute_hmm_keys(keys[:, 0], keys[:, 1], is_known)
        )
        unigram_probabilities = self._estimate_unigrams(words, word_features, units)

        previous_units = np.roll(units, 1)
        previous_counts = self._event_counts[previous_units]
        successor_type_counts = self._successor_type_counts[previous_units]
        end_counts = self._end_counts[self._end_rows[previous_units]]
        end_totals = end_counts.sum(1)
        end_prior = (self._class_start_counts + 1) / (self._token_counts + 2)
        end_probabilities = smooth_witten_bell(
            end_totals, previous_counts, successor_type_counts + 1, end_prior
        )
        continue_probabilities = (1 - end_probabilities) * smooth_witten_bell(
            self._event_counts[bigrams],
            (previous_counts - end_totals).clip(0),
            successor_type_counts,
            unigram_probabilities,
        )

        class_probabilities = np.tile(self._class_transitions, (len(keys), 1, 1))
        next_class_probabilities = estimate_distribution(
            end_counts[:, :class_count].swapaxes(1, 2), self._class_transitions[:class_count]
        )
        class_probabilities[:, :class_count] = (
            end_probabilities[:, :, None] * next_class_probabilities
        )
        first_unit_probabilities = self._estimate_first_units(units, unigram_probabilities)
        start_probabilities = (class_probabilities * first_unit_probabilities).reshape(
            len(keys), -1
        )
        probabilities = np.hstack([continue_probabilities, start_probabilities])
        return np.log(probabilities.clip(1e-35)).astype(np.float32)

    def _estimate_unigrams(self, words: Array, word_features: Array, units: Array) -> Array:
        """Return P(unit | class), backed off to P(word | class) P(word feature | class)."""
        counts, totals, type_counts = self._event_counts, self._token_counts, self._type_counts
        word_probabilities = smooth_witten_bell(
            counts[words], totals, type_counts, 1 / (type_counts.sum() + 1)
        )
        feature_probabilities = smooth_witten_bell(
            counts[word_features],
            totals,
            np.full(self._class_count, _WORD_FEATURE_COUNT),
            1 / _WORD_FEATURE_COUNT,
        )
        return smooth_witten_bell(
            counts[units], totals, type_counts, word_probabilities * feature_probabilities
        )

    def _estimate_first_units(self, units: Array, unigram_probabilities: Array) -> Array:
        """Return P(first unit | previous class, class), backed off to P(first unit | class)."""
        counts = self._start_counts[self._start_rows[units]]
        backoff = smooth_witten_bell(
            counts.sum(1), self._class_start_counts, self._first_type_counts, unigram_probabilities
        )
        return smooth_witten_bell(
            counts, self._class_bigram_counts, self._first_type_counts_by_previous, backoff[:, None]
        )
