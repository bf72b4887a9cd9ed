"""Entity linking: ranking of each mention's candidate entries against the NIL option."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc, Entity
from onoma.core.errors import InputError
from onoma.core.ragged import concatenate_ranges
from onoma.linking.kb_index import (
    EXACT,
    LEARNED,
    MISSPELLED,
    PARTIAL,
    Candidate,
    KnowledgeBaseIndex,
)
from onoma.linking.name_matching import (
    NUMERIC_LABELS,
    normalize_label,
    normalize_name_cached,
    split_normalized_words,
)
from onoma.linking.softmax_ranker import (
    FEATURE_BUCKET_COUNT,
    RankingOptions,
    fit_ranker,
    hash_feature_templates,
    hash_word,
    hash_word_list,
    select_best_per_group,
)

NIL_ENTRY = -1
_DENSE_FEATURE_WEIGHTS = {
    "no entry": 2.5,
    "exact": 5,
    "misspelled": 2.6,
    "partial": 0.7,
    "relative prior": 0.7,
    "prior": 0,
    "relative alias count": 1,
    "same type": 1,
    "other type": -3,
    "context": 2,
    "name overlap": 0.5,
    "fraction of the examples": 2,
    "examples": 0.3,
    "other entry in the examples": 0,
    "related": 1,
    "related times prior": 0,
    "linked by another mention": 1,
}
"""The untrained weight of each dense feature, in column order. The last three measure coherence."""
_DEFAULT_WEIGHTS = np.append(np.zeros(FEATURE_BUCKET_COUNT), [*_DENSE_FEATURE_WEIGHTS.values()])
_L2_PENALTY = 2.0
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)
_COHERENCE_FEATURE_COUNT = 3
_EXCLUSIVE_LABELS = ("PER", "ORG", "LOC")
CandidateLists = Sequence[Sequence[Candidate]]


class RankedCandidates(NamedTuple):
    """The mention index, entry index and probability of each option, as vectors.

    The first option of each mention is `NIL_ENTRY`.
    """

    mentions: Array
    entries: Array
    probabilities: Array

    def select_best(self) -> Array:
        """Return the index of each mention's most probable option."""
        return select_best_per_group(self.probabilities, self.mentions)


def _normalize_mention(entity: Entity) -> str:
    if entity.label in NUMERIC_LABELS:
        return ""
    return " ".join(normalize_name_cached(entity.text[:300]))


def _sum_counters[Key](counters: Iterable[Counter[Key]]) -> Counter[Key]:
    total = Counter[Key]()
    for counter in counters:
        total.update(counter)
    return total


def _compute_log_ratios(values: Array, groups: Array) -> Array:
    """Return the log of each value's ratio to its group's maximum, or 0 if that maximum is 0."""
    maxima = np.full(groups[-1] + 1, 1e-30)
    np.maximum.at(maxima, groups, values)
    return np.log(values / maxima[groups] + 1e-3) * (maxima[groups] > 1e-30)


