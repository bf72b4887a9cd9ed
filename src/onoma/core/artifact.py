"""The model directory: a JSON manifest, safetensors arrays and ONNX graphs, but no code."""

import json
import re
import shutil
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from onoma.core.arrays import Array
from onoma.core.errors import CorruptModelError, InputError, OnomaError, OutputError
from onoma.core.files import PathLike, write_atomically

FORMAT_VERSION = 1
MANIFEST_FILENAME = "manifest.json"
ARRAYS_FILENAME = "arrays.safetensors"
_GRAPH_FILENAME = re.compile(r"([\w.-]+)\.onnx")


@dataclass
class ModelArtifact:
    """The contents of a model directory.

    Attributes:
        kind: Name of the tagger or index type that can load the artifact.
        settings: JSON values from the manifest.
        arrays: NumPy arrays by name.
        graphs: Serialized ONNX graphs by name.
        directory: Where the artifact was read from, for error messages.
    """

    kind: str
    settings: dict[str, Any]
    arrays: dict[str, Array] = field(default_factory=dict)
    graphs: dict[str, bytes] = field(default_factory=dict)
    directory: Path | None = None

    def compute_fingerprint(self) -> int:
        """Return a CRC-32 of the kind, settings, arrays and graphs."""
        parts = [self.kind.encode(), json.dumps(self.settings, sort_keys=True).encode()]
        parts += [self.arrays[name].tobytes() for name in sorted(self.arrays)]
        return zlib.crc32(b"".join([*parts, *map(self.graphs.__getitem__, sorted(self.graphs))]))

    def make_corrupt_error(self, cause: str) -> CorruptModelError:
        """Return the error that reports this artifact as unusable because of `cause`."""
        return _make_corrupt_error(self.directory, cause)

    def get_setting[Value](self, name: str, expected_type: type[Value]) -> Value:
        """Return the setting `name`.

        Raises:
            CorruptModelError: The setting is missing or is not an `expected_type`.
        """
        value = self.settings.get(name)
        if not isinstance(value, expected_type):
            raise self.make_corrupt_error(
                f"the setting {name!r} is missing or not of type {expected_type.__name__}"
            )
        return value

    def get_array(self, name: str, dtype: type, *shape: int | None) -> Array:
        """Return the array `name` after validating its dtype and shape.

        Args:
            name: Key in `arrays`.
            dtype: Required dtype.
            *shape: Required size of each axis. None accepts any size except 0.

        Raises:
            CorruptModelError: The array is missing or has another dtype or shape.
        """
        array = self.arrays.get(name)
        if (
            array is None
            or array.dtype != dtype
            or array.ndim != len(shape)
            or any(
                size == 0 if expected is None else size != expected
                for size, expected in zip(array.shape, shape, strict=True)
            )
        ):
            raise self.make_corrupt_error(
                f"the array {name!r} is missing or has the wrong type or shape"
            )
        return array

    def get_float_array(self, name: str, *shape: int | None) -> Array:
        """Return a float16 or float32 array as a C-contiguous float32 copy.

        Raises:
            CorruptModelError: The array fails `get_array`, or has a non-finite value.
        """
        is_half = name in self.arrays and self.arrays[name].dtype == np.float16
        array = self.get_array(name, np.float16 if is_half else np.float32, *shape).astype(
            np.float32, "C"
        )
        if not np.isfinite(array).all():
            raise self.make_corrupt_error(f"the array {name!r} contains NaN or infinity")
        return array

    def get_index_array(self, name: str, size: int, *shape: int | None) -> Array:
        """Return an int64 array of indices into a sequence of length `size`.

        Raises:
            CorruptModelError: The array fails `get_array`, or has an index out of range.
        """
        array = self.get_array(name, np.int64, *shape)
        if not 0 <= array.min() <= array.max() < size:
            raise self.make_corrupt_error(
                f"the array {name!r} has an index outside 0 to {size - 1}"
            )
        return array


def _make_corrupt_error(directory: Path | None, cause: str) -> CorruptModelError:
    return CorruptModelError(
        f"{directory}: the model is damaged: {cause}. Copy, install or train it again."
    )


