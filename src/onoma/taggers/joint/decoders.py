"""Three models that decide spans, labels and links together."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from onoma.core.arrays import Array
from onoma.linking.coreference import mark_gold_antecedents
from onoma.linking.linker import NIL_ENTRY
from onoma.linking.name_matching import group_name_variants, normalize_name_cached
from onoma.linking.softmax_ranker import (
    FEATURE_BUCKET_COUNT,
    RankingOptions,
    compute_group_softmax,
    concatenate_options,
    fit_ranker,
    hash_feature_templates,
    hash_word_list,
    minimize_regularized,
    select_best_per_group,
)
from onoma.modeling.decoders.semi_markov import compute_segment_marginals, find_best_segments
from onoma.taggers.joint.candidates import DENSE_FEATURE_COUNT, JointCandidates

L2_PENALTY = 3.0
TrainingExample = tuple[JointCandidates, Array]
"""The candidates of a batch, and a boolean mask of the correct ones."""
JointPrediction = tuple[Array, Array, Array | None]
"""The sorted indices of the selected candidates, their probabilities, and their clusters if any."""
_PRIOR_WEIGHTS = np.concatenate(
    [np.zeros(FEATURE_BUCKET_COUNT), [1, -1, 1], np.zeros(DENSE_FEATURE_COUNT - 3)]
)
"""The weights under which the base tagger and the linker decide independently."""


class JointDecoder(Protocol):
    """Selects among the candidates of a batch."""

    weight_shape: tuple[int, ...]

    def fit(self, examples: Sequence[TrainingExample]) -> Array:
        """Train on `examples`, and return weights of shape `weight_shape`."""

    def decode(self, candidates: JointCandidates, weights: Array) -> JointPrediction:
        """Select candidates whose spans do not overlap."""


def enumerate_disjoint_subsets(
    spans: Sequence[int], starts: Array, ends: Array
) -> Iterator[tuple[int, ...]]:
    """Yield every subset of the span indices `spans` in which no two spans overlap."""
    if not spans:
        yield ()
        return
    head, *tail = spans
    yield from enumerate_disjoint_subsets(tail, starts, ends)
    disjoint = [span for span in tail if starts[span] >= ends[head] or ends[span] <= starts[head]]
    yield from ((head, *subset) for subset in enumerate_disjoint_subsets(disjoint, starts, ends))


class _MentionTuples(NamedTuple):
    """Sets of non-overlapping spans.

    Attributes:
        membership: Shape (tuples, spans). 1 where the tuple contains the span.
        options: The features of each tuple as a whole. Its group is its connected component.
    """

    membership: csr_array
    options: RankingOptions


class _TuplePosterior(NamedTuple):
    """P(tuple), P(candidate | its span), and the log partition function of each component."""

    tuple_probabilities: Array
    candidate_probabilities: Array
    log_partitions: Array


class RerankingDecoder:
    """The reranker of Sil and Yates (2013).

    Overlapping spans form a connected component. Each partition of it into mentions is a tuple, and
    one maximum-entropy model ranks the tuples with their labels and links.
    """

    MAX_COMPONENT_SPANS = 7
    """Only this many of a component's most probable spans are enumerated."""
    weight_shape: tuple[int, ...] = (2 * FEATURE_BUCKET_COUNT + DENSE_FEATURE_COUNT,)
    """The weights of the candidates' features, followed by those of the tuples' features."""

    def fit(self, examples: Sequence[TrainingExample]) -> Array:
        """Maximize the marginal likelihood of the tuples that agree best with the gold spans."""
        prepared = [
            (candidates, self._enumerate_tuples(candidates), is_gold)
            for candidates, is_gold in examples
        ]

        def compute_loss(weights: Array) -> tuple[float, Array]:
            loss, gradient = 0.0, np.zeros(len(weights))
            for candidates, tuples, is_gold in prepared:
                free = self._compute_posterior(candidates, tuples, weights)
                clamped = self._compute_posterior(candidates, tuples, weights, is_gold)
                free_marginals, clamped_marginals = (
                    (tuples.membership.T @ posterior.tuple_probabilities)[candidates.options.groups]
                    * posterior.candidate_probabilities
                    for posterior in (free, clamped)
                )
                tuple_residuals = free.tuple_probabilities - clamped.tuple_probabilities
                gradient += np.append(
                    candidates.options.compute_gradient(free_marginals - clamped_marginals),
                    tuples.options.compute_gradient(tuple_residuals),
                )
                loss += (free.log_partitions - clamped.log_partitions).sum()
            return loss, gradient

        prior_weights = np.append(_PRIOR_WEIGHTS, np.zeros(FEATURE_BUCKET_COUNT))
        return minimize_regularized(compute_loss, prior_weights, L2_PENALTY)

    def decode(self, candidates: JointCandidates, weights: Array) -> JointPrediction:
        """Select the best tuple of each component, and the best candidate of each of its spans."""
        tuples = self._enumerate_tuples(candidates)
        tuple_probabilities, candidate_probabilities, _ = self._compute_posterior(
            candidates, tuples, weights
        )
        best_tuples = select_best_per_group(tuple_probabilities, tuples.options.groups)
        spans = np.sort(tuples.membership[best_tuples].indices)
        selected = select_best_per_group(candidate_probabilities, candidates.options.groups)[spans]
        span_probabilities = (tuples.membership.T @ tuple_probabilities)[spans]
        return selected, span_probabilities * candidate_probabilities[selected], None

    def _enumerate_tuples(self, candidates: JointCandidates) -> _MentionTuples:
        _, starts, ends, probabilities, is_predicted = candidates.proposals
        component_starts = np.flatnonzero(starts >= np.append(0, np.maximum.accumulate(ends))[:-1])
        subsets, components, feature_rows = [], [], []
        for component, (low, high) in enumerate(pairwise([*component_starts, len(starts)])):
            ranking = np.argsort(-probabilities[low:high].sum(1) - is_predicted[low:high])
            spans = (low + ranking[: self.MAX_COMPONENT_SPANS]).tolist()
            predicted_spans = {span for span in spans if is_predicted[span]}
            component_length = ends[low:high].max() - starts[low]
            for subset in enumerate_disjoint_subsets(spans, starts, ends):
                subsets.append(subset)
                components.append(component)
                gap_length = component_length - sum(ends[span] - starts[span] for span in subset)
                feature_rows.append(
                    (len(subset), min(gap_length, 3), set(subset) == predicted_spans)
                )
        offsets = np.cumsum([0, *map(len, subsets)])
        membership = csr_array(
            (np.ones(offsets[-1]), [span for subset in subsets for span in subset], offsets),
            (len(subsets), len(starts)),
        )
        span_counts, gap_lengths, equals_prediction = np.array(feature_rows).T
        features = hash_feature_templates(
            [(span_counts, gap_lengths), (span_counts, equals_prediction)]
        )
        options = RankingOptions(np.array(components), features, np.zeros((len(subsets), 0)))
        return _MentionTuples(membership, options)

    def _compute_posterior(
        self,
        candidates: JointCandidates,
        tuples: _MentionTuples,
        weights: Array,
        is_gold: Array | None = None,
    ) -> _TuplePosterior:
        """Compute the posterior, restricted to the best achievable tuples if `is_gold` is given."""
        membership, components = tuples.membership, tuples.options.groups
        spans = candidates.options.groups
        scores = candidates.options.compute_scores(weights[:-FEATURE_BUCKET_COUNT])
        if is_gold is not None:
            scores = scores - 1e3 * ~is_gold
        candidate_probabilities, span_scores = compute_group_softmax(scores, spans)
        tuple_scores = membership @ span_scores
        tuple_scores += tuples.options.compute_scores(weights[-FEATURE_BUCKET_COUNT:])
        if is_gold is not None:
            is_gold_span = np.bincount(spans, is_gold) > 0
            agreement = membership @ is_gold_span - 2 * (membership @ ~is_gold_span)
            best_agreement = agreement[select_best_per_group(agreement, components)]
            tuple_scores[agreement < best_agreement[components]] = -np.inf
        tuple_probabilities, log_partitions = compute_group_softmax(tuple_scores, components)
        return _TuplePosterior(tuple_probabilities, candidate_probabilities, log_partitions)


