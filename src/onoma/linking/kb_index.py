"""A knowledge base as flat arrays, and the lookup of a name's candidate entries."""

from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import numpy as np
from rapidfuzz.distance import OSA

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.errors import InputError
from onoma.core.hashing import hash_string
from onoma.core.ragged import concatenate_ranges
from onoma.linking.kb_reader import KnowledgeBaseEntry
from onoma.linking.name_matching import normalize_label, normalize_name, split_normalized_words
from onoma.linking.softmax_ranker import hash_word
from onoma.linking.spelling_variants import is_short_form, is_variant

KNOWLEDGE_BASE_KIND = "kb"
EXACT, MISSPELLED, PARTIAL, LEARNED = range(4)
"""Match types: an alias, a variant of an alias, a subset of its words, or a training example."""
MAX_ALIAS_CANDIDATES = 30
MAX_ENTRY_WORDS = 60
_MAX_TERM_FREQUENCY = 200
"""A search term that occurs in more aliases than this is ignored."""
Candidate = tuple[int, int, float]
"""An entry index, a match type, and the number of times that the alias referred to the entry."""


def _hash_search_terms(words: Iterable[str]) -> set[int]:
    """Hash each word, and a prefix and suffix of long words. A typo leaves one of them intact."""
    terms = set()
    for word in words:
        terms.add(hash_word(word))
        if len(word) > 4:
            affix_length = min(len(word) // 2, 5)
            terms.add(hash_word(f"{word[:affix_length]}-"))
            terms.add(hash_word(f"-{word[-affix_length:]}"))
    return terms


class _RaggedArrayBuilder:
    """An appendable list of integer rows, stored as flat values and row offsets."""

    def __init__(self, typecode: str) -> None:
        self.values, self.offsets = array(typecode), array("q", [0])

    def append_row(self, row: Iterable[int]) -> None:
        self.values.extend(row)
        self.offsets.append(len(self.values))

    def compute_row_indices(self) -> Array:
        return np.arange(len(self.offsets) - 1, dtype=np.int32).repeat(np.diff(self.offsets))

    def to_arrays(self, name: str) -> dict[str, Array]:
        return {name: np.asarray(self.values), f"{name}.edges": np.asarray(self.offsets)}


def _encode_utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def build_index(entries: Iterable[KnowledgeBaseEntry]) -> ModelArtifact:
    """Build the artifact of a `KnowledgeBaseIndex`, consuming `entries` as a stream.

    Raises:
        InputError: There is no entry, or an ID is duplicated.
    """
    rows = {
        "ids": _RaggedArrayBuilder("B"),
        "aliases": _RaggedArrayBuilder("B"),
        "words": _RaggedArrayBuilder("I"),
    }
    terms, links = _RaggedArrayBuilder("I"), _RaggedArrayBuilder("q")
    labels = {"": 0}
    index_by_id_hash: dict[int, int] = {}
    alias_entries, alias_keys, alias_counts = array("i"), array("q"), array("f")
    label_indices, priors = array("i"), array("f")
    for entry_index, entry in enumerate(entries):
        if index_by_id_hash.setdefault(hash_string(entry.id), entry_index) != entry_index:
            raise InputError(
                f"{entry.location}: the id {entry.id[:80]!r} is used twice. "
                "Give each entry a unique id."
            )
        rows["ids"].append_row(_encode_utf8(entry.id))
        name = normalize_name(entry.name)
        count_by_alias = {name: 0.0}
        for alias, count in entry.aliases.items():
            alias_words = normalize_name(alias)
            count_by_alias[alias_words] = count_by_alias.get(alias_words, 0) + count
        for alias_words, count in count_by_alias.items():
            text = " ".join(alias_words)
            rows["aliases"].append_row(_encode_utf8(text))
            terms.append_row(_hash_search_terms(alias_words))
            alias_entries.append(entry_index)
            alias_keys.append(hash_string(text))
            alias_counts.append(count)
        entry_words = [*dict.fromkeys([*name, *split_normalized_words(entry.description)])]
        rows["words"].append_row(map(hash_word, entry_words[:MAX_ENTRY_WORDS]))
        links.append_row(map(hash_string, entry.links))
        label_indices.append(labels.setdefault(normalize_label(entry.label), len(labels)))
        priors.append(entry.prior)
    if not index_by_id_hash:
        raise InputError(
            "The knowledge base has no entry. Add entries, each with an id and a name."
        )
    arrays: dict[str, Array] = {}
    for array_name, builder in rows.items():
        arrays |= builder.to_arrays(array_name)
    arrays["links"] = np.array([index_by_id_hash.get(key, -1) for key in links.values], np.int32)
    arrays |= {
        "links.edges": np.asarray(links.offsets),
        "labels": np.asarray(label_indices),
        "priors": np.asarray(priors),
    }
    order = np.lexsort(
        (-arrays["priors"][alias_entries], -np.asarray(alias_counts), np.asarray(alias_keys))
    )
    arrays |= {"keys": np.asarray(alias_keys)[order], "keys.aliases": order.astype(np.int32)}
    arrays |= {
        "aliases.entries": np.asarray(alias_entries),
        "aliases.counts": np.asarray(alias_counts),
    }
    del index_by_id_hash, links
    order = np.argsort(terms.values, kind="stable")
    arrays |= {
        "terms": np.asarray(terms.values)[order],
        "terms.aliases": terms.compute_row_indices()[order],
    }
    del terms, order
    words, entry_counts = np.unique(arrays["words"], return_counts=True)
    idf = np.log((len(priors) + 1) / entry_counts) / np.log(len(priors) + 1)
    arrays["words.weights"] = idf.astype(np.float16)[words.searchsorted(arrays["words"])]
    return ModelArtifact(KNOWLEDGE_BASE_KIND, {"labels": [*labels]}, arrays)


class KnowledgeBaseIndex:
    """An index from names to candidate entries.

    Args:
        artifact: A result of `build_index`.
        is_strict: Restrict inexact candidates to typos, variants and short forms. Otherwise they
            are all names within an edit distance, for a trained ranker to choose from.

    Attributes:
        labels: The normalized entry labels.
        label_indices: Shape (entries,). The index of each entry's label.
        priors: Shape (entries,).
        words: The hashed name and description words of all entries, and each entry's offset.
        word_weights: The normalized inverse document frequency of each of those words.
        links: The related entries of all entries, and each entry's offset.
        find_candidates: Returns the cached candidates of a normalized, space-separated name.

    Raises:
        InputError: The artifact is not a knowledge base.
        CorruptModelError: An array is invalid.
    """

    def __init__(self, artifact: ModelArtifact, is_strict: bool = False) -> None:
        if artifact.kind != KNOWLEDGE_BASE_KIND:
            raise InputError(
                f"{artifact.directory}: it is not a knowledge base. Build one with onoma kb build."
            )
        self.artifact = artifact
        self.labels = [*map(str, artifact.get_setting("labels", list))]
        self.priors = artifact.get_float_array("priors", None)
        self._keys = artifact.get_array("keys", np.int64, None)
        entry_count, alias_count = len(self.priors), len(self._keys)
        self.label_indices = self._load_indices("labels", len(self.labels), entry_count)
        self._alias_entries = self._load_indices("aliases.entries", entry_count, alias_count)
        self._alias_counts = artifact.get_float_array("aliases.counts", alias_count)
        self._aliases_by_key = self._load_indices("keys.aliases", alias_count, alias_count)
        self._ids = self._load_ragged_array("ids", np.uint8, entry_count)
        self._aliases = self._load_ragged_array("aliases", np.uint8, alias_count)
        self.words = self._load_ragged_array("words", np.uint32, entry_count)
        self.links = self._load_ragged_array("links", np.int32, entry_count)
        self.word_weights = artifact.get_array("words.weights", np.float16, len(self.words[0]))
        self._terms = artifact.get_array(
            "terms", np.uint32, artifact.arrays.get("terms", self._keys).size
        )
        self._aliases_by_term = self._load_indices("terms.aliases", alias_count, len(self._terms))
        self._find_inexact = self._find_variants if is_strict else self._find_by_edit_distance
        self.find_candidates = lru_cache(1 << 15)(self._find_candidates)

    def _load_indices(self, name: str, limit: int, size: int) -> Array:
        indices = self.artifact.get_array(name, np.int32, size)
        if indices.min(initial=0) < 0 or indices.max(initial=0) >= limit:
            raise self.artifact.make_corrupt_error(
                f"the array {name!r} has an index outside 0 to {limit - 1}"
            )
        return indices

    def _load_ragged_array(self, name: str, dtype: type, row_count: int) -> tuple[Array, Array]:
        offsets = self.artifact.get_array(f"{name}.edges", np.int64, row_count + 1)
        if offsets[0] or (np.diff(offsets) < 0).any():
            raise self.artifact.make_corrupt_error(f"the offsets of {name!r} do not ascend from 0")
        return self.artifact.get_array(name, dtype, offsets[-1]), offsets

    def __len__(self) -> int:
        return len(self.priors)

    def get_entry_id(self, entry: int) -> str:
        """Return the ID of the entry at index `entry`."""
        return _decode_row(self._ids, entry)

    @cached_property
    def indices_by_id(self) -> dict[str, int]:
        """The entry index of each ID."""
        return {self.get_entry_id(entry): entry for entry in range(len(self))}

    def find_exact_candidates(self, name: str) -> list[Candidate]:
        """Return the entries that have `name`, normalized and space-separated, as an alias."""
        key = hash_string(name)
        start, end = self._keys.searchsorted(key), self._keys.searchsorted(key, "right")
        return [
            self._make_candidate(alias, EXACT)
            for alias in self._aliases_by_key[start:end][:MAX_ALIAS_CANDIDATES]
        ]

    def _make_candidate(self, alias: int, match_type: int) -> Candidate:
        return int(self._alias_entries[alias]), match_type, float(self._alias_counts[alias])

    def _find_similar_aliases(self, words: list[str]) -> Iterator[tuple[int, str]]:
        """Yield the index and text of the aliases that share the most terms with `words`."""
        terms = np.array([*_hash_search_terms(words)], np.uint32)
        starts, ends = self._terms.searchsorted(terms), self._terms.searchsorted(terms, "right")
        is_rare = ends - starts <= _MAX_TERM_FREQUENCY
        aliases, hits = np.unique(
            self._aliases_by_term[concatenate_ranges(starts[is_rare], ends[is_rare])],
            return_counts=True,
        )
        for alias in aliases[np.argsort(-hits, kind="stable")[:MAX_ALIAS_CANDIDATES]].tolist():
            yield alias, _decode_row(self._aliases, alias)

    def _find_variants(self, words: list[str]) -> list[Candidate]:
        variants, short_forms = dict[int, str](), list[Candidate]()
        for alias, text in self._find_similar_aliases(words):
            label = self.labels[self.label_indices[self._alias_entries[alias]]]
            may_be_person = label not in ("ORG", "LOC")
            if is_variant(words, text.split(), may_be_person):
                variants[alias] = text
            elif is_short_form(words, text.split()):
                short_forms.append(self._make_candidate(alias, PARTIAL))
        # "D. Okafor" fits both Daniel and Daniela, so like a bare surname it needs context.
        is_ambiguous = (
            len({*variants.values()}) > 1 and len({*self._alias_entries[[*variants]]}) > 1
        )
        match_type = PARTIAL if is_ambiguous else MISSPELLED
        return [*(self._make_candidate(alias, match_type) for alias in variants), *short_forms]

    def _find_by_edit_distance(self, words: list[str]) -> Iterator[Candidate]:
        name = " ".join(words)
        max_distance = (len(name) > 4) + (len(name) > 15)
        digits = [*filter(str.isdigit, name)]
        for alias, alias_text in self._find_similar_aliases(words):
            if OSA.distance(name, alias_text, score_cutoff=max_distance) <= max_distance:
                if digits == [*filter(str.isdigit, alias_text)]:
                    yield self._make_candidate(alias, MISSPELLED)
            elif {*words} <= {*alias_text.split()}:
                yield self._make_candidate(alias, PARTIAL)

    def _find_candidates(self, name: str) -> list[Candidate]:
        if not name or len(name) > 200:
            return []
        candidates = self.find_exact_candidates(name) or sorted(
            self._find_inexact(name.split()), key=lambda candidate: candidate[1]
        )
        # Keep only the first candidate of each entry.
        return [*{candidate[0]: candidate for candidate in reversed(candidates)}.values()][::-1]


def _decode_row(rows: tuple[Array, Array], index: int) -> str:
    return rows[0][rows[1][index] : rows[1][index + 1]].tobytes().decode("utf-8", "replace")
