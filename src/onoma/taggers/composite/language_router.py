"""A tagger that sends English lines to one model, and all other lines to a multilingual one."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import groupby
from operator import itemgetter
from threading import Lock
from typing import NamedTuple

import numpy as np

from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc, Entity
from onoma.core.errors import emit_notice
from onoma.core.nested_artifacts import get_nested_artifact, nest_artifact
from onoma.taggers.base import Tagger
from onoma.taggers.registry import RegisteredTagger, create_tagger
from onoma.text.language_detection import WEIGHT_COUNT, find_non_english_spans
from onoma.text.scripts import find_unknown_script_words, get_script_name

ENGLISH_PART, MULTILINGUAL_PART = "english", "multilingual"
"""The names of the nested artifacts."""


class _LanguageSegment(NamedTuple):
    """A part of a document that one model tags."""

    doc_index: int
    start: int
    end: int
    is_english: bool


def _split_segments(docs: Sequence[Doc], spans: list[list[int]]) -> Iterator[_LanguageSegment]:
    """Partition each document, given the result of `find_non_english_spans`."""
    spans_by_index = {index: list(group) for index, group in groupby(spans, itemgetter(0))}
    for index, doc in enumerate(docs):
        offset = 0
        for _, start, end in spans_by_index.get(index, ()):
            if offset < start:
                yield _LanguageSegment(index, offset, start, True)
            yield _LanguageSegment(index, start, end, False)
            offset = end
        if offset < len(doc.text):
            yield _LanguageSegment(index, offset, len(doc.text), True)


class _DeferredModel:
    """A model that is loaded once, by the first thread that needs it."""

    def __init__(self, read_artifact: Callable[[], ModelArtifact]) -> None:
        self.read_artifact = read_artifact
        self._lock = Lock()
        self._tagger: Tagger | None = None

    def get_tagger(self) -> Tagger:
        with self._lock:
            if self._tagger is None:
                self._tagger = create_tagger(self.read_artifact())
            return self._tagger


class LanguageRouter(RegisteredTagger):
    """Tags each run of lines with the English or the multilingual model.

    It issues one `Notice` for each script that the multilingual model does not know.

    Args:
        artifact: Has the language classifier's array `weights`, and the setting `scripts`.
        english: The tagger for English.
        read_multilingual: Returns the model for other languages, which has the same labels. It is
            not called until a text needs that model.

    Raises:
        CorruptModelError: The artifact's array or setting is invalid.
    """

    def __init__(
        self,
        artifact: ModelArtifact,
        english: Tagger,
        read_multilingual: Callable[[], ModelArtifact],
    ) -> None:
        self._weights = artifact.get_array("weights", np.int8, WEIGHT_COUNT)
        self._english = english
        self._multilingual = _DeferredModel(read_multilingual)
        self._is_eager = False
        self._reported_scripts: set[str] = set()
        self.labels, self.broader = english.labels, english.broader
        self.scripts = tuple(artifact.get_setting("scripts", list))

    def find(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        """Predict the entities of one batch, with one call of each model that it needs."""
        spans = find_non_english_spans([doc.text for doc in docs], self._weights)
        if not spans:
            return self._english.find(docs)
        segments = list(_split_segments(docs, spans))
        english_docs, other_docs = list[Doc](), list[Doc]()
        for index, start, end, is_english in segments:
            (english_docs if is_english else other_docs).append(Doc(docs[index].text[start:end]))
        english_predictions = iter(self._english.find(english_docs) if english_docs else ())
        other_predictions = iter(self._find_multilingual(other_docs))

        predictions: list[list[Entity]] = [[] for _ in docs]
        for index, start, _, is_english in segments:
            entities = next(english_predictions if is_english else other_predictions)
            if start:
                entities = [
                    entity._replace(start=start + entity.start, end=start + entity.end)
                    for entity in entities
                ]
            predictions[index] += entities
        return predictions

    def _find_multilingual(self, docs: list[Doc]) -> list[list[Entity]]:
        tagger = self._multilingual.get_tagger()
        if self._is_eager:  # Redaction and cascades, which use it, report unknown scripts already.
            return tagger.eager().find(docs)
        text = "\n".join([doc.text for doc in docs])
        words = find_unknown_script_words(text, self.scripts)
        for script in sorted({get_script_name(text[start]) for start, _ in words}):
            if script not in self._reported_scripts:
                self._reported_scripts.add(script)
                emit_notice(
                    f"No bundled model was trained on the {script} script, so most entities in it "
                    "are missed. Set `model` to one for that language."
                )
        return tagger.find(docs)

    def eager(self) -> Tagger:
        """Return a copy that uses the eager variants of both models."""
        router = copy(self)
        router._english, router._is_eager = self._english.eager(), True
        return router

    def to_model(self) -> ModelArtifact:
        """Return an artifact that includes both models."""
        settings = {"scripts": list(self.scripts)}
        artifact = ModelArtifact("language_router", settings, {"weights": self._weights})
        nest_artifact(artifact, ENGLISH_PART, self._english.to_model())
        nest_artifact(artifact, MULTILINGUAL_PART, self._multilingual.read_artifact())
        return artifact


def load_language_router(artifact: ModelArtifact) -> LanguageRouter:
    """Create the tagger of an artifact of kind "language_router" that nests both models."""
    english = create_tagger(get_nested_artifact(artifact, ENGLISH_PART))
    return LanguageRouter(
        artifact, english, partial(get_nested_artifact, artifact, MULTILINGUAL_PART)
    )
