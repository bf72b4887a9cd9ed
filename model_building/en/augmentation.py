"""Data augmentation: copies of a passage with other names, letter case and layout."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random
from string import ascii_letters, ascii_lowercase, hexdigits

from model_building.en.gold_corpora import LabeledSpan
from onoma.core.files import read_lines

Segments = list[tuple[str, str | None]]
"""A text as consecutive segments, each with its entity label or None."""
INFORMAL_SOURCES = ("chat", "forum", "masc", "ewt", "wnut", "btc")
_WRAPPED_LINE = re.compile(r"(.{55,80}) ")
_PUNCTUATION = re.compile(r"(['’]s\b|[,;!?()\"]|[.:](?= |$))")
_SENTENCE_END = re.compile(r"(?<=[a-z]{3}[.!?]) (?=[A-Z])|\n+")
_FUNCTION_WORD = re.compile(r"a|an|the|of|in|on|at|to|for|and|or|by|as|s|t")


def split_into_segments(text: str, spans: list[LabeledSpan]) -> Segments:
    """Split `text` at the edges of its sorted spans, skipping spans that overlap an earlier one."""
    segments, offset = [], 0
    for start, end, label in spans:
        if start >= offset:
            segments += [(text[offset:start], None), (text[start:end], label)]
            offset = end
    return [*segments, (text[offset:], None)]


def _read_column(path: Path, column: str) -> list[str]:
    return sorted({row[column].strip() for row in csv.DictReader(read_lines(path))} - {""})


class NameReplacer:
    """Replaces names by others, taken from the passages themselves and from open gazetteers."""

    def __init__(self, passages: Iterable[Segments], gazetteer_directory: Path) -> None:
        names_by_label = defaultdict(set)
        for segments in passages:
            for name, label in segments:
                if label and name[0].isupper():
                    names_by_label[label].add(name)
        people = [name.split() for name in names_by_label["PER"] if name.istitle() and " " in name]
        by_country = gazetteer_directory / "names-by-country"
        given_names = _read_column(by_country / "common-forenames-by-country.csv", "Romanized Name")
        surnames = _read_column(by_country / "common-surnames-by-country.csv", "Romanized Name")
        self.given_names = sorted({words[0] for words in people}) + 2 * given_names
        self.surnames = sorted({words[-1] for words in people}) + 2 * surnames
        cities = _read_column(gazetteer_directory / "world-cities.csv.gz", "name")
        fortune_500 = json.loads((gazetteer_directory / "corpora/fortune500.json").read_bytes())
        self._names_by_label = {
            **{label: sorted(names_by_label[label]) for label in ("PRODUCT", "WORK", "EVENT")},
            "LOC": sorted(names_by_label["LOC"]) + cities[::2],
            "ORG": sorted(names_by_label["ORG"]) + 4 * fortune_500["companies"],
        }

    def replace_names(self, segments: Segments, random: Random) -> Segments:
        """Replace about half of the names, each consistently throughout the passage."""
        replacements: dict[tuple[str, str], str] = {}

        def replace_name(name: str, label: str, candidates: list[str]) -> str:
            if (name, label) not in replacements:
                is_replaced = random.random() < 0.6
                replacements[name, label] = random.choice(candidates) if is_replaced else name
            return replacements[name, label]

        def replace_person(name: str) -> str:
            *leading_words, last_word = name.split(" ")
            words = [
                replace_name(word, "PER", self.given_names)
                if word.istitle() and word.isalpha()
                else word
                for word in leading_words
            ]
            candidates = (
                self.surnames if leading_words else random.choice([self.surnames, self.given_names])
            )
            return " ".join([*words, replace_name(last_word, "PER", candidates)])

        def replace_segment(text: str, label: str | None) -> str:
            if label == "PER":
                return replace_person(text)
            if label in self._names_by_label:
                return replace_name(text, label, self._names_by_label[label])
            return text

        return [(replace_segment(text, label), label) for text, label in segments]


def _sample_excerpt(segments: Segments, random: Random) -> Segments:
    """Return one to three consecutive sentences of the passage."""
    sentences: list[Segments] = [[]]
    for segment, label in segments:
        first_part, *later_parts = [segment] if label else _SENTENCE_END.split(segment)
        sentences[-1].append((first_part, label))
        for text in later_parts:
            sentences[-1].append((" " if sentences[-1][-1][0].endswith(".") else "\n", None))
            sentences.append([(text, None)])
    start = random.randrange(len(sentences))
    excerpt = sentences[start : start + random.choice([1, 1, 2, 3])]
    return [segment for sentence in excerpt for segment in sentence]


def _format_as_table(segments: Segments, random: Random) -> Segments:
    """Return the passage's entities as the cells of a table, among numbers."""
    cells = [segment for segment in segments if segment[1]]
    delimiter = random.choice(["\t", " | ", ", "])
    column_count, table = random.randrange(1, 4), []
    for cell_number, cell in enumerate(cells, 1):
        number_cell = f"{delimiter}{random.randrange(2000)}" if random.random() < 0.3 else ""
        table += [cell, (number_cell + (delimiter if cell_number % column_count else "\n"), None)]
    return table or segments


