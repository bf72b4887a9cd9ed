"""A mention-ranking coreference resolver: each mention selects an antecedent, or none.

Person names that the rules group stay grouped, as does a noun phrase in apposition to a name. For
other names, the result of the rules is a feature of the ranker.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import regex
from rapidfuzz.distance import Prefix

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc
from onoma.linking.mentions import UNTYPED_LABEL, MentionFeatures, extract_mention_features
from onoma.linking.name_matching import NUMERIC_LABELS, normalize_name_cached
from onoma.linking.softmax_ranker import (
    FEATURE_BUCKET_COUNT,
    RankingOptions,
    concatenate_options,
    fit_ranker,
    hash_feature_templates,
    hash_word_list,
    select_best_per_group,
)

COREFERENCE_KIND = "coreference"
MAX_ANTECEDENT_DISTANCE = 20
"""Number of preceding mentions that are candidates, besides the last with the same head or text."""
BATCH_SIZE = 1024
"""Number of mentions that are ranked at once. Their features take about 15 kB each."""
_DISTANCE_BUCKETS = np.array([1, 2, 3, 4, 5, 7, 10, 15, 25, 60])
_APPOSITION = regex.compile(r" ?, (?:the|an?) ")


def _find_previous_equal(values: Array, doc_indices: Array) -> Array:
    """Return for each mention the previous one in its document with an equal value, or itself."""
    order = np.lexsort((values, doc_indices))
    previous = np.arange(len(values))
    is_equal = (np.diff(values[order]) == 0) & (np.diff(doc_indices[order]) == 0)
    previous[order[1:][is_equal]] = order[:-1][is_equal]
    return previous


def _classify_name_similarity(name: str, other_name: str) -> int:
    """Return 1 to 8 by the words that two names share, 9 to 14 by a shared prefix, or else 0."""
    words = normalize_name_cached(name[:200])
    other_words = normalize_name_cached(other_name[:200])
    if not (words and other_words):
        return 0
    if shared_words := {*words} & {*other_words}:
        return (
            1
            + (len(shared_words) == len({*words}))
            + 2 * (len(shared_words) == len({*other_words}))
            + 4 * ("of" in words + other_words)
        )
    if words[-1][0] != other_words[-1][0]:
        return 0
    return 9 + Prefix.similarity(words[-1][:5], other_words[-1][:5])


def _classify_name_pairs(
    texts: Sequence[str], mentions: Array, antecedents: Array, mask: Array
) -> Array:
    classes = np.zeros(len(mentions), int)
    pairs = zip(mentions[mask].tolist(), antecedents[mask].tolist(), strict=True)
    classes[mask] = [
        _classify_name_similarity(texts[mention], texts[antecedent])
        for mention, antecedent in pairs
    ]
    return classes


def build_antecedent_options(
    docs: Sequence[Doc], features: MentionFeatures
) -> tuple[RankingOptions, Array]:
    """Build the ranking options of all mentions at once.

    Returns:
        The options, with a group for each mention; and the antecedent of each option. The option
        for no antecedent refers to the mention itself.
    """
    return next(_generate_options(docs, features, max(len(features.doc_index), 1)))[1:]


def _generate_options(
    docs: Sequence[Doc], features: MentionFeatures, batch_size: int
) -> Iterator[tuple[slice, RankingOptions, Array]]:
    """Yield each batch of mentions, its options with groups from 0, and their antecedents."""
    indices = np.arange(len(features.doc_index))
    texts = [entity.text for doc in docs for entity in doc.entities]
    same_head, same_text, same_group = (
        _find_previous_equal(values, features.doc_index)
        for values in (features.head, features.bare_text, features.leader)
    )
    is_numeric = np.isin(features.label, hash_word_list(NUMERIC_LABELS))
    use_counts = np.bincount(features.leader, minlength=len(indices)).clip(max=5)
    is_sentence_start = np.append(
        True, (np.diff(features.sentence_index) != 0) | (np.diff(features.doc_index) != 0)
    )[: len(indices)]
    position_in_sentence = (indices - np.maximum.accumulate(indices * is_sentence_start)).clip(
        max=3
    )
    for start in range(0, max(len(indices), 1), batch_size):
        batch = slice(start, start + batch_size)
        candidates = np.sort(
            np.column_stack(
                [
                    indices[batch, None] - np.arange(MAX_ANTECEDENT_DISTANCE + 1),
                    same_head[batch],
                    same_text[batch],
                    same_group[batch],
                ]
            )
        )[:, ::-1]
        is_valid = np.diff(candidates, prepend=len(indices)) != 0
        is_valid &= (
            candidates >= features.doc_index.searchsorted(features.doc_index[batch])[:, None]
        )
        clipped = candidates.clip(0)
        is_valid &= ~(is_numeric[batch, None] | is_numeric[clipped]) | (
            features.bare_text[batch, None] == features.bare_text[clipped]
        )
        groups, columns = is_valid.nonzero()
        i, j = indices[batch][groups], candidates[groups, columns]
        anaphor, antecedent = (
            MentionFeatures(*(field[side] for field in features)) for side in (i, j)
        )
        is_link = i != j
        group_size = use_counts[antecedent.leader]
        mention_distance = _DISTANCE_BUCKETS.searchsorted(i - j, "right")
        sentence_distance = _DISTANCE_BUCKETS.searchsorted(
            anaphor.sentence_index - antecedent.sentence_index, "right"
        )
        similarity = _classify_name_pairs(
            texts, i, j, is_link & (anaphor.is_pronoun + antecedent.is_pronoun == 0)
        )
        string_match = (
            (anaphor.head == antecedent.head)
            + 2 * (anaphor.bare_text == antecedent.bare_text)
            + 4 * (anaphor.first_word == antecedent.first_word)
            + 8 * similarity
        )
        gap = (anaphor.start - antecedent.end).clip(-1, 12)
        is_nested = anaphor.end <= antecedent.end
        fine_type = np.where(is_link, anaphor.category, ~anaphor.category)
        coarse_type = np.where(
            is_link,
            anaphor.is_pronoun + 2 * anaphor.is_name,
            -1 - anaphor.is_pronoun - 2 * anaphor.is_name,
        )
        antecedent_type = antecedent.is_pronoun + 2 * antecedent.is_name
        pronoun = anaphor.category * anaphor.is_pronoun
        # A template's position is part of its hash, so saved rankers depend on this order.
        templates = [
            (fine_type, antecedent.category, antecedent.label),
            (coarse_type, antecedent_type, mention_distance),
            (coarse_type, antecedent_type, sentence_distance),
            (fine_type, antecedent_type, sentence_distance),
            (coarse_type, antecedent_type, string_match, anaphor.label, antecedent.label),
            (fine_type, antecedent_type, string_match),
            (coarse_type, string_match, sentence_distance.clip(max=3)),
            (coarse_type, string_match, anaphor.length, antecedent.length),
            (fine_type, antecedent.gender, antecedent.label),
            (fine_type, antecedent.is_plural, antecedent_type),
            (coarse_type, pronoun, antecedent.head),
            (coarse_type, anaphor.head, antecedent.label),
            (
                coarse_type,
                anaphor.head * (1 - anaphor.is_name),
                antecedent.head * (1 - antecedent.is_name),
            ),
            (coarse_type, antecedent_type, antecedent.previous_word),
            (coarse_type, antecedent_type, antecedent.next_word),
            (coarse_type, anaphor.previous_word, sentence_distance == 0),
            (coarse_type, anaphor.next_word, sentence_distance == 0),
            (coarse_type, antecedent_type, position_in_sentence[j], sentence_distance.clip(max=3)),
            (coarse_type, antecedent_type, group_size),
            (fine_type, is_nested, antecedent_type),
            (coarse_type, antecedent_type, gap, antecedent.next_word * (gap < 12)),
            (coarse_type, antecedent.first_word, antecedent.is_name),
            (
                coarse_type,
                anaphor.first_word * anaphor.is_pronoun,
                mention_distance,
                sentence_distance == 0,
            ),
            (fine_type, same_head[i] < i, same_text[i] < i, anaphor.length),
            (coarse_type, anaphor.leader == antecedent.leader, same_group[i] < i, antecedent_type),
            (coarse_type, anaphor.is_plural, antecedent.is_plural, antecedent_type),
            (
                coarse_type,
                anaphor.leader == antecedent.leader,
                string_match,
                anaphor.label,
                antecedent.label,
            ),
            (coarse_type, anaphor.leader == antecedent.leader, string_match),
            (coarse_type, similarity, anaphor.label == antecedent.label),
            (
                coarse_type,
                gap.clip(max=4) * (i - j == 1),
                anaphor.previous_word,
                anaphor.label == antecedent.label,
                anaphor.next_word * (i - j == 1),
            ),
            (
                coarse_type,
                i - j == 1,
                antecedent.next_word,
                anaphor.previous_word,
                anaphor.label == antecedent.label,
            ),
            (
                coarse_type,
                position_in_sentence[i],
                position_in_sentence[j],
                sentence_distance.clip(max=2),
            ),
        ]
        yield (
            batch,
            RankingOptions(groups, hash_feature_templates(templates), np.zeros((len(i), 0))),
            j,
        )


def _find_root(parents: list[int], index: int) -> int:
    """Find the root of `index` in a union-find forest, with path halving."""
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


class CoreferenceResolver:
    """A trained mention ranker.

    Raises:
        CorruptModelError: The artifact is not a valid coreference model.
    """

    def __init__(self, artifact: ModelArtifact) -> None:
        if artifact.kind != COREFERENCE_KIND:
            raise artifact.make_corrupt_error("it is not a coreference model")
        self.model = artifact
        self._weights = artifact.get_float_array("weights", FEATURE_BUCKET_COUNT)
        self._genders = get_name_genders(artifact)

    def _select_antecedents(
        self, docs: Sequence[Doc], features: MentionFeatures, leaders: Array
    ) -> Array:
        """Return each mention's best antecedent, or itself if it has none or a rule links it."""
        indices = np.arange(len(leaders))
        is_linked_by_rule = _find_previous_equal(leaders, features.doc_index) < indices
        selected = indices.copy()
        for batch, options, antecedents in _generate_options(docs, features, BATCH_SIZE):
            groups = options.groups
            is_link = antecedents != indices[batch][groups]
            is_allowed = ~(is_linked_by_rule[batch][groups] & is_link)
            probabilities = options.compute_probabilities(self._weights) * is_allowed
            is_anaphoric = np.bincount(groups, probabilities * is_link) > 0.5
            best = select_best_per_group(probabilities - (is_anaphoric[groups] & ~is_link), groups)
            selected[batch] = antecedents[best]
        return selected

    def predict_clusters(self, docs: Sequence[Doc]) -> list[list[int]]:
        """Cluster the entities of each document, which must be sorted by offset.

        Returns:
            For each document, the cluster ID of each entity, from 0.
        """
        features = extract_mention_features(docs, self._genders)
        is_person = features.label == hash_word_list(["PER"])
        is_rule_binding = is_person | (features.bare_text == features.bare_text[features.leader])
        leaders = np.where(is_rule_binding, features.leader, np.arange(len(features.doc_index)))
        antecedents = self._select_antecedents(docs, features, leaders)
        parents = leaders.tolist()
        clusters = []
        start = 0
        for doc in docs:
            for i, entity in enumerate(doc.entities, start):
                is_apposition = (
                    i > start
                    and entity.label == UNTYPED_LABEL
                    and features.is_name[i - 1]
                    and not features.is_pronoun[i]
                    and _APPOSITION.match(doc.text, features.end[i - 1])
                    and entity.start - features.end[i - 1] <= 3
                )
                antecedent = i - 1 if is_apposition else int(antecedents[i])
                parents[_find_root(parents, i)] = _find_root(parents, antecedent)
            end = start + len(doc.entities)
            id_by_root: dict[int, int] = {}
            roots = (_find_root(parents, i) for i in range(start, end))
            clusters.append([id_by_root.setdefault(root, len(id_by_root)) for root in roots])
            start = end
        return clusters


