"""Resumable tagging of JSONL and Parquet files with Ray Data."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from onoma.core.errors import ConfigError, InputError, OnomaError, require_extra
from onoma.core.files import PathLike, translate_write_errors
from onoma.core.parallel import count_available_cores
from onoma.core.progress import ProgressCallback, ProgressEvent, ignore_progress
from onoma.integrations.ray_shards import (
    SHARD_BYTES,
    Shard,
    check_rejected_records,
    plan_job,
    remove_temporary_files,
    tag_shard,
)
from onoma.taggers.base import Tagger

# Ray reads these when it is imported. The first binds a locally started Ray to loopback.
_LOCAL_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}


class _ShardWorker:
    """A Ray actor that fetches the tagger once, and tags one shard per call."""

    def __init__(
        self, tagger_references: list[Any], output_directory: Path, read_options: dict[str, Any]
    ) -> None:
        import ray

        self._tagger = ray.get(tagger_references[0])
        self._output_directory = output_directory
        self._read_options = read_options

    def __call__(self, row: dict[str, Any]) -> dict[str, str]:
        try:
            tag_shard(Shard(**row), self._output_directory, self._tagger, self._read_options)
        except OnomaError as error:
            return {"error": str(error)}
        return {"error": ""}


@contextmanager
def _connect_to_ray(address: str | None, worker_count: int | None) -> Iterator[Any]:
    """Yield the initialized `ray` module. A session that is started here is also shut down."""
    if not address:
        os.environ.update(_LOCAL_ENVIRONMENT)
    with require_extra("ray", "Tagging with Ray"):
        import ray.data

    if ray.is_initialized():
        yield ray
        return
    local_options: dict[str, Any] = {
        "num_cpus": worker_count or count_available_cores(),
        "num_gpus": 0,
        "include_dashboard": False,
        "_node_ip_address": "127.0.0.1",
        "object_store_memory": 1 << 29,
    }
    try:
        ray.init(
            address or "local",
            logging_level=logging.ERROR,
            log_to_driver=False,
            **({} if address else local_options),
        )
    except (ConnectionError, ValueError) as error:
        message = f"Ray cannot be reached at {address} ({error}). Check `address`."
        raise ConfigError(message) from None
    try:
        yield ray
    finally:
        ray.shutdown()


def tag_files(
    inputs: Sequence[PathLike],
    output: PathLike,
    tagger: Tagger,
    *,
    address: str | None = None,
    workers: int | None = None,
    shard_bytes: int = SHARD_BYTES,
    progress: ProgressCallback = ignore_progress,
    **read_options: Any,
) -> None:
    """Tag files on Ray, with one output file per shard. A repeated call resumes the job.

    Args:
        inputs: JSONL or Parquet files, or directories of them. All workers must see these paths.
        output: The output directory, which is new or belongs to the same job.
        tagger: The tagger, which is sent to each worker once.
        address: The address of a Ray cluster. By default, Ray is started on loopback.
        workers: The number of worker processes. The default is one per core.
        shard_bytes: The size of a shard of uncompressed JSONL.
        progress: Receives an event for each completed shard.
        **read_options: `text_column` and `encoding`, as in `onoma.read`.

    Raises:
        ConfigError: Ray cannot be reached.
        InputError: A shard failed, or records were rejected while all others were tagged.
        OutputError: `output` has other files, or cannot be written.
    """
    output_directory = Path(output).resolve()
    job_settings = {"tagger": tagger.fingerprint(), **read_options}
    with translate_write_errors(output_directory):
        shards = plan_job(inputs, output_directory, job_settings, shard_bytes)
    pending = [shard for shard in shards if not (output_directory / shard.output_name).exists()]
    if pending:
        with _connect_to_ray(address, workers) as ray:
            context = ray.data.DataContext.get_current()
            context.enable_progress_bars = context.print_on_execution_start = False
            logging.getLogger("ray.data").setLevel(logging.ERROR)
            worker_count = workers or max(int(ray.cluster_resources().get("CPU", 1)), 1)
            dataset = ray.data.from_items(
                [shard._asdict() for shard in pending], override_num_blocks=len(pending)
            )
            results = dataset.map(
                _ShardWorker,
                fn_constructor_args=([ray.put(tagger)], output_directory, read_options),
                compute=ray.data.ActorPoolStrategy(
                    size=min(worker_count, len(pending)), max_tasks_in_flight_per_actor=2
                ),
                num_cpus=1,
            )
            completed_count = len(shards) - len(pending)
            for result in results.iter_rows():
                if result["error"]:
                    raise InputError(result["error"])
                completed_count += 1
                progress(ProgressEvent("shard", completed_count, len(shards)))
    remove_temporary_files(output_directory)
    check_rejected_records(output_directory)
