"""The PII tagger: rules and a learned model on top of a general-purpose tagger."""

import zlib
from collections.abc import Iterable, Sequence
from copy import copy

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc, Entity
from onoma.core.nested_artifacts import get_nested_artifact, nest_artifact
from onoma.taggers.base import Tagger
from onoma.taggers.pii.excerpts import predict_in_excerpts
from onoma.taggers.pii.internet import find_scheme_urls
from onoma.taggers.pii.labels import PII_LABELS
from onoma.taggers.pii.lexicon import Lexicon
from onoma.taggers.pii.merging import merge_candidates
from onoma.taggers.pii.non_english import correct_predictions
from onoma.taggers.pii.predictions import rank_predictions
from onoma.taggers.pii.recognizers import find_rule_matches, mask_rule_matches
from onoma.taggers.registry import RegisteredTagger, create_tagger
from onoma.text.decoded_view import predict_decoded

BASE_PART, MODEL_PART = "base", "model"
"""The names of the nested artifacts: the wrapped tagger and the learned PII model."""


def build_pii_artifact(
    model: ModelArtifact, min_scores: dict[str, float], lexicon: Lexicon
) -> ModelArtifact:
    """Build the artifact of a `PIITagger`, without a base tagger.

    Args:
        model: A tagger that predicts some of `PII_LABELS`.
        min_scores: For each of its labels, the lowest score to accept.
        lexicon: The everyday words.
    """
    arrays = {
        "common_words": _encode_words(lexicon.common_words),
        "name_words": _encode_words(lexicon.name_words),
    }
    artifact = ModelArtifact("pii", {"min_scores": min_scores}, arrays)
    nest_artifact(artifact, MODEL_PART, model)
    return artifact


def _encode_words(words: Iterable[str]) -> Array:
    return np.frombuffer(" ".join(sorted(words)).encode(), np.uint8)


def _decode_words(artifact: ModelArtifact, name: str) -> list[str]:
    return artifact.get_array(name, np.uint8, None).tobytes().decode(errors="replace").split()


class PIITagger(RegisteredTagger):
    """Finds personal data, as well as the entities of the tagger that it wraps.

    Where they overlap, rules take priority over the learned model, and that over the wrapped
    tagger. Whatever one of them finds stays covered, except UUIDs, decimals and versions.

    Args:
        artifact: The result of `build_pii_artifact`, or a saved `PIITagger`.
        base: The general-purpose tagger. Default: the one that is nested in `artifact`.

    Raises:
        CorruptModelError: The artifact's settings, arrays or parts are invalid.
    """

    def __init__(self, artifact: ModelArtifact, base: Tagger | None = None) -> None:
        self._set_base(base or create_tagger(get_nested_artifact(artifact, BASE_PART)))
        self._model = create_tagger(get_nested_artifact(artifact, MODEL_PART))
        self._min_scores = artifact.get_setting("min_scores", dict)
        if not all(isinstance(self._min_scores.get(label), float) for label in self._model.labels):
            raise artifact.make_corrupt_error("`min_scores` lacks a number for one of its labels")
        self._lexicon = Lexicon(
            _decode_words(artifact, "common_words"), _decode_words(artifact, "name_words")
        )

    def _set_base(self, base: Tagger) -> None:
        self._base = base
        self.labels = tuple(dict.fromkeys((*base.labels, *PII_LABELS)))
        self.broader, self.scripts = base.broader, base.scripts

    def with_base(self, base: Tagger) -> PIITagger:
        """Return a copy that wraps another general-purpose tagger."""
        tagger = copy(self)
        tagger._set_base(base)
        return tagger

    def is_common_word(self, word: str) -> bool:
        """Check whether `word`, in any letter case, is an everyday English word such as `mark`."""
        return word.lower() in self._lexicon

    def find(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        """Predict the entities of one batch, reading each text through its encodings."""
        texts = [doc.text for doc in docs]
        predictions = predict_decoded(texts, self._predict_entities, thorough=True)
        # Decoding splits a URL at an escaped space, so match such URLs in the source too.
        return [
            merge_candidates(text, [*find_scheme_urls(text), *entities])
            if "%20" in text
            else entities
            for text, entities in zip(texts, predictions, strict=True)
        ]

    def _predict_entities(self, texts: list[str]) -> list[list[Entity]]:
        matches = [find_rule_matches(text, self._lexicon) for text in texts]
        masked_texts = [*map(mask_rule_matches, texts, matches, strict=True)]
        learned = correct_predictions(texts, predict_in_excerpts(self._model, masked_texts))
        general = self._base.find([*map(Doc, texts)])
        return [*map(self._merge_entities, texts, matches, learned, general, strict=True)]

    def _merge_entities(
        self, text: str, matches: list[Entity], learned: list[Entity], general: list[Entity]
    ) -> list[Entity]:
        predictions = rank_predictions(text, learned, general, self._min_scores, self._lexicon)
        return merge_candidates(text, matches + predictions) if matches or predictions else []

    def eager(self) -> Tagger:
        """Return a copy whose wrapped tagger is eager."""
        return self.with_base(self._base.eager())

    def to_model(self) -> ModelArtifact:
        """Return an artifact that includes the wrapped tagger."""
        artifact = self._build_own_artifact()
        nest_artifact(artifact, BASE_PART, self._base.to_model())
        return artifact

    def fingerprint(self) -> int:
        """Combine the fingerprints of the wrapped tagger and the PII model."""
        own_fingerprint = self._build_own_artifact().compute_fingerprint()
        return zlib.crc32(own_fingerprint.to_bytes(4), self._base.fingerprint())

    def _build_own_artifact(self) -> ModelArtifact:
        return build_pii_artifact(self._model.to_model(), self._min_scores, self._lexicon)