def get_name_genders(artifact: ModelArtifact) -> dict[str, str]:
    """Return the gender, "m" or "f", of each given name in a coreference model."""
    return {name: gender for gender in "mf" for name in artifact.get_setting(gender, str).split()}


def fit_coreference_ranker(
    examples: Sequence[tuple[RankingOptions, Array]], genders: dict[str, str], ridge: float
) -> ModelArtifact:
    """Train a coreference model.

    Args:
        examples: Results of `build_coreference_examples`.
        genders: "m" or "f" by given name, which the model stores.
        ridge: Strength of the L2 penalty.
    """
    options = concatenate_options([part_options for part_options, _ in examples])
    is_gold = np.concatenate([gold_mask for _, gold_mask in examples])
    names_by_gender = {
        gender: " ".join(sorted(name for name in genders if genders[name] == gender))
        for gender in "mf"
    }
    return ModelArtifact(
        COREFERENCE_KIND,
        names_by_gender,
        {"weights": fit_ranker(options, is_gold, ridge).astype(np.float16)},
    )


def build_coreference_examples(
    docs: Sequence[Doc], genders: dict[str, str]
) -> tuple[RankingOptions, Array]:
    """Return ranking options and their gold mask, from the `cluster` fields of sorted entities."""
    options, antecedents = build_antecedent_options(docs, extract_mention_features(docs, genders))
    cluster_ids = [(entity.meta or {}).get("cluster") for doc in docs for entity in doc.entities]
    clusters = hash_word_list(
        f"alone {i}" if cluster_id is None else str(cluster_id)
        for i, cluster_id in enumerate(cluster_ids)
    )
    return options, mark_gold_antecedents(clusters, options.groups, antecedents)


def mark_gold_antecedents(cluster_ids: Array, mentions: Array, antecedents: Array) -> Array:
    """Mark the options that link within a cluster, or to the mention itself if none does.

    Args:
        cluster_ids: Shape (mentions,). The gold cluster of each mention.
        mentions: Shape (options,). The mention of each option.
        antecedents: Shape (options,). The antecedent of each option.
    """
    is_link = (cluster_ids[mentions] == cluster_ids[antecedents]) & (mentions != antecedents)
    is_first = np.bincount(mentions, is_link)[mentions] == 0
    return is_link | (is_first & (mentions == antecedents))
