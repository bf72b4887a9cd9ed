"""Word vectors and word clusters."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from rapidfuzz.distance import Prefix

from onoma.core.arrays import Array
from onoma.core.errors import InputError
from onoma.core.files import PathLike
from onoma.vectors.evaluation import VectorScore, evaluate_vectors
from onoma.vectors.matrices import iterate_row_chunks, l2_normalize
from onoma.vectors.plot import plot_vectors
from onoma.vectors.writers import write_clusters, write_vectors

if TYPE_CHECKING:
    from onoma.vectors.subwords import FastTextModel


class _WordIndex:
    """A vocabulary in which a word matches exactly, or else in any letter case."""

    words: list[str]

    @cached_property
    def _index_by_word(self) -> dict[str, int]:
        entries = [*enumerate(self.words)][::-1]  # reversed, so that the first duplicate wins
        lower_case_indices = {word.lower(): index for index, word in entries}
        return lower_case_indices | {word: index for index, word in entries}

    def find(self, word: str) -> int | None:
        """Return the index of `word` in `words`, or None. A space in `word` also matches `_`."""
        for form in (word, word.lower(), word.replace(" ", "_"), word.lower().replace(" ", "_")):
            if form in self._index_by_word:
                return self._index_by_word[form]
        return None

    def _get_index(self, word: str) -> int:
        index = self.find(word)
        if index is None:
            raise InputError(
                f"{word!r} is not among the {len(self):,} words. Try a more frequent word."
            )
        return index

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return self.find(word) is not None


class Vectors(_WordIndex):
    """Word vectors. `vectors[word]` returns one, matching exactly or else in any letter case.

    Attributes:
        words: The vocabulary.
        array: float32 (words, dimensions), possibly memory-mapped.
        subwords: A fastText model that provides vectors for out-of-vocabulary words, or None.
    """

    def __init__(
        self, words: Sequence[str], array: Array, subwords: FastTextModel | None = None
    ) -> None:
        self.words = list(words)
        self.array = np.asanyarray(array, np.float32, "C")
        self.subwords = subwords
        if self.array.ndim != 2 or len(self.array) != len(words) or not self.array.size:
            raise InputError(
                f"Vectors need a non-empty matrix with one row for each of the {len(words):,} "
                f"words, but `array` has the shape {self.array.shape}."
            )

    def __getitem__(self, word: str) -> Array:
        if self.subwords and word not in self:
            vector = next(self.subwords.iterate_unknown_vectors([word]))[0]
            if vector.any():
                return vector
        return np.array(self.array[self._get_index(word)])

    def neighbours(self, word: str, count: int = 10) -> list[tuple[str, float]]:
        """Return the `count` other words nearest to `word`, each with its cosine similarity.

        Raises:
            InputError: `word` has no vector.
        """
        return self._find_nearest(self[word], [word], count)

    def analogy(self, a: str, b: str, c: str, count: int = 10) -> list[tuple[str, float]]:
        """Return `count` words that are to `c` as `b` is to `a`, each with its cosine similarity.

        Raises:
            InputError: One of the three words has no vector.
        """
        query = l2_normalize(self[b]) - l2_normalize(self[a]) + l2_normalize(self[c])
        return self._find_nearest(query, [a, b, c], count)

    def _find_nearest(
        self, query: Array, excluded_words: list[str], count: int
    ) -> list[tuple[str, float]]:
        query = l2_normalize(query)
        cosines = np.concatenate(
            [l2_normalize(rows) @ query for rows in iterate_row_chunks(self.array)]
        )
        excluded_indices = {*map(self.find, excluded_words)}
        ranking = np.argsort(-cosines, kind="stable")[: count + len(excluded_words)]
        nearest = [index for index in ranking if index not in excluded_indices][:count]
        return [(self.words[index], round(float(cosines[index]), 4)) for index in nearest]

    def evaluate(self, path: PathLike) -> VectorScore:
        """Score the vectors on a word similarity or analogy file.

        Args:
            path: A file whose rows have two words and a score, or four words.

        Returns:
            The name of the measure, the score, and the numbers of covered and of all items.

        Raises:
            InputError: The file is missing or malformed.
        """
        return evaluate_vectors(self.words, self.array, path)

    def plot(self, words: Sequence[str], path: PathLike) -> None:
        """Plot words on their first two principal components.

        Args:
            words: From 2 to 2,000 words.
            path: The image to write, which ends in .svg, .png or .pdf.

        Raises:
            ConfigError: The number of words or the suffix is unsupported.
            InputError: A word has no vector.
            MissingExtraError: The extra `plot` is not installed.
        """
        plot_vectors(words, self.__getitem__, path)

    def save(self, path: PathLike, format: str | None = None) -> None:
        """Write the vectors atomically.

        Args:
            path: The file to write.
            format: "safetensors", "word2vec", "word2vec-binary", "glove" or "fasttext". By
                default, the suffix of `path` determines it.

        Raises:
            ConfigError: The format is unknown or cannot hold these vectors.
            OutputError: The file cannot be written.
        """
        write_vectors(self.words, self.array, self.subwords, path, format)


class Clusters(_WordIndex):
    """Hierarchical word clusters. `clusters[word]` returns a word's path.

    Attributes:
        words: The vocabulary.
        paths: Each word's path from the root of the binary tree of classes, as 0s and 1s.
        counts: Each word's count in the training text.
    """

    def __init__(self, words: Sequence[str], paths: Sequence[str], counts: Sequence[int]) -> None:
        self.words = list(words)
        self.paths = list(paths)
        self.counts = list(counts)
        if not 0 < len(words) == len(paths) == len(counts):
            raise InputError("Clusters need one path and one count for each word.")

    def __getitem__(self, word: str) -> str:
        return self.paths[self._get_index(word)]

    def neighbours(self, word: str, count: int = 10) -> list[tuple[str, float]]:
        """Return the `count` most frequent other words of the nearest classes.

        Returns:
            Each word, with the fraction of the path of `word` that its own path starts with.

        Raises:
            InputError: `word` has no cluster.
        """
        word_index = self._get_index(word)
        word_path = self.paths[word_index]
        overlaps = {
            path: Prefix.similarity(word_path, path) / len(word_path) for path in set(self.paths)
        }
        nearest = sorted(
            (index for index in range(len(self)) if index != word_index),
            key=lambda index: (-overlaps[self.paths[index]], -self.counts[index]),
        )
        return [(self.words[i], round(overlaps[self.paths[i]], 4)) for i in nearest[:count]]

    def save(self, path: PathLike, format: str | None = None) -> None:
        """Write the clusters atomically, as tab-separated lines of path, word and count.

        Args:
            path: The file to write.
            format: "paths", which is the only format for clusters.

        Raises:
            ConfigError: The format, or the suffix of `path`, is one for vectors.
            OutputError: The file cannot be written.
        """
        write_clusters(self.words, self.paths, self.counts, path, format)
