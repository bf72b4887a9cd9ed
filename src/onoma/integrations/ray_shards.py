"""The shards of a batch job. Each is written atomically, so each document is written once."""

import gzip
import json
import os
import shutil
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from onoma.core.document import Doc, Origin
from onoma.core.errors import InputError, OnomaError, OutputError
from onoma.core.files import PathLike, decode_line, open_text_output
from onoma.formats.base import InputFile, get_suffix
from onoma.formats.corpus.jsonl import encode_json, parse_json
from onoma.formats.corpus.records import parse_record
from onoma.formats.io import expand_input_paths, write
from onoma.formats.registry import FORMATS_BY_SUFFIX
from onoma.taggers.base import Tagger

SHARD_BYTES = 1 << 23
MANIFEST_NAME = "_job.json"
REJECTED_DIRECTORY_NAME = "_rejected"
_END_OF_FILE = 1 << 62


class Shard(NamedTuple):
    """A part of an input file.

    Attributes:
        path: The input file.
        start: The first row group of Parquet, or the first byte at which a JSONL line may start.
        end: The exclusive end of that range.
        output_name: The name of its file in the output directory.
    """

    path: str
    start: int
    end: int
    output_name: str


def plan_job(
    inputs: Sequence[PathLike],
    output_directory: Path,
    job_settings: dict[str, Any],
    shard_bytes: int,
) -> list[Shard]:
    """Split `inputs` into shards, and create or verify the job's manifest.

    Raises:
        InputError: A file is neither JSONL nor Parquet.
        OutputError: `output_directory` has files, and not from the same job on the same inputs.
    """
    real_paths = dict.fromkeys(os.path.realpath(path) for path in expand_input_paths(inputs))
    paths = [path for path in real_paths if not Path(path).is_relative_to(output_directory)]
    shards = []
    file_versions = []
    for file_index, path in enumerate(paths):
        suffix = ".parquet" if get_suffix(path) == ".parquet" else ".jsonl"
        for shard_index, (start, end) in enumerate(_split_file(path, shard_bytes)):
            shards.append(Shard(path, start, end, f"{file_index:06}-{shard_index:05}{suffix}"))
        status = os.stat(path)
        file_versions.append([path, status.st_size, status.st_mtime_ns])
    manifest = {**job_settings, "shard_bytes": shard_bytes, "files": file_versions}
    _claim_output_directory(output_directory, json.dumps(manifest, indent=1))
    return shards


def _claim_output_directory(directory: Path, manifest: str) -> None:
    """Write `manifest` to a new or empty directory, or verify that it is already there."""
    manifest_path = directory / MANIFEST_NAME
    is_occupied = directory.is_file() or (
        directory.is_dir() and any(not path.name.startswith(".") for path in directory.iterdir())
    )
    if not is_occupied:
        os.makedirs(directory, exist_ok=True)
        with open_text_output(manifest_path) as stream:
            stream.write(manifest)
    elif not manifest_path.is_file() or manifest_path.read_text("utf-8") != manifest:
        raise OutputError(
            f"{directory}: it holds other files, or a job with another model, options or input. "
            "Name a new directory."
        )


def _split_file(path: str, shard_bytes: int) -> list[tuple[int, int]]:
    """Return the start and end of each shard of a file."""
    if get_suffix(path) == ".parquet":
        from onoma.formats.corpus.parquet import count_row_groups

        return [(index, index + 1) for index in range(count_row_groups(InputFile(path)))]
    if not _is_json_lines(path):
        raise InputError(
            f"{path}: a Ray job reads JSONL and Parquet. Convert the file with onoma convert."
        )
    if path.lower().endswith(".gz"):
        return [(0, _END_OF_FILE)]
    return [(start, start + shard_bytes) for start in range(0, os.path.getsize(path), shard_bytes)]


def _is_json_lines(path: str) -> bool:
    """Return whether `path` is JSON Lines, which Spark writes with the suffix `.json`."""
    if get_suffix(path) != ".json":
        return FORMATS_BY_SUFFIX.get(get_suffix(path)) == "jsonl"
    try:
        first_line = next((line for _, line in _read_line_range(path, 0, 1)), b"{}")
        return isinstance(json.loads(first_line), dict)
    except ValueError, RecursionError, OSError, EOFError, zlib.error:
        return False


