"""Loading of taggers, and their combination into stacks and cascades."""

import os
import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path

from onoma.core.artifact import ModelArtifact, read_artifact
from onoma.core.errors import ConfigError, emit_notice
from onoma.core.files import PathLike
from onoma.core.nested_artifacts import nest_artifact
from onoma.pretrained.catalog import (
    AUTO_MODEL,
    CATALOG,
    ENGLISH_MODEL,
    MULTILINGUAL_MODEL,
    OPEN_TYPES_MODEL,
    PII_MODEL,
)
from onoma.pretrained.teachers import is_teacher, load_teacher
from onoma.taggers.base import Tagger
from onoma.taggers.registry import create_tagger

_LANGUAGE_TAG = r"([a-z]{2,3})(?:[-_][\w.-]+)?"

# Imports inside functions keep the start-up of plain tagging short.


def load(
    model: PathLike | None = None,
    *,
    language: str | None = None,
    types: Sequence[str] | None = None,
    lists: PathLike | Sequence[PathLike] = (),
    rules: PathLike | Sequence[PathLike] = (),
    slow: PathLike | None = None,
    sure: float | None = None,
    coref: bool | PathLike = False,
    kb: PathLike | None = None,
    values: bool = False,
    date_order: str | None = None,
    reference_date: date | str | None = None,
    encoding: str = "utf-8",
) -> Tagger:
    """Load a tagger.

    Args:
        model: A model directory, the name of a bundled model, or the name or directory of a
            Hugging Face model. Default: `auto`, which chooses the English or the multilingual
            model for each paragraph. With `types`, also a GLiNER model, or an LLM as `NAME@URL`.
        language: The language of all the text, as a code such as `en` or `hi`. It replaces the
            automatic choice.
        types: Names of the entity types to find, such as `["drug", "dose"]`, which become the
            labels. With them, `model` defaults to `open-types`.
        lists: Files of names, or models built from them. Their matches override the model's.
        rules: Files of rules, or models built from them. Their matches override those of `lists`.
        slow: A second model, which makes the result a `cascade`.
        sure: The cascade's confidence threshold, from 0 to 1.
        coref: True or a coreference model's directory, to give each entity a `cluster`.
        kb: A knowledge base file or index, to give each entity a `kb_id`.
        values: Give dates, times and amounts a normalized `value`.
        date_order: "dmy" or "mdy": how `values` reads a date such as 03/04/2025.
        reference_date: The date to which `values` relates words such as "yesterday".
        encoding: The encoding of the files in `lists`, `rules` and `kb`.

    Returns:
        The tagger.

    Raises:
        ConfigError: The arguments are invalid, or name a model that cannot tag.
        InputError: A model or file is missing or malformed.
        CorruptModelError: A saved model fails validation.
        MissingExtraError: The model needs an extra that is not installed.
    """
    if language is not None and (types is not None or model not in (None, AUTO_MODEL, PII_MODEL)):
        raise ConfigError("`language` selects a bundled model. Omit it, or `model` and `types`.")
    if model is not None and is_teacher(model, has_types=types is not None):
        tagger = load_teacher(model, types)
    else:
        tagger = _load_model(model, language) if types is None else _load_typed(model, types)
    if slow is not None:
        slow_types = tagger.labels if is_teacher(slow, has_types=False) else None
        tagger = cascade(tagger, load(slow, types=slow_types), sure)
    elif sure is not None:
        raise ConfigError("`sure` applies only to a cascade. Set its second model with `slow`.")
    if matchers := load_matchers(lists, rules, encoding):
        tagger = stack(*matchers, tagger)
    if values:
        from onoma.taggers.composite.values import ValueTagger

        tagger = ValueTagger(tagger, date_order, reference_date)
    elif date_order or reference_date:
        raise ConfigError("`date_order` and `reference_date` apply only with `values`. Add it.")
    if coref or kb is not None:
        from onoma.pretrained.linking import add_linking

        return add_linking(tagger, coref, kb, encoding)
    return tagger


def _load_model(model: PathLike | None, language: str | None) -> Tagger:
    """Load one model. The bundled ones that wrap the multilingual model read it on first use."""
    if model == PII_MODEL:
        from onoma.taggers.pii.tagger import PIITagger

        return PIITagger(read_artifact(CATALOG[PII_MODEL].directory), _load_model(None, language))
    if model not in (None, AUTO_MODEL):
        return create_tagger(load_artifact(model))
    if language is not None:
        return create_tagger(load_artifact(_select_model(language)))
    from onoma.taggers.composite.language_router import LanguageRouter

    return LanguageRouter(
        read_artifact(CATALOG[AUTO_MODEL].directory),
        create_tagger(load_artifact(ENGLISH_MODEL)),
        partial(load_artifact, MULTILINGUAL_MODEL),
    )


