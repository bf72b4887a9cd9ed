"""Loading of GLiNER models without running any code that they bring.

The `gliner` package builds its encoder with `trust_remote_code=True`, unpickles weights if there
is no safetensors file, and leaves missing weights random. A model is checked before it sees it.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import huggingface_hub
import transformers
from gliner import GLiNER
from safetensors import safe_open
from transformers.models.auto.tokenization_auto import get_tokenizer_config

from onoma.core.errors import InputError, OnomaError
from onoma.pretrained.catalog import GLINER_CONFIG_FILENAME
from onoma.taggers.teachers.gliner import GlinerTagger

_WEIGHTS_FILENAME = "model.safetensors"
_DOWNLOAD_PATTERNS = [_WEIGHTS_FILENAME, "*.json", "*.model", "*.txt"]
_BUILT_IN_IMPLEMENTATIONS = (None, True, False, "eager", "sdpa")
_UNSUPPORTED_SETTINGS = ("labels_decoder", "relations_layer", "precomputed_prompts_mode")


def _download_model(name: str) -> Path:
    # The configuration comes first, so that another kind of model is not downloaded in vain.
    huggingface_hub.hf_hub_download(name, GLINER_CONFIG_FILENAME)
    return Path(huggingface_hub.snapshot_download(name, allow_patterns=_DOWNLOAD_PATTERNS))


def _reject_remote_code(config: object, name: str) -> None:
    """Reject a setting, at any depth, that makes transformers import a model's code or kernel."""
    if not isinstance(config, dict):
        return
    for key, value in config.items():
        is_kernel = "_implementation" in str(key) and value not in _BUILT_IN_IMPLEMENTATIONS
        if is_kernel or (key == "auto_map" and value):
            raise InputError(
                f"{name}: its setting {key} selects code from outside the installed packages, "
                "which is never run. Use another model."
            )
        _reject_remote_code(value, name)


def _validate_architecture(config: dict[str, Any], name: str) -> None:
    unsupported_settings = [
        key for key in _UNSUPPORTED_SETTINGS if config.get(key) not in (None, False)
    ]
    if config.get("model_type") == "gliner_streaming_span":
        unsupported_settings.append("model_type")
    if config.get("words_splitter_type", "whitespace") != "whitespace":
        unsupported_settings.append("words_splitter_type")  # Some download and unpickle models.
    if unsupported_settings:
        key = unsupported_settings[0]
        raise InputError(
            f"{name}: {key}={config[key]!r} is not supported. Use a uni-encoder or bi-encoder "
            "model with the whitespace splitter."
        )


def _list_transformers_sources(config: dict[str, Any], directory: Path) -> list[str]:
    """Return the directories and names whose configuration or tokenizer `gliner` will load."""
    tokenizer_directories = [
        path
        for path in (directory, directory / "labels_tokenizer", directory / "decoder_tokenizer")
        if (path / "tokenizer_config.json").is_file()
    ]
    sources = list(map(str, tokenizer_directories))
    if config.get("encoder_config") is None or directory not in tokenizer_directories:
        sources.append(config["model_name"])
    if config.get("labels_encoder") is not None and (
        config.get("labels_encoder_config") is None
        or directory / "labels_tokenizer" not in tokenizer_directories
    ):
        sources.append(config["labels_encoder"])
    return sources


def _validate_files(directory: Path, name: str) -> None:
    if not (directory / _WEIGHTS_FILENAME).is_file():
        raise InputError(
            f"{name}: it has no {_WEIGHTS_FILENAME}, and pickled weights are never loaded. If you "
            "trust it, convert it with the gliner package: GLiNER.from_pretrained(name)"
            ".save_pretrained(directory, safe_serialization=True)"
        )
    config = json.loads((directory / GLINER_CONFIG_FILENAME).read_bytes())
    _reject_remote_code(config, name)
    _validate_architecture(config, name)
    for source in _list_transformers_sources(config, directory):
        _reject_remote_code(get_tokenizer_config(source), name)
        _reject_remote_code(transformers.PreTrainedConfig.get_config_dict(source)[0], name)


def _validate_weights(model: Any, directory: Path, name: str) -> None:
    with safe_open(directory / _WEIGHTS_FILENAME, "numpy") as file:
        stored_names = {*file.keys(), *(file.metadata() or ())}  # Metadata lists tied weights.
    if missing_names := dict(model.model.named_parameters()).keys() - stored_names:
        raise InputError(
            f"{name}: {_WEIGHTS_FILENAME} lacks {min(missing_names)}. Download or save it again."
        )


def load_gliner(name: str, types: Sequence[str]) -> GlinerTagger:
    """Load a GLiNER model as a tagger of `types`.

    Args:
        name: A Hugging Face name or a directory.
        types: Type names that pass `validate_type_names`.

    Raises:
        InputError: The model is missing, incomplete or unsupported, or needs code or a pickle.
        ConfigError: The model cannot take `types`.
    """
    transformers.logging.set_verbosity_error()
    try:
        directory = Path(name).resolve() if os.path.isdir(name) else _download_model(name)
        _validate_files(directory, name)
        model = GLiNER.from_pretrained(str(directory))
        _validate_weights(model, directory, name)
    except OnomaError:
        raise
    except Exception as error:  # Network, file and library errors have no common base class.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"{name}: it cannot be loaded as a GLiNER model ({cause}). Check the name, or omit "
            "`types` for a model whose labels are fixed. A model's own code is never run."
        ) from None
    return GlinerTagger(model, types, directory)
