"""Vector representations of candidate names, and their similarity to the seeds."""

import calendar

import numpy as np
from scipy.sparse import csr_array, hstack

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.ragged import concatenate_ranges
from onoma.modeling.scorers.convnet_features import ConvNetFeatures
from onoma.training.weak_supervision.candidates import CandidateMentions
from onoma.training.weak_supervision.seed_lexicon import SeedLexicon, select_top_indices
from onoma.vectors.cooccurrence import compute_truncated_svd
from onoma.vectors.matrices import l2_normalize
from onoma.vectors.product_quantization import mark_frequent_words

_SVD_DIMENSIONS = 50
_FREQUENT_WORD_PERIOD = 9000
"""A word is frequent if it occurs more than once in this many tokens."""
_MIN_COVERAGE_RATIO = 0.75
_MAX_COMPARED_MEMBERS = 2000
_MAX_NEGATIVE_SIMILARITY = 0.2


class NameSimilarity:
    """Sparse features and dense vectors of candidate names.

    Args:
        candidates: The names and their mentions.
        base_model: A network whose word vectors represent the names. Without one, an SVD of the
            sparse features does.
        seed: The random seed of the SVD.

    Attributes:
        features: Inputs for a classifier, shape (names, features).
        vectors: Unit vectors for cosine similarity, shape (names, dimensions).
        is_pretrained: Whether `vectors` come from `base_model`.
        is_frequent_word: Whether each name is one word that is frequent in the text and, if there
            is a base model, in its language.
    """

    def __init__(
        self, candidates: CandidateMentions, base_model: ModelArtifact | None, seed: int
    ) -> None:
        self._candidates = candidates
        sparse_features = _build_sparse_features(candidates)
        row_weights = np.log1p(candidates.mention_counts)[:, None]
        weighted_features = csr_array(sparse_features.multiply(row_weights))
        dense_parts = [
            l2_normalize(compute_truncated_svd(weighted_features, _SVD_DIMENSIONS, seed))
        ]
        is_frequent = candidates.mention_counts * _FREQUENT_WORD_PERIOD > len(candidates.words)
        self.is_frequent_word = candidates.is_common_word & is_frequent
        self.is_pretrained = base_model is not None
        if base_model is not None:
            vectors, is_frequent_in_language = _embed_names(candidates, base_model)
            dense_parts.append(vectors)
            self.is_frequent_word &= is_frequent_in_language
        self.features = csr_array(hstack([sparse_features, *map(csr_array, dense_parts)]))
        self.vectors = dense_parts[-1]

    def find_nearest_members(self, name_ids: Array, lexicon: SeedLexicon, class_id: int) -> Array:
        """Return the ID of each name's nearest neighbor among the earliest members of a class."""
        all_members = [
            member for member in lexicon.evidence if lexicon.class_ids[member] == class_id
        ]
        member_ids = np.array(all_members[:_MAX_COMPARED_MEMBERS])
        return member_ids[(self.vectors[name_ids] @ self.vectors[member_ids].T).argmax(1)]

    def compute_centroid_similarities(self, lexicon: SeedLexicon) -> Array:
        """Return similarities of shape (names, labels), scaled so that members average 1."""
        centroids = np.array(
            [
                self.vectors[lexicon.class_ids == class_id].mean(0)
                for class_id in range(lexicon.negative_class)
            ]
        )
        return self.vectors @ centroids.T / np.square(centroids).sum(1).clip(1e-6)

    def covers_most_mentions(self, lexicon: SeedLexicon) -> bool:
        """Return whether the median mention is about as near to some seeds as their peers are."""
        if lexicon.negative_class < 2 or self._candidates.includes_terms:
            return False
        ratios = np.zeros(len(self.vectors))
        for class_id in range(lexicon.negative_class):
            seed_ids = np.flatnonzero(lexicon.class_ids == class_id)
            cosines = self.vectors @ self.vectors[seed_ids].T
            cosines[seed_ids, np.arange(len(seed_ids))] = 0
            top_cosines = np.sort(cosines, 1)[:, -3:].mean(1)
            ratios = np.maximum(ratios, top_cosines / max(top_cosines[seed_ids].mean(), 0.05))
        return bool(np.median(ratios[self._candidates.name_ids]) > _MIN_COVERAGE_RATIO)


