"""The cache of converted Hugging Face models, in the user's cache directory."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

import platformdirs

from onoma.core.artifact import MANIFEST_FILENAME, ModelArtifact, read_artifact, write_artifact
from onoma.core.errors import OnomaError, emit_notice, require_extra
from onoma.core.files import PathLike

_CONVERSION_VERSION = 2
"""Part of the cache key. Increment it when the same files would convert to a different model."""
_HUB_NAME = re.compile(r"(?P<namespace>\w[\w.-]*)/\w[\w.-]*", re.ASCII)


def is_huggingface_model(model: PathLike) -> bool:
    """Check whether `model` is a Hugging Face model directory, or has the form of a hub name.

    A missing path whose parent directory exists is treated as a mistyped path, not as a hub name.
    """
    if os.path.exists(model):
        return Path(model, "config.json").exists() and not Path(model, MANIFEST_FILENAME).exists()
    match = _HUB_NAME.fullmatch(model) if isinstance(model, str) else None
    return match is not None and not os.path.exists(match["namespace"])


def _compute_cache_directory(name: str) -> Path:
    file_stamps = []
    if os.path.isdir(name):
        files = sorted(path for path in Path(name).resolve().iterdir() if path.is_file())
        file_stamps = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    key = hashlib.sha256(repr((_CONVERSION_VERSION, file_stamps or name)).encode()).hexdigest()[:16]
    return platformdirs.user_cache_path("onoma") / "transformers" / f"{Path(name).name}-{key}"


def load_converted_model(model: PathLike) -> ModelArtifact:
    """Return the cached conversion of a Hugging Face model, converting it if there is none.

    Args:
        model: A hub name, whose first conversion is never refreshed; or a directory, which is
            converted again when its files change.

    Raises:
        MissingExtraError: A conversion is needed, and the extra `neural` is not installed.
        InputError: The model cannot be loaded.
        ConfigError: The model cannot tag, or cannot be exported to ONNX.
    """
    name = os.fspath(model)
    cache_directory = _compute_cache_directory(name)
    with suppress(OnomaError):
        return read_artifact(cache_directory)
    with require_extra("neural", f"{name} is not an onoma model. As a Hugging Face one, it"):
        from onoma.pretrained.huggingface import convert_model

    artifact = convert_model(name)
    try:
        write_artifact(artifact, cache_directory)
    except OnomaError as error:
        emit_notice(f"{name} cannot be cached, so it will be converted again next time. {error}")
    return artifact
