"""Fine-tuning the teacher on corpora that each annotate some of the labels.

The loss sums the probabilities of the tags that a corpus allows. A corpus with other conventions
adds a private output layer to the shared one, so that it trains the encoder without changing the
conventions of the teacher's labels.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from model_building.passages import read_passages
from model_building.teacher.network import TeacherNetwork
from model_building.teacher.sources import compute_source_weights, has_private_output
from model_building.teacher.windows import (
    TAG_COUNT,
    Window,
    encode_passage,
    group_by_length,
    load_tokenizer,
    pad_windows,
)
from model_building.timed_training import train_for_duration
from model_building.workers import map_in_workers
from onoma.modeling.nn.loop import select_device

ENCODER_LEARNING_RATE, OUTPUT_LEARNING_RATE = 2.5e-5, 3e-4
RECASED_FRACTION = 1 / 12
Batch = list[tuple[str, Window]]
"""Windows with the names of their sources."""


def _encode_shard(encoder_directory: Path, path: Path) -> tuple[str, list[Window]]:
    passages, random = read_passages(path), Random(path.name)
    for passage in random.sample(passages, int(RECASED_FRACTION * len(passages))):
        text = passage.text.lower() if random.random() < 0.8 else passage.text.upper()
        if text != passage.text and len(text) == len(passage.text):
            passages.append(passage._replace(text=text))
    tokenizer = load_tokenizer(encoder_directory)
    return passages[0].source, [w for x in passages for w in encode_passage(tokenizer, x, 0)]


def _sample_batches(pools: dict[str, list[Window]], batch_pieces: int) -> Iterator[Batch]:
    """Yield batches forever, sampling each source without replacement."""
    sizes = {name: sum(len(w.piece_ids) for w in pool) for name, pool in pools.items()}
    shares, random = compute_source_weights(sizes), Random(0)
    weights = [shares[name] * len(pool) / sizes[name] for name, pool in pools.items()]
    queues: dict[str, list[Window]] = defaultdict(list)
    while True:
        names, windows = random.choices([*pools], weights, k=batch_pieces // 3), []
        for name in names:
            queues[name] = queues[name] or random.sample(pools[name], len(pools[name]))
            windows.append(queues[name].pop())
        groups = group_by_length(windows, batch_pieces)
        for indices in random.sample(groups, len(groups)):
            yield [(names[i], windows[i]) for i in indices]


def train_teacher(
    encoder_directory: Path, train_directory: Path, seconds: float, batch_pieces: int = 12_000
) -> TeacherNetwork:
    """Fine-tune the XLM-R encoder in `encoder_directory` on the shards in `train_directory`."""
    pools, paths = defaultdict(list), sorted(train_directory.glob("*.bz2"))
    for name, windows in map_in_workers(partial(_encode_shard, encoder_directory), paths):
        pools[name] += windows
    private_ids = {name: i for i, name in enumerate(filter(has_private_output, pools), 1)}

    torch.manual_seed(0)
    device = select_device()
    teacher = TeacherNetwork(encoder_directory).to(device)
    private_shape = len(private_ids) + 1, teacher.output.in_features, TAG_COUNT
    private_outputs = nn.Parameter(torch.zeros(private_shape, device=device))
    tag_numbers = torch.arange(TAG_COUNT, device=device)

    def compute_loss(batch: Batch) -> torch.Tensor:
        windows = [window for _, window in batch]
        ids, unit_indices, masks, output_ids = (
            torch.from_numpy(array).to(device, non_blocking=True)
            for array in (
                *pad_windows(windows),
                np.concatenate([window.allowed_tags for window in windows]),
                np.array([private_ids.get(name, 0) for name, _ in batch]),
            )
        )
        states = functional.dropout(teacher(ids), 0.1)
        private = private_outputs[output_ids] * (output_ids > 0)[:, None, None]
        logits = teacher.output(states).float() + states @ private
        log_probabilities = logits.flatten(0, 1)[unit_indices].log_softmax(1)
        is_forbidden = (masks[:, None] >> tag_numbers & 1) == 0
        allowed = log_probabilities.masked_fill(is_forbidden, -1e4).logsumexp(1)
        return -allowed.sum() / (batch_pieces / 2)

    groups = [
        {"params": [p for p in teacher.encoder.parameters() if p.requires_grad]},
        {"params": [*teacher.output.parameters(), private_outputs], "lr": OUTPUT_LEARNING_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, ENCODER_LEARNING_RATE, weight_decay=0.01, fused=True)
    trained = nn.ParameterList([*teacher.parameters(), private_outputs])
    teacher.train()
    train_for_duration(
        trained, [optimizer], _sample_batches(pools, batch_pieces), compute_loss, seconds
    )
    return teacher.eval().to(torch.bfloat16 if device.type == "cuda" else torch.float32)
