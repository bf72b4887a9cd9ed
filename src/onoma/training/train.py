"""The `train` function: argument validation and loading of its inputs."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc
from onoma.core.errors import ConfigError, InputError
from onoma.core.files import PathLike
from onoma.core.progress import ProgressCallback, ignore_progress
from onoma.formats.io import TextSource, iterate_texts, read
from onoma.pretrained.base_model import select_base_model
from onoma.pretrained.loader import load, load_artifact, stack, to_path_list
from onoma.taggers.base import Tagger
from onoma.training.data.preprocessing import chunk_documents, validate_labels
from onoma.training.label_extension import extend_labels
from onoma.training.learners.base import evaluate_exact
from onoma.training.learners.matchers import compile_gazetteer, compile_rules
from onoma.training.open_type_features import train_with_open_types
from onoma.training.recipes.schema import (
    LOW_RESOURCE_CHARACTER_COUNT,
    Recipe,
    RecipeLike,
    load_recipe,
)
from onoma.training.resources import SourceFiles, TrainingResources
from onoma.training.run_cache import RunCache
from onoma.training.trainer import Trainer

if TYPE_CHECKING:
    from onoma.vectors.base import Clusters, Vectors

LabeledData = Iterable[Doc] | PathLike | Iterable[PathLike]


def train(
    data: LabeledData,
    recipe: RecipeLike = "default",
    *,
    dev: LabeledData | None = None,
    settings: Mapping[str, Any] | None = None,
    lists: PathLike | Sequence[PathLike] = (),
    rules: PathLike | Sequence[PathLike] = (),
    taggers: Mapping[str, Tagger | PathLike] | None = None,
    open_types: bool = False,
    types: Sequence[str] | None = None,
    clusters: Clusters | PathLike | None = None,
    vectors: Vectors | PathLike | None = None,
    unlabelled: TextSource | None = None,
    add_to: Tagger | PathLike | None = None,
    also: Sequence[LabeledData] = (),
    start_from: Tagger | PathLike | None = None,
    kb: PathLike | None = None,
    work: PathLike | None = None,
    partial: bool = False,
    seed: int = 0,
    encoding: str = "utf-8",
    progress: ProgressCallback = ignore_progress,
) -> Tagger:
    """Train a tagger on labeled documents or files.

    Args:
        data: Documents or corpus files. For the gazetteer and rules recipes, also files of names
            or of rules.
        recipe: A name from `onoma recipes`, a TOML file, or its content as a dict.
        dev: Data for early stopping and scoring. By default a tenth of `data` is held out.
        settings: Values that override the recipe's, such as `{"rounds": 5}`.
        lists: Files of names and labels, whose matches become features.
        rules: Files of rules, whose matches become features.
        taggers: Other taggers, whose tags become features under these names.
        open_types: Also use the open-type model's states and predictions for the labels' names as
            features, unless dev F1 is higher without them. They make tagging much slower.
        types: As `open_types`, with these type names instead of the labels' names.
        clusters: Word clusters or their file, as features.
        vectors: Word vectors or their file, as features.
        unlabelled: Files, directories or documents of raw text to learn word features from.
        add_to: A tagger, model directory or catalog name. The result has its labels and the data's.
        also: For a neural recipe, corpora of other tasks or languages to train on jointly.
        start_from: For a neural recipe, a model of the same recipe that initializes the weights.
        kb: For a joint recipe, the knowledge base that the entities' `kb_id` refers to.
        work: A directory for a network's checkpoints, from which an interrupted run resumes.
        partial: Whether each file annotates only the labels that occur in it.
        seed: The seed of all random choices.
        encoding: The encoding of files of names, rules, vectors and unlabeled text.
        progress: Receives progress events.

    Returns:
        The tagger. Its `dev_scores` are None if there is no dev set.

    Raises:
        ConfigError: The recipe is invalid, or does not support an argument.
        InputError: A file cannot be read, or the data is unusable.
        MissingExtraError: The recipe needs an extra that is not installed.
    """
    parsed_recipe = load_recipe(recipe, settings)
    learner = parsed_recipe.learner
    initial_model = None if start_from is None else _to_artifact(start_from)
    _validate_arguments(parsed_recipe, unlabelled, also, initial_model, kb)
    unlabeled_texts = None if unlabelled is None else iterate_texts(unlabelled, encoding)
    base_tagger = add_to if add_to is None or isinstance(add_to, Tagger) else load(add_to)

    items = _to_list(data)
    has_docs = any(isinstance(item, Doc) for item in items)
    files = SourceFiles(
        () if has_docs else items, to_path_list(lists), to_path_list(rules), encoding
    )
    if learner.compiles_source_files and not (has_docs and learner.learns_from_documents):
        return _compile_tagger(parsed_recipe, files, base_tagger, dev)

    docs = _read_documents(items)
    auxiliary_corpora = [_read_documents(corpus) for corpus in _to_list(also)]
    for corpus in (docs, *auxiliary_corpora):
        validate_labels(corpus, learner.supports_nesting)
    docs = chunk_documents(docs)
    dev_docs = None if dev is None else _prepare_dev_set(dev, docs, base_tagger is not None)

    has_word_features = any(source is not None for source in (clusters, vectors, unlabelled))
    character_count = sum(len(doc.text) for doc in docs)
    low_resource = has_word_features and character_count < LOW_RESOURCE_CHARACTER_COUNT
    parsed_recipe = load_recipe(recipe, settings, low_resource)

    resources = TrainingResources(
        taggers=_load_input_taggers(taggers or {}, files),
        gazetteer=_load_feature_gazetteer(files),
        tables=_build_tables({"clusters": clusters, "vectors": vectors}, encoding, seed),
        auxiliary_corpora=[chunk_documents(corpus) for corpus in auxiliary_corpora],
        initial_model=initial_model,
        knowledge_base=None if kb is None else _load_knowledge_base(kb, encoding),
        base_model=select_base_model(docs),
        run_cache=None if work is None else RunCache(work),
    )
    trainer = Trainer(resources, seed, progress, partial, low_resource)
    if unlabeled_texts is not None:
        from onoma.training.semi_supervised.pipeline import add_unlabeled_features

        trainer = add_unlabeled_features(trainer, parsed_recipe, unlabeled_texts, docs, dev_docs)
    if open_types or types is not None:
        tagger = train_with_open_types(trainer, parsed_recipe, docs, dev_docs, types)
    else:
        tagger = trainer.train(parsed_recipe, docs, dev_docs)
    if base_tagger is None:
        return tagger
    extended_tagger = extend_labels(tagger, base_tagger, docs)
    extended_tagger.dev_scores = tagger.dev_scores
    return extended_tagger


def _validate_arguments(
    recipe: Recipe,
    unlabelled: TextSource | None,
    also: Sequence[LabeledData],
    initial_model: ModelArtifact | None,
    kb: PathLike | None,
) -> None:
    """Raise `ConfigError` unless the arguments suit the capabilities of the recipe's learner."""
    learner = recipe.learner
    if recipe.unlabelled and unlabelled is None:
        raise ConfigError("This recipe also learns from raw text. Provide it with `unlabelled`.")
    if unlabelled is not None and not learner.accepts_features:
        raise ConfigError("This recipe cannot use unlabelled text. Choose one such as crf.")
    if (also or initial_model) and not learner.supports_multitask:
        raise ConfigError(
            "`also` and `start_from` need a recipe of neural blocks, such as gru-crf."
        )
    if initial_model and initial_model.kind != "neural":
        raise ConfigError(
            f"`start_from` is a model of kind {initial_model.kind!r}. Provide one that was "
            "trained with the same recipe of neural blocks."
        )
    if kb is not None and not learner.links_entities:
        raise ConfigError(
            "Only the recipes rerank, jerl and joint-coref link entities. Choose one, or omit `kb`."
        )


