"""Predicates on the words of a token pattern, with the attributes of spaCy's Matcher."""

import operator
import unicodedata
from collections.abc import Callable
from typing import Any

import regex

from onoma.core.errors import ConfigError

REGEX_TIMEOUT_SECONDS = 5.0
"""Timeout of one regular expression on one text."""
_NUMBER = regex.compile(
    r"(?i)[-+±~]?\d[\d,.]*(?:st|nd|rd|th|/\d+)?|zero|one|two|three|four|five|six|seven|eight|nine|"
    r"ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen(?:th)?|first|second|third|"
    r"(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)|(?:four|fif|six|seven|eigh|nin|ten|"
    r"eleven|twelf)th|(?:hundred|thousand|[mb]illion|trillion)(?:th)?"
)
_LONG_RUN = regex.compile(r"(.)\1{4,}")


def compute_word_shape(word: str) -> str:
    """Return spaCy's shape of `word`, such as "Xxxxx" or "dd,ddd", with runs truncated to four."""
    symbols = (
        "X"
        if character.isupper()
        else "x"
        if character.isalpha()
        else "d"
        if character.isdigit()
        else character
        for character in word
    )
    return _LONG_RUN.sub(r"\1\1\1\1", "".join(symbols))


def _make_category_test(category: str) -> Callable[[str], bool]:
    return lambda word: all(
        unicodedata.category(character).startswith(category) for character in word
    )


def _make_pattern_test(pattern: Any) -> Callable[[str], bool]:
    fullmatch = regex.compile(pattern).fullmatch
    return lambda word: bool(fullmatch(word))


_STRING_ATTRIBUTES: dict[str, Callable[[str], str]] = {
    "ORTH": str,
    "TEXT": str,
    "LOWER": str.lower,
    "SHAPE": compute_word_shape,
}
_MULTI_TOKEN_FLAGS = {
    "LIKE_NUM": _make_pattern_test(_NUMBER),
    "LIKE_EMAIL": _make_pattern_test(r"\w[\w.+-]*+@[\w-]++(?:\.[\w-]++)++"),
    "LIKE_URL": _make_pattern_test(
        r"(?i)(?:https?://|www\.)\S*[\w/]|[\w.-]+\.(?:com|org|net|edu|gov|io)"
    ),
}
_ATTRIBUTES: dict[str, Callable[[str], Any]] = {
    **_STRING_ATTRIBUTES,
    **_MULTI_TOKEN_FLAGS,
    "PREFIX": lambda word: word[:1],
    "SUFFIX": lambda word: word[-3:],
    "LENGTH": len,
    "IS_ALPHA": str.isalpha,
    "IS_ASCII": str.isascii,
    "IS_DIGIT": str.isdigit,
    "IS_LOWER": str.islower,
    "IS_UPPER": str.isupper,
    "IS_TITLE": str.istitle,
    "IS_PUNCT": _make_category_test("P"),
    "IS_CURRENCY": _make_category_test("Sc"),
}
_COMPARISONS = {"==": "eq", "!=": "ne", ">=": "ge", "<=": "le", ">": "gt", "<": "lt"}
_WordTest = Callable[[str, bool], bool]
"""Takes a word, and whether it is a concatenation of adjacent tokens."""


def compile_regex(pattern: Any) -> regex.Pattern[str]:
    """Compile a user's regular expression.

    Raises:
        ConfigError: `pattern` is invalid.
    """
    try:
        return regex.compile(pattern)
    except (regex.error, TypeError, RecursionError, OverflowError) as error:
        raise ConfigError(
            f"{pattern!r:.60} is not a valid regular expression ({error}). Fix it."
        ) from None


def _compile_test(name: str, operator_name: str, value: Any) -> _WordTest:
    get_attribute = _ATTRIBUTES[name]
    value_type = type(get_attribute("a"))
    if operator_name == "REGEX" and value_type is str:
        pattern = compile_regex(value)
        return lambda word, is_joined: bool(
            (pattern.fullmatch if is_joined else pattern.search)(
                get_attribute(word), timeout=REGEX_TIMEOUT_SECONDS
            )
        )
    if (
        operator_name in ("IN", "NOT_IN")
        and isinstance(value, list)
        and all(type(item) is value_type for item in value)
    ):
        members = set(value)
        return lambda word, _: (get_attribute(word) in members) == (operator_name == "IN")
    if operator_name in _COMPARISONS and type(value) is value_type:
        compare = getattr(operator, _COMPARISONS[operator_name])
        return lambda word, _: compare(get_attribute(word), value)
    if operator_name in ("REGEX", "IN", "NOT_IN", *_COMPARISONS):
        raise ConfigError(
            f"{name} cannot be compared with {value!r:.40}. "
            f"Use a value of type {value_type.__name__}."
        )
    raise ConfigError(
        f"the operator {operator_name} is not supported. Use IN, NOT_IN, REGEX or a comparison."
    )


class TokenPredicate:
    """The conjunction of the attribute tests in one pattern element.

    Raises:
        ConfigError: An attribute, operator or value in `fields` is not supported.
    """

    def __init__(self, fields: dict[str, Any]) -> None:
        self._tests: list[_WordTest] = []
        self.matches_joined_tokens = False
        """Whether it tests a spelling, which may span adjacent tokens as `AT&T` does."""
        self.literal_words: list[str] | None = None
        """The only words that can match, if the predicate enumerates them."""
        for name, condition in fields.items():
            if name not in _ATTRIBUTES:
                raise ConfigError(
                    f"the attribute {name} is not supported: rules see only the text. "
                    f"Use {', '.join(_ATTRIBUTES)}."
                )
            for operator_name, value in (
                condition.items() if isinstance(condition, dict) else [("==", condition)]
            ):
                operator_name = operator_name.upper()
                self._tests.append(_compile_test(name, operator_name, value))
                is_spelling_test = name in _STRING_ATTRIBUTES and operator_name in (
                    "==",
                    "IN",
                    "REGEX",
                )
                self.matches_joined_tokens |= is_spelling_test or (
                    name in _MULTI_TOKEN_FLAGS and value is True
                )
                if is_spelling_test and name != "SHAPE" and operator_name != "REGEX":
                    self.literal_words = value if operator_name == "IN" else [value]

    def __call__(self, word: str, is_joined: bool = False) -> bool:
        """Test `word`, which is a concatenation of adjacent tokens if `is_joined` is set."""
        return all(test(word, is_joined) for test in self._tests)
