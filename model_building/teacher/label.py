"""Labeling shards of passages with the teacher."""

import logging
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from model_building.passages import LABELS, ScoredSpan, read_passages, write_passages
from model_building.teacher.network import TeacherNetwork
from model_building.teacher.soft_labels import MIN_PROBABILITY, find_spans, mix_annotations
from model_building.teacher.sources import has_private_output
from model_building.teacher.windows import (
    encode_passage,
    group_by_length,
    load_tokenizer,
    pad_windows,
)
from model_building.workers import create_worker_pool, map_in_workers
from onoma.core.arrays import Array

BATCH_PIECES = 32_000

logger = logging.getLogger(__name__)


class LabelingBatch(NamedTuple):
    """Padded windows, with the arrays of `pad_windows`."""

    piece_ids: Array
    unit_indices: Array
    units: Array
    """Of shape (unit_count, 4): passage index, start, end, and whether it starts a line."""


def _encode_shard(encoder_directory: Path, path: Path) -> list[LabelingBatch]:
    tokenizer, batches = load_tokenizer(encoder_directory), []
    passages = (passage._replace(spans=[]) for passage in read_passages(path))
    windows = [
        w for i, passage in enumerate(passages) for w in encode_passage(tokenizer, passage, i)
    ]
    for indices in group_by_length(windows, BATCH_PIECES):
        group = [windows[i] for i in indices]
        units = [
            np.column_stack([[w.passage_index] * len(w.starts), w.starts, w.ends, w.is_line_start])
            for w in group
        ]
        batches.append(LabelingBatch(*pad_windows(group), np.concatenate(units, dtype=np.int32)))
    return batches


def _write_shard(
    path: Path, output_path: Path, results: list[tuple[Array, Array, Array]], use_annotations: bool
) -> None:
    passages = read_passages(path)
    predicted: list[list[ScoredSpan]] = [[] for _ in passages]
    for flat_indices, units, probabilities in results:
        owners, starts, ends, is_line_start = units.T
        continues = (np.diff(flat_indices, prepend=-2) == 1) & (is_line_start == 0)
        continues[1:] &= (owners[1:] == owners[:-1]) & (starts[1:] >= ends[:-1])
        for first, last, label, score in find_spans(probabilities.astype(np.float32), continues):
            span = int(starts[first]), int(ends[last]), LABELS[label], float(score)
            predicted[owners[first]].append(span)
    for index, (passage, spans) in enumerate(zip(passages, predicted, strict=True)):
        # The silver labels are the English model's, which the teacher outperforms.
        is_trusted = not has_private_output(passage.source) and passage.source != "en-silver"
        if use_annotations and is_trusted:
            spans = mix_annotations(passage, spans)
        rounded = sorted((*span[:3], round(span[3], 2)) for span in spans)
        passages[index] = passage._replace(spans=rounded)
    write_passages(output_path, passages)


@torch.no_grad()
def label_shards(
    teacher: TeacherNetwork,
    encoder_directory: Path,
    output_paths: Mapping[Path, Path],
    use_annotations: bool = True,
) -> None:
    """Write a copy of each shard with the teacher's scored spans.

    Args:
        teacher: The trained network.
        encoder_directory: The directory with its `tokenizer.json`.
        output_paths: The output path for each input shard.
        use_annotations: Whether to average in the annotations that follow the model's conventions.
    """
    device, paths = teacher.output.weight.device, [*output_paths]
    shards = map_in_workers(partial(_encode_shard, encoder_directory), paths)
    with create_worker_pool() as writers:
        writers.submit(int).result()  # fork before the other pool starts its threads
        writes = []
        for path, batches in zip(paths, shards, strict=True):
            results = []
            for piece_ids, unit_indices, units in batches:
                ids, indices = (torch.from_numpy(x).to(device) for x in (piece_ids, unit_indices))
                probabilities = (
                    teacher.output(teacher(ids).flatten(0, 1)[indices]).float().softmax(1)
                )
                selected = (probabilities[:, 0] <= 1 - MIN_PROBABILITY).nonzero()[:, 0]
                rows, values = selected.cpu().numpy(), probabilities[selected].half().cpu().numpy()
                results.append((rows, units[rows], values))
            arguments = path, output_paths[path], results, use_annotations
            writes.append(writers.submit(_write_shard, *arguments))
            if len(writes) % 20 == 0:
                logger.info("labeled %d of %d shards", len(writes), len(paths))
        for write in writes:
            write.result()