class _SpanLattice(NamedTuple):
    """A semi-Markov lattice with the labels 0 for outside and 1 for any candidate.

    Attributes:
        arguments: The segment scores, sequence offsets and transitions.
        span_cells: The index of each span in the segment scores.
        candidate_probabilities: P(candidate | its span).
    """

    arguments: tuple[Array, Array, Array]
    span_cells: tuple[Array, Array, int]
    candidate_probabilities: Array


class SemiMarkovDecoder:
    """The semi-Markov CRF of Luo et al. (2015), in which each segment has a label and an entry."""

    weight_shape: tuple[int, ...] = (FEATURE_BUCKET_COUNT + DENSE_FEATURE_COUNT,)

    def fit(self, examples: Sequence[TrainingExample]) -> Array:
        """Maximize the conditional likelihood of the gold candidates."""

        def compute_loss(weights: Array) -> tuple[float, Array]:
            loss, gradient = 0.0, np.zeros(len(weights))
            for candidates, is_gold in examples:
                scores = candidates.options.compute_scores(weights)
                lattice = self._build_lattice(candidates, scores)
                log_partition, marginals = self._compute_marginals(candidates, lattice)
                loss += log_partition - scores[is_gold].sum()
                gradient += candidates.options.compute_gradient(marginals - is_gold)
            return loss, gradient

        return minimize_regularized(compute_loss, _PRIOR_WEIGHTS, L2_PENALTY)

    def decode(self, candidates: JointCandidates, weights: Array) -> JointPrediction:
        """Select the best segmentation, and the best candidate of each of its spans."""
        lattice = self._build_lattice(candidates, candidates.options.compute_scores(weights))
        starts, ends, labels = find_best_segments(*lattice.arguments)
        is_on_path = np.zeros(lattice.arguments[0].shape, bool)
        is_on_path[ends - 1, ends - starts - 1, labels] = True
        best = select_best_per_group(lattice.candidate_probabilities, candidates.options.groups)
        selected = best[is_on_path[lattice.span_cells]]
        return selected, self._compute_marginals(candidates, lattice)[1][selected], None

    def _build_lattice(self, candidates: JointCandidates, scores: Array) -> _SpanLattice:
        proposals = candidates.proposals
        # The tokens between two consecutive span boundaries are one lattice position.
        boundaries = np.unique([proposals.starts, proposals.ends])
        starts = boundaries.searchsorted(proposals.starts)
        ends = boundaries.searchsorted(proposals.ends)
        segment_scores = np.full((len(boundaries) - 1, (ends - starts).max(), 2), -1e4, np.float32)
        segment_scores[:, 0, 0] = 0
        span_cells = ends - 1, ends - starts - 1, 1
        probabilities, span_scores = compute_group_softmax(scores, candidates.options.groups)
        segment_scores[span_cells] = span_scores
        arguments = segment_scores, np.array([0, len(segment_scores)]), np.zeros((3, 3))
        return _SpanLattice(arguments, span_cells, probabilities)

    def _compute_marginals(
        self, candidates: JointCandidates, lattice: _SpanLattice
    ) -> tuple[float, Array]:
        """Return the log partition function, and each candidate's marginal probability."""
        log_partition, segment_marginals, _ = compute_segment_marginals(*lattice.arguments)
        span_marginals = segment_marginals[lattice.span_cells][candidates.options.groups]
        return log_partition, span_marginals * lattice.candidate_probabilities


