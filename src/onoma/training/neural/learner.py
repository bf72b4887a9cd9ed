"""The learner of networks that are composed from a recipe's blocks."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Literal

import numpy as np
import torch
from torch import nn

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.config import PositiveInt
from onoma.core.errors import ConfigError
from onoma.core.hashing import Vocabulary
from onoma.core.ragged import bucket_by_length, concatenate_ranges
from onoma.modeling.features.batch_inputs import SequenceBatch, mark_sequence_starts
from onoma.modeling.nn.layers import RECURRENT_CELLS, AuxiliaryLMLoss
from onoma.modeling.nn.onnx_export import convert_to_tensors, export_onnx, run_module
from onoma.modeling.scorers.language_model import LANGUAGE_MODEL_KIND
from onoma.taggers.neural import NeuralTagger
from onoma.training.data.encoded_corpus import EncodedCorpus
from onoma.training.data.featurized_corpus import FeaturizedCorpus, build_vocabulary
from onoma.training.data.preprocessing import collect_labels
from onoma.training.learners.base import Learner, TrainingResult, TrainingTask
from onoma.training.neural.architecture import ArchitectureConfig, InputSizes, TaggingNetwork
from onoma.training.neural.epochs import EpochConfig, train_epochs

LM_VOCABULARY_SIZE = 2000
MIN_STEPS_PER_EPOCH = 40
"""The batch size is reduced for a small corpus, so that an epoch has this many steps."""
_WEIGHT_PREFIX = "torch.weights."
_FIXED_WIDTH_INPUTS = "features", "dense", "state", "moved", "front"


@dataclass(frozen=True)
class NeuralLearner(ArchitectureConfig, EpochConfig, Learner):
    """Trains a `TaggingNetwork`, with a head for the main corpus and each auxiliary corpus.

    Attributes:
        scope: The unit that the encoder reads as one sequence.
        neighbours: The weight of the auxiliary language modeling loss.
        others: The maximum number of batches of each auxiliary corpus per main batch.
        min_count: The minimum frequency of a feature.
    """

    accepts_dense_features = True
    encodes_context = True
    supports_multitask = True

    scope: Literal["sentence", "document"] = "sentence"
    neighbours: float = 0.0
    others: float = 0.5
    min_count: PositiveInt = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.neighbours and (self.encoder not in RECURRENT_CELLS or self.direction != "both"):
            raise ConfigError('neighbours needs a recurrent encoder with direction = "both".')

    @property
    def supports_nesting(self) -> bool:
        """Whether the head scores spans."""
        return self.head == "span"

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Train the network, and export it to ONNX. It is never refitted on the dev documents."""
        torch.manual_seed(task.seed)
        data, _ = task.featurize()
        datasets = [data] + [
            FeaturizedCorpus(EncodedCorpus(docs, collect_labels(docs)), data.featurizer, {})
            for docs in task.resources.auxiliary_corpora
        ]
        initial_model = task.resources.initial_model
        vocabulary, sequences = self._build_sequences(datasets, initial_model)
        block_widths = data.featurizer.block_widths
        sizes = InputSizes(
            vocabulary_size=len(vocabulary),
            feature_count=sequences[0].features.shape[1],
            dense_width=sum(block_widths.values()),
            language_model_width=block_widths.get(LANGUAGE_MODEL_KIND, 0),
        )
        network = TaggingNetwork(self, sizes, [dataset.corpus for dataset in datasets])
        if initial_model:
            _load_initial_weights(network, initial_model, data.corpus.tagset.labels)
        head = network.get_head(0)
        sample_feed = sequences[0].build_feed(np.arange(len(sequences[0].lengths))[:2])
        graph_modules = {"network": (network, sample_feed), **head.get_graph_modules()}

        def build_artifact() -> ModelArtifact:
            settings = {"head": self.head, "by_document": self.scope == "document"}
            return data.build_artifact("neural", vocabulary.keys, head.export_arrays(), **settings)

        def create_tagger() -> NeuralTagger:
            graphs = {
                name: partial(run_module, module) for name, (module, _) in graph_modules.items()
            }
            return NeuralTagger(build_artifact(), graphs)

        train_token_count = data.corpus.context.tokens.token_offsets[len(task.train_docs)]
        objective = _MultitaskObjective(self, network, sequences, train_token_count)
        learning_curve = train_epochs(
            objective,
            objective.create_batches,
            objective.compute_loss,
            create_tagger,
            task,
            self,
            use_bfloat16=False,
        )

        artifact = build_artifact()
        artifact.settings["curve"] = learning_curve
        for name, weight in network.state_dict().items():
            artifact.arrays[_WEIGHT_PREFIX + name] = weight.cpu().half().numpy()
        exported_graphs = {
            name: export_onnx(module, feed, _FIXED_WIDTH_INPUTS).SerializeToString()
            for name, (module, feed) in graph_modules.items()
        }
        return TrainingResult(replace(artifact, graphs=artifact.graphs | exported_graphs))

    def _build_sequences(
        self, datasets: list[FeaturizedCorpus], initial_model: ModelArtifact | None
    ) -> tuple[Vocabulary, list[SequenceBatch]]:
        """Index the features of all corpora, and divide each corpus into encoder sequences."""
        keys_by_dataset = [list(dataset.iterate_token_keys()) for dataset in datasets]
        vocabulary, _ = build_vocabulary(chain(*keys_by_dataset), self.min_count)
        if initial_model:
            initial_keys = initial_model.get_array("keys", np.int64, None)
            vocabulary = Vocabulary(np.append(initial_keys, vocabulary.keys))
        sequences = []
        for dataset, key_batches in zip(datasets, keys_by_dataset, strict=True):
            context = dataset.corpus.context
            starts, ends, _ = dataset.corpus.spans
            starts_sequence = mark_sequence_starts(context, self.scope == "document").copy()
            starts_sequence[concatenate_ranges(starts + 1, ends)] = False  # never split an entity
            features = vocabulary.lookup(np.concatenate(key_batches))
            dense = dataset.concatenate_dense_inputs()
            sequences.append(SequenceBatch(context, starts_sequence, features, dense))
        return vocabulary, sequences


