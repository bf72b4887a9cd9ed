"""Progress events of long-running operations."""

from collections.abc import Callable, Mapping
from typing import Self


class ProgressEvent(str):
    """A progress report: a printable line that also carries its values as attributes.

    Attributes:
        stage: Name of the current stage, such as "round" or "counting words".
        step: Number of completed steps in the stage, if it has steps.
        total: Number of steps in the stage, if known.
        metrics: Current measurements by name, such as "loss" and "dev F1".
    """

    stage: str
    step: int | None
    total: int | None
    metrics: Mapping[str, float]

    def __new__(
        cls,
        stage: str,
        step: int | None = None,
        total: int | None = None,
        metrics: Mapping[str, float] | None = None,
    ) -> Self:
        """Create an event whose text is, for example, "round 3 of 10: loss 0.25"."""
        text = stage
        if step is not None:
            text += f" {step:,}" if total is None else f" {step:,} of {total:,}"
        if metrics:
            text += ": " + ", ".join(
                f"{name} {round(value, 3):,}" for name, value in metrics.items()
            )
        event = super().__new__(cls, text)
        event.stage, event.step, event.total, event.metrics = stage, step, total, metrics or {}
        return event

    def __getnewargs__(self) -> tuple[object, ...]:  # type: ignore[override]
        return self.stage, self.step, self.total, self.metrics


ProgressCallback = Callable[[ProgressEvent], None]


def ignore_progress(event: ProgressEvent) -> None:
    """Discard a progress event."""


def nest_progress(progress: ProgressCallback, parent_stage: str) -> ProgressCallback:
    """Return a callback that forwards events to `progress` as substages of `parent_stage`."""
    return lambda event: progress(
        ProgressEvent(f"{parent_stage}: {event.stage}", event.step, event.total, event.metrics)
    )