def _read_manifest(directory: Path) -> dict[str, Any]:
    if not directory.exists():
        raise InputError(f"{directory}: no such model directory. Check the path.")
    if not (directory / MANIFEST_FILENAME).is_file():
        raise InputError(
            f"{directory}: not an onoma model, which is a directory with a {MANIFEST_FILENAME}. "
            "Specify the directory that the model was saved to."
        )
    try:
        manifest = json.loads((directory / MANIFEST_FILENAME).read_bytes())
    except (ValueError, RecursionError, OSError) as error:
        raise _make_corrupt_error(
            directory, f"{MANIFEST_FILENAME} cannot be read as JSON ({error})"
        ) from None
    field_types = {"format_version": int, "kind": str, "settings": dict, "crc32": dict}
    for name, field_type in field_types.items():
        if not (isinstance(manifest, dict) and isinstance(manifest.get(name), field_type)):
            raise _make_corrupt_error(directory, f"{MANIFEST_FILENAME} has no valid {name!r}")
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{directory}: the model has format version {manifest['format_version']}, and this "
                f"release reads up to {FORMAT_VERSION}. Upgrade onoma."
            )
    return manifest


def read_artifact(path: PathLike) -> ModelArtifact:
    """Read a model directory, and verify the checksum of each file.

    Raises:
        InputError: `path` is not a model directory, or has a newer format version.
        CorruptModelError: A file is missing, unreadable or modified.
    """
    directory = Path(path)
    manifest = _read_manifest(directory)
    artifact = ModelArtifact(manifest["kind"], manifest["settings"], directory=directory)
    for name, checksum in manifest["crc32"].items():
        graph_match = _GRAPH_FILENAME.fullmatch(name)
        if not graph_match and name != ARRAYS_FILENAME:
            raise artifact.make_corrupt_error(
                f"{MANIFEST_FILENAME} lists the unknown file {name!r}"
            )
        try:
            content = (directory / name).read_bytes()
            if zlib.crc32(content) != checksum:
                raise artifact.make_corrupt_error(f"{name} has changed since it was saved")
            if graph_match:
                artifact.graphs[graph_match[1]] = content
            else:
                artifact.arrays = safetensors.numpy.load(content)
        except (OSError, KeyError, safetensors.SafetensorError) as error:
            raise artifact.make_corrupt_error(f"{name} cannot be read ({error})") from None
    return artifact


def validate_output_directory(path: PathLike) -> None:
    """Check that `path` does not exist, is an empty directory, or contains only a model.

    Raises:
        OutputError: Saving a model at `path` would delete other data.
    """
    directory = Path(path)
    if not directory.exists() or (directory.is_dir() and not any(directory.iterdir())):
        return
    try:
        model_filenames = {MANIFEST_FILENAME, *_read_manifest(directory)["crc32"]}
    except OnomaError:
        model_filenames = set()
    if not directory.is_dir() or any(
        file.name not in model_filenames for file in directory.iterdir()
    ):
        raise OutputError(
            f"{directory}: it contains something other than a model, which saving would delete. "
            "Specify a new directory."
        )


def write_artifact(artifact: ModelArtifact, path: PathLike) -> None:
    """Write a model directory atomically, replacing any model that is already at `path`.

    Raises:
        OutputError: `path` contains other data, or cannot be written.
    """
    validate_output_directory(path)
    arrays = {name: np.asarray(array, order="C") for name, array in artifact.arrays.items()}
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as temporary_path:
            temporary_path.mkdir()
            for name, graph in artifact.graphs.items():
                (temporary_path / f"{name}.onnx").write_bytes(graph)
            safetensors.numpy.save_file(arrays, temporary_path / ARRAYS_FILENAME)
            manifest = {
                "format_version": FORMAT_VERSION,
                "kind": artifact.kind,
                "settings": artifact.settings,
                "crc32": {
                    file.name: zlib.crc32(file.read_bytes())
                    for file in sorted(temporary_path.iterdir())
                },
            }
            (temporary_path / MANIFEST_FILENAME).write_bytes(
                json.dumps(manifest, indent=1).encode() + b"\n"
            )
            # safetensors creates files that only their owner can read.
            shutil.copymode(temporary_path / MANIFEST_FILENAME, temporary_path / ARRAYS_FILENAME)
    except (OSError, safetensors.SafetensorError) as error:
        cause = getattr(error, "strerror", error)
        raise OutputError(f"{path}: cannot save ({cause}). Specify another directory.") from None
