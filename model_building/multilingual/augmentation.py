"""Random variants of a passage, with other names, letter case and punctuation."""

import re
from collections import defaultdict
from collections.abc import Iterable
from random import Random

from model_building.distillation.editing import apply_edits, change_case, sample_excerpt
from model_building.multilingual.transliteration import BLOCK_STARTS, transliterate_name
from model_building.passages import NAME_LABELS, Passage

MIN_NAME_SCORE = 0.8
_SCRIPTS = {
    **dict.fromkeys(BLOCK_STARTS, "brahmic"),
    **dict.fromkeys(("ar", "fa", "ur"), "arabic"),
    **dict.fromkeys(("ru", "uk"), "cyrillic"),
    **{language: language for language in ("el", "he", "ja", "ko", "si", "sr", "th", "zh")},
}
"""The groups of languages that exchange names. Any other language is in the group "latin"."""
_EXCLUDED_DONORS = ("ta", "ml", "pa", "bn")
"""The first three do not transliterate by offset; the Bengali corpus labels common nouns too."""
_PUNCTUATION = re.compile(r"[,;:!?()\"'’“”«»।،۔-]|\.(?= |$)")
_FINAL_PUNCTUATION = re.compile(r"[.।۔。!?]\s*$")


class NameSwapper:
    """Replaces names with others that have the same label, from the same or another language."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        names = {
            (passage.text[start:end], label, passage.language)
            for passage in passages
            for start, end, label, score in passage.spans
            if score >= MIN_NAME_SCORE and label in NAME_LABELS
        }
        self._pools: dict[tuple, list[tuple[str, str]]] = defaultdict(list)
        for name, label, language in sorted(names):
            if name[0].islower() or not name[0].isalpha():
                continue
            entry, has_space = (name, language), " " in name
            self._pools[language, label].append(entry)
            self._pools[language, label, has_space].append(entry)
            self._pools[language, label, has_space, name[-1]].append(entry)
            if language not in _EXCLUDED_DONORS:
                self._pools["script", _SCRIPTS.get(language, "latin"), label, has_space].append(
                    entry
                )
        self._foreign_languages = sorted({language for *_, language in names} & _SCRIPTS.keys())

    def _sample_name(self, name: str, label: str, language: str, random: Random) -> str:
        script, draw = _SCRIPTS.get(language, "latin"), random.random()
        draw /= 0.4 if label == "ORG" else 1  # these names consist of a language's own words
        if draw < (0.25 if language == "en" else 0.02):
            key: tuple = random.choice(self._foreign_languages), label
        elif draw < 0.05:
            key = "script", "latin", label, " " in name
        elif draw < 0.45:
            key = "script", script, label, " " in name
        else:  # the same last letter tends to keep the case ending
            key = (language, label, " " in name, name[-1])[: random.choice([3, 4])]
        replacement, source_language = random.choice(self._pools.get(key) or [(name, language)])
        if language in BLOCK_STARTS and source_language in BLOCK_STARTS:
            return transliterate_name(replacement, source_language, language) or name
        return replacement

    def swap_names(self, passage: Passage, random: Random) -> Passage:
        """Replace most of the confident names, each in the same way throughout `passage`."""
        replacements: dict[str, str] = {}
        edits = []
        for start, end, label, score in passage.spans:
            if (
                score < MIN_NAME_SCORE
                or label not in NAME_LABELS
                or (edits and start < edits[-1][1])
            ):
                continue
            if (name := passage.text[start:end]) not in replacements:
                is_kept = random.random() < 0.3
                replacements[name] = (
                    name if is_kept else self._sample_name(name, label, passage.language, random)
                )
            edits.append((start, end, replacements[name]))
        return apply_edits(passage, edits)


def _list_names(passage: Passage, random: Random) -> Passage:
    """Keep only the confident spans, as the items of a list."""
    text, spans, separator = "", [], random.choice(["\n", "\n", "\t", ", ", " | ", "; "])
    for start, end, label, score in passage.spans[: random.choice([1, 3, 20])]:
        if score >= MIN_NAME_SCORE:
            text += separator if text else ""
            spans.append((len(text), len(text) + end - start, label, 1.0))
            text += passage.text[start:end]
    return passage._replace(text=text, spans=spans) if spans else passage


def augment_passage(
    passage: Passage, swapper: NameSwapper, random: Random, swap_probability: float
) -> Passage:
    """Return a random variant of `passage`."""
    if random.random() < 0.55:
        passage = sample_excerpt(passage, random)
    if random.random() < swap_probability:
        passage = swapper.swap_names(passage, random)

    draw = random.random()
    if draw < 0.02:
        passage = _list_names(passage, random)
    elif draw < 0.06:  # text that was tokenized
        offsets = sorted({i for match in _PUNCTUATION.finditer(passage.text) for i in match.span()})
        passage = apply_edits(passage, [(offset, offset, " ") for offset in offsets])
    elif draw < 0.16:
        pattern = _PUNCTUATION if draw < 0.08 else _FINAL_PUNCTUATION
        passage = apply_edits(passage, [(*x.span(), " ") for x in pattern.finditer(passage.text)])

    draw = random.random()
    if draw < 0.085:
        return change_case(
            passage, str.lower if draw < 0.06 else str.upper if draw < 0.075 else str.title
        )
    return passage
