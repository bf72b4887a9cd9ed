"""Addition of entity types to a model, from data that annotates only the new types."""

from collections import Counter
from collections.abc import Sequence

from onoma.core.document import Doc
from onoma.evaluation.entity_matching import match_entities
from onoma.taggers.base import Tagger
from onoma.taggers.composite.ensemble import EnsembleTagger

NEW_LABEL_WEIGHT = 0.8
"""Below 1, because the new tagger has seen fewer kinds of text than the base tagger."""
_PSEUDO_COUNT = 5


def extend_labels(new_tagger: Tagger, base_tagger: Tagger, docs: Sequence[Doc]) -> EnsembleTagger:
    """Combine two taggers so that, of overlapping entities, the higher weighted score wins.

    The weight of a base label is lower the more often the base tagger assigns it to spans that
    `docs` annotate with a new label.

    Args:
        new_tagger: A tagger trained on `docs`.
        base_tagger: The tagger to extend, which is not modified.
        docs: Documents annotated with the new labels.
    """
    predicted_counts: Counter[str] = Counter()
    conflict_counts: Counter[str] = Counter()
    for gold_doc, predicted_doc in zip(docs, base_tagger.pipe(docs), strict=True):
        pairs = match_entities(
            gold_doc.entities, predicted_doc.entities, gold_doc.text, by_type=True
        )
        for gold, predicted in pairs:
            if predicted is not None:
                predicted_counts[predicted.label] += 1
                if gold is not None:
                    conflict_counts[predicted.label] += 1
    weights = {
        label: round(1 - conflict_counts[label] / (predicted_counts[label] + _PSEUDO_COUNT), 3)
        for label in base_tagger.labels
    }
    weights |= dict.fromkeys(new_tagger.labels, NEW_LABEL_WEIGHT)
    return EnsembleTagger([new_tagger, base_tagger], "score", weights)