class EntityLinker:
    """A linker of entities to the entries of a knowledge base.

    Args:
        artifact: A result of `build_index` or `fit_ranking`.

    Raises:
        InputError: The artifact is not a knowledge base.
        CorruptModelError: The artifact is invalid.
    """

    def __init__(self, artifact: ModelArtifact) -> None:
        # Learned weights fit only the kind of candidates that they were learned from.
        self.is_strict = bool(artifact.settings.get("strict", "weights" not in artifact.arrays))
        self.index = KnowledgeBaseIndex(artifact, self.is_strict)
        self.model = artifact
        self._weights = [_DEFAULT_WEIGHTS, _DEFAULT_WEIGHTS]  # without and with coherence features
        self._example_counts = defaultdict[str, Counter[int]](Counter)
        if "weights" in artifact.arrays:
            self._weights = list(artifact.get_float_array("weights", 2, len(_DEFAULT_WEIGHTS)))
            for row in artifact.get_setting("examples", list):
                match row:
                    case [str(name), int(entry), int(count)] if (
                        NIL_ENTRY <= entry < len(self.index)
                    ):
                        self._example_counts[name][entry] = count
                    case _:
                        raise artifact.make_corrupt_error("an example is malformed or has no entry")
        self._entry_counts = _sum_counters(self._example_counts.values())

    def _tabulate_options(
        self,
        docs: Sequence[Doc],
        candidates: CandidateLists | None,
        held_out_counts: Sequence[Counter[tuple[str, int]]],
    ) -> Array:
        """Return a table of shape (8, options).

        Its rows are the document, mention, entry, match type and alias count, and then the
        example counts of the name with the entry, of the name, and of the entry. In training,
        those exclude each document's own (name, entry) pairs in `held_out_counts`.
        """
        rows = []
        mention_index = 0
        no_examples = Counter[int]()
        for doc_index, doc in enumerate(docs):
            held_out = held_out_counts[doc_index] if held_out_counts else Counter()
            held_out_entries = Counter(entry for _, entry in held_out)
            for entity in doc.entities:
                name = _normalize_mention(entity)
                counts = self._example_counts.get(name, no_examples)
                if held_out:
                    counts = +Counter(
                        {entry: count - held_out[name, entry] for entry, count in counts.items()}
                    )
                if candidates is None:
                    options = self._find_candidates(name, counts)
                else:
                    options = candidates[mention_index]
                name_count = counts.total()
                for entry, match_type, alias_count in ((NIL_ENTRY, NIL_ENTRY, 0), *options):
                    entry_count = self._entry_counts[entry] - held_out_entries[entry]
                    example_counts = counts[entry], name_count, entry_count
                    rows.append(
                        (doc_index, mention_index, entry, match_type, alias_count, *example_counts)
                    )
                mention_index += 1
        return np.array(rows, float).reshape(-1, 8).T

    def _find_candidates(self, name: str, example_counts: Counter[int]) -> Sequence[Candidate]:
        """Return the candidates from the index, and then those known only from examples."""
        candidates = self.index.find_candidates(name)
        if not example_counts:
            return candidates
        listed_entries = {NIL_ENTRY, *(entry for entry, _, _ in candidates)}
        learned_entries = example_counts.keys() - listed_entries
        return [*candidates, *((entry, LEARNED, 0) for entry in learned_entries)]

    def _build_options(
        self, docs: Sequence[Doc], table: Array
    ) -> tuple[RankingOptions, Array, Array]:
        """Return the options without coherence features, and each one's document and entry."""
        doc_indices, groups, entries, match_types = table[:4].astype(int)
        alias_counts, pair_counts, name_counts, entry_counts = table[4:]
        index = self.index
        is_entry = entries != NIL_ENTRY
        mentions = [(doc.text, entity) for doc in docs for entity in doc.entities]
        mention_labels = hash_word_list(normalize_label(entity.label) for _, entity in mentions)[
            groups
        ]
        entry_labels = hash_word_list(index.labels)[index.label_indices[entries]]
        is_exclusive = np.isin(mention_labels, hash_word_list(_EXCLUSIVE_LABELS)) & np.isin(
            entry_labels, hash_word_list(_EXCLUSIVE_LABELS)
        )

        entry_words, word_offsets = index.words
        starts, ends = word_offsets[entries] * is_entry, word_offsets[entries + 1] * is_entry
        positions = concatenate_ranges(starts, ends)
        option_indices = np.arange(len(groups)).repeat(ends - starts)
        words, word_weights = entry_words[positions], index.word_weights[positions].astype(float)
        words_by_doc = [split_normalized_words(doc.text) if doc.entities else [] for doc in docs]
        is_in_text = np.isin(
            doc_indices[option_indices] << 32 | words,
            [
                i << 32 | hash_word(word)
                for i, doc_words in enumerate(words_by_doc)
                for word in {*doc_words}
            ],
        )
        is_in_name = np.isin(
            groups[option_indices] << 32 | words,
            [
                i << 32 | hash_word(word)
                for i, (_, entity) in enumerate(mentions)
                for word in _normalize_mention(entity).split()
            ],
        )
        total_weights, name_weights, context_weights = (
            np.bincount(option_indices, word_weights * mask, len(groups))
            for mask in (1, is_in_name, is_in_text & ~is_in_name)
        )
        priors = index.priors[entries] * is_entry
        dense_features = np.column_stack(
            [
                ~is_entry,
                match_types == EXACT,
                match_types == MISSPELLED,
                match_types == PARTIAL,
                _compute_log_ratios(priors, groups) * is_entry,
                np.log1p(priors) / 5,
                _compute_log_ratios(alias_counts, groups) * is_entry,
                is_entry & (mention_labels == entry_labels),
                is_entry & is_exclusive & (mention_labels != entry_labels),
                context_weights / np.sqrt(total_weights - name_weights + 1),
                name_weights / (total_weights + 0.01),
                pair_counts / (name_counts + 0.5),
                np.log1p(entry_counts) * is_entry,
                (name_counts > 0) & (pair_counts == 0),
                np.zeros((len(groups), _COHERENCE_FEATURE_COUNT)),
            ]
        )

        # Sparse features, which only learned weights use: the last and first entry word that is
        # not in the mention, each conjoined with the mention's context.
        distinctive_words = np.zeros((2, len(groups)), np.int64)
        (outside_name,) = (~is_in_name).nonzero()
        distinctive_words[0, option_indices[outside_name]] = words[outside_name]
        distinctive_words[1, option_indices[outside_name[::-1]]] = words[outside_name[::-1]]
        distinctive_words[:, ~is_entry] = NIL_ENTRY
        previous_words = hash_word_list(
            "".join(text[max(entity.start - 20, 0) : entity.start].lower().split()[-1:])
            for text, entity in mentions
        )
        next_words = hash_word_list(
            "".join(
                text[entity.end : entity.end + 20].lower().translate(_DIGITS_TO_ZERO).split()[:1]
            )
            for text, entity in mentions
        )
        contexts = (
            mention_labels,
            previous_words[groups],
            next_words[groups],
            hash_word_list("".join(doc_words[:1]) for doc_words in words_by_doc)[doc_indices],
            match_types,
        )
        templates = [
            *((word, context) for word in distinctive_words for context in contexts),
            (mention_labels, entry_labels * is_entry),
        ]
        return (
            RankingOptions(groups, hash_feature_templates(templates), dense_features),
            doc_indices,
            entries,
        )

    def _add_coherence_features(
        self, options: RankingOptions, doc_indices: Array, entries: Array, probabilities: Array
    ) -> RankingOptions:
        """Add features for each entry's links to the candidates of other mentions in its text."""
        (entry_options,) = (entries != NIL_ENTRY).nonzero()
        targets, link_offsets = self.index.links
        nodes, option_nodes = np.unique(
            doc_indices[entry_options] << 32 | entries[entry_options], return_inverse=True
        )
        starts, ends = link_offsets[nodes & 0xFFFFFFFF], link_offsets[(nodes & 0xFFFFFFFF) + 1]
        sources = np.arange(len(nodes)).repeat(ends - starts)
        target_keys = nodes[sources] >> 32 << 32 | targets[concatenate_ranges(starts, ends)]
        destinations = nodes.searchsorted(target_keys).clip(max=len(nodes) - 1)
        (valid_links,) = (
            (nodes[destinations] == target_keys) & (destinations != sources)
        ).nonzero()
        groups = options.groups[entry_options]
        node_probabilities = np.bincount(option_nodes, probabilities[entry_options])
        relatedness = np.zeros(len(entries))
        if len(valid_links):
            # SciPy is slow to import, and many knowledge bases have no links.
            from scipy.sparse import csr_array

            links = csr_array(
                (np.ones(len(valid_links)), (sources[valid_links], destinations[valid_links])),
                (len(nodes),) * 2,
            )
            mention_weights = csr_array(
                (
                    probabilities[entry_options] / node_probabilities.clip(1)[option_nodes],
                    (groups, option_nodes),
                ),
                (options.groups[-1] + 1, len(nodes)),
            )
            links = links + links.T
            relatedness[entry_options] = (links @ mention_weights.sum(0))[option_nodes] - (
                mention_weights @ links
            )[groups, option_nodes]
        dense_features = options.dense_features.copy()
        dense_features[:, -3] = np.log1p(relatedness.clip(0))
        dense_features[:, -2] = dense_features[:, -3] * np.log1p(self.index.priors[entries]) / 10
        dense_features[entry_options, -1] = (
            node_probabilities[option_nodes] - probabilities[entry_options]
        ).clip(0, 1)
        return options._replace(dense_features=dense_features)

    def rank_candidates(
        self, docs: Sequence[Doc], candidates: CandidateLists | None = None
    ) -> RankedCandidates:
        """Compute the probability of each candidate of each entity.

        Args:
            docs: Documents with entities.
            candidates: Candidates for each entity, to use instead of those from the index.
        """
        table = self._tabulate_options(docs, candidates, ())
        if (table[2] == NIL_ENTRY).all():
            return RankedCandidates(
                table[1].astype(int), table[2].astype(int), np.ones(table.shape[1])
            )
        options, doc_indices, entries = self._build_options(docs, table)
        options = self._add_coherence_features(
            options, doc_indices, entries, options.compute_probabilities(self._weights[0])
        )
        return RankedCandidates(
            options.groups, entries, options.compute_probabilities(self._weights[1])
        )

    def fit_ranking(
        self, docs: Sequence[Doc], candidates: CandidateLists | None = None
    ) -> ModelArtifact:
        """Learn ranking weights and additional names from the `kb_id` fields of entities.

        Args:
            docs: Training documents. An absent or unknown `kb_id` means NIL.
            candidates: Candidates for each entity, to use instead of those from the index.

        Returns:
            A copy of the artifact with the weights and example counts.

        Raises:
            InputError: No entity has a `kb_id` that is in the knowledge base.
        """
        index_by_id = self.index.indices_by_id
        gold_ids = [[(entity.meta or {}).get("kb_id") for entity in doc.entities] for doc in docs]
        gold_entries = [
            [
                NIL_ENTRY if kb_id is None else index_by_id.get(str(kb_id), NIL_ENTRY)
                for kb_id in ids
            ]
            for ids in gold_ids
        ]
        if all(entry == NIL_ENTRY for doc_entries in gold_entries for entry in doc_entries):
            raise InputError(
                "No entity of the examples has a kb_id of the knowledge base. Check the ids."
            )
        pair_counts = [
            Counter({*zip(map(_normalize_mention, doc.entities), doc_entries, strict=True)})
            for doc, doc_entries in zip(docs, gold_entries, strict=True)
        ]
        examples = [[*pair, count] for pair, count in sorted(_sum_counters(pair_counts).items())]
        artifact = replace(self.model, settings=self.model.settings | {"examples": examples})
        artifact.arrays = artifact.arrays | {
            "weights": np.array([_DEFAULT_WEIGHTS] * 2, np.float32)
        }
        linker = EntityLinker(artifact)
        options, doc_indices, entries = linker._build_options(
            docs, linker._tabulate_options(docs, candidates, pair_counts)
        )
        is_gold = (
            entries
            == np.array([entry for doc_entries in gold_entries for entry in doc_entries])[
                options.groups
            ]
        )
        local_weights = fit_ranker(options, is_gold, _L2_PENALTY, _DEFAULT_WEIGHTS)
        options = linker._add_coherence_features(
            options, doc_indices, entries, options.compute_probabilities(local_weights)
        )
        artifact.arrays["weights"] = np.array(
            [local_weights, fit_ranker(options, is_gold, _L2_PENALTY, _DEFAULT_WEIGHTS)]
        )
        return artifact