class _MultitaskObjective(nn.Module):
    """The batches and the loss of a network. A batch is a corpus index and sequence indices."""

    def __init__(
        self,
        config: NeuralLearner,
        network: TaggingNetwork,
        sequences: list[SequenceBatch],
        train_token_count: int,
    ) -> None:
        super().__init__()
        self.network = network
        self._config = config
        self._sequences = sequences
        main, *auxiliary = sequences
        # The dev documents follow the training documents in the main corpus.
        self._lengths = [main.lengths[: main.offsets.searchsorted(train_token_count)]]
        self._lengths += [batch.lengths for batch in auxiliary]
        self._batch_size = min(config.batch, train_token_count // MIN_STEPS_PER_EPOCH + 1)
        word_counts = np.bincount(
            main.features[:train_token_count, 0], minlength=network.table.num_embeddings
        )
        frequency_ranks = np.argsort(np.argsort(-word_counts, kind="stable"))
        self._lm_word_ids = np.minimum(frequency_ranks, LM_VOCABULARY_SIZE - 1)
        if config.neighbours:
            self.lm_loss = AuxiliaryLMLoss(2 * config.hidden, LM_VOCABULARY_SIZE)

    def create_batches(self, rng: np.random.Generator) -> list[tuple[int, Array]]:
        main, *auxiliary = (
            bucket_by_length(lengths, self._batch_size, rng) for lengths in self._lengths
        )
        auxiliary_limit = round(self._config.others * len(main))
        buckets_by_corpus = [main, *(buckets[:auxiliary_limit] for buckets in auxiliary)]
        batches = [
            (corpus_index, bucket)
            for corpus_index, buckets in enumerate(buckets_by_corpus)
            for bucket in buckets
        ]
        return [batches[index] for index in rng.permutation(len(batches))]

    def compute_loss(self, batch: tuple[int, Array], completed_fraction: float) -> torch.Tensor:
        corpus_index, sequence_indices = batch
        sequences = self._sequences[corpus_index]
        head = self.network.get_head(corpus_index)
        feed = sequences.build_feed(sequence_indices)
        token_indices = sequences.get_token_indices(sequence_indices)
        offsets = np.append(0, sequences.lengths[sequence_indices].cumsum())
        outputs, first_layer_states, index = self.network.encode(
            *convert_to_tensors(self.network, feed)
        )
        losses = [
            head.compute_loss(head(states, index), token_indices, offsets, completed_fraction)
            for states in outputs
        ]
        loss = torch.stack(losses).mean()
        if self._config.neighbours:
            word_ids = torch.from_numpy(self._lm_word_ids[feed["features"][:, 0]])
            lm_loss = self.lm_loss(first_layer_states, word_ids.to(loss.device), index)
            loss = loss + self._config.neighbours * lm_loss
        return loss


def _load_initial_weights(
    network: TaggingNetwork, initial_model: ModelArtifact, labels: tuple[str, ...]
) -> None:
    """Copy the saved weights into `network`. Those of a head are copied only for equal labels."""
    has_same_labels = initial_model.get_setting("labels", list) == list(labels)
    for name, weight in network.state_dict().items():
        saved = initial_model.arrays.get(_WEIGHT_PREFIX + name, np.zeros(0))
        if name == "table.weight":
            weight = weight[: len(saved)]  # the rows of new features follow
        if name.startswith("heads.") and not (has_same_labels and saved.shape == weight.shape):
            continue
        if saved.shape != weight.shape:
            raise ConfigError(
                f"The model of `start_from` differs in {name}: its shape is {saved.shape}, not "
                f"{tuple(weight.shape)}. Use the recipe, settings and inputs that it was trained "
                "with."
            )
        values = initial_model.get_float_array(_WEIGHT_PREFIX + name, *weight.shape)
        weight.copy_(torch.from_numpy(values))
