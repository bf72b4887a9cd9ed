"""Sentence boundary detection."""

from functools import cache, cached_property
from itertools import pairwise

import numpy as np
import regex

from onoma.core.arrays import Array
from onoma.core.document import Span
from onoma.core.ragged import shift_left, shift_right
from onoma.text.characters import CHARACTER_CLASSES, LOWER, SYMBOL, UPPER
from onoma.text.tokenizer import JOINED, NEW_LINE, NEW_PARAGRAPH, TokenBatch, tokenize
from onoma.text.word_hashing import hash_words

MIN_WRAPPED_LINE_LENGTH = 40
"""A line of at least this many characters that ends no sentence continues on the next line."""
ABBREVIATIONS = (
    "Adm Apr Aug Ave Capt Cmdr Col Dec Dr Feb Fig Ft Gen Gov Hon Jan Lt Maj Messrs Mme Mr Mrs Ms "
    "Mt Nov Oct Prof Rep Rev Sen Sept Sgt Sr Sra St cf vs"
)
# Saved features depend on these three sets.
_TERMINATORS = np.array([*map(ord, ".!?।؟")])
_FULLWIDTH_TERMINATORS = np.array([*map(ord, "。！？")])
_CLOSING_MARKS = np.array([*map(ord, "\"')”’")])

_ANY_TERMINATOR = regex.compile(r"[\p{Sentence_Terminal}…]")
_ANY_CLOSING_MARK = regex.compile(r"[\p{Pe}\p{Pf}\"']")
_UNSPACED_TERMINATORS = np.append(_FULLWIDTH_TERMINATORS, ord("｡"))
_PERIODS = np.array([*map(ord, ".۔")])
_NON_ASCII_INITIAL = regex.compile(
    r"""
    (?<=\p{Thai} | (?<![\p{L}\p{M}\p{N}]) (?:
        # One uppercase or caseless letter, or one conjunct, with its marks. Chinese, Japanese and
        # Korean have no initials, and have words of one character.
        (?![\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]) (?!\L<final_words>[.۔])
        (?:\p{Lo}\p{InSC=Virama})* [\p{Lu}\p{Lo}] \p{M}*
        # The names of the Latin letters F, H, L, M, N, R and S in Indic scripts.
        | \p{InSC=Vowel_Independent} \p{InSC=Consonant} [\p{InSC=Virama}\p{InSC=Nukta}]?
        | \L<long_initials>
    ))
    """,
    regex.VERBOSE,
    # Verbs of one syllable, which end many Hindi, Gujarati and Punjabi sentences.
    final_words=regex.split(" ", "है हैं था थी थीं थे हो हों हूँ हूं की दी ली दें लें છે છું છો ਹੈ"),
    long_initials=regex.split(
        " ",
        "Дж आई वाई एक्स जेड डब्ल्यू اے بی سی ڈی ای ایف جی ایچ جے کے ایل ایم این پی کیو آر ایس ٹی",
    ),
)
"""Matches the empty string at the end of an initial."""


@cache
def _hash_abbreviations() -> Array:
    return hash_words(tokenize([ABBREVIATIONS]))[0]


def _is_in(values: Array, choices: Array) -> Array:
    """Compute `np.isin`, but faster when there are few `choices`."""
    return (values[:, None] == choices).any(1)