def add_negative_seeds(
    candidates: CandidateMentions, lexicon: SeedLexicon, similarity: NameSimilarity
) -> None:
    """Seed the negative class with dates, common words, modifiers and dissimilar names."""
    frequent_ids = select_top_indices(
        candidates.mention_counts, max(candidates.name_count // 20, 10)
    )
    is_negative = np.zeros(candidates.name_count, bool)
    if not similarity.covers_most_mentions(lexicon):
        best_similarities = similarity.compute_centroid_similarities(lexicon).max(1)
        is_negative[frequent_ids] = best_similarities[frequent_ids] < _MAX_NEGATIVE_SIMILARITY
    if not candidates.includes_terms:
        is_negative |= candidates.is_modifier & (candidates.mention_counts > 1)
        is_negative |= candidates.is_common_word
        head_stems = [
            candidates.mention_words[mention][-1].casefold().removesuffix("s")
            for mention in candidates.representative_mentions
        ]
        modifier_ids = frequent_ids[candidates.is_modifier[frequent_ids]]
        modifier_stems = {head_stems[name_id] for name_id in modifier_ids}
        is_negative |= np.array([stem in modifier_stems for stem in head_stems])
    is_negative &= candidates.aliases.sum(1) == 0
    date_words = (*calendar.month_name, *calendar.month_abbr, *calendar.day_name)
    for name_id in (*np.flatnonzero(is_negative), *map(candidates.find_name_id, date_words)):
        if name_id is not None:
            lexicon.add_name(name_id, lexicon.negative_class, "")


def _build_sparse_features(candidates: CandidateMentions) -> csr_array:
    """Return each name's context, spelling and enumeration features, plus its aliases' mean."""
    blocks = [
        _apply_tf_idf(candidates.count_by_name(candidates.context_features)),
        _apply_tf_idf(candidates.spelling_features.matrix[candidates.representative_mentions]),
        0.5 * _apply_tf_idf(candidates.enumerations),
    ]
    features = csr_array(hstack(blocks))
    links = csr_array((candidates.aliases > 0).astype(float))
    link_weights = csr_array(links.multiply(1 / links.sum(1).clip(1)[:, None]))
    return features + link_weights @ features


def _apply_tf_idf(counts: csr_array) -> csr_array:
    """Return unit rows of TF-IDF weights, without the features that only one name has."""
    name_counts = (counts > 0).sum(0)
    idf = np.log(counts.shape[0] / name_counts.clip(1)) * (name_counts > 1)
    rows = csr_array(counts.sqrt().multiply(idf))[:, np.flatnonzero(idf)]
    return csr_array(rows.multiply(1 / np.sqrt(rows.power(2).sum(1))[:, None].clip(1e-6)))


def _embed_names(candidates: CandidateMentions, base_model: ModelArtifact) -> tuple[Array, Array]:
    """Return each name's vector, and whether its last word is frequent in the model's language.

    The vector combines that of the last word with the mean of all the name's words.
    """
    mentions = candidates.representative_mentions
    starts, ends = candidates.starts[mentions], candidates.ends[mentions]
    extractor = ConvNetFeatures(base_model, ["vectors"])
    token_vectors = extractor(candidates.context)[0][0][concatenate_ranges(starts, ends)]
    uncased, cased = (l2_normalize(half.astype(np.float32)) for half in np.hsplit(token_vectors, 2))
    cased_weight = 0.001 if candidates.includes_terms else 1
    word_vectors = l2_normalize(uncased + cased * cased_weight)
    lengths = ends - starts
    row_ends = lengths.cumsum()
    last_vectors = word_vectors[row_ends - 1]
    mean_vectors = l2_normalize(np.add.reduceat(word_vectors, row_ends - lengths))
    centered = [l2_normalize(part - part.mean(0)) for part in (last_vectors, mean_vectors)]
    is_frequent = mark_frequent_words(extractor.vectors, candidates.context.tokens, ends - 1)
    return l2_normalize(np.sum(centered, 0)), is_frequent
