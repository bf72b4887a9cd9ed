"""A tagger that adds normalized values to another's dates, times and amounts."""

from collections.abc import Sequence
from datetime import date
from typing import cast, get_args

from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc
from onoma.core.errors import ConfigError
from onoma.core.nested_artifacts import get_nested_artifact, nest_artifact
from onoma.taggers.base import DocumentTagger, Tagger
from onoma.taggers.registry import RegisteredTagger, create_tagger
from onoma.text.expressions.dates import DateOrder
from onoma.text.expressions.spans import NUMERIC_LABELS
from onoma.text.expressions.values import compute_values


class ValueTagger(DocumentTagger, RegisteredTagger):
    """Gives a tagger's dates, times and amounts the field `value`, where it is unambiguous.

    Raises:
        ConfigError: An argument is invalid, or `tagger` has no label that has values.
    """

    def __init__(
        self, tagger: Tagger, date_order: str | None, reference_date: date | str | None
    ) -> None:
        if NUMERIC_LABELS.isdisjoint(tagger.labels):
            raise ConfigError(
                f"`values` applies to the labels {', '.join(sorted(NUMERIC_LABELS))}, and the "
                "model has none of them. Use another model."
            )
        if date_order not in (None, *get_args(DateOrder)):
            raise ConfigError(f"`date_order` is {date_order!r}. Use dmy or mdy.")
        try:
            self._reference_date = (
                None if reference_date is None else date.fromisoformat(str(reference_date)[:10])
            )
        except ValueError:
            raise ConfigError(
                f"`reference_date` is {reference_date!r}. Write it as YYYY-MM-DD."
            ) from None
        self._tagger = tagger
        self._date_order = cast(DateOrder | None, date_order)
        self.labels = tagger.labels
        self.broader, self.scripts = tagger.broader, tagger.scripts

    def tag(self, docs: Sequence[Doc]) -> list[Doc]:
        """Tag one batch, then compute the values of each document's entities."""
        return [self._add_values(doc) for doc in self._tagger.tag(docs)]

    def _add_values(self, doc: Doc) -> Doc:
        values = compute_values(doc.entities, self._date_order, self._reference_date)
        return doc.with_entities(
            [
                entity if value is None else entity.with_fields(value=value)
                for entity, value in zip(doc.entities, values, strict=True)
            ]
        )

    def eager(self) -> Tagger:
        """Return a copy that wraps the eager variant of the tagger."""
        return ValueTagger(self._tagger.eager(), self._date_order, self._reference_date)

    def to_model(self) -> ModelArtifact:
        """Return an artifact that nests the tagger."""
        settings = {
            "date_order": self._date_order,
            "reference_date": self._reference_date and self._reference_date.isoformat(),
        }
        artifact = ModelArtifact("values", settings)
        nest_artifact(artifact, "tagger", self._tagger.to_model())
        return artifact


def load_value_tagger(artifact: ModelArtifact) -> ValueTagger:
    """Create the tagger of an artifact of kind "values"."""
    tagger = create_tagger(get_nested_artifact(artifact, "tagger"))
    return ValueTagger(tagger, *map(artifact.settings.get, ("date_order", "reference_date")))
