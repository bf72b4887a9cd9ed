"""The bundled PII recognizers, on top of any tagger."""

from collections.abc import Sequence
from functools import cache

from onoma.core.artifact import read_artifact
from onoma.core.document import Doc, Entity
from onoma.pretrained.catalog import CATALOG, PII_MODEL
from onoma.pretrained.loader import load
from onoma.taggers.base import Tagger
from onoma.taggers.pii.tagger import PIITagger


def add_pii(tagger: Tagger | None = None) -> PIITagger:
    """Extend a tagger to find personal data: contact details, identifiers, addresses and secrets.

    Args:
        tagger: The general-purpose tagger. Default: the one that `onoma.load("pii")` wraps.

    Returns:
        The combined tagger, or `tagger` itself if it is a PII tagger already.
    """
    if isinstance(tagger, PIITagger):
        return tagger
    return _load_recognizers().with_base(tagger or load())


class _EmptyTagger(Tagger):
    """Finds nothing. It lets the recognizers be cached without a base model."""

    labels = ()

    def find(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        return [[] for _ in docs]


@cache
def _load_recognizers() -> PIITagger:
    return PIITagger(read_artifact(CATALOG[PII_MODEL].directory), _EmptyTagger())
