"""Candidate mentions in unlabelled text, with their spelling and context features."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count

import numpy as np
from scipy.sparse import csr_array

from onoma.core.arrays import Array
from onoma.core.document import Doc, Entity
from onoma.core.ragged import concatenate_ranges
from onoma.modeling.features.context_attributes import TokenContext
from onoma.modeling.features.stacking import align_entities_to_tokens
from onoma.taggers.gazetteer import build_gazetteer
from onoma.taggers.registry import create_tagger
from onoma.text.acronyms import find_acronym_definitions
from onoma.text.tokenizer import tokenize
from onoma.training.weak_supervision.mention_detection import MentionDetector, find_runs
from onoma.training.weak_supervision.sparse_features import (
    SparseFeatures,
    encode_features,
    encode_one_hot,
)

_MIN_MODIFIER_FRACTION = 0.7
_MIN_ALIAS_FRACTION = 0.7
_DIGITS = re.compile(r"\d+")
_SENTENCE_BOUNDARY = "|"
_RARE_WORD, _ALIASED_WORD, _COMMON_WORD, _ACRONYM, _RARE_PHRASE, _COMMON_PHRASE = range(6)


class CandidateMentions:
    """The runs of capitalized words in some texts and, if needed, their lower-case terms.

    Mentions with the same words, in any letter case, belong to one name.

    Args:
        texts: The unlabelled texts.
        seeds: Names that are kept whole wherever they occur.

    Attributes:
        includes_terms: Whether terms are candidates, as over a quarter of the seeds are lower-case.
        starts: The first token of each mention.
        ends: The token after each mention.
        mention_words: The words of each mention.
        name_ids: The name of each mention.
        document_indices: The text of each mention.
        name_count: The number of distinct names.
        mention_counts: The number of mentions of each name.
        is_modifier: Whether each name usually precedes a content word, as "German" does.
        is_common_word: Whether each name is a single word that also occurs in lower case.
    """

    def __init__(self, texts: Sequence[str], seeds: Sequence[str]) -> None:
        tokens = tokenize(texts)
        self.texts = texts
        self.context = TokenContext(tokens)
        self.words = tokens.get_words(np.arange(len(tokens)))
        self.includes_terms = 4 * sum(not seed[:1].isupper() for seed in seeds) > len(seeds)
        self._acronym_definitions = {
            (text[slice(*acronym_span)], text[slice(*expansion_span)])
            for text in texts
            for expansion_span, acronym_span in find_acronym_definitions(text)
        }
        detector = MentionDetector(self.context, self.words)
        self._lowercase_counts = detector.lowercase_counts
        self._occurs_in_lowercase = detector.lowercase_counts > 0
        self.starts, self.ends = self._detect_mentions(detector, seeds)
        self.mention_words = [
            self.words[start:end] for start, end in zip(self.starts, self.ends, strict=True)
        ]
        self._ids_by_name: dict[str, int] = defaultdict(count().__next__)
        self.name_ids = np.array(
            [self._ids_by_name[" ".join(words).casefold()] for words in self.mention_words], int
        )
        self.name_count = len(self._ids_by_name)
        self.document_indices = self.context.text_indices[self.starts]
        self.mention_counts = np.bincount(self.name_ids, minlength=self.name_count)
        continues_phrase = np.append(detector.mark_content_words() & ~self.context.opens, False)
        modifier_counts = np.bincount(self.name_ids, continues_phrase[self.ends], self.name_count)
        self.is_modifier = modifier_counts > _MIN_MODIFIER_FRACTION * self.mention_counts
        is_common_word = self._occurs_in_lowercase[self.starts] & (self.ends - self.starts == 1)
        self.is_common_word = np.bincount(self.name_ids, is_common_word, self.name_count) > 0

    def _detect_mentions(
        self, detector: MentionDetector, seeds: Sequence[str]
    ) -> tuple[Array, Array]:
        """Return the token spans of mentions. Seeds and acronyms' expansions are never split."""
        is_inside, is_continuation = detector.detect_names()
        if self.includes_terms:
            in_term, continues_term = detector.detect_terms(
                [seed.lower().split() for seed in seeds]
            )
            is_inside = is_inside | in_term
            is_continuation = is_continuation | continues_term
        phrases = [*seeds, *sorted(expansion for _, expansion in self._acronym_definitions)]
        if phrases:
            labels = ["name"] * len(phrases)
            artifact = build_gazetteer(phrases, labels, ignore_case=self.includes_terms)
            matches = [doc.entities for doc in create_tagger(artifact).pipe(self.texts)]
            starts, ends, _ = align_entities_to_tokens(self.context.tokens, matches, ["name"])
            is_inside[concatenate_ranges(starts, ends)] = True
            is_continuation[concatenate_ranges(starts + 1, ends)] = True
            is_continuation[starts[ends - starts > 1]] = False
            if self.includes_terms:
                is_continuation[ends[ends < len(is_continuation)]] = False
        return find_runs(is_inside, is_continuation)

    def find_name_id(self, name: str) -> int | None:
        """Return the ID of `name`, or None if it is not a candidate."""
        tokens = tokenize([name])
        return self._ids_by_name.get(" ".join(tokens.get_words(np.arange(len(tokens)))).casefold())

    @cached_property
    def representative_mentions(self) -> Array:
        """Each name's first mention, preferring one whose first word is not in upper case."""
        order = np.argsort([words[0].isupper() for words in self.mention_words], kind="stable")
        return order[np.unique(self.name_ids[order], return_index=True)[1]]

    def get_name_text(self, name_id: int) -> str:
        """Return a name as its representative mention spells it."""
        tokens, mention = self.context.tokens, self.representative_mentions[name_id]
        start, end = tokens.starts[self.starts[mention]], tokens.ends[self.ends[mention] - 1]
        return tokens.text[start:end]

    def count_by_name(self, features: SparseFeatures) -> csr_array:
        """Sum the features of mentions to counts of shape (names, features)."""
        return csr_array(encode_one_hot(self.name_ids, self.name_count).T @ features.matrix)

    def get_context_words(self, size: int) -> list[tuple[list[str], list[str]]]:
        """Return the `size` normalized words on each side of each mention, within its sentence."""
        words = [_DIGITS.sub("0", word.lower()) for word in self.words]
        sentence_offsets = np.append(np.flatnonzero(self.context.opens), len(words))
        sentences = self.context.sentence_indices[self.starts]
        bounds = (
            sentence_offsets[sentences],
            self.starts,
            self.ends,
            sentence_offsets[sentences + 1],
        )
        padding = [_SENTENCE_BOUNDARY] * size
        return [
            (
                (padding + words[max(start - size, sentence_start) : start])[-size:],
                (words[end : min(end + size, sentence_end)] + padding)[:size],
            )
            for sentence_start, start, end, sentence_end in zip(
                *(column.tolist() for column in bounds), strict=True
            )
        ]

    @cached_property
    def context_features(self) -> SparseFeatures:
        """The neighboring unigrams and bigrams of each mention, which is written as `_`."""
        return encode_features(
            [
                f"{left} _",
                f"_ {right}",
                f"{outer_left} {left} _",
                f"_ {right} {outer_right}",
                f"{left} _ {right}",
            ]
            for (outer_left, left), (right, outer_right) in self.get_context_words(2)
        )

    @cached_property
    def spelling_features(self) -> SparseFeatures:
        """The words, suffix and word shapes of each mention's name."""
        by_name = encode_features(map(self._list_spelling_features, self.representative_mentions))
        return SparseFeatures(by_name.matrix[self.name_ids], by_name.descriptions)

    def _list_spelling_features(self, mention: int) -> list[str]:
        words = [word.casefold() for word in self.mention_words[mention]]
        features = [f"is {' '.join(words)}"]
        features += [f"has {word}" for word in words if len(word) > 2]
        features.append(f"ends in -{words[-1][-3:]}")
        if len(words) > 1:
            features.append(f"ends in {words[-1]}")
        token_indices = range(self.starts[mention], self.ends[mention])[:4]
        features.append(f"looks {' '.join(map(self._get_word_shape, token_indices))}")
        return features

    def _get_word_shape(self, token_index: int) -> str:
        word = self.words[token_index]
        if word.isupper():
            return "A"
        if not word[0].isalpha():
            return word[0]
        if word[0].islower():
            return "a"
        return "Common" if self._occurs_in_lowercase[token_index] else "Rare"

    @cached_property
    def aliases(self) -> csr_array:
        """Symmetric counts of acronym and surname links, with shape (names, names)."""
        pairs = self._find_surname_pairs()
        acronym_pairs = {
            (self.find_name_id(acronym), self.find_name_id(expansion))
            for acronym, expansion in self._acronym_definitions
        }
        pairs += [
            (short_id, long_id)
            for short_id, long_id in acronym_pairs
            if short_id is not None and long_id is not None
        ]
        short_ids, long_ids = np.array(pairs, int).reshape(-1, 2).T
        shape = self.name_count, self.name_count
        matrix = csr_array((np.ones(len(pairs)), (short_ids, long_ids)), shape)
        return matrix + matrix.T

    def _find_surname_pairs(self) -> list[tuple[int, int]]:
        """Return the IDs of a word and of a name that ends in it, once per shared document.

        The word must occur with such a name in most of its documents.
        """
        documents, name_ids = self.document_indices.tolist(), self.name_ids.tolist()
        mentions = list(zip(documents, name_ids, self.starts, self.mention_words, strict=True))
        full_name_ids = {}
        for document, name_id, start, words in mentions:
            starts_with_common_word = self._lowercase_counts[start] > 3 and len(words[0]) > 1
            is_name_like = 1 < len(words) <= 4 and words[-1].istitle() and "of" not in words
            if is_name_like and not starts_with_common_word:
                full_name_ids[document, words[-1]] = name_id
        links = set()
        for document, name_id, start, words in mentions:
            is_rare_word = len(words) == 1 and not self._occurs_in_lowercase[start]
            if is_rare_word and (document, words[0]) in full_name_ids:
                links.add((document, name_id, full_name_ids[document, words[0]]))
        document_counts = Counter(
            name_id for _, name_id in set(zip(documents, name_ids, strict=True))
        )
        linked_counts = Counter(name_id for _, name_id in {link[:2] for link in links})
        return [
            (short_id, long_id)
            for _, short_id, long_id in links
            if linked_counts[short_id] >= _MIN_ALIAS_FRACTION * document_counts[short_id]
        ]

    @cached_property
    def shape_ids(self) -> Array:
        """Each name's coarse shape, such as an acronym or a phrase with common words."""
        mentions = self.representative_mentions
        starts, ends = self.starts[mentions], self.ends[mentions]
        common_word_sums = np.append(0, self._occurs_in_lowercase.cumsum())
        is_common = self._occurs_in_lowercase[ends - 1]
        is_common |= common_word_sums[ends] - common_word_sums[starts] > 1
        is_phrase = ends - starts > 1
        first_words = (self.words[start] for start in starts)
        is_acronym = np.array([word.isupper() and len(word) <= 5 for word in first_words], bool)
        return np.select(
            [is_phrase & is_common, is_phrase, is_acronym, is_common, self.aliases.sum(1) > 0],
            [_COMMON_PHRASE, _RARE_PHRASE, _ACRONYM, _COMMON_WORD, _ALIASED_WORD],
            _RARE_WORD,
        )

    @cached_property
    def enumerations(self) -> csr_array:
        """Membership indicators of shape (names, enumerations).

        An enumeration is a coordination in a sentence, or a table column: the names that stand
        between the same symbols or numbers in one document.
        """
        keys = []
        first_mention = 0
        for mention, ([left], [right]) in enumerate(self.get_context_words(1)):
            separators = (
                self.words[self.ends[mention - 1] : self.starts[mention]] if mention else []
            )
            if not (separators and set(separators) <= {",", "and", "or"}):
                first_mention = mention
            is_in_prose = any(word.isalpha() or word == "," for word in (left, right))
            if first_mention == mention and not is_in_prose:
                keys.append([f"{self.document_indices[mention]} {left} {right}"])
            else:
                keys.append([str(first_mention)])
        return csr_array((self.count_by_name(encode_features(keys)) > 0).astype(float))

    def build_documents(self, name_labels: Sequence[str | None]) -> list[Doc]:
        """Annotate each mention with its name's label, if any. Adjacent terms are merged."""
        tokens = self.context.tokens
        text_offsets = tokens.text_offsets[self.document_indices]
        starts = tokens.starts[self.starts] - text_offsets
        ends = tokens.ends[self.ends - 1] - text_offsets
        columns = (
            column.tolist() for column in (self.document_indices, starts, ends, self.name_ids)
        )
        entities_by_document: list[list[Entity]] = [[] for _ in self.texts]
        for document, start, end, name_id in zip(*columns, strict=True):
            label = name_labels[name_id]
            if not label:
                continue
            entities = entities_by_document[document]
            may_merge = self.includes_terms and entities and entities[-1].label == label
            if may_merge and self.texts[document][entities[-1].end : start] == " ":
                start = entities.pop().start
            entities.append(Entity(start, end, label))
        return list(map(Doc, self.texts, entities_by_document, strict=True))
