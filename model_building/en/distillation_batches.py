"""Training batches for the student: augmented copies of the teacher's passages."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch

from model_building.en.augmentation import NameReplacer, augment_passage, split_into_segments
from model_building.en.label_mapping import LABELS
from model_building.en.teacher import TAG_SET
from onoma import Doc, Entity
from onoma.text.tokenizer import tokenize
from onoma.text.word_hashing import hash_words
from onoma.training.data.encoded_corpus import EncodedCorpus
from onoma.training.neural.convnet.learner import BATCH
from onoma.training.neural.convnet.model import ConvNet, build_convnet_inputs, compute_tag_loss

HARD_COPY_FRACTION = 0.12
"""Copies with less context keep the student from relying on the whole document."""


def _compute_soft_targets(corpus: EncodedCorpus, passages: list[dict]) -> np.ndarray:
    """Return tag probabilities of shape (token_count, tag_count).

    A copy that kept its passage's words gets the teacher's probabilities, and any other its spans'
    one-hot tags.
    """
    targets = np.eye(len(TAG_SET) + 1, len(TAG_SET), dtype=np.float32)[corpus.get_known_tags(-1)]
    token_offsets, originals = (
        corpus.context.tokens.token_offsets,
        tokenize([passage["text"] for passage in passages]),
    )
    keys = np.split(hash_words(originals)[1], originals.token_offsets[1:-1])
    for passage, original_keys, start, end in zip(
        passages, keys, token_offsets, token_offsets[1:], strict=False
    ):
        if (
            byte_offset := original_keys.tobytes().find(
                corpus.context.folded_keys[start:end].tobytes()
            )
        ) >= 0:
            original_tokens = slice(byte_offset // 8, byte_offset // 8 + end - start)
            targets[start:end] = 0
            np.put_along_axis(
                targets[start:end],
                passage["tags"][original_tokens],
                passage["probabilities"][original_tokens],
                1,
            )
    return targets


class BatchSampler:
    """Samples from pools of passages, each of which supplies a given fraction of the text."""

    def __init__(self, pools: Sequence[tuple[float, list[dict]]], replacer: NameReplacer) -> None:
        self._pools, self._replacer = [passages for _, passages in pools], replacer
        self._weights = [
            fraction / np.mean([len(x["text"]) for x in passages]) for fraction, passages in pools
        ]

    def sample_batch(self, step: int) -> tuple[EncodedCorpus, list[dict]]:
        """Return the augmented batch of a step, and the passages that it was made from."""
        random, character_count, passages, docs = Random(step), 0, [], []
        while character_count < BATCH:
            passages.append(passage := random.choice(random.choices(self._pools, self._weights)[0]))
            segments, is_hard = (
                split_into_segments(passage["text"], passage["spans"]),
                random.random() < HARD_COPY_FRACTION,
            )
            text, spans = augment_passage(
                segments, passage["source"], self._replacer, random, is_hard
            )
            docs.append(Doc(text, [Entity(*span) for span in spans]))
            character_count += len(text)
        return EncodedCorpus(docs, LABELS, None), passages

    def compute_loss(self, network: ConvNet, step: int) -> torch.Tensor:
        """Return the network's cross-entropy against the soft targets of a step's batch."""
        (corpus, passages), random = self.sample_batch(step), np.random.default_rng(step)
        scores = network(
            build_convnet_inputs(corpus.context.tokens, network.vectors, network.shape, random)
        )
        return compute_tag_loss(scores, torch.from_numpy(_compute_soft_targets(corpus, passages)))
