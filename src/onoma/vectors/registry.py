"""The registry of training methods, and the public functions that train and read vectors."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from onoma.core.config import create_from_registry
from onoma.core.files import PathLike
from onoma.core.progress import ProgressCallback, ignore_progress
from onoma.core.registry import Registry, RegistryEntry
from onoma.formats.io import TextSource, iterate_texts
from onoma.vectors.base import Clusters, Vectors
from onoma.vectors.corpus import TextCorpus
from onoma.vectors.readers import read_representation

if TYPE_CHECKING:
    from onoma.vectors.algorithms.base import VectorAlgorithm

_PACKAGE = "onoma.vectors.algorithms"
VECTOR_METHODS: Registry[type[VectorAlgorithm]] = Registry(
    "method",
    {
        "spectral": f"{_PACKAGE}.spectral:SpectralEmbedding",
        "skipgram": f"{_PACKAGE}.word2vec:SkipGram",
        "cbow": f"{_PACKAGE}.word2vec:CBOW",
        "fasttext": f"{_PACKAGE}.word2vec:FastText",
        "glove": f"{_PACKAGE}.glove:GloVe",
        "brown": f"{_PACKAGE}.brown:BrownClustering",
        "exchange": f"{_PACKAGE}.exchange:ExchangeClustering",
        "lsa": RegistryEntry(f"{_PACKAGE}.topic_models:LSA", "vectors"),
        "lda": RegistryEntry(f"{_PACKAGE}.topic_models:LDA", "vectors"),
        "nplm": RegistryEntry(f"{_PACKAGE}.neural_lm:NeuralLanguageModel", "neural"),
        "ranking": RegistryEntry(f"{_PACKAGE}.neural_lm:WindowRanking", "neural"),
        "autoencoder": RegistryEntry(f"{_PACKAGE}.autoencoders:Autoencoder", "neural"),
        "denoising": RegistryEntry(f"{_PACKAGE}.autoencoders:DenoisingAutoencoder", "neural"),
        "stacked": RegistryEntry(f"{_PACKAGE}.autoencoders:StackedAutoencoder", "neural"),
        "dbn": RegistryEntry(f"{_PACKAGE}.autoencoders:DeepBeliefNetwork", "neural"),
        "mimick": RegistryEntry(f"{_PACKAGE}.mimick:Mimick", "neural"),
    },
)


def train_vectors(
    text: TextSource,
    method: str = "spectral",
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    encoding: str = "utf-8",
    progress: ProgressCallback = ignore_progress,
) -> Vectors | Clusters:
    """Train word vectors or clusters on unlabeled text.

    Args:
        text: Files, directories or documents, which are streamed.
        method: The name of the algorithm, such as "skipgram" or "brown".
        settings: The method's settings by name.
        seed: Random seed, which determines the result.
        encoding: The encoding of the files.
        progress: Receives progress events.

    Returns:
        `Clusters` for the methods "brown" and "exchange", and otherwise `Vectors`.

    Raises:
        ConfigError: The method or a setting is invalid.
        InputError: The text is unreadable or has too few words.
        MissingExtraError: The method needs an extra that is not installed.
    """
    algorithm = create_from_registry(VECTOR_METHODS, method, settings or {})
    return algorithm.train(TextCorpus(iterate_texts(text, encoding)), seed, progress)


def read_vectors(path: PathLike, encoding: str = "utf-8") -> Vectors | Clusters:
    """Read word vectors or clusters, and detect their format.

    Args:
        path: A file, or the directory of a spaCy model.
        encoding: The encoding of a text file.

    Returns:
        `Clusters` for a file of cluster paths, and otherwise memory-mapped `Vectors`.

    Raises:
        InputError: The file is missing, malformed or truncated.
    """
    return read_representation(path, encoding)


def load_representation(source: Vectors | Clusters | PathLike, encoding: str) -> Vectors | Clusters:
    """Read `source` with `read_vectors` if it is a path, and otherwise return it."""
    return source if isinstance(source, Vectors | Clusters) else read_vectors(source, encoding)
