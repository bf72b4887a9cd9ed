"""Seed names from the topic signatures of WordNet synsets: Alfonseca and Manandhar (2002)."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, vstack

from onoma.core.arrays import Array
from onoma.core.errors import ConfigError, InputError
from onoma.core.files import PathLike, read_lines
from onoma.training.weak_supervision.candidates import CandidateMentions
from onoma.training.weak_supervision.seed_lexicon import SeedCandidate, select_top_indices
from onoma.training.weak_supervision.sparse_features import encode_features

_MIN_MENTION_COUNT = 3
_MAX_NAME_COUNT = 2000
_HYPONYM_POINTERS = ("~", "~i")


class WordNet:
    """The nouns of a WordNet database, in the format of its manual page wndb(5).

    Attributes:
        lemmas: The words of each synset, by its offset.
        hyponyms: The direct hyponyms and instances of each synset.
        first_senses: The most frequent synset of each lower-case noun.
    """

    def __init__(self, directory: PathLike) -> None:
        self.lemmas: dict[str, list[str]] = {}
        self.hyponyms: dict[str, list[str]] = defaultdict(list)
        self.first_senses: dict[str, str] = {}
        if not Path(directory, "data.noun").is_file():
            raise InputError(
                f"{directory}: it has no data.noun. Name WordNet's directory, which Debian's "
                "package wordnet-base installs at /usr/share/wordnet."
            )
        _read_records(Path(directory, "data.noun"), self._add_synset)
        _read_records(Path(directory, "index.noun"), self._add_index_entry)

    def _add_synset(self, fields: list[str]) -> None:
        synset = fields[0]
        words_end = 4 + 2 * int(fields[3], 16)
        self.lemmas[synset] = [word.replace("_", " ") for word in fields[4:words_end:2]]
        pointers = zip(fields[words_end + 1 :: 4], fields[words_end + 2 :: 4], strict=False)
        self.hyponyms[synset] = [
            target for symbol, target in pointers if symbol in _HYPONYM_POINTERS
        ]

    def _add_index_entry(self, fields: list[str]) -> None:
        sense_count = int(fields[2])
        self.first_senses[fields[0].replace("_", " ")] = fields[-sense_count]

    def collect_nouns(self, root: str) -> set[str]:
        """Return the nouns whose most frequent sense is the synset `root` or a descendant."""
        visited, stack = {root}, [root]
        while stack:
            unvisited = set(self.hyponyms[stack.pop()]) - visited
            stack += unvisited
            visited |= unvisited
        return {
            lemma
            for synset in visited
            for lemma in self.lemmas.get(synset, ())
            if self.first_senses.get(lemma.lower()) == synset
        }


def _read_records(path: Path, add_record: Callable[[list[str]], None]) -> None:
    """Pass the fields of each line to `add_record`, except for the indented license header."""
    for line_number, line in enumerate(read_lines(path), 1):
        if not line[:1].strip():
            continue
        try:
            add_record(line.partition("|")[0].split())
        except ValueError, IndexError:
            message = f"{path}, line {line_number}: the record is corrupt. Reinstall WordNet."
            raise InputError(message) from None


def _compute_signatures(counts: Array) -> Array:
    """Return unit rows of each synset's positive chi-square residuals against its siblings."""
    expected = counts.sum(1, keepdims=True) * counts.sum(0) / max(counts.sum(), 1)
    weights = (counts - expected).clip(0) / np.sqrt(expected + 1)
    return weights / (np.linalg.norm(weights, axis=1, keepdims=True) + 1e-9)


def classify_by_topic_signatures(
    candidates: CandidateMentions, classes: Mapping[str, str], directory: PathLike
) -> list[SeedCandidate]:
    """Assign each frequent name to the class whose topic signature best matches its contexts.

    A synset's signature consists of the words around its nouns in the text. A name's evidence is
    the direct hyponym of its class that matches best.

    Args:
        candidates: The names of the text.
        classes: The label of each class noun, such as `{"person": "PER"}`.
        directory: A WordNet database.

    Returns:
        The classified names, by decreasing margin over the second-best class.

    Raises:
        ConfigError: WordNet lacks a class noun.
        InputError: The database is missing or corrupt.
    """
    wordnet = WordNet(directory)
    for noun in classes:
        if noun.lower() not in wordnet.first_senses:
            raise ConfigError(f"WordNet has no noun {noun!r}. Name the class in the singular.")
    topic_features = encode_features(
        [*left, *right, f"{left[-1]} _", f"_ {right[0]}"]
        for left, right in candidates.get_context_words(4)
    )
    is_proper = ~(candidates.is_common_word | candidates.is_modifier)
    topics = csr_array(candidates.count_by_name(topic_features).sqrt().multiply(is_proper[:, None]))
    is_eligible = is_proper & (candidates.mention_counts >= _MIN_MENTION_COUNT)
    frequent_ids = select_top_indices(candidates.mention_counts * is_eligible, _MAX_NAME_COUNT)

    def score_synsets(synsets: list[str], name_ids: Array) -> Array:
        """Return scores of shape (names, synsets). All other names form a background signature."""
        groups = []
        for synset in synsets:
            noun_ids = map(candidates.find_name_id, wordnet.collect_nouns(synset))
            groups.append({name_id for name_id in noun_ids if name_id is not None})
        groups.append(set(range(candidates.name_count)).difference(*groups))
        counts = vstack([csr_array(topics[sorted(group)].sum(0)[None]) for group in groups])
        rows = topics[name_ids]
        scores = rows @ _compute_signatures(counts.toarray()).T / np.sqrt(rows.sum(1))[:, None]
        return scores[:, :-1]

    roots = [wordnet.first_senses[noun.lower()] for noun in classes]
    class_scores = score_synsets(roots, frequent_ids)
    sorted_scores = np.sort(
        np.pad(class_scores, ((0, 0), (1, 0))), 1
    )  # 0 competes with a lone class
    margins = sorted_scores[:, -1] - sorted_scores[:, -2]
    ranked = []
    for class_id, (root, label) in enumerate(zip(roots, classes.values(), strict=True)):
        indices = np.flatnonzero((class_scores.argmax(1) == class_id) & (margins > 0))
        hyponyms = wordnet.hyponyms[root] or [root]
        best_hyponyms = score_synsets(hyponyms, frequent_ids[indices]).argmax(1)
        for index, hyponym_index in zip(indices, best_hyponyms, strict=True):
            name = candidates.get_name_text(frequent_ids[index])
            evidence = f"used like WordNet's {wordnet.lemmas[hyponyms[hyponym_index]][0]}"
            ranked.append((-margins[index], SeedCandidate(name, label, evidence)))
    return [candidate for _, candidate in sorted(ranked)]
