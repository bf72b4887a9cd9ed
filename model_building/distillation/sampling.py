"""Sampling passages from weighted pools."""

from collections.abc import Sequence
from itertools import accumulate
from random import Random

from model_building.passages import Passage


class PoolSampler:
    """Samples passages so that each pool supplies its weight's share of the characters."""

    def __init__(self, pools: Sequence[tuple[float, Sequence[Passage]]]) -> None:
        self._pools = [passages for _, passages in pools]
        weights = (weight * len(pool) / sum(len(x.text) for x in pool) for weight, pool in pools)
        self._cumulative_weights = [*accumulate(weights)]

    def __call__(self, random: Random) -> Passage:
        """Sample a pool by its weight, and then one of its passages."""
        return random.choice(random.choices(self._pools, cum_weights=self._cumulative_weights)[0])
