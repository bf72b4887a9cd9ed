"""The multilingual student's size and data mixture."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from safetensors.torch import load_file

from model_building.distillation.batches import Sampler
from model_building.distillation.piece_projection import PieceProjection
from model_building.distillation.sampling import PoolSampler
from model_building.multilingual.augmentation import NameSwapper, augment_passage
from model_building.multilingual.transliteration import BLOCK_STARTS
from model_building.passages import LABELS, Passage, read_passages, tokenize_texts
from model_building.teacher.sources import has_private_output
from model_building.workers import map_in_workers
from onoma.core.tagset import TagSet
from onoma.modeling.features.piece_embeddings import PieceVocabulary
from onoma.modeling.features.quantized_vectors import QuantizedVectors
from onoma.training.neural.convnet.model import ConvNet, ConvNetConfig

SHAPE = ConvNetConfig(
    width=96,
    hidden=112,
    document_hidden=128,
    spelling_rows=3 << 16,
    spelling_width=48,
    piece_width=80,
)
"""The default `Shape`'s widths gain 0.4 dev F1, at about three quarters of the speed."""
ENGLISH_SHARE = 0.1
"""English text teaches the model many names, and to find names of any script among English."""
ANNOTATED_WEIGHT, INDIAN_WEIGHT, SIZE_EXPONENT = 2.0, 1.3, 0.65


def create_network(
    piece_features_path: Path, shape: ConvNetConfig = SHAPE, dropout: float = 0.07
) -> ConvNet:
    """Create an untrained student from the file that `save_piece_features` wrote."""
    torch.manual_seed(0)
    tensors = load_file(piece_features_path)
    pieces = PieceVocabulary(tensors["keys"].numpy())
    network = ConvNet(QuantizedVectors.create_empty(), len(TagSet(LABELS)), shape, dropout, pieces)
    network.piece_embeddings = PieceProjection(tensors["features"], shape.piece_width)
    return network


def _compute_pool_weights(sources: dict[str, list[Passage]]) -> dict[str, float]:
    """Give each language a share of the tokens that grows sublinearly with its size."""
    token_counts, characters_per_token = {}, {}
    language_sizes: dict[str, float] = defaultdict(float)
    for source, passages in sources.items():
        tokens = tokenize_texts([x.text for x in passages[:: len(passages) // 200 + 1]])
        characters_per_token[source] = len(tokens.text) / len(tokens)
        is_annotated = passages[0].annotated_labels and not has_private_output(source)
        size = sum(len(x.text) for x in passages) / characters_per_token[source]
        token_counts[source] = size * (ANNOTATED_WEIGHT if is_annotated else 1)
        language_sizes[passages[0].language] += token_counts[source]
    shares = {
        language: size**SIZE_EXPONENT * (INDIAN_WEIGHT if language in (*BLOCK_STARTS, "ur") else 1)
        for language, size in language_sizes.items()
        if language != "en"
    }
    shares["en"] = sum(shares.values()) * ENGLISH_SHARE / (1 - ENGLISH_SHARE)
    return {
        source: shares[passages[0].language]
        / language_sizes[passages[0].language]
        * token_counts[source]
        * characters_per_token[source]
        for source, passages in sources.items()
    }


def create_sampler(shard_paths: Sequence[Path], swap_probability: float = 0.45) -> Sampler:
    """Create the sampler of augmented passages from shards that the teacher labeled."""
    sources = defaultdict(list)
    for passages in map_in_workers(read_passages, shard_paths):
        sources[passages[0].source] += passages
    weights = _compute_pool_weights(sources)
    pools = PoolSampler([(weights[source], passages) for source, passages in sources.items()])
    swapper = NameSwapper(passage for passages in sources.values() for passage in passages)

    def sample_passage(random: Random) -> Passage:
        return augment_passage(pools(random), swapper, random, swap_probability)

    return sample_passage