def _select_model(language: str) -> str:
    """Return the catalog name of the model for a language tag such as `en`, `EN` or `pt-BR`."""
    match = re.fullmatch(_LANGUAGE_TAG, language.strip().lower())
    if match is None:
        raise ConfigError(f"`language` is {language!r}. Give an ISO 639-1 code, such as en or hi.")
    if match[1] in ("en", "eng"):
        return ENGLISH_MODEL
    if match[1] not in (languages := CATALOG[MULTILINGUAL_MODEL].languages):
        emit_notice(
            f"The multilingual model is used for {language!r}, but was trained only on: "
            f"{', '.join(languages)}."
        )
    return MULTILINGUAL_MODEL


def _load_typed(model: PathLike | None, types: Sequence[str]) -> Tagger:
    """Load a tagger that finds the entity types named in `types`."""
    from onoma.taggers.open_type import replace_types

    artifact = load_artifact(OPEN_TYPES_MODEL if model is None else model)
    return create_tagger(replace_types(artifact, types))


def load_artifact(model: PathLike | None) -> ModelArtifact:
    """Read the artifact of a model, converting a Hugging Face model on first use.

    Args:
        model: As for `load`. A catalog name takes precedence over a directory of that name.
    """
    model = AUTO_MODEL if model is None else model
    if isinstance(model, str) and model in CATALOG:
        entry = CATALOG[model]
        artifact = read_artifact(entry.directory)
        for name, part in entry.parts.items():
            nest_artifact(artifact, name, load_artifact(part))
        return artifact
    from onoma.pretrained.hub_cache import is_huggingface_model, load_converted_model

    return load_converted_model(model) if is_huggingface_model(model) else read_artifact(model)


def to_path_list(paths: PathLike | Sequence[PathLike]) -> list[PathLike]:
    """Convert one path or a sequence of paths to a list."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def load_matchers(
    lists: PathLike | Sequence[PathLike],
    rules: PathLike | Sequence[PathLike],
    encoding: str = "utf-8",
) -> list[Tagger]:
    """Load one tagger for each file or model directory in `rules` and `lists`.

    Returns:
        The taggers in descending priority: those of `rules`, then those of `lists`.

    Raises:
        InputError: A file is missing or malformed.
    """

    def load_matcher(path: PathLike, build: Callable[[PathLike, str], ModelArtifact]) -> Tagger:
        return load(path) if Path(path).is_dir() else create_tagger(build(path, encoding))

    return [
        *(load_matcher(path, _build_from_rules_file) for path in to_path_list(rules)),
        *(load_matcher(path, _build_from_list_file) for path in to_path_list(lists)),
    ]


def _build_from_rules_file(path: PathLike, encoding: str) -> ModelArtifact:
    from onoma.taggers.rules import build_rules_artifact
    from onoma.text.matching.token_patterns import read_rules

    return build_rules_artifact(read_rules(path, encoding))


def _build_from_list_file(path: PathLike, encoding: str) -> ModelArtifact:
    from onoma.taggers.gazetteer import build_gazetteer
    from onoma.text.matching.gazetteer_file import read_gazetteer

    return build_gazetteer(*read_gazetteer(path, encoding))


def stack(first: Tagger, *others: Tagger, vote: bool = False) -> Tagger:
    """Combine taggers into one. Where entities overlap, the earlier tagger's entity is kept.

    Args:
        first: The tagger with the highest priority.
        *others: The other taggers, in descending priority.
        vote: Keep only the entities that more than half of the taggers predict, or half of them
            including `first`.

    Returns:
        The combined tagger.
    """
    from onoma.taggers.composite.ensemble import EnsembleTagger

    return EnsembleTagger([first, *others], "vote" if vote else "order")


def cascade(fast: Tagger, slow: Tagger, sure: float | None = None) -> Tagger:
    """Combine a fast tagger with a slow one that retags its low-confidence sentences.

    Args:
        fast: Tags every text.
        slow: Tags the sentences in which the confidence of `fast` is below `sure`.
        sure: The confidence threshold, from 0 to 1. Default: 0.6.

    Returns:
        The combined tagger.

    Raises:
        ConfigError: `sure` is out of range, or the taggers share no label.
    """
    from onoma.taggers.composite.cascade import DEFAULT_CONFIDENCE_THRESHOLD, CascadeTagger

    return CascadeTagger(fast, slow, DEFAULT_CONFIDENCE_THRESHOLD if sure is None else sure)
