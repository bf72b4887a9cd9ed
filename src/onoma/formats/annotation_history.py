"""The decisions on one sentence of an annotation project, and the state that they imply."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Mark = tuple[int, int, int]
"""An entity's start offset, end offset and label ID. The ID is unaffected by renaming."""
Action = Literal["label", "skip", "withdraw"]
Status = Literal["open", "labeled", "skipped", "conflict"]


class Decision(NamedTuple):
    """An immutable entry in the history of a sentence.

    Attributes:
        action: "label" saves `marks`. "withdraw" makes the sentence open again.
        marks: Sorted, non-overlapping marks. Empty unless `action` is "label".
        base_revision: The sentence's latest revision that the client had seen, or 0.
        revision: A number that increases with each decision in the project. 0 until it is stored.
    """

    action: Action
    marks: tuple[Mark, ...] = ()
    base_revision: int = 0
    revision: int = 0


class SentenceState(NamedTuple):
    """The result of a history.

    Attributes:
        status: "conflict" if there are several `versions`.
        versions: The distinct sets of marks in effect, oldest first.
    """

    status: Status
    versions: list[tuple[Mark, ...]]


def resolve_history(history: Sequence[Decision]) -> SentenceState:
    """Compute the state of a sentence from its decisions, in ascending order of revision.

    A decision supersedes only those that its client had seen, and a skip supersedes none.
    """
    superseded_revision = max(
        (decision.base_revision for decision in history if decision.action != "skip"), default=0
    )
    effective = [decision for decision in history if decision.revision > superseded_revision]
    versions = list(
        dict.fromkeys(decision.marks for decision in effective if decision.action == "label")
    )
    if versions:
        return SentenceState("conflict" if len(versions) > 1 else "labeled", versions)
    is_skipped = any(decision.action == "skip" for decision in effective)
    return SentenceState("skipped" if is_skipped else "open", [])