def _format_as_chat(segments: Segments, replacer: NameReplacer, random: Random) -> Segments:
    """Insert a speaker's name before each line."""
    speakers, chat = random.choices(replacer.given_names, k=2), []
    prefix, suffix = random.choice([("", ": "), ("<", "> "), ("[10:42] ", ": ")])
    for segment, label in [("\n", None), *segments]:
        first_line, *later_lines = [segment] if label else re.split(r"\n+", segment)
        chat.append((first_line, label))
        for line in later_lines:
            chat += [("\n" + prefix, None), (random.choice(speakers), "PER"), (suffix + line, None)]
    return chat


def _convert_to_title_case(text: str) -> str:
    return re.sub(
        r"\b[a-z]+",
        lambda match: match[0] if _FUNCTION_WORD.fullmatch(match[0]) else match[0].title(),
        text,
    )


def _generate_noise(random: Random) -> str:
    """Return a string like the codes and separator lines that text extraction leaves behind."""
    alphabet = random.choice(
        [random.choice("xxx" + ascii_letters), ascii_lowercase, hexdigits, "-=*_#", "xyz ", "0123 "]
    )
    noise = "".join(random.choices(alphabet, k=random.choice([3, 6, 12, 50])))
    return noise.strip() + random.choice([". ", ". ", "\n", ": "])


def _vary_content(
    segments: Segments, is_informal: bool, replacer: NameReplacer, random: Random, is_hard: bool
) -> Segments:
    """Randomly shorten and replace names, and recast the passage as a table or a chat."""
    if is_hard and random.random() < 0.3:
        segments = [(x.split(" ")[-1] if label == "PER" else x, label) for x, label in segments]
    if random.random() < (0.6 if is_hard else 0.25):
        segments = replacer.replace_names(segments, random)
    layout_sample = random.random()
    if layout_sample < 0.015 and not is_informal:
        segments = _format_as_table(segments, random)
    elif layout_sample < 0.04 and is_informal:
        segments = _format_as_chat(segments, replacer, random)
    if is_hard and random.random() < 0.1:
        segments = [(_generate_noise(random), None), *segments]
    return segments


def _vary_case(segments: Segments, is_informal: bool, is_excerpt: bool, random: Random) -> Segments:
    """Randomly change the letter case of the whole passage, or of some of its entities."""

    def convert_all(convert: Callable[[str], str]) -> Segments:
        return [(convert(text), label) for text, label in segments]

    def convert_entities(convert: Callable[[str], str], probability: float) -> Segments:
        return [
            (convert(text) if label and random.random() < probability else text, label)
            for text, label in segments
        ]

    sample = random.random()
    if sample < 0.11:
        return convert_all(str.lower)
    if sample < 0.125:
        return convert_all(str.upper)
    if sample < 0.165 and is_excerpt:
        return convert_all(_convert_to_title_case)
    if sample < 0.3 and is_informal:
        return convert_entities(str.lower, 0.5)
    return convert_entities(str.upper, 0.3) if sample > 0.97 else segments


def _vary_line_breaks(text: str, random: Random) -> str:
    """Randomly exchange spaces and line breaks, which keeps every offset."""
    sample = random.random()
    if sample < 0.06:
        return _WRAPPED_LINE.sub("\\1\n", text)
    if sample < 0.12:
        return text.replace(". ", ".\n")
    return text.replace(".\n", ". ") if sample < 0.3 else text


def augment_passage(
    segments: Segments, source: str, replacer: NameReplacer, random: Random, is_hard: bool
) -> tuple[str, list[LabeledSpan]]:
    """Return the text and spans of a random copy. With `is_hard`, names get less context."""
    is_informal = source in INFORMAL_SOURCES
    is_excerpt = random.random() < (0.8 if is_hard else 0.25)
    if is_excerpt:
        segments = _sample_excerpt(segments, random)
    segments = _vary_content(segments, is_informal, replacer, random, is_hard)
    segments = _vary_case(segments, is_informal, is_excerpt, random)
    if random.random() < 0.05:
        segments = [(_PUNCTUATION.sub(r" \1 ", text), label) for text, label in segments]
    if random.random() < 0.3:
        segments = [(re.sub(r"\n+", "\n\n", text), label) for text, label in segments]

    text, spans = "", []
    for segment, label in segments:
        if label:
            spans.append((len(text), len(text) + len(segment), label))
        text += segment
    return _vary_line_breaks(text, random), spans
