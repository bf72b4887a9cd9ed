"""Training of a recipe: the dev split, nested recipes, the featurizer, the learner and scoring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc
from onoma.core.errors import ConfigError
from onoma.core.progress import ProgressCallback, ignore_progress, nest_progress
from onoma.pretrained.loader import load_artifact
from onoma.taggers.base import Tagger
from onoma.taggers.featurizer import EntitiesByTagger, Featurizer
from onoma.taggers.registry import create_tagger
from onoma.training.calibration import calibrate_and_load
from onoma.training.data.preprocessing import collect_labels, split_folds, split_train_dev
from onoma.training.featurizer_builder import build_featurizer
from onoma.training.learners.base import TrainingTask, evaluate_exact
from onoma.training.recipes.schema import Recipe, load_recipe
from onoma.training.resources import TrainingResources

MAX_RECIPE_DEPTH = 3
_NESTED_RECIPE_PREFIX = "recipe:"


@dataclass(frozen=True)
class Trainer:
    """Trains recipes with one set of resources.

    Attributes:
        resources: The external resources.
        seed: The seed of all random choices.
        progress: Receives progress events.
        partial: Whether each source file annotates only the labels that occur in it.
        low_resource: Whether nested recipes apply their `[scarce]` settings.
        depth: The number of recipes that enclose the one being trained.
    """

    resources: TrainingResources = field(default_factory=TrainingResources)
    seed: int = 0
    progress: ProgressCallback = ignore_progress
    partial: bool = False
    low_resource: bool = False
    depth: int = 0

    def with_stage(self, stage: str) -> Trainer:
        """Return a trainer that reports its progress as a substage of `stage`."""
        return replace(self, progress=nest_progress(self.progress, stage))

    def with_tables(self, tables: Mapping[str, ModelArtifact]) -> Trainer:
        """Return a trainer with additional lookup tables."""
        resources = replace(self.resources, tables={**self.resources.tables, **tables})
        return replace(self, resources=resources)

    def train(self, recipe: Recipe, docs: Sequence[Doc], dev_docs: Sequence[Doc] | None) -> Tagger:
        """Train `recipe`, and score the model on the dev set.

        Args:
            recipe: The recipe to train.
            docs: The labeled documents.
            dev_docs: The dev set. If None, a part of `docs` is held out; a learner that can refit
                then trains on that part after it has been scored.

        Returns:
            The tagger, with `dev_scores` unless the dev set is empty.
        """
        learner = recipe.learner
        task = self._create_task(recipe, docs, dev_docs)
        result = learner.fit(task)
        artifact = result.refitted_artifact or result.artifact
        if not learner.compiles_source_files:
            artifact.settings["recipe"] = recipe.spec
        if learner.supports_calibration:
            return calibrate_and_load(result, task.dev_docs)
        tagger = create_tagger(artifact)
        if task.dev_docs:
            tagger.dev_scores = evaluate_exact(task.dev_docs, tagger.pipe(task.dev_docs))
        return tagger

    def cross_validate(
        self, recipe: Recipe, docs: Sequence[Doc], dev_docs: Sequence[Doc] | None
    ) -> list[Doc]:
        """Tag each document with a model that was trained on the other folds."""
        predictions: list[Doc] = []
        for fold_number, (train_docs, test_docs) in enumerate(split_folds(docs), 1):
            if collect_labels(train_docs):
                tagger = self.with_stage(f"fold {fold_number}").train(recipe, train_docs, dev_docs)
                predictions += tagger.pipe(test_docs)
            else:
                predictions += (doc.with_entities([]) for doc in test_docs)
        return predictions

    def _create_task(
        self, recipe: Recipe, docs: Sequence[Doc], dev_docs: Sequence[Doc] | None
    ) -> TrainingTask:
        labels = collect_labels(docs)
        # The dev set of a recipe with nested recipes stays held out.
        refit = dev_docs is None and not self._find_nested_recipes(recipe)
        if dev_docs is None and not recipe.learner.compiles_source_files:
            docs, dev_docs = split_train_dev(docs, self.seed)
        dev_docs = dev_docs or []
        taggers, predictions = self._prepare_input_taggers(recipe, docs, dev_docs)

        def train_recipe(name: str, train_docs: Sequence[Doc]) -> Tagger:
            # Without the knowledge base, a joint recipe that names itself fails and cannot recurse.
            trainer = replace(self, resources=replace(self.resources, knowledge_base=None))
            first_recipe = load_recipe(name, low_resource=self.low_resource)
            return trainer.with_stage("first tagger").train(first_recipe, train_docs, dev_docs)

        return TrainingTask(
            train_docs=docs,
            dev_docs=dev_docs,
            labels=labels,
            partial=self.partial,
            refit=refit,
            recipe_spec=recipe.spec,
            resources=self.resources,
            input_taggers=taggers,
            input_predictions=predictions,
            featurizer=self._create_featurizer(recipe, taggers),
            train_recipe=train_recipe,
            seed=self.seed,
            progress=self.progress,
        )

    def _find_nested_recipes(self, recipe: Recipe) -> dict[str, str]:
        """Return the recipe of each input tagger that has to be trained, by feature name."""
        return {
            name: source.removeprefix(_NESTED_RECIPE_PREFIX)
            for name, source in recipe.inputs.taggers.items()
            if source.startswith(_NESTED_RECIPE_PREFIX) and name not in self.resources.taggers
        }

    def _prepare_input_taggers(
        self, recipe: Recipe, docs: Sequence[Doc], dev_docs: Sequence[Doc]
    ) -> tuple[dict[str, ModelArtifact], EntitiesByTagger]:
        """Load or train the input taggers, and collect the trained ones' out-of-fold entities."""
        nested_recipes = self._find_nested_recipes(recipe)
        if nested_recipes and self.depth == MAX_RECIPE_DEPTH:
            raise ConfigError(
                f"Recipes are nested more than {MAX_RECIPE_DEPTH} deep. Remove a level of "
                '"recipe:" taggers.'
            )
        taggers = {
            name: load_artifact(source)
            for name, source in recipe.inputs.taggers.items()
            if name not in nested_recipes and name not in self.resources.taggers
        }
        taggers |= self.resources.taggers
        predictions = {}
        for name, recipe_name in nested_recipes.items():
            trainer = replace(self.with_stage(name), depth=self.depth + 1)
            nested_recipe = load_recipe(recipe_name, low_resource=self.low_resource)
            tagger = trainer.train(nested_recipe, docs, dev_docs)
            taggers[name] = tagger.to_model()
            if recipe.learner.uses_featurizer:
                tagged_docs = trainer.cross_validate(nested_recipe, docs, dev_docs)
                tagged_docs += tagger.pipe(dev_docs)
                predictions[name] = [doc.entities for doc in tagged_docs]
        return taggers, predictions

    def _create_featurizer(
        self, recipe: Recipe, taggers: Mapping[str, ModelArtifact]
    ) -> Featurizer | None:
        # A nested recipe may ignore an input, which the enclosing recipe can still use.
        require_all_inputs = self.depth == 0
        if recipe.learner.uses_featurizer:
            return build_featurizer(recipe, taggers, self.resources, require_all_inputs)
        has_inputs = self.resources.gazetteer or self.resources.tables or taggers
        if has_inputs and require_all_inputs and not recipe.learner.accepts_features:
            raise ConfigError(
                "This recipe reads only the text. Omit `lists`, `rules`, `taggers`, `clusters` "
                "and `vectors`."
            )
        return None
