"""The lexicon that seed expansion extends."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from onoma.core.arrays import Array
from onoma.training.weak_supervision.sparse_features import NO_CLASS, encode_one_hot

_MIN_VOTE_FRACTION = 0.7


class SeedCandidate(NamedTuple):
    """A name that may serve as a seed, with its label and the reason for that label."""

    name: str
    label: str
    evidence: str


class SeedLexicon:
    """The class of each candidate name, with its evidence.

    Attributes:
        class_ids: Each name's class, or `NO_CLASS`, shape (names,).
        class_count: The number of labels, plus one for the negative class.
        negative_class: The last class ID. It holds the names that have none of the labels.
        evidence: The reason for each classified name's class, by name ID, in order of addition.
    """

    def __init__(self, name_count: int, label_count: int) -> None:
        self.class_ids = np.full(name_count, NO_CLASS)
        self.class_count = label_count + 1
        self.negative_class = label_count
        self.evidence: dict[int, str] = {}

    @property
    def is_unclassified(self) -> Array:
        """Whether each name still lacks a class."""
        return self.class_ids == NO_CLASS

    def add_name(self, name_id: int, class_id: int, evidence: str) -> None:
        """Assign a class to a name, unless it has one."""
        if self.class_ids[name_id] == NO_CLASS and class_id != NO_CLASS:
            self.class_ids[name_id] = class_id
            self.evidence[name_id] = evidence

    def add_by_vote(self, votes: Array, evidence: str) -> None:
        """Add the names that have a clear majority in `votes`, of shape (names, classes)."""
        for name_id in np.flatnonzero(votes.max(1) > _MIN_VOTE_FRACTION * votes.sum(1)).tolist():
            self.add_name(name_id, votes[name_id].argmax(), evidence)

    def count_by_class(self, features: csr_array) -> Array:
        """Sum `features`, of shape (names, features), to shape (features, classes)."""
        return (features.T @ encode_one_hot(self.class_ids, self.class_count)).toarray()


def select_top_indices(scores: Array, count: int) -> Array:
    """Return the indices of at most `count` positive scores, highest first."""
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > 0]
