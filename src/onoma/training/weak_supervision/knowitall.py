"""Seed names from a class noun alone: KnowItAll, by Etzioni et al. (2005)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import regex

from onoma.core.arrays import Array
from onoma.taggers.gazetteer import build_gazetteer
from onoma.taggers.registry import create_tagger
from onoma.training.weak_supervision.seed_lexicon import SeedCandidate
from onoma.vectors.corpus import TextCorpus

_NAME = r"\p{Lu}[\p{L}\p{M}-]+(?: (?:of |de )?\p{Lu}[\p{L}\p{M}-]+){0,3}"
_LIST_ITEM = rf"(?:the )?(?P<name>{_NAME}+)(?![\w'’]| \p{{Ll}}{{5}})"  # the + is possessive
_NAME_LIST = rf"{_LIST_ITEM}(?:(?:,? and |,? or |, ){_LIST_ITEM})*"
_PHRASE_END = r"(?= (?:in|of|that|which|and|with|on|from|\w+ed)\b|[,.;])"
_PREFIX_TEMPLATES = (
    "{plural} such as",
    "{plural} including",
    "{plural} like",
    "{plural} especially",
    "{singular} of",
    "{singular} called",
)
"""Phrases that precede a list of names."""
_SUFFIX_TEMPLATES = (
    "and other {plural}",
    "or other {plural}",
    "is a {singular}",
    "is the {singular}",
    "a {singular}",
)
"""Phrases that follow one name."""
_IRREGULAR_PLURALS = {"person": "people", "man": "men", "woman": "women", "child": "children"}
_POSITIVE_EXAMPLE_COUNT = 20
_FREQUENCY_SMOOTHING = 3


def extract_class_instances(corpus: TextCorpus, classes: Mapping[str, str]) -> list[SeedCandidate]:
    """Extract names with generic patterns, and rank them by their PMI with those patterns.

    A name's PMI with a pattern is their joint count over the name's count. Naive Bayes weights the
    patterns, with the names of highest PMI as positives and those of other classes as negatives.
    In a corpus far smaller than the web, the paper's PMI thresholds favor rare errors, so any
    match counts as evidence, and log PMI is added to the score.

    Args:
        corpus: Unlabelled English text.
        classes: The label of each class noun, such as `{"city": "LOC"}`.

    Returns:
        Each extracted name with its best label, most probable first.
    """
    match_counts: dict[str, dict[str, Counter[str]]] = {}
    for noun in classes:
        match_counts[noun] = defaultdict(Counter)
        for name, pattern in _match_patterns(iterate_corpus_texts(corpus), noun):
            match_counts[noun][name][pattern] += 1
    names = sorted({name for class_counts in match_counts.values() for name in class_counts})
    if not names:
        return []
    matcher = create_tagger(build_gazetteer(names, ["name"] * len(names), quiet=True))
    docs = matcher.pipe(iterate_corpus_texts(corpus))
    frequencies = Counter(entity.text for doc in docs for entity in doc.entities)
    denominators = np.array([max(frequencies[name], 1) + _FREQUENCY_SMOOTHING for name in names])
    ranked = []
    for noun, label in classes.items():
        class_counts = match_counts[noun]
        if not class_counts:
            continue
        patterns = sorted({pattern for counts in class_counts.values() for pattern in counts})
        rows = (class_counts.get(name, Counter()) for name in names)
        pmi = (
            np.array([[row[pattern] for pattern in patterns] for row in rows])
            / denominators[:, None]
        )
        other_names = {name for other in classes if other != noun for name in match_counts[other]}
        is_negative = np.array([name in other_names for name in names])
        scores = _score_names(pmi, min(_POSITIVE_EXAMPLE_COUNT, len(class_counts)), is_negative)
        for index in np.flatnonzero(pmi.any(1)):
            evidence = f"{'; '.join(class_counts[names[index]])} (PMI {pmi[index].sum():.2g})"
            ranked.append((-scores[index], SeedCandidate(names[index], label, evidence)))
    best_by_name: dict[str, SeedCandidate] = {}
    for _, candidate in sorted(ranked):
        best_by_name.setdefault(candidate.name, candidate)
    return list(best_by_name.values())


def iterate_corpus_texts(corpus: TextCorpus) -> Iterator[str]:
    """Yield the texts of `corpus` from its start."""
    return (text for texts, _ in corpus.iterate_batches() for text in texts)


def _score_names(pmi: Array, positive_count: int, is_negative: Array) -> Array:
    """Return each name's log odds, from `pmi` of shape (names, patterns)."""
    positive_indices = np.argsort(-np.sqrt(pmi).sum(1), kind="stable")[:positive_count]
    is_matched = pmi > 0
    positive_rates, negative_rates = (
        (examples.sum(0) + 1) / (len(examples) + 2)
        for examples in (is_matched[positive_indices], is_matched[is_negative])
    )
    pattern_weights = np.log(positive_rates / negative_rates.clip(max=0.05)).clip(0.1)
    return is_matched @ pattern_weights + np.log(pmi.sum(1) + 1e-9) / 4


def _pluralize_noun(noun: str) -> str:
    if noun in _IRREGULAR_PLURALS:
        return _IRREGULAR_PLURALS[noun]
    return regex.sub(r"(?<![aeiou])y$", "ie", regex.sub(r"(s|x|ch|sh)$", r"\1e", noun)) + "s"


def _compile_patterns(noun: str) -> dict[str, regex.Pattern[str]]:
    """Return the regular expression of each pattern, by a description such as "city of _"."""
    forms = {"singular": noun, "plural": _pluralize_noun(noun)}
    escaped_forms = {number: regex.escape(form) for number, form in forms.items()}
    patterns = {}
    for template in _PREFIX_TEMPLATES:
        phrase = template.format(**escaped_forms).replace(" ", ",? ", 1)
        patterns[f"{template.format(**forms)} _"] = regex.compile(rf"\b{phrase} {_NAME_LIST}")
    for template in _SUFFIX_TEMPLATES:
        separator = ", " if template.startswith("a ") else ",? "
        phrase = template.format(**escaped_forms)
        if template.endswith("{singular}"):
            phrase = regex.sub(r"\ba ", r"an? (?:\\w+ )?", phrase, count=1) + _PHRASE_END
        expression = rf"(?r)\b(?P<name>{_NAME}){separator}{phrase}"  # (?r) searches backwards
        patterns[f"_ {template.format(**forms)}"] = regex.compile(expression)
    return patterns


def _match_patterns(texts: Iterable[str], noun: str) -> Iterator[tuple[str, str]]:
    """Yield each name that a pattern extracts, with that pattern's description."""
    patterns = _compile_patterns(noun)
    stem = noun[:-1] if _pluralize_noun(noun).startswith(noun[:-1]) else ""
    lines = (line for text in texts if stem in text for line in text.splitlines() if stem in line)
    for line in lines:
        for description, pattern in patterns.items():
            for match in pattern.finditer(line):
                yield from ((name, description) for name in match.captures("name"))
