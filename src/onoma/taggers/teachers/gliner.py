"""A tagger that runs a model of the `gliner` package."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from onoma.core.document import Doc, Entity, Span
from onoma.core.errors import ConfigError
from onoma.modeling.features.type_names import group_types
from onoma.taggers.base import Tagger
from onoma.taggers.teachers.windows import (
    WordWindow,
    replace_surrogates,
    select_disjoint_entities,
    split_word_windows,
)

_MAX_INPUT_PIECES = 512
"""Also applies to encoders that accept more, because attention takes quadratic time."""
_MIN_TEXT_PIECES = 16
_MODEL_LOCK = threading.Lock()
"""The tokenizer is not thread-safe, and torch already uses every core for one window."""


class GlinerTagger(Tagger):
    """Finds the named types with a GLiNER model, in texts of any length.

    The package truncates its input, and its results depend on the order of the types. This tagger
    passes it windows that fit, and the types in a canonical order.

    Args:
        model: A model of the `gliner` package.
        types: Type names that pass `validate_type_names`. They become the labels.
        directory: The directory that `model` was loaded from.

    Raises:
        ConfigError: A type name has a special token, or the names leave no room for text.
    """

    def __init__(self, model: Any, types: Sequence[str], directory: Path) -> None:
        self.labels = tuple(types)
        self._model = model
        self._directory = directory
        self._tokenizer = model.data_processor.transformer_tokenizer
        names = sorted(types)
        for name in names:
            if model.config.ent_token in name or model.config.sep_token in name:
                raise ConfigError(f"The type name {name!r} has a special token. Remove it.")
        piece_ids = [self._encode_word(name) for name in names]
        groups = group_types(piece_ids)
        self._prompts = [[names[index] for index in group] for group in groups]
        # Each type follows a marker, and a separator ends the prompt.
        prompt_size = max(sum(len(piece_ids[index]) + 1 for index in group) for group in groups) + 1
        text_size = self._get_input_size() - prompt_size
        if text_size < _MIN_TEXT_PIECES:
            raise ConfigError(
                f"The type names take {prompt_size} of the {self._get_input_size()} word pieces "
                "that this model accepts. Use fewer or shorter `types`."
            )
        # `max_len` counts words, and every word has at least one piece.
        self._window_size = min(text_size, model.config.max_len)

    def _get_input_size(self) -> int:
        """Return the number of pieces that the encoder accepts for the prompt and the text."""
        encoder_config = self._model.config.encoder_config
        # Encoders of the RoBERTa family reserve two positions.
        position_count = getattr(encoder_config, "max_position_embeddings", _MAX_INPUT_PIECES) - 2
        size = min(_MAX_INPUT_PIECES, position_count, self._tokenizer.model_max_length)
        return size - self._tokenizer.num_special_tokens_to_add()

    def _encode_word(self, word: str) -> tuple[int, ...]:
        encoding = self._tokenizer(
            [word], is_split_into_words=True, add_special_tokens=False, verbose=False
        )
        return tuple(encoding["input_ids"])

    def _split_windows(self, text: str) -> Iterator[WordWindow]:
        overlap_size = self._window_size // 4
        encode_word = cache(self._encode_word)
        words: list[Span] = []
        sizes: list[int] = []

        def add_word(start: int, end: int) -> None:
            """Add a word, in parts if it is too long. Skip it if it has no pieces, as U+200B."""
            size = len(encode_word(text[start:end]))
            if size > overlap_size and end - start > 1:
                add_word(start, (start + end) // 2)
                add_word((start + end) // 2, end)
            elif size:
                words.append((start, end))
                sizes.append(size)

        for _, start, end in self._model.data_processor.words_splitter(text):
            add_word(start, end)
        return split_word_windows(words, sizes, self._window_size, overlap_size)

    def _predict_window(self, text: str, window: WordWindow, types: list[str]) -> list[Entity]:
        # One window per batch, because padding would make scores depend on the other documents.
        words = window.words
        inputs = self._model.prepare_base_input([[text[start:end] for start, end in words]])
        batch = self._model.collate_batch(inputs, types)
        (spans,) = self._model.decode_batch(self._model.run_batch(batch), batch)
        return window.select_entities(
            Entity(words[span.start][0], words[span.end][1], span.entity_type, score=span.score)
            for span in spans
        )

    def find(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        """Predict the entities of each document, window by window."""
        predictions = []
        for doc in docs:
            text = replace_surrogates(doc.text)
            with _MODEL_LOCK:
                windows = list(self._split_windows(text))
            candidates = []
            for window in windows:
                for types in self._prompts:
                    with _MODEL_LOCK:
                        candidates += self._predict_window(text, window, types)
            entities = select_disjoint_entities(candidates, len(text))
            predictions.append(Doc(doc.text, entities).entities)
        return predictions

    def fingerprint(self) -> int:
        """Return a hash of the types and of the files in the model's directory."""
        digest = hashlib.sha256(repr(self._prompts).encode())
        for path in sorted(filter(Path.is_file, self._directory.iterdir())):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return int.from_bytes(digest.digest()[:4])