class SentenceBoundaries:
    """Line and sentence boundaries of a non-empty batch, as boolean masks of shape (tokens,).

    Args:
        tokens: The tokens of the batch.
        exact_keys: The exact keys of the tokens, from `hash_words`.
    """

    def __init__(self, tokens: TokenBatch, exact_keys: Array) -> None:
        self._tokens = tokens
        self._exact_keys = exact_keys
        self._first_code_points = tokens.code_points[tokens.starts]
        self._classes = CHARACTER_CLASSES[self._first_code_points]

    def _exclude_abbreviations(self, is_terminator: Array) -> Array:
        """Unmark, in place, the terminators that are attached to an initial or abbreviation."""
        tokens = self._tokens
        (attached,) = (is_terminator & (tokens.gaps == JOINED)).nonzero()
        previous = attached - 1
        is_single = tokens.ends[previous] - tokens.starts[previous] == 1
        is_initial = is_single & (self._classes[previous] == UPPER)
        is_abbreviation = _is_in(self._exact_keys[previous], _hash_abbreviations())
        is_terminator[attached] = ~(is_initial | is_abbreviation)
        return is_terminator

    @cached_property
    def _follows_terminator(self) -> Array:
        is_terminator = self._exclude_abbreviations(_is_in(self._first_code_points, _TERMINATORS))
        is_closing = _is_in(self._first_code_points, _CLOSING_MARKS) & (
            self._tokens.gaps != NEW_PARAGRAPH
        )
        return shift_right(is_terminator | (shift_right(is_terminator) & is_closing))

    @cached_property
    def is_line_start(self) -> Array:
        """Whether each token starts a paragraph, or a line that does not continue a wrapped one."""
        tokens = self._tokens
        (line_starts,) = (tokens.gaps >= NEW_LINE).nonzero()
        previous_lengths = tokens.ends[line_starts - 1] - tokens.starts[shift_right(line_starts)]
        follows_short_line = previous_lengths < MIN_WRAPPED_LINE_LENGTH
        is_start = tokens.gaps == NEW_PARAGRAPH
        is_start[line_starts] |= follows_short_line | self._follows_terminator[line_starts]
        return is_start

    def mark_feature_sentences(self) -> Array:
        """Mark the first token of each sentence or unwrapped line, as saved features define it.

        The rules ignore spaces before punctuation, so token columns and raw text split alike.
        """
        is_spaced = self._tokens.gaps != JOINED
        can_start = is_spaced & (self._classes > LOWER) & (self._classes != SYMBOL)
        follows_fullwidth = shift_right(_is_in(self._first_code_points, _FULLWIDTH_TERMINATORS))
        return self.is_line_start | (self._follows_terminator & can_start) | follows_fullwidth

    @cached_property
    def _is_initial_period(self) -> Array:
        """Whether each token is the period of an initial that is not an ASCII letter."""
        tokens = self._tokens
        is_period = _is_in(self._first_code_points, _PERIODS) & (tokens.ends - tokens.starts == 1)
        (attached,) = (is_period & (tokens.gaps == JOINED)).nonzero()
        candidates = attached[tokens.code_points[tokens.starts[attached] - 1] > 127]
        is_initial_period = np.zeros(len(tokens), np.bool_)
        is_initial_period[candidates] = [
            _NON_ASCII_INITIAL.match(tokens.text, start) is not None
            for start in tokens.starts[candidates].tolist()
        ]
        return is_initial_period

    def mark_prose_sentences(self) -> Array:
        """Mark the first token of each sentence, for output.

        Unlike in `mark_feature_sentences`, a single line break ends no sentence, the terminators
        and initials of all scripts count, closing marks stay with their sentence, and a sentence
        may start with punctuation.
        """
        tokens = self._tokens
        is_joined = tokens.gaps == JOINED
        is_terminator = self._match_first_symbols(_ANY_TERMINATOR)
        is_closing = self._match_first_symbols(_ANY_CLOSING_MARK) & is_joined
        is_period = (self._first_code_points == ord(".")) & (tokens.ends - tokens.starts == 1)
        is_final = (is_terminator & ~is_period) | self._exclude_abbreviations(is_period)
        is_final &= ~self._is_initial_period
        is_final &= ~shift_left(is_terminator & is_joined)
        # For each token, the last token up to it that is not a closing mark.
        anchors = np.maximum.accumulate(np.where(is_closing, 0, np.arange(len(tokens))))
        follows_end = shift_right(is_final[anchors]) & ~is_closing
        needs_no_space = shift_right(
            _is_in(self._first_code_points[anchors], _UNSPACED_TERMINATORS)
        )
        can_start = (self._classes != LOWER) & (~is_joined | needs_no_space)
        return (tokens.gaps == NEW_PARAGRAPH) | (follows_end & can_start)

    def mark_prose_sentences_and_lines(self) -> Array:
        """Mark the first token of each prose sentence and of each unwrapped line.

        A heading or a list item is then a sentence, even without a terminator.
        """
        is_line_start = self.is_line_start & ~shift_right(self._is_initial_period)
        return self.mark_prose_sentences() | is_line_start

    def _match_first_symbols(self, pattern: regex.Pattern[str]) -> Array:
        """Mark the tokens that start with a symbol that matches `pattern`."""
        symbols = set(self._first_code_points[self._classes == SYMBOL].tolist())
        matches = [code_point for code_point in symbols if pattern.match(chr(code_point))]
        return _is_in(self._first_code_points, np.array(matches, np.uint32))


def split_sentences(text: str) -> list[list[Span]]:
    """Return the token spans of each sentence of `text`.

    A blank line ends a sentence and a single line break does not. A period ends one unless it
    follows an abbreviation or an initial, or precedes a lowercase word.
    """
    tokens = tokenize([text])
    if not len(tokens):
        return []
    if _ANY_TERMINATOR.search(text, 0, tokens.starts[-1]):
        is_start = SentenceBoundaries(tokens, hash_words(tokens)[0]).mark_prose_sentences()
    else:  # a fast path for single sentences
        is_start = tokens.gaps == NEW_PARAGRAPH
    spans = list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
    offsets = [*np.flatnonzero(is_start).tolist(), len(spans)]
    return [spans[start:end] for start, end in pairwise(offsets)]