def _compile_tagger(
    recipe: Recipe, files: SourceFiles, base_tagger: Tagger | None, dev: LabeledData | None
) -> Tagger:
    """Build a tagger from files of names or rules. It takes priority over `base_tagger`."""
    tagger = Trainer(TrainingResources(source_files=files)).train(recipe, [], None)
    if base_tagger is not None:
        tagger = stack(tagger, base_tagger)
    if dev is not None:
        dev_docs = _read_documents(dev)
        tagger.dev_scores = evaluate_exact(dev_docs, tagger.pipe(dev_docs))
    return tagger


def _to_list(values: PathLike | Iterable[Any]) -> list[Any]:
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def _read_documents(data: LabeledData) -> list[Doc]:
    docs: list[Doc] = []
    for item in _to_list(data):
        docs += [item] if isinstance(item, Doc) else read(item)
    return docs


def _prepare_dev_set(
    dev: LabeledData, train_docs: Sequence[Doc], drop_other_labels: bool
) -> list[Doc]:
    """Read, validate and chunk the dev set, optionally without labels that training lacks."""
    dev_docs = _read_documents(dev)
    labels = {entity.label for doc in train_docs for entity in doc.entities}
    if not any(entity.label in labels for doc in dev_docs for entity in doc.entities):
        raise InputError("The dev data marks none of the training data's labels. Check `dev`.")
    if drop_other_labels:
        dev_docs = [
            doc.with_entities([entity for entity in doc.entities if entity.label in labels])
            for doc in dev_docs
        ]
    return chunk_documents(dev_docs)


def _to_artifact(model: Tagger | PathLike) -> ModelArtifact:
    return model.to_model() if isinstance(model, Tagger) else load_artifact(model)


def _load_input_taggers(
    taggers: Mapping[str, Tagger | PathLike], files: SourceFiles
) -> dict[str, ModelArtifact]:
    artifacts = {name: _to_artifact(tagger) for name, tagger in taggers.items()}
    if files.rules:
        artifacts["rules"] = compile_rules(files.rules, files.encoding)
    return artifacts


def _load_feature_gazetteer(files: SourceFiles) -> ModelArtifact | None:
    if not files.lists:
        return None
    return compile_gazetteer(files.lists, files.encoding, ignore_case=True, quiet=True)


def _load_knowledge_base(path: PathLike, encoding: str) -> ModelArtifact:
    from onoma.pretrained.linking import load_knowledge_base

    return load_knowledge_base(path, encoding)


def _build_tables(
    sources: Mapping[str, Vectors | Clusters | PathLike | None], encoding: str, seed: int
) -> dict[str, ModelArtifact]:
    if all(source is None for source in sources.values()):
        return {}
    from onoma.training.semi_supervised.base import build_representation_table
    from onoma.vectors.registry import load_representation

    return {
        name: build_representation_table(load_representation(source, encoding), seed)
        for name, source in sources.items()
        if source is not None
    }
