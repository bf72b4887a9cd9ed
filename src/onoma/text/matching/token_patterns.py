"""Matching rules: token patterns as in spaCy's EntityRuler, and regular expressions."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from onoma.core.document import Span
from onoma.core.errors import ConfigError, InputError
from onoma.core.files import PathLike, get_display_name, read_lines
from onoma.text.matching.predicates import REGEX_TIMEOUT_SECONDS, TokenPredicate, compile_regex

MAX_REPEATS = 50
"""Maximum number of tokens that one `+` or `*` matches."""
_MAX_JOINED_TOKENS = 16
_QUANTIFIER_BOUNDS = {
    "1": (1, 1),
    "!": (1, 1),
    "?": (0, 1),
    "+": (1, MAX_REPEATS),
    "*": (0, MAX_REPEATS),
}


class PatternElement(NamedTuple):
    """A token predicate and the bounds of its quantifier."""

    predicate: TokenPredicate
    is_negated: bool
    min_count: int
    max_count: int


def _parse_element(item: Any) -> PatternElement:
    if not isinstance(item, dict):
        raise ConfigError(f'{item!r:.40} is not a token. Write it as {{"LOWER": "word"}}.')
    fields = {name.upper(): value for name, value in item.items()}
    quantifier = str(fields.pop("OP", "1"))
    if bounds := re.fullmatch(r"\{(\d{0,2})(,?)(\d{0,2})\}", quantifier):
        max_count = bounds[3] or (MAX_REPEATS if bounds[2] else bounds[1] or 0)
        return PatternElement(TokenPredicate(fields), False, int(bounds[1] or 0), int(max_count))
    if quantifier not in _QUANTIFIER_BOUNDS:
        raise ConfigError(f"the OP {quantifier!r:.20} is not supported. Use !, ?, +, * or {{n,m}}.")
    return PatternElement(
        TokenPredicate(fields), quantifier == "!", *_QUANTIFIER_BOUNDS[quantifier]
    )


class MatchRule:
    """One parsed rule: a token pattern, an exact phrase or a regular expression.

    Raises:
        ConfigError: `fields` is not a valid rule.
    """

    def __init__(self, fields: Any) -> None:
        self.elements: list[PatternElement] = []
        self.phrase = self.expression = None
        match fields:
            case {"label": str(label), "regex": expression} if label:
                self.expression = compile_regex(expression)
            case {"label": str(label), "pattern": str(phrase)} if label and phrase.strip():
                self.phrase = phrase
            case {"label": str(label), "pattern": [_, *_] as items} if label:
                self.elements = [*map(_parse_element, items)]
            case _:
                raise ConfigError(
                    'not a rule. Write it as {"label": "ORG", "pattern": "a phrase"}, '
                    'with a list of tokens as the pattern, or with a "regex".'
                )
        if unknown_fields := fields.keys() - {
            "label",
            "id",
            "regex" if self.expression else "pattern",
        }:
            raise ConfigError(f"the field {min(unknown_fields)!r} is not supported. Remove it.")
        self.label = label
        self.meta = {"id": fields["id"]} if "id" in fields else None

    def find_regex_spans(self, text: str) -> Iterator[Span]:
        """Yield the spans of the matches, or of their `entity` group, stripped of whitespace."""
        assert self.expression
        group = "entity" if "entity" in self.expression.groupindex else 0
        for match in self.expression.finditer(
            text, timeout=REGEX_TIMEOUT_SECONDS + len(text) / 1e5
        ):
            if name := (match[group] or "").strip():
                start = text.index(name, match.start(group))
                yield start, start + len(name)

    def get_anchor(self) -> tuple[list[str], int] | None:
        """Return words of which every match has one, and its maximum token offset; or None."""
        max_offset = 0
        for predicate, is_negated, min_count, max_count in self.elements:
            if predicate.literal_words is not None and min_count and not is_negated:
                return predicate.literal_words, max_offset
            max_offset += max_count * (_MAX_JOINED_TOKENS if predicate.matches_joined_tokens else 1)
        return None

    def can_start_at(self, word: str, is_joined: bool) -> bool:
        """Return whether a match can start at `word`, given whether the next token is adjacent."""
        predicate, is_negated, min_count, _ = self.elements[0]
        is_possible = not min_count or (is_joined and predicate.matches_joined_tokens)
        return is_possible or predicate(word) != is_negated

    def find_match_end(
        self, words: Sequence[str], is_joined: Sequence[bool], start: int, limit: int
    ) -> int:
        """Return the end of the longest token-pattern match at `start`, or `start` if none.

        Args:
            words: The token texts.
            is_joined: Whether each token is adjacent to the preceding one.
            start: Index of the first token of the match.
            limit: Maximum end index.
        """
        positions = {start}
        for element in self.elements:
            reachable = set(positions) if element.min_count == 0 else set()
            for count in range(1, element.max_count + 1):
                positions = {
                    j
                    for i in positions
                    if i < limit
                    for j in _iterate_match_ends(element, words, is_joined, i, limit)
                }
                if not positions:
                    break
                if count >= element.min_count:
                    reachable |= positions
            if not reachable:
                return start
            positions = reachable
        return max(positions)


def _iterate_match_ends(
    element: PatternElement, words: Sequence[str], is_joined: Sequence[bool], start: int, limit: int
) -> Iterator[int]:
    """Yield each end index of one repetition of `element` at `start`."""
    word = words[start]
    if element.predicate(word) != element.is_negated:
        yield start + 1
    if element.predicate.matches_joined_tokens and not element.is_negated:
        for i in range(start + 1, min(start + _MAX_JOINED_TOKENS, limit)):
            if not is_joined[i]:
                break
            word += words[i]
            if element.predicate(word, True):
                yield i + 1


def read_rules(path: PathLike, encoding: str = "utf-8") -> list[dict[str, Any]]:
    """Read and validate a JSON Lines file of rules, and return the fields of each rule.

    Raises:
        InputError: The file has no rule, or has a line that is not a valid rule.
    """
    rules = []
    for line_number, line in enumerate(read_lines(path, encoding), 1):
        try:
            if line.strip() and not line.lstrip().startswith(("#", "//")):
                rules.append(json.loads(line))
                MatchRule(rules[-1])
        except ConfigError as error:
            raise InputError(f"{get_display_name(path)}, line {line_number}: {error}") from None
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{get_display_name(path)}, line {line_number}: "
                f"not valid JSON ({str(error).partition(':')[0]}). "
                "Put one rule on each line, and double each backslash."
            ) from None
    if not rules:
        raise InputError(f"{get_display_name(path)}: it has no rule. Put one on each line.")
    return rules
