"""Ranking of probable annotation errors by their disagreement with held-out predictions."""

from collections import Counter
from collections.abc import Sequence
from operator import itemgetter

from onoma.core.document import Doc
from onoma.evaluation.corpus_audit import describe_location, format_context
from onoma.evaluation.entity_matching import match_entities


def rank_label_errors(docs: Sequence[Doc], predicted: Sequence[Doc]) -> list[str]:
    """Describe each disagreement between annotations and predictions, most probable error first.

    A prediction with another span or label ranks by its score. An annotation that the model
    misses ranks higher the less often the corpus annotates its text.

    Args:
        docs: The annotated documents.
        predicted: A prediction for each, by a model that was not trained on it.
    """
    annotation_counts = Counter(entity.text for doc in docs for entity in doc.entities)
    findings = []
    for number, (doc, prediction) in enumerate(zip(docs, predicted, strict=True), 1):
        pairs = match_entities(doc.entities, prediction.entities, doc.text, by_type=True)
        for gold, entity in pairs:
            subject = gold or entity
            if subject is None or (gold and entity and gold.key == entity.key):
                continue
            if entity:
                error_score = entity.score or 0.5
                description = f"{entity.label} {entity.text!r} ({error_score:.2f})"
            else:
                error_score = 0.5 / annotation_counts[subject.text]
                description = "nothing"
            message = (
                f"{describe_location(number, doc)}: marked {gold.label if gold else 'nothing'}, "
                f"the model finds {description}: {format_context(doc, *subject.span)}"
            )
            findings.append((error_score, message))
    return [message for _, message in sorted(findings, key=itemgetter(0), reverse=True)]
