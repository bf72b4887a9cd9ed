from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp

from onoma.modeling.decoders.semi_markov import compute_segment_marginals, find_best_segments


def enumerate_segmentations(start, limit, max_length, label_count):
    if start == limit:
        yield ()
    for end in range(start + 1, min(start + max_length, limit) + 1):
        for label, rest in product(
            range(label_count), enumerate_segmentations(end, limit, max_length, label_count)
        ):
            yield ((start, end, label), *rest)


@pytest.mark.parametrize("seed", range(10))
def test_semi_markov_inference_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    offsets = np.array([0, *rng.integers(1, 6, 2)]).cumsum()
    scores, transitions = (
        rng.normal(0, 2, (offsets[-1], 3, 3)).astype(np.float32),
        rng.normal(size=(4, 4)),
    )
    scores[:, 1:, 0] = -np.inf
    log_partition, marginals, counts, expected_best = (
        0,
        np.zeros(scores.shape),
        np.zeros((4, 4)),
        [],
    )
    for start, limit in pairwise(offsets):
        segmentations = list(enumerate_segmentations(start, limit, 3, 3))
        cells = [
            tuple(
                np.array(
                    [
                        (segment_end - 1, segment_end - segment_start - 1, label)
                        for segment_start, segment_end, label in segmentation
                    ]
                ).T
            )
            for segmentation in segmentations
        ]
        moves = [([3, *cell[2]], [*cell[2], 3]) for cell in cells]
        totals = np.array(
            [
                scores[cell].sum(dtype=float) + transitions[move].sum()
                for cell, move in zip(cells, moves, strict=True)
            ]
        )
        log_partition, expected_best = (
            log_partition + logsumexp(totals),
            [*expected_best, *segmentations[totals.argmax()]],
        )
        for cell, move, probability in zip(cells, moves, np.exp(log_softmax(totals)), strict=True):
            marginals[cell] += probability
            np.add.at(counts, move, probability)
    for actual, expected in zip(
        compute_segment_marginals(scores, offsets, transitions),
        (log_partition, marginals, counts),
        strict=True,
    ):
        assert actual == pytest.approx(expected, abs=1e-5)
    assert (
        list(zip(*find_best_segments(scores, offsets, transitions), strict=True)) == expected_best
    )
