"""Detection of pronoun and noun-phrase mentions, and extraction of mention features."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import regex

from onoma.core.arrays import Array
from onoma.core.document import Doc, Entity
from onoma.linking.name_matching import (
    TITLES,
    group_name_variants,
    normalize_label,
    normalize_name_cached,
)
from onoma.linking.softmax_ranker import hash_word_list

UNTYPED_LABEL = "?"
"""The label of a mention whose entity type is unknown."""
PRONOUNS = {
    word: words.split()[0]
    for words in (
        "he him his himself",
        "she her hers herself",
        "it its itself",
        "they them their theirs themselves",
        "i me my mine myself",
        "we us our ours ourselves",
        "you your yours yourself",
        "this that these those there",
    )
    for word in words.split()
}
NOUNS = {
    "PER": "man woman president minister senator governor actor actress singer author writer "
    "player coach chairman spokesman spokeswoman director leader judge king queen pope doctor "
    "professor artist",
    "ORG": "company firm group bank team club band party agency organisation organization "
    "university school airline committee council court newspaper ministry union",
    "LOC": "city town village country state region island province capital river county nation",
}
"""By label, the nouns that can refer to an entity when they follow "the"."""
_ANAPHOR = regex.compile(
    r"\b(?:[Hh](?:e|im|is|imself)|[Ss]he|[Hh]er(?:s|self)?|[Ii]ts?"
    r"|[Tt]he \L<nouns>(?! of\b))\b(?!-)",
    nouns=" ".join(NOUNS.values()).split(),
)
_HEAD_END = regex.compile(
    r"(?<=\w)(?: (?:of|in|on|at|to|for|from|with|by|that|which|who)\b| ?[,(])"
)
_PREVIOUS_WORD = regex.compile(r"(?r)(\w+|\S)\s*$")
_NEXT_WORD = regex.compile(r"\s*(['’]s\b|\w+|\S)")
# Saved rankers have weights for the sentence distances that this pattern defines. The boundaries
# from `text.sentence_splitter` differ, and would change the clusters that those rankers predict.
_SENTENCE_END = regex.compile(r"(?<!\b\p{Lu}\p{Ll}{0,2})[.!?] ?[\"”]?\s(?!\p{Ll})|\n")
_DETERMINERS = frozenset(
    [
        "the",
        "a",
        "an",
        "this",
        "that",
        "these",
        "those",
        "my",
        "your",
        "his",
        "her",
        "its",
        "our",
        "their",
        "some",
    ]
)


def detect_mentions(doc: Doc) -> list[Entity]:
    """Return the entities, and the pronouns and noun phrases outside them, sorted by offset."""
    coverage_mask = bytearray(len(doc.text))
    for entity in doc.entities:
        coverage_mask[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
    anaphors = (
        Entity(*match.span(), UNTYPED_LABEL, match[0])
        for match in _ANAPHOR.finditer(doc.text)
        if coverage_mask.find(1, *match.span()) < 0
    )
    return sorted([*doc.entities, *anaphors], key=lambda entity: (entity.start, -entity.end))


class MentionFeatures(NamedTuple):
    """Features of the mentions of a batch, as int64 vectors. Strings are hashed by `hash_word`.

    Attributes:
        doc_index: Index of the document.
        sentence_index: Index of the sentence in the document.
        leader: Index of the mention that `group_name_variants` groups this one with.
        start: Start offset.
        end: End offset.
        is_pronoun: Whether the mention is a pronoun.
        is_name: Whether the mention is a proper name.
        is_plural: Whether the head word ends in "s".
        length: Number of words, up to 6.
        category: The base form of a pronoun, the determiner of a noun phrase, or "name".
        label: The normalized label.
        gender: "m", "f" or "".
        bare_text: The lowercase text without its determiner.
        first_word: The first word.
        head: The head word.
        previous_word: The preceding word.
        next_word: The following word.
    """

    doc_index: Array
    sentence_index: Array
    leader: Array
    start: Array
    end: Array
    is_pronoun: Array
    is_name: Array
    is_plural: Array
    length: Array
    category: Array
    label: Array
    gender: Array
    bare_text: Array
    first_word: Array
    head: Array
    previous_word: Array
    next_word: Array


def _is_name(mention: Entity) -> bool:
    if mention.label != UNTYPED_LABEL:
        return True
    head = _find_head_word(mention.text)
    return head[:1].isupper() and head.lower() not in PRONOUNS


def _find_head_word(text: str) -> str:
    """Return the last word before any preposition or comma."""
    phrase = _HEAD_END.split(text[:200], 1)[0] if " " in text else text
    return "".join(phrase.removesuffix("'s").split()[-1:])


def _get_lowercase_word(match: regex.Match[str] | None) -> str:
    return match[1].lower() if match else ""


def _describe_mention(
    text: str, mention: Entity, full_name: Entity | None, genders: Mapping[str, str]
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Return the string and the integer features. `full_name` is a name's longest form."""
    start, end, label, mention_text = mention[:4]
    words = mention_text[:200].lower().split() or [""]
    head = _find_head_word(mention_text).lower()
    previous_word = _get_lowercase_word(_PREVIOUS_WORD.search(text, max(start - 30, 0), start))
    next_word = _get_lowercase_word(_NEXT_WORD.match(text, end, end + 30))
    is_pronoun = not full_name and len(words) == 1 and words[0] in PRONOUNS
    determiner = words[0] if words[0] in _DETERMINERS else ""
    category = PRONOUNS[words[0]] if is_pronoun else determiner
    gender = None
    if full_name:
        category = "name"
        given_name = "".join(normalize_name_cached(full_name.text[:200])[:1])
        gender = TITLES.get(previous_word) or TITLES.get(given_name) or genders.get(given_name)
    bare_text = " ".join(words[1:] if determiner and len(words) > 1 else words)
    strings = (
        category,
        normalize_label(label),
        gender or "",
        bare_text,
        words[0],
        head,
        previous_word,
        next_word,
    )
    return strings, (
        start,
        end,
        is_pronoun,
        bool(full_name),
        head.endswith("s"),
        min(len(words), 6),
    )


def extract_mention_features(docs: Sequence[Doc], genders: Mapping[str, str]) -> MentionFeatures:
    """Extract the features of all mentions.

    Args:
        docs: Documents whose entities are all their mentions, sorted by offset.
        genders: "m" or "f" by given name.
    """
    strings, rows = list[str](), list[tuple[int, ...]]()
    for doc_index, doc in enumerate(docs):
        name_indices = [i for i, mention in enumerate(doc.entities) if _is_name(mention)]
        name_leaders = group_name_variants(doc.text, [doc.entities[i] for i in name_indices])
        leaders = {
            i: name_indices[leader] for i, leader in zip(name_indices, name_leaders, strict=True)
        }
        offset = len(rows)
        sentence_ends = [match.end() for match in _SENTENCE_END.finditer(doc.text)]
        for i, mention in enumerate(doc.entities):
            full_name = doc.entities[leaders[i]] if i in leaders else None
            mention_strings, integers = _describe_mention(doc.text, mention, full_name, genders)
            strings += mention_strings
            rows.append(
                (
                    doc_index,
                    bisect(sentence_ends, mention.start),
                    offset + leaders.get(i, i),
                    *integers,
                )
            )
    return MentionFeatures(
        *np.array(rows, np.int64).reshape(-1, 9).T, *hash_word_list(strings).reshape(-1, 8).T
    )
