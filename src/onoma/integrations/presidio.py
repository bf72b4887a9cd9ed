"""A Presidio recognizer, and an analyzer that needs no spaCy model."""

import sys
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

import onoma
from onoma.core.errors import require_extra

with require_extra("presidio", "The Presidio recognizer"):
    from presidio_analyzer import AnalyzerEngine, EntityRecognizer, RecognizerResult
    from presidio_analyzer.context_aware_enhancers import LemmaContextAwareEnhancer
    from presidio_analyzer.nlp_engine import NlpArtifacts, SpacyNlpEngine
    from presidio_analyzer.predefined_recognizers import EmailRecognizer
    from tldextract import TLDExtract

PRESIDIO_ENTITY_TYPES = {
    "PER": "PERSON",
    "LOC": "LOCATION",
    "ORG": "ORGANIZATION",
    "NORP": "NRP",
    "DATE": "DATE_TIME",
    "TIME": "DATE_TIME",
}
_MIN_SCORE = 1e-4
"""Presidio discards results whose score is 0."""


class OnomaRecognizer(EntityRecognizer):
    """A Presidio recognizer that runs a tagger.

    Args:
        tagger: The tagger. The default is the bundled model.
        language: The language code under which Presidio uses this recognizer.
        names: Presidio's entity type for each label. Other labels are used unchanged.
    """

    def __init__(
        self,
        tagger: onoma.Tagger | None = None,
        language: str = "en",
        names: Mapping[str, str] = PRESIDIO_ENTITY_TYPES,
    ) -> None:
        self._tagger = tagger or onoma.load()
        self._entity_types = {label: names.get(label, label) for label in self._tagger.labels}
        super().__init__(sorted(set(self._entity_types.values())), supported_language=language)

    def load(self) -> None:
        """Do nothing, since the constructor loads the tagger."""

    def analyze(self, text: str, entities: list[str], nlp_artifacts: Any = None) -> list[Any]:
        """Return a `RecognizerResult` for each entity whose type is in `entities`, if given."""
        requested_types = entities or self.supported_entities
        results = []
        for entity in self._tagger(text).entities:
            entity_type = self._entity_types[entity.label]
            if entity_type in requested_types:
                score = 1.0 if entity.score is None else max(entity.score, _MIN_SCORE)
                results.append(RecognizerResult(entity_type, entity.start, entity.end, score))
        return results


class _OfflineEmailRecognizer(EmailRecognizer):
    """Validates domains against tldextract's bundled suffix list, which the base would download."""

    _extract_domain = TLDExtract(suffix_list_urls=(), cache_dir=None)

    def validate_result(self, pattern_text: str) -> bool:
        return self._extract_domain(pattern_text).fqdn != ""


class _BisectingContextEnhancer(LemmaContextAwareEnhancer):
    """Finds a match's token by binary search. The base scans all earlier tokens for each match."""

    @staticmethod
    def _find_index_of_match_token(
        word: str, start: int, tokens: Any, tokens_indices: list[int]
    ) -> int:
        index = max(bisect_right(tokens_indices, start) - 1, 0)
        return index + (start >= tokens_indices[index] + len(tokens[index]))


class _TokenizerOnlyEngine(SpacyNlpEngine):
    """Runs only spaCy's tokenizer. Lower-case words replace lemmas for context matching."""

    def __init__(self, language: str) -> None:
        import spacy

        super().__init__([{"lang_code": language, "model_name": "blank"}])
        pipeline = spacy.blank(language)
        pipeline.max_length = sys.maxsize  # the default guards the memory of spaCy's parser and NER
        self.nlp = {language: pipeline}  # type: ignore[assignment]

    def _doc_to_nlp_artifact(self, doc: Any, language: str) -> NlpArtifacts:
        starts, words = [token.idx for token in doc], [token.lower_ for token in doc]
        artifacts = NlpArtifacts([], doc, starts, words, self, language)
        # The enhancer only tests membership. Unlike a set, a dict still serializes to JSON.
        artifacts.keywords = dict.fromkeys(artifacts.keywords)  # type: ignore[assignment]
        return artifacts


def analyzer(tagger: onoma.Tagger | None = None, language: str = "en") -> AnalyzerEngine:
    """Create a Presidio engine with its pattern recognizers, and a tagger for spaCy's model.

    Args:
        tagger: The tagger. The default is the bundled model.
        language: The language code of the texts, which selects spaCy's tokenizer.

    Returns:
        An engine that accepts text of any length and makes no network call.
    """
    engine = AnalyzerEngine(
        nlp_engine=_TokenizerOnlyEngine(language),
        supported_languages=[language],
        context_aware_enhancer=_BisectingContextEnhancer(),
    )
    engine.registry.remove_recognizer("SpacyRecognizer")
    engine.registry.recognizers = [
        _OfflineEmailRecognizer(
            recognizer.patterns,  # type: ignore[has-type]
            recognizer.context,
            language,
            name=recognizer.name,  # type: ignore[has-type]
        )
        if isinstance(recognizer, EmailRecognizer)
        else recognizer
        for recognizer in engine.registry.recognizers
    ]
    engine.registry.add_recognizer(OnomaRecognizer(tagger, language))
    return engine
