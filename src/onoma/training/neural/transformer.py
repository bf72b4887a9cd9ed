"""Fine-tuning of a Hugging Face encoder, with document context."""

from dataclasses import dataclass

import numpy as np
import torch

from onoma.core.config import PositiveInt
from onoma.core.progress import ProgressEvent
from onoma.core.ragged import bucket_by_length
from onoma.modeling.features.wordpiece_windows import PieceWindow
from onoma.pretrained.huggingface import (
    DEFAULT_WINDOW_PIECES,
    PieceScorer,
    export_quantized,
    load_encoder,
)
from onoma.taggers.transformer import TransformerTagger
from onoma.training.data.preprocessing import sample_texts
from onoma.training.learners.base import Learner, TrainingResult, TrainingTask
from onoma.training.losses import get_gold_tags
from onoma.training.neural.epochs import EpochConfig, train_epochs
from onoma.training.neural.heads import compute_chain_loss

MIN_STEPS_PER_EPOCH = 20
_QUANTIZATION_SAMPLE_CHARACTERS = 8000


@dataclass(frozen=True)
class TransformerLearner(EpochConfig, Learner):
    """Fine-tunes an encoder with a softmax over BIOES tags.

    Attributes:
        encoder: The Hugging Face name or the directory of the encoder.
        pieces: The maximum number of word pieces in a window.
        batch: The number of word pieces in a batch.
    """

    uses_featurizer = False
    accepts_features = False

    encoder: str = "FacebookAI/roberta-base"
    pieces: PositiveInt = DEFAULT_WINDOW_PIECES
    batch: PositiveInt = 1600
    rounds: PositiveInt = 8
    patience: PositiveInt = 4
    rate: float = 5e-5
    decay: float = 0.01

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Fine-tune the encoder, and export it as a quantized ONNX graph."""
        torch.manual_seed(task.seed)
        corpus = task.encode(task.train_docs)
        labels = list(corpus.tagset.labels)
        tags = ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BIES")]
        encoder, _, artifact = load_encoder(self.encoder, num_labels=len(tags))
        artifact.settings |= {"labels": labels, "tags": tags, "respaced": True}
        artifact.settings["window"] = min(artifact.settings["window"], self.pieces)
        scorer = PieceScorer(encoder, range(len(tags)))
        tagger = TransformerTagger(artifact, scorer.predict_scores)
        constraints = corpus.tagset.build_constraints()
        windows = tagger.windower(corpus.context.tokens).windows
        lengths = np.array([len(window.ids) for window in windows])
        batch_size = min(self.batch, lengths.sum() // MIN_STEPS_PER_EPOCH)

        def create_batches(rng: np.random.Generator) -> list[list[PieceWindow]]:
            buckets = bucket_by_length(lengths, batch_size, rng)
            return [[windows[index] for index in bucket] for bucket in buckets]

        def compute_loss(batch: list[PieceWindow], completed_fraction: float) -> torch.Tensor:
            token_indices = np.concatenate([window.token_indices for window in batch])
            gold = get_gold_tags(corpus, token_indices, np.array([0, len(token_indices)]))
            return compute_chain_loss(scorer.score_windows(batch), None, gold, constraints)

        artifact.settings["curve"] = train_epochs(
            scorer, create_batches, compute_loss, lambda: tagger, task, self, use_bfloat16=True
        )
        task.progress(ProgressEvent("exporting"))
        texts = sample_texts(task.dev_docs or task.train_docs, _QUANTIZATION_SAMPLE_CHARACTERS)
        return TrainingResult(export_quantized(scorer, artifact, texts))
