"""Adds feature tables from unlabeled text to a trainer."""

from collections.abc import Iterable, Sequence
from itertools import chain

from onoma.core.document import Doc
from onoma.core.errors import InputError
from onoma.taggers.base import Tagger
from onoma.training.data.preprocessing import split_train_dev
from onoma.training.recipes.schema import Recipe, load_recipe
from onoma.training.semi_supervised.base import FeatureTables, SemiSupervisedInput
from onoma.training.semi_supervised.default import CombinedFeatures
from onoma.training.trainer import Trainer
from onoma.vectors.corpus import TextCorpus


def add_unlabeled_features(
    trainer: Trainer,
    recipe: Recipe,
    texts: Iterable[str],
    docs: Sequence[Doc],
    dev_docs: Sequence[Doc] | None,
) -> Trainer:
    """Run a recipe's semi-supervised method, and add its tables to a trainer.

    The tables use no label of the dev set. They do not use the labeled text either: all its words
    would have rows, so the learner would not learn to handle a word without one.

    Args:
        trainer: The trainer to extend. It also trains the first-pass tagger that some methods need.
        recipe: The recipe, whose `unlabelled` section selects the method.
        texts: The unlabeled texts, which are read once.
        docs: The labeled training documents.
        dev_docs: The dev set, or None to hold out part of `docs`.

    Returns:
        A copy of `trainer` with the new tables.

    Raises:
        InputError: `texts` has too few words.
    """
    if dev_docs is None:
        docs, dev_docs = split_train_dev(docs, trainer.seed)
    if recipe.learner.supports_self_training and not recipe.inputs.taggers:
        first_pass_recipe = recipe
    else:
        first_pass_recipe = load_recipe("crf", low_resource=trainer.low_resource)

    def train_tagger(tables: FeatureTables) -> Tagger:
        first_pass_trainer = trainer.with_stage("first model").with_tables(tables)
        return first_pass_trainer.train(first_pass_recipe, docs, dev_docs)

    nonblank_texts = filter(str.strip, texts)
    first_text = next(nonblank_texts, None)
    if first_text is None:
        raise InputError("The text in `unlabelled` has no words. Specify other files.")
    source = SemiSupervisedInput(
        TextCorpus(chain([first_text], nonblank_texts)),
        train_tagger,
        trainer.resources.gazetteer,
        trainer.seed,
        trainer.progress,
    )
    method = recipe.unlabelled or CombinedFeatures()
    return trainer.with_tables(method.build_tables(source))
