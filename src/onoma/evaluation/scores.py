"""Match counts, the scores that derive from them, and their formatting."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MatchCounts = tuple[int, int, float]
"""The fields of `Counts`: gold, predicted and correct."""


def sum_match_counts(counts: Iterable[MatchCounts]) -> MatchCounts:
    """Sum match counts field by field."""
    gold, predicted, correct = zip((0, 0, 0), *counts, strict=True)
    return sum(gold), sum(predicted), sum(correct)


@dataclass(frozen=True)
class Counts:
    """Entity counts, and the scores that derive from them.

    Attributes:
        gold: The number of gold entities.
        predicted: The number of predicted entities.
        correct: The total credit of the predictions, which is fractional for partial matches.
    """

    gold: int
    predicted: int
    correct: float

    @property
    def precision(self) -> float:
        """The fraction of predicted entities that are correct."""
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        """The fraction of gold entities that are predicted."""
        return self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.correct / max(self.gold + self.predicted, 1)

    def compute_wilson_interval(self) -> tuple[float, float]:
        """Return a 95% confidence interval of F1 that treats entities as independent.

        F1 is 2J / (1 + J), where J is the proportion of correct entities among those that are
        gold or predicted, so Wilson's interval of J maps to one of F1. Unlike a bootstrap
        interval, it does not collapse to a point when a small sample has no errors.
        """
        if not (count := self.gold + self.predicted - self.correct):
            return 0.0, 1.0
        z = 1.959964
        center = self.correct + z * z / 2
        radius = z * math.sqrt(self.correct * (count - self.correct) / count + z * z / 4)
        low, high = ((center + sign * radius) / (count + z * z) for sign in (-1, 1))
        return max(0.0, 2 * low / (1 + low)), min(1.0, 2 * high / (1 + high))

    def describe_uncertainty(self) -> str:
        """Return a sentence with F1, the count of gold entities and the Wilson interval."""
        low, high = self.compute_wilson_interval()
        return (
            f"F1 is {100 * self.f1:.1f} on {self.gold:,} held-out "
            f"{'entity' if self.gold == 1 else 'entities'} "
            f"(95% confidence interval: {100 * low:.1f} to {100 * high:.1f})."
        )

    def as_dict(self) -> dict[str, Any]:
        """Return the scores and counts as a JSON-serializable dictionary."""
        names = ("precision", "recall", "f1", "gold", "predicted", "correct")
        return {name: getattr(self, name) for name in names}


class ScoreDifference(NamedTuple):
    """The difference in F1 between two taggers on the same documents.

    Attributes:
        other_f1: The F1 of the second tagger.
        gain: The first tagger's F1 minus `other_f1`.
        interval: The 95% confidence interval of `gain`.
        p: The two-sided p-value of `gain` under the hypothesis that the taggers are equally good.
    """

    other_f1: float
    gain: float
    interval: tuple[float, float]
    p: float


@dataclass(frozen=True)
class Scores(Counts):
    """Micro-averaged scores with their breakdowns. Printing them gives a table.

    Attributes:
        mode: The scoring mode and, in strict mode, the tag scheme.
        labels: The scores of each label.
        groups: Those of seen and unseen names, outer and nested spans, label levels and MUC slots.
        accuracy: In conlleval mode, the fraction of tokens whose tags are equal.
        interval: The 95% confidence interval of F1, if it was requested.
        difference: The comparison with a second tagger, if it was requested.
    """

    mode: str = "exact"
    labels: dict[str, Counts] = field(default_factory=dict)
    groups: dict[str, Counts] = field(default_factory=dict)
    accuracy: float | None = None
    interval: tuple[float, float] | None = None
    difference: ScoreDifference | None = None

    def as_dict(self) -> dict[str, Any]:
        """Return the scores and their breakdowns as a JSON-serializable dictionary."""
        optional_fields = {
            "accuracy": self.accuracy,
            "interval": self.interval,
            "difference": self.difference._asdict() if self.difference else None,
        }
        return {
            **super().as_dict(),
            "mode": self.mode,
            "labels": {name: counts.as_dict() for name, counts in self.labels.items()},
            "groups": {name: counts.as_dict() for name, counts in self.groups.items()},
            **{name: value for name, value in optional_fields.items() if value is not None},
        }

    # `table` and `remarks` are public API, so they keep their one-word names.
    def table(self) -> list[list[str]]:
        """Return the cells of the score table, with the header as the first row."""
        rows = [[f"{self.mode} match", "precision", "recall", "F1", "gold", "predicted"]]
        for name, counts in [*self.labels.items(), ("all", self), *self.groups.items()]:
            scores = (
                f"{100 * value:.2f}" for value in (counts.precision, counts.recall, counts.f1)
            )
            rows.append([name, *scores, str(counts.gold), str(counts.predicted)])
        return rows

    def remarks(self) -> list[str]:
        """Return a sentence for each of `accuracy`, `interval` and `difference` that is set."""
        lines = [] if self.accuracy is None else [f"Token accuracy: {100 * self.accuracy:.2f}"]
        if self.interval:
            low, high = (100 * bound for bound in self.interval)
            lines.append(f"F1 lies between {low:.2f} and {high:.2f} with 95% confidence.")
        if self.difference:
            other_f1, gain, interval, p_value = self.difference
            low, high = (100 * bound for bound in interval)
            lines.append(
                f"The other tagger has F1 {100 * other_f1:.2f}. The gain over it is "
                f"{100 * gain:+.2f} (95%: {low:+.2f} to {high:+.2f}), with p = {p_value:.3f}."
            )
        return lines

    def __str__(self) -> str:
        rows = self.table()
        name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = [
            "  ".join([name.ljust(name_width), *map(str.rjust, cells, widths, strict=True)])
            for name, *cells in rows
        ]
        return "\n".join(lines + self.remarks())
