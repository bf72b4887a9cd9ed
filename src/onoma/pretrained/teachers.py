"""Selection of an outside model that finds types from their names: GLiNER or an LLM."""

import os
import re
from collections.abc import Sequence

from onoma.core.errors import ConfigError, require_extra
from onoma.core.files import PathLike
from onoma.pretrained.catalog import GLINER_CONFIG_FILENAME
from onoma.taggers.base import Tagger

_LLM_NAME = r"(?s)(?:(?P<model_name>.*?)@)??(?P<base_url>https?://.*)"


def is_teacher(model: PathLike, has_types: bool) -> bool:
    """Check whether `model` names an LLM or a GLiNER model, without using the network.

    Args:
        model: As for `onoma.load`.
        has_types: Whether types are given. Then any Hugging Face name must be a GLiNER model.
            Otherwise only one that starts with "gliner" after its namespace is taken for one.
    """
    if os.path.exists(model):
        return os.path.exists(os.path.join(model, GLINER_CONFIG_FILENAME))
    name = os.fspath(model)
    if "://" in name:
        return True
    if not (has_types or "/gliner" in name.lower()):
        return False
    from onoma.pretrained.hub_cache import is_huggingface_model

    return is_huggingface_model(model)


def load_teacher(model: PathLike, types: Sequence[str] | None) -> Tagger:
    """Load a model for which `is_teacher` is true.

    Raises:
        ConfigError: `types` is missing or invalid, or the LLM's name or endpoint is.
        InputError: The GLiNER model cannot be loaded safely.
        MissingExtraError: The extra `gliner` or `llm` is not installed.
    """
    from onoma.modeling.features.type_names import validate_type_names

    if types is None:
        raise ConfigError("This model finds the types that you name. Specify them with `types`.")
    validate_type_names(types)
    name = os.fspath(model)
    if "://" in name:
        match = re.fullmatch(_LLM_NAME, name)
        if not (match and match["model_name"]):
            raise ConfigError("Specify an LLM as NAME@URL, such as qwen3@http://localhost:8080/v1.")
        with require_extra("llm", "Tagging with an LLM"):
            from onoma.taggers.teachers.llm import LlmTagger

        return LlmTagger(match["model_name"], match["base_url"], types)
    with require_extra("gliner", f"With `types`, {name} is loaded as a GLiNER model, which"):
        from onoma.pretrained.gliner_loader import load_gliner

    return load_gliner(name, types)
