"""Training of a `ConvNet`, from labeled documents or from a teacher's predictions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import torch

from onoma.core.artifact import ModelArtifact
from onoma.core.config import PositiveInt
from onoma.core.document import Doc, Entity, filter_overlaps_by_length
from onoma.core.errors import ConfigError
from onoma.core.progress import ProgressCallback
from onoma.core.tagset import TagSet
from onoma.modeling.features.quantized_vectors import QuantizedVectors
from onoma.modeling.nn.loop import select_device, train_steps
from onoma.modeling.scorers.convnet import ConvNetScorer
from onoma.text.tokenizer import tokenize
from onoma.training.data.encoded_corpus import UNKNOWN_LABEL, EncodedCorpus
from onoma.training.data.preprocessing import chunk_long_documents, sample_texts
from onoma.training.learners.base import Learner, TrainingResult, TrainingTask
from onoma.training.neural.convnet.model import (
    ConvNet,
    ConvNetConfig,
    build_convnet_inputs,
    compute_tag_loss,
)
from onoma.training.neural.convnet.static_quantization import dequantize_model, quantize_model
from onoma.training.neural.heads import IGNORE_INDEX
from onoma.vectors.algorithms.spectral import SpectralEmbedding
from onoma.vectors.corpus import TextCorpus
from onoma.vectors.product_quantization import covers_language, product_quantize

PASSAGE_CHARACTERS = 2500
BATCH = 24_000
"""The maximum batch size, in characters."""
MIN_STEPS_PER_EPOCH = 40
LEARNING_RATE = 2e-3
FINE_TUNING_RATE = 1e-3
_AUGMENTATION_PROBABILITY = 0.3
_NAME_RETENTION_PROBABILITY = 0.5
_LANGUAGE_SAMPLE_CHARACTERS = 100_000

PassageSampler = Callable[[Random, float], Doc]
"""Returns a training passage, given a generator and the completed fraction of the run."""


def split_passages(docs: Sequence[Doc]) -> list[Doc]:
    """Chunk long documents into passages, and drop blank ones."""
    return [doc for doc in chunk_long_documents(docs, PASSAGE_CHARACTERS) if doc.text.strip()]


def _get_name_class(name: str, label: str) -> tuple[str, bool, bool]:
    return label, " " in name, name.isupper()


def make_augmenting_sampler(docs: Sequence[Doc]) -> PassageSampler:
    """Create a uniform sampler of `docs` that sometimes replaces names.

    A replacement is another name from `docs` that agrees in its label, in having several words,
    and in being upper case.
    """
    names_by_class = defaultdict(list)
    for name, label in sorted(
        {(entity.text, entity.label) for doc in docs for entity in doc.entities}
    ):
        names_by_class[_get_name_class(name, label)].append(name)

    def choose_replacement(entity: Entity, rng: Random) -> str:
        if entity.label == UNKNOWN_LABEL or rng.random() < _NAME_RETENTION_PROBABILITY:
            return entity.text
        return rng.choice(names_by_class[_get_name_class(entity.text, entity.label)])

    def sample_passage(rng: Random, completed_fraction: float) -> Doc:
        doc = rng.choice(docs)
        if rng.random() > _AUGMENTATION_PROBABILITY:
            return doc
        replacements: dict[str, str] = {}
        text = ""
        entities = []
        previous_end = 0
        for entity in filter_overlaps_by_length(doc.entities):
            if entity.text not in replacements:
                replacements[entity.text] = choose_replacement(entity, rng)
            name = replacements[entity.text]
            text += doc.text[previous_end : entity.start]
            entities.append(Entity(len(text), len(text) + len(name), entity.label))
            text += name
            previous_end = entity.end
        return Doc(text + doc.text[previous_end:], entities)

    return sample_passage


def train_vectors_if_needed(
    docs: Sequence[Doc], base_model: ModelArtifact, seed: int, progress: ProgressCallback
) -> QuantizedVectors | None:
    """Train word vectors on `docs`, or return None if the base model covers their language."""
    scorer = ConvNetScorer(base_model)
    sample = tokenize(sample_texts(docs, _LANGUAGE_SAMPLE_CHARACTERS))
    if scorer.pieces or covers_language(scorer.vectors, sample):
        return None
    method = SpectralEmbedding(size=96, lower=False, min_count=2)
    corpus = method.encode_corpus(TextCorpus(doc.text for doc in docs))
    return product_quantize(method.fit(corpus, seed, progress))


def train_convnet(
    sample_passage: PassageSampler,
    labels: Sequence[str],
    base_model: ModelArtifact,
    vectors: QuantizedVectors | None,
    *,
    batch_size: int,
    step_count: int,
    seed: int,
    progress: ProgressCallback,
    checkpoint: Path | None,
) -> ModelArtifact:
    """Train a `ConvNet`, and quantize it to int8.

    Args:
        sample_passage: The source of labeled passages.
        labels: The entity labels.
        base_model: The model to fine-tune if `vectors` is None.
        vectors: The word vectors of a network that is trained from random weights.
        batch_size: The number of characters in a batch.
        step_count: The number of batches.
        seed: The seed of initialization, sampling and dropout.
        progress: Receives an event after each step.
        checkpoint: A file to save checkpoints to and to resume from.
    """
    torch.manual_seed(seed)
    tag_count = len(TagSet(labels))
    if vectors is None:
        network, learning_rate = dequantize_model(base_model, tag_count), FINE_TUNING_RATE
    else:
        network, learning_rate = ConvNet(vectors, tag_count, ConvNetConfig()), LEARNING_RATE
    if network.pieces:  # Updating these 29 million weights would take most of each step.
        network.piece_embeddings.requires_grad_(False)
        network.spellings.requires_grad_(False)
    network.to(select_device())

    def sample_batch(step: int, character_count: int) -> EncodedCorpus:
        rng = Random(f"{seed} {step}")
        passages = []
        while character_count > 0:
            passages.append(sample_passage(rng, step / step_count))
            character_count -= len(passages[-1].text)
        return EncodedCorpus(passages, labels)

    def compute_loss(step: int) -> torch.Tensor:
        corpus = sample_batch(step, batch_size)
        rng = np.random.default_rng([seed, step])
        inputs = build_convnet_inputs(
            corpus.context.tokens, network.vectors, network.shape, rng, network.pieces
        )
        scores = network(inputs)
        targets = torch.from_numpy(corpus.get_known_tags(IGNORE_INDEX)).to(scores[0].device)
        return compute_tag_loss(scores, targets)

    train_steps(
        network, compute_loss, step_count, learning_rate, progress, seed=seed, checkpoint=checkpoint
    )
    calibration_tokens = sample_batch(step_count, BATCH).context.tokens
    return quantize_model(network.cpu(), calibration_tokens, {"labels": list(labels)})


def compute_batch_size(docs: Sequence[Doc]) -> int:
    """Return the batch size in characters, reduced so that a small corpus has enough steps."""
    return min(BATCH, sum(len(doc.text) for doc in docs) // MIN_STEPS_PER_EPOCH + 1)


def compute_step_count(docs: Sequence[Doc], epoch_count: int) -> int:
    """Return the number of batches that cover `docs` `epoch_count` times."""
    return epoch_count * sum(len(doc.text) for doc in docs) // compute_batch_size(docs)


@dataclass(frozen=True)
class ConvNetLearner(Learner):
    """Fine-tunes the base model, or trains a new `ConvNet` for text that it does not cover.

    Attributes:
        rounds: The number of epochs.
    """

    uses_featurizer = False
    accepts_features = False

    rounds: PositiveInt = 8

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Train on passages of the training documents, with name replacement."""
        if task.partial:
            raise ConfigError("This recipe needs files that mark every type. Omit `partial`.")
        passages = split_passages(task.train_docs)
        base_model = task.resources.load_base_model()
        artifact = train_convnet(
            make_augmenting_sampler(passages),
            task.labels,
            base_model,
            train_vectors_if_needed(passages, base_model, task.seed, task.progress),
            batch_size=compute_batch_size(passages),
            step_count=compute_step_count(passages, self.rounds),
            seed=task.seed,
            progress=task.progress,
            checkpoint=task.compute_checkpoint_path(),
        )
        return TrainingResult(artifact)