def _read_line_range(path: str, start: int, end: int) -> Iterator[tuple[int, bytes]]:
    """Yield the byte offset and content of each line that starts from `start` and before `end`."""
    opener: Any = gzip.open if path.lower().endswith(".gz") else open
    with opener(path, "rb") as stream:
        offset = start
        if offset:  # skip the remainder of a line that starts in the previous shard
            stream.seek(offset - 1)
            offset += len(stream.readline()) - 1
        while offset < end and (line := stream.readline()):
            yield offset, line
            offset += len(line)


def _read_jsonl_shard(
    shard: Shard, source: InputFile, rejected_records: list[dict[str, Any]]
) -> Iterator[Doc]:
    """Yield a shard's documents, and append its invalid lines to `rejected_records`."""
    origin = Origin(source.name, 0, source.text_column or "text")
    preceding_line_count = None  # counted only if a line is invalid
    lines = _read_line_range(shard.path, shard.start, shard.end)
    try:
        for line_number, (offset, raw_line) in enumerate(lines, 1):
            try:
                line = decode_line(raw_line, source.name, source.encoding)
                if line.strip():
                    yield from parse_record(parse_json(line, 0, source), source, origin)
            except OnomaError as error:
                if preceding_line_count is None:
                    preceding_lines = _read_line_range(shard.path, 0, shard.start)
                    preceding_line_count = sum(1 for _ in preceding_lines)
                rejected_records.append(
                    {
                        "file": shard.path,
                        "line": preceding_line_count + line_number,
                        "byte": offset,
                        "error": str(error).removeprefix(f"{source.name}: "),
                        "record": raw_line.decode(errors="backslashreplace"),
                    }
                )
    except (OSError, EOFError, zlib.error) as error:
        raise source.make_error(0, f"it cannot be read ({error}). Copy it again.") from None


def tag_shard(
    shard: Shard, output_directory: Path, tagger: Tagger, read_options: dict[str, Any]
) -> None:
    """Tag one shard. Its rejected records are written before its output, which marks it done."""
    source = InputFile(shard.path, text_only=True, **read_options)
    output_path = output_directory / shard.output_name
    is_parquet = output_path.suffix == ".parquet"
    rejected_records: list[dict[str, Any]] = []
    if is_parquet:
        from onoma.formats.corpus.parquet import read_row_groups

        docs = read_row_groups(source, range(shard.start, shard.end), rejected_records)
    else:
        docs = _read_jsonl_shard(shard, source, rejected_records)

    def tag_and_write_rejected() -> Iterator[Doc]:
        yield from tagger.pipe(docs, 1)
        if rejected_records:
            directory = output_directory / REJECTED_DIRECTORY_NAME
            directory.mkdir(exist_ok=True)
            with open_text_output(directory / f"{output_path.stem}.jsonl") as stream:
                stream.writelines(encode_json(record) + "\n" for record in rejected_records)

    tagged_docs = tag_and_write_rejected()
    first_doc = next(tagged_docs, None)
    if first_doc is not None:
        write(chain([first_doc], tagged_docs), output_path)
    elif is_parquet:
        from onoma.formats.corpus.parquet import write_empty_parquet

        write_empty_parquet(source, output_path)
    else:
        write([], output_path)


def remove_temporary_files(output_directory: Path) -> None:
    """Remove the temporary directories that a killed worker left."""
    for pattern in (".onoma-*", f"{REJECTED_DIRECTORY_NAME}/.onoma-*"):
        for path in list(output_directory.glob(pattern)):
            shutil.rmtree(path)


def check_rejected_records(output_directory: Path) -> None:
    """Raise `InputError`, naming the first rejected record, if the job has any."""
    directory = output_directory / REJECTED_DIRECTORY_NAME
    paths = sorted(directory.glob("*.jsonl"))
    record_count = sum(path.read_bytes().count(b"\n") for path in paths)
    if not record_count:
        return
    record = json.loads(paths[0].read_bytes().partition(b"\n")[0])
    location = f"line {record['line']}" if "line" in record else f"row {record['row']}"
    raise InputError(
        f"{record['file']}, {location}: {record['error']} All valid records are tagged. "
        f"The invalid ones ({record_count:,}) are in {directory}."
    )