class _AntecedentPairs(NamedTuple):
    """Candidate antecedents, grouped by mention. A mention paired with itself starts a cluster.

    Attributes:
        options: The features of each pair.
        mentions: The span index of each pair's mention.
        antecedents: The span index of each pair's antecedent.
    """

    options: RankingOptions
    mentions: Array
    antecedents: Array


class CoreferenceDecoder:
    """The joint model of Durrett and Klein (2014).

    Each entity of the base tagger has a label, an entry and an antecedent. Factors reward a mention
    and its antecedent for agreeing in label and in entry. Even stages infer candidates and odd
    stages infer antecedents, each from the beliefs of the previous stage.
    """

    MAX_ANTECEDENTS_PER_KEY = 3
    STAGE_COUNT = 5
    MESSAGE_FEATURE_COUNT = 3
    """The dense features that a candidate receives from coreferent mentions."""
    weight_shape: tuple[int, ...] = (
        STAGE_COUNT,
        FEATURE_BUCKET_COUNT + DENSE_FEATURE_COUNT + MESSAGE_FEATURE_COUNT,
    )

    def fit(self, examples: Sequence[TrainingExample]) -> Array:
        """Train the stages in order, each on the beliefs of the stages before it."""
        weights: list[Array] = []
        stage_iterators, candidate_targets, antecedent_targets = [], [], []
        for candidates, is_gold in examples:
            pairs = self._build_pairs(candidates)
            stage_iterators.append(self._generate_stages(candidates, pairs, weights))
            is_predicted = candidates.proposals.is_predicted[candidates.options.groups]
            candidate_targets.append(is_gold & is_predicted)
            clusters = self._compute_gold_clusters(candidates, is_gold)
            antecedent_targets.append(
                mark_gold_antecedents(clusters, pairs.mentions, pairs.antecedents)
            )
        candidate_prior = np.pad(_PRIOR_WEIGHTS, (0, self.MESSAGE_FEATURE_COUNT))
        for stage in range(self.STAGE_COUNT):
            options = concatenate_options([next(stages) for stages in stage_iterators])
            targets = antecedent_targets if stage % 2 else candidate_targets
            prior = np.zeros_like(candidate_prior) if stage % 2 else candidate_prior.copy()
            weights.append(fit_ranker(options, np.concatenate(targets), L2_PENALTY, prior))
        return np.array(weights)

    def decode(self, candidates: JointCandidates, weights: Array) -> JointPrediction:
        """Select the best candidate and antecedent of each entity of the base tagger."""
        pairs = self._build_pairs(candidates)
        stages = self._generate_stages(candidates, pairs, list(weights))
        *_, pair_options, options = islice(stages, self.STAGE_COUNT)
        probabilities = options.compute_probabilities(weights[-1])
        pair_probabilities = pair_options.compute_probabilities(weights[-2])
        clusters = np.arange(len(candidates.proposals.starts))
        for pair in select_best_per_group(pair_probabilities, pair_options.groups):
            clusters[pairs.mentions[pair]] = clusters[pairs.antecedents[pair]]
        is_predicted = candidates.proposals.is_predicted
        selected = select_best_per_group(probabilities, options.groups)[is_predicted]
        return selected, probabilities[selected], clusters[is_predicted]

    def _compute_gold_clusters(self, candidates: JointCandidates, is_gold: Array) -> Array:
        """Return a cluster id for each span: its gold entry, else its name, else a unique id."""
        # The offsets keep the three ranges of ids disjoint.
        clusters = np.arange(len(candidates.proposals.starts)) + (1 << 40)
        texts = (entity.text.lower() for entity in candidates.list_entities())
        name_ids = hash_word_list(texts) + (1 << 33)
        spans, entries = candidates.options.groups[is_gold], candidates.entries[is_gold]
        clusters[spans] = np.where(entries != NIL_ENTRY, entries, name_ids[spans])
        return clusters

    def _build_pairs(self, candidates: JointCandidates) -> _AntecedentPairs:
        """Pair each mention with itself and the nearest earlier ones that share a word or head."""
        rows = []
        span_offset = 0
        is_predicted = candidates.proposals.is_predicted
        for doc in candidates.proposals.docs:
            indices = [i for i in range(len(doc.entities)) if is_predicted[span_offset + i]]
            heads = group_name_variants(doc.text, [doc.entities[i] for i in indices])
            mentions_by_key: dict[object, list[tuple[int, tuple[str, ...], int]]] = {}
            for index, head in zip(indices, heads, strict=True):
                span = span_offset + index
                name = normalize_name_cached(doc.entities[index].text)
                nearest = {
                    mention
                    for key in (head, *name)
                    for mention in mentions_by_key.get(key, [])[-self.MAX_ANTECEDENTS_PER_KEY :]
                }
                rows.append((span, span, 0, 0))
                for antecedent, antecedent_name, antecedent_head in sorted(nearest):
                    match_type = (
                        1
                        + (name == antecedent_name)
                        + 2 * (head == antecedent_head)
                        + 4 * (name[-1:] == antecedent_name[-1:])
                    )
                    length_bucket = min(len(name), 3) * 4 + min(len(antecedent_name), 3)
                    rows.append((span, antecedent, match_type, length_bucket))
                for key in (head, *name):
                    mentions_by_key.setdefault(key, []).append((span, name, head))
            span_offset += len(doc.entities)
        mentions, antecedents, match_types, length_buckets = (
            np.array(rows, np.int64).reshape(-1, 4).T
        )
        options = RankingOptions(
            np.unique(mentions, return_inverse=True)[1],
            hash_feature_templates([(match_types,), (match_types, length_buckets)]),
            np.zeros((len(rows), DENSE_FEATURE_COUNT + self.MESSAGE_FEATURE_COUNT)),
        )
        return _AntecedentPairs(options, mentions, antecedents)

    def _generate_stages(
        self, candidates: JointCandidates, pairs: _AntecedentPairs, weights: Sequence[Array]
    ) -> Iterator[RankingOptions]:
        """Yield the options of each stage. `weights` must by then hold the earlier stages'."""
        _, mentions, antecedents = pairs
        is_anaphoric = mentions != antecedents
        base_options = candidates.options
        spans = base_options.groups
        entry_columns = np.unique(candidates.entries, return_inverse=True)[1]
        is_linked = candidates.entries != NIL_ENTRY
        padding = (0, 0), (0, self.MESSAGE_FEATURE_COUNT)
        options = base_options._replace(dense_features=np.pad(base_options.dense_features, padding))
        for stage in range(0, self.STAGE_COUNT, 2):
            yield options
            probabilities = options.compute_probabilities(weights[stage])
            label_beliefs = csr_array((probabilities, (spans, candidates.labels)))
            entry_beliefs = csr_array((probabilities * is_linked, (spans, entry_columns)))

            pair_features = pairs.options.dense_features.copy()
            if len(mentions):
                for column, beliefs in enumerate((label_beliefs, entry_beliefs)):
                    agreement = (beliefs[mentions] * beliefs[antecedents]).sum(1)
                    pair_features[:, column] = agreement * is_anaphoric
            pair_options = pairs.options._replace(dense_features=pair_features)
            yield pair_options

            pair_probabilities = pair_options.compute_probabilities(weights[stage + 1])
            span_count = label_beliefs.shape[0]
            links = csr_array(
                (pair_probabilities * is_anaphoric, (mentions, antecedents)),
                (span_count, span_count),
            )
            adjacency = links + links.T
            label_messages = (adjacency @ label_beliefs)[spans, candidates.labels]
            entry_messages = (adjacency @ entry_beliefs)[spans, entry_columns]
            messages = label_messages, entry_messages, np.sqrt(label_messages)
            options = base_options._replace(
                dense_features=np.column_stack([base_options.dense_features, *messages])
            )


JOINT_DECODERS: dict[str, JointDecoder] = {
    "rerank": RerankingDecoder(),
    "semi-markov": SemiMarkovDecoder(),
    "coreference": CoreferenceDecoder(),
}
"""The decoders by the name that the setting `method` stores."""
