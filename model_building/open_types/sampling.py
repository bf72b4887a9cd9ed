"""Training batches: sentences with randomly drawn prompts, and the targets that those imply."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from model_building.open_types.examples import Corpora, SpanExample, TypedSpan, split_names
from model_building.open_types.network import MAX_SPAN_WORDS
from onoma.modeling.features.type_prompt import PromptEncoder, PromptInput

CORPUS_WEIGHTS = {
    "few-nerd": 36,
    "multiconer2-en": 7,
    "docred": 4,
    "tab": 2,
    "sgd-slots": 4,
    "snips": 4,
    "stackoverflow-ner": 4,
    "wet-lab-protocols": 2,
    "skillspan": 1.5,
    "CRAFT": 1.5,
    "BioNLP11ID": 0.7,
    "BioNLP13CG": 1.5,
    "BioNLP13PC": 1,
    "titles": 18,
    "enumerations": 1.5,
    "terms": 12,
}
MAX_WORD_COUNT = 96
MAX_TYPE_COUNT = 25
MAX_PIECE_COUNT = 256
BATCHES_PER_POOL = 8
"""This many batches are drawn together and grouped by length, to limit padding."""
UNLABELED_WEIGHT, UNLABELED_NAME_WEIGHT = 0.3, 0.03
"""The loss weight of an unlabeled span of a partial example, lowercase or capitalized."""


class PromptedExample(NamedTuple):
    """`targets` and `ignored` list (first word, word count - 1, type index)."""

    input: PromptInput
    targets: list[tuple[int, int, int]]
    ignored: list[tuple[int, int, int]]
    word_weights: list[float]


class TrainingBatch(NamedTuple):
    """Padded `PromptedExample`s. `targets` and `ignored` have the row as a first column."""

    piece_ids: Tensor
    case_ids: Tensor
    type_indexes: Tensor
    word_indexes: Tensor
    targets: Tensor
    ignored: Tensor
    word_weights: Tensor


def _pad_rows(rows: Sequence[Sequence[float]], dtype: type) -> Tensor:
    array = np.zeros((len(rows), max(map(len, rows))), dtype)
    for padded, row in zip(array, rows, strict=True):
        padded[: len(row)] = row
    return torch.from_numpy(array)


def collate_examples(examples: Sequence[PromptedExample]) -> TrainingBatch:
    """Pad `examples` with zeros into one batch."""
    inputs, targets, ignored, word_weights = zip(*examples, strict=True)
    indexes = (
        np.array([(row, *span) for row, spans in enumerate(column) for span in spans], np.int64)
        for column in (targets, ignored)
    )
    return TrainingBatch._make([
        *(_pad_rows(column, np.int64) for column in zip(*inputs, strict=True)),
        *(torch.from_numpy(array.reshape(-1, 4)) for array in indexes),
        _pad_rows(word_weights, np.float32),
    ])  # fmt: skip


class _TypeInventory:
    """The types of one corpus, with their frequencies and their hierarchy."""

    def __init__(self, examples: list[SpanExample]) -> None:
        counts: Counter[str] = Counter()
        children: dict[str, dict[str, None]] = defaultdict(dict)
        subtypes: dict[str, set[str]] = defaultdict(set)
        label_types = set()
        for span in (span for example in examples for span in example.spans):
            counts.update(span.subtypes + span.types)
            label_types.update(span.types)
            subtypes[span.types[0]].update(span.subtypes)
            children[span.types[-1]][(span.subtypes or span.types)[0]] = None
        self.types = list(counts)
        self.cumulative_weights = list(accumulate(count**0.6 for count in counts.values()))
        self.children = {parent: list(types) for parent, types in children.items()}
        # Every country has its subtype, so other locations are known not to be countries.
        knspan_names = {*split_names(label_types), "country", "nation"}
        self.subtype_names = {
            parent: set(split_names(types)) - knspan_names for parent, types in subtypes.items()
        }


class PromptSampler(torch.utils.data.IterableDataset[TrainingBatch]):
    """An endless stream of batches, drawn with the `random` module's state.

    A prompt has names for most entities of the sentence, their siblings as hard negatives, other
    types of the corpus, and types of other corpora. A span's target is the most specific of its
    types that the prompt names.
    """

    def __init__(self, corpora: Corpora, encoder: PromptEncoder, batch_size: int) -> None:
        self._corpora, self._encoder, self._batch_size = corpora, encoder, batch_size
        self._inventories = {name: _TypeInventory(rows) for name, rows in corpora.items()}
        self._all_types = [
            name for inventory in self._inventories.values() for name in inventory.types
        ]
        self._encode_name = cache(encoder.encode_text)

    def _draw_example(self, corpus: str) -> SpanExample:
        """Join up to four sentences, as in a window of running text."""
        words, spans = list[str](), list[TypedSpan]()
        for _ in range(random.choice([1, 1, 1, 1, 2, 2, 4])):
            example = random.choice(self._corpora[corpus])
            if (offset := len(words)) and offset + len(example.words) > MAX_WORD_COUNT:
                break
            words += example.words[:MAX_WORD_COUNT]
            spans += [
                TypedSpan(start + offset, end + offset, types, subtypes)
                for start, end, types, subtypes in example.spans
                if 0 < end - start <= MAX_SPAN_WORDS and end <= MAX_WORD_COUNT
            ]
        return SpanExample(words, spans, example.is_partial)

    def _draw_names(self, spans: list[TypedSpan], inventory: _TypeInventory) -> list[str]:
        types = []
        for chain in dict.fromkeys((*span.subtypes, *span.types) for span in spans):
            if random.random() < 0.85:
                types += random.choices(chain, [1 / (rank + 1) for rank in range(len(chain))])
            if random.random() < 0.3:
                types.append(random.choice(chain))
            if random.random() < 0.4:
                types.append(random.choice(inventory.children[chain[-1]]))
        count = random.choice([0, 1, 2, 3, 4, 6, 8, 10, 16])
        types += random.choices(inventory.types, cum_weights=inventory.cumulative_weights, k=count)
        types += random.choices(self._all_types, k=random.choice([0, 0, 1, 2, 4]) or int(not types))
        names = (random.choice(synonyms.split("|")) for synonyms in dict.fromkeys(types))
        unique_names = list(dict.fromkeys(names))[:MAX_TYPE_COUNT]
        return random.sample(unique_names, len(unique_names))

    def draw_prompted_example(self, corpus: str) -> PromptedExample:
        """Draw an example of `corpus` and a prompt for it."""
        words, spans, is_partial = self._draw_example(corpus)
        inventory = self._inventories[corpus]
        names = self._draw_names(spans, inventory)
        indexes = {name: index for index, name in enumerate(names)}
        targets, ignored, word_weights = [], [], [1.0] * len(words)
        if is_partial:
            word_weights = [
                UNLABELED_NAME_WEIGHT if word[0].isupper() else UNLABELED_WEIGHT for word in words
            ]
        for span in spans:
            position = span.start, span.end - span.start - 1
            word_weights[span.start : span.end] = [1.0] * (span.end - span.start)
            span_names = split_names(span.subtypes + span.types)
            target = next((name for name in span_names if name in indexes), None)
            if target:
                targets.append((*position, indexes[target]))
            if not span.subtypes:  # the span may have any subtype of its label
                uncertain = inventory.subtype_names[span.types[0]]
                ignored += [(*position, indexes[name]) for name in names if name in uncertain]
        if random.random() < 0.1:
            words = [word.lower() for word in words]
        if random.random() < 0.1:
            names = [name if name.endswith(("s", "y", "h")) else f"{name}s" for name in names]
        model_input = self._encoder.build_input([*map(self._encode_name, names)], words)
        return PromptedExample(model_input, targets, ignored, word_weights)

    def __iter__(self) -> Iterator[TrainingBatch]:
        names, size = list(self._corpora), self._batch_size
        weights = [CORPUS_WEIGHTS[name] for name in names]
        while True:
            corpora = random.choices(names, weights, k=size * BATCHES_PER_POOL)
            pool = map(self.draw_prompted_example, corpora)
            ordered = sorted(pool, key=lambda example: len(example.input.piece_ids))
            for index in random.sample(range(BATCHES_PER_POOL), BATCHES_PER_POOL):
                if examples := [
                    example
                    for example in ordered[index * size : (index + 1) * size]
                    if len(example.input.piece_ids) <= MAX_PIECE_COUNT
                ]:
                    yield collate_examples(examples)
