"""The `check` function: corpus statistics, annotation faults and probable label errors."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from onoma.core.document import Doc
from onoma.evaluation.corpus_audit import CorpusAudit, audit_corpus
from onoma.text.sentence_splitter import split_sentences

if TYPE_CHECKING:
    from onoma.taggers.base import Tagger
    from onoma.training.recipes.schema import RecipeLike


def check(
    docs: Iterable[Doc],
    test: Iterable[Doc] | None = None,
    *,
    model: RecipeLike | Tagger | None = None,
) -> CorpusAudit:
    """Compute the statistics of a labeled corpus, and list its faults.

    Args:
        docs: The labeled corpus.
        test: Test data, to count the names and list the sentences that it shares with `docs`.
        model: A recipe, or a tagger whose recipe to use. It is cross-validated on `docs`, to rank
            the labels that are most likely wrong. A tagger without a recipe is applied as it is.

    Returns:
        The counts and the findings.
    """
    docs = _add_sentences(docs)
    audit = audit_corpus(docs, None if test is None else _add_sentences(test))
    if model is not None:
        from onoma.evaluation.label_errors import rank_label_errors

        audit.findings["likely_errors"] = rank_label_errors(*_predict_out_of_fold(docs, model))
    return audit


def _add_sentences(docs: Iterable[Doc]) -> list[Doc]:
    return [
        doc if doc.sentences else replace(doc, sentences=split_sentences(doc.text)) for doc in docs
    ]


def _predict_out_of_fold(
    docs: list[Doc], model: RecipeLike | Tagger
) -> tuple[list[Doc], list[Doc]]:
    """Return the gold documents, chunked if they were trained on, and their predictions."""
    from onoma.evaluation.evaluate import get_predictions
    from onoma.taggers.base import Tagger
    from onoma.training.data.preprocessing import chunk_documents, validate_labels
    from onoma.training.recipes.schema import load_recipe
    from onoma.training.trainer import Trainer

    if isinstance(model, Tagger):
        settings = model.to_model().settings
        if "recipe" not in settings:
            return docs, list(get_predictions(docs, model, {}))
        recipe = load_recipe(settings["recipe"])
    else:
        recipe = load_recipe(model)
    validate_labels(docs)
    docs = chunk_documents(docs)
    return docs, Trainer().cross_validate(recipe, docs, None)
