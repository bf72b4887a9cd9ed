"""A tagger that matches phrases, token patterns and regular expressions."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc, Entity, filter_overlaps_by_length
from onoma.core.errors import ConfigError, OnomaError
from onoma.taggers.registry import RegisteredTagger
from onoma.text.matching.token_patterns import MatchRule
from onoma.text.tokenizer import JOINED, tokenize

_MAX_CACHED_WORD_LENGTH = 100
_MAX_CACHED_WORD_COUNT = 1 << 16


def _split_words(text: str) -> list[str]:
    tokens = tokenize([text])
    return tokens.get_words(np.arange(len(tokens)))


def _compile_rule(fields: dict[str, Any]) -> MatchRule:
    """Compile a rule, converting a phrase to a token pattern."""
    rule = MatchRule(fields)
    if rule.phrase and (words := _split_words(rule.phrase)):
        return MatchRule({**fields, "pattern": [{"ORTH": word} for word in words]})
    return rule


class RuleTagger(RegisteredTagger):
    """Matches rules. Of overlapping matches, the longer is kept, then the earlier, then by rule.

    Raises:
        CorruptModelError: A rule of the artifact is invalid.
    """

    def __init__(self, artifact: ModelArtifact) -> None:
        self._artifact = artifact
        rule_fields = artifact.get_setting("rules", list)
        try:
            self._rules = [_compile_rule(fields) for fields in rule_fields]
        except OnomaError as error:
            raise artifact.make_corrupt_error(str(error)) from None
        self.labels = tuple(dict.fromkeys(rule.label for rule in self._rules))
        self._rules_by_anchor: dict[str, set[tuple[int, int]]] = defaultdict(set)
        """The rules that require a word, each with how many tokens earlier a match may start."""
        self._unanchored_rules: list[int] = []
        """The token patterns that require no particular word."""
        for rule_index, rule in enumerate(self._rules):
            if anchor := rule.get_anchor():
                anchor_texts, max_distance = anchor
                for words in filter(None, map(_split_words, anchor_texts)):
                    self._rules_by_anchor[words[0].lower()].add((rule_index, max_distance))
            elif rule.elements:
                self._unanchored_rules.append(rule_index)
        self._select_unanchored_cached = lru_cache(_MAX_CACHED_WORD_COUNT)(self._select_unanchored)
        self._regex_rules = [
            (rule_index, rule) for rule_index, rule in enumerate(self._rules) if rule.expression
        ]

    def find(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        """Match the rules in each document.

        Raises:
            ConfigError: A regular expression exceeds its timeout.
        """
        return [self._find_entities(doc.text) for doc in docs]

    def to_model(self) -> ModelArtifact:
        """Return the artifact that the tagger was created from."""
        return self._artifact

    def _find_entities(self, text: str) -> list[Entity]:
        try:
            matches = sorted(self._find_matches(text))
        except TimeoutError:
            raise ConfigError(
                "A rule's regular expression takes too long to match. "
                "Remove nested quantifiers, such as (a+)+, from it."
            ) from None
        rules = self._rules
        return filter_overlaps_by_length(
            Entity(start, end, rules[index].label, text[start:end], 1.0, rules[index].meta)
            for index, start, end in matches
        )

    def _find_matches(self, text: str) -> Iterator[tuple[int, int, int]]:
        """Yield the rule index, start offset and end offset of each match."""
        for rule_index, rule in self._regex_rules:
            yield from ((rule_index, *span) for span in rule.find_regex_spans(text))
        if not (self._rules_by_anchor or self._unanchored_rules):
            return
        tokens = tokenize([text])
        words = tokens.get_words(np.arange(len(tokens)))
        is_joined = [*(tokens.gaps == JOINED).tolist(), False]
        paragraph_offsets = tokens.compute_paragraph_offsets().tolist()
        for rule_index, start in self._generate_candidates(words, is_joined):
            paragraph_end = paragraph_offsets[bisect_right(paragraph_offsets, start)]
            end = self._rules[rule_index].find_match_end(words, is_joined, start, paragraph_end)
            if end > start:
                yield rule_index, int(tokens.starts[start]), int(tokens.ends[end - 1])

    def _generate_candidates(
        self, words: list[str], is_joined: list[bool]
    ) -> Iterator[tuple[int, int]]:
        """Yield each pair of rule index and token index at which a match may start."""
        next_starts: dict[int, int] = {}
        anchored_rules = map(self._rules_by_anchor.get, map(str.lower, words))
        for anchor_index, rules in enumerate(anchored_rules):
            for rule_index, max_distance in rules or ():
                rule = self._rules[rule_index]
                first_start = max(anchor_index - max_distance, next_starts.get(rule_index, 0))
                for start in range(first_start, anchor_index + 1):
                    if not max_distance or rule.can_start_at(words[start], is_joined[start + 1]):
                        yield rule_index, start
                next_starts[rule_index] = anchor_index + 1
        if self._unanchored_rules:
            for start, word in enumerate(words):
                select_rules = (
                    self._select_unanchored_cached
                    if len(word) <= _MAX_CACHED_WORD_LENGTH
                    else self._select_unanchored
                )
                for rule_index in select_rules(word, is_joined[start + 1]):
                    yield rule_index, start

    def _select_unanchored(self, word: str, is_joined: bool) -> list[int]:
        """Return the indices of the unanchored rules whose match can start at `word`."""
        return [
            rule_index
            for rule_index in self._unanchored_rules
            if self._rules[rule_index].can_start_at(word, is_joined)
        ]


def build_rules_artifact(rules: list[dict[str, Any]]) -> ModelArtifact:
    """Build the artifact of a `RuleTagger` from the JSON objects of a rules file."""
    return ModelArtifact("rules", {"rules": rules})
