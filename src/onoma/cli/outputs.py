"""Validation of a command's output paths against its inputs and formats, before it runs."""

import functools
import inspect
import os
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, get_args

from onoma.core.errors import OnomaError, OutputError
from onoma.core.files import STDIO_PATH, get_file_id, protect_files
from onoma.formats.base import get_suffix
from onoma.formats.registry import find_format_spec

_NON_PATH_METAVARS = {"A,B", "ADDRESS", "FORMAT", "ID", "NAME", "N|NAME", "SECRET"}


class OutputPath(NamedTuple):
    """`Annotated` metadata that marks a command's parameter as a path to write.

    A parameter without it counts as an input, so an unmarked output cannot replace any file.

    Attributes:
        suffixes: The suffixes of the formats that the command can write there.
    """

    suffixes: Collection[str] = ()


def guard_outputs(command: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `command` so that it refuses outputs that destroy an input or misstate their format.

    Input paths are checked before the command runs. Files that only an input refers to, such as
    the texts of an Azure or Comprehend export, are checked just before the output replaces one.
    """
    parameters = inspect.signature(command).parameters

    @functools.wraps(command)
    def run_guarded(**arguments: Any) -> Any:
        input_paths: list[str] = []
        outputs: list[tuple[str, OutputPath]] = []
        for name, value in arguments.items():
            metadata = get_args(parameters[name].annotation)[1:]
            marker = next((item for item in metadata if isinstance(item, OutputPath)), None)
            if marker is None and name != "texts":
                metavar = getattr(metadata[0], "metavar", None) if metadata else None
                input_paths += _list_input_paths(value, metavar, arguments.get("format"))
            elif marker is not None and value not in (None, STDIO_PATH):
                outputs.append((value, marker))
        # Ray adds shards to its own output directory, replaces nothing, and resumes from them.
        if not (arguments.get("ray") or arguments.get("ray_address")):
            for path, marker in outputs:
                _check_output_path(path, input_paths)
                if not arguments.get("output_format"):
                    _check_output_suffix(path, marker.suffixes)
        _check_standard_output(input_paths)
        with protect_files(input_paths):
            return command(**arguments)

    run_guarded.__annotations__ = {name: item.annotation for name, item in parameters.items()}
    return run_guarded


def _list_input_paths(value: Any, metavar: str | None, input_format: str | None) -> Iterator[str]:
    """Yield the existing paths that a parameter's `value` may name, with brat's companion files."""
    if metavar in _NON_PATH_METAVARS:
        return
    for item in value if isinstance(value, list | tuple) else [value]:
        if not isinstance(item, str | os.PathLike) or item == STDIO_PATH:
            continue
        path = os.fspath(item)
        if metavar and "=" in metavar:
            path = path.partition("=")[2].strip()
        if metavar == "NAME|FILE" and os.path.isdir(path):
            continue  # --recipe crf -o crf
        stem, extension = os.path.splitext(path)
        candidates = [path]
        if extension.lower() in (".ann", ".txt") or (input_format or "").lower() == "brat":
            candidates += [f"{stem}.txt", f"{stem}.ann"]
        yield from filter(os.path.exists, candidates)


def _walk_files(path: str) -> Iterator[str]:
    """Yield `path` and, if it is a directory, the files below it that are not hidden."""
    yield path
    for parent, directories, names in os.walk(path):
        directories[:] = [name for name in directories if not name.startswith(".")]
        yield from (os.path.join(parent, name) for name in names if not name.startswith("."))


def _get_stream_id(stream: Any) -> tuple[int, int] | None:
    try:
        return get_file_id(stream.fileno())
    except AttributeError, OSError, ValueError:  # closed, or replaced by an in-memory stream
        return None


def _check_output_path(output_path: str, input_paths: list[str]) -> None:
    """Raise `OutputError` if replacing `output_path` would destroy an input, under any name."""
    resolved_path = Path(os.path.realpath(output_path))
    if (output_id := get_file_id(resolved_path)) is None:
        return
    if output_id == _get_stream_id(sys.stdin):
        raise OutputError(
            f"{output_path}: this output is also standard input. Name another output."
        )
    is_directory = resolved_path.is_dir()
    for input_path in input_paths:
        for path in _walk_files(input_path):
            ancestors = Path(os.path.realpath(path)).parents if is_directory else ()
            if output_id != get_file_id(path) and output_id not in map(get_file_id, ancestors):
                continue
            if path == input_path:
                raise OutputError(
                    f"{output_path}: writing this output would replace the input {path}. "
                    "Name another output."
                )
            raise OutputError(
                f"{output_path}: writing this output would replace {path} in the input directory "
                f"{input_path}. Name an output outside that directory or, if this one is left "
                "from an earlier run, delete it."
            )


def _check_standard_output(input_paths: list[str]) -> None:
    """Raise `OutputError` if standard output is redirected to a file that the command reads."""
    if (output_id := _get_stream_id(sys.stdout)) is None:
        return
    paths: list[str | Path] = [*input_paths]
    for directory in filter(os.path.isdir, input_paths):
        from onoma.formats.detection import list_input_files

        with warnings.catch_warnings(action="ignore"), suppress(OnomaError):  # readers report both
            paths += list_input_files(directory)
    for path in paths:
        if get_file_id(path) == output_id:
            raise OutputError(f"{path}: this input is also standard output. Redirect it elsewhere.")


def _check_output_suffix(path: str, supported_suffixes: Collection[str]) -> None:
    """Raise `OutputError` if the name of `path` implies a format that would not be written."""
    spec = find_format_spec(path)
    if spec is None:  # an unknown suffix, such as .out, gets the default format
        return
    extension = get_suffix(path)
    if spec.is_binary and spec.writer and path.lower().endswith(".gz"):
        raise OutputError(f"{path}: a {extension} file cannot be gzipped. Remove the .gz suffix.")
    if extension in supported_suffixes or os.path.isdir(path):
        return
    remedy = (
        f"End the name in one of {', '.join(supported_suffixes)}."
        if supported_suffixes
        else "The output is a directory: name it without that suffix."
    )
    raise OutputError(f"{path}: this command cannot write a {extension} file. {remedy}")
