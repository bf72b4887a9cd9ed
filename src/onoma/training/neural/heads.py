"""Output layers. A head scores the labels of one corpus, and computes the loss on its tokens.

The attribute names of submodules and parameters are stored in saved weights.
"""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onoma.core.arrays import Array
from onoma.core.document import filter_overlaps_by_length
from onoma.core.errors import emit_notice
from onoma.evaluation.aggregation import list_label_levels
from onoma.modeling.decoders.linear_chain import Lattice
from onoma.modeling.features.stacking import align_entities_to_tokens
from onoma.modeling.nn.layers import PaddedIndex
from onoma.taggers.token_tagger import PRUNING_MARGIN
from onoma.training.data.encoded_corpus import EncodedCorpus
from onoma.training.losses import LOSS_FUNCTIONS, GoldTags, get_gold_tags
from onoma.training.neural.logic_rules import apply_list_rule, find_list_counterparts

IGNORE_INDEX = -100
"""The target that torch's cross-entropy ignores."""
MAX_SPAN_LENGTH = 40

GraphModules = dict[str, tuple[nn.Module, dict[str, Array]]]
"""Modules to export, each with sample inputs, by ONNX graph name."""


def _to_numpy(tensor: Tensor) -> Array:
    return tensor.detach().float().cpu().numpy()


def compute_chain_loss(
    scores: Tensor, transitions: Tensor | None, gold: GoldTags, constraints: Array
) -> Tensor:
    """Compute the mean CRF loss per token, or the softmax loss if `transitions` is None.

    The loss and its gradient come from the NumPy loss functions of the linear learners.

    Args:
        scores: Tag scores; shape (tokens, tags).
        transitions: Transition weights; shape (tags + 1, tags + 1).
        gold: The annotations of the tokens.
        constraints: 0 for a legal transition and -inf for others; shape (tags + 1, tags + 1).
    """
    loss_function = LOSS_FUNCTIONS["softmax" if transitions is None else "crf"]
    weights = constraints if transitions is None else _to_numpy(transitions) + constraints
    loss = loss_function(_to_numpy(scores), weights, gold, 2 * PRUNING_MARGIN)
    # This linear function has the loss's gradient, and a constant offset gives it the loss's value.
    surrogate = (scores * scores.new_tensor(loss.score_gradient)).sum()
    if transitions is not None:
        surrogate = (
            surrogate + (transitions * transitions.new_tensor(loss.transition_gradient)).sum()
        )
    return (surrogate + (float(loss.value) - surrogate.detach())) / len(scores)


class LabelProjection(nn.Module):
    """A linear layer over hierarchical labels, in which `LOC/city` shares the weights of `LOC`."""

    def __init__(self, input_width: int, labels: Sequence[str], outputs_per_label: int) -> None:
        """Create an output for "no entity", followed by `outputs_per_label` for each label."""
        super().__init__()
        nodes = sorted({level for label in labels for level in list_label_levels(label)})
        is_ancestor = torch.tensor(
            [[node in list_label_levels(label) for label in labels] for node in nodes]
        )
        label_blocks = torch.kron(is_ancestor.float(), torch.eye(outputs_per_label))
        paths = torch.block_diag(torch.eye(1), label_blocks)
        self.layer = nn.Linear(input_width, len(paths))
        self.paths = nn.Buffer(paths, persistent=False)

    def forward(self, states: Tensor) -> Tensor:
        """Score each label as the sum of the outputs along its path in the hierarchy."""
        return self.layer(states) @ self.paths


class Head(nn.Module):
    """An output layer, called with encoder states and their `PaddedIndex`."""

    @abstractmethod
    def compute_loss(
        self, outputs: Tensor, token_indices: Array, offsets: Array, completed_fraction: float
    ) -> Tensor:
        """Compute the mean loss per token.

        Args:
            outputs: The head's output, with a row for each token.
            token_indices: The tokens' indices in the head's corpus.
            offsets: The boundaries of the sequences among these tokens.
            completed_fraction: The progress of training, from 0 to 1.
        """

    def export_arrays(self) -> dict[str, Array]:
        """Return the arrays that the decoder needs, by saved name."""
        return {}

    def get_graph_modules(self) -> GraphModules:
        """Return the modules that the decoder runs as separate graphs."""
        return {}


class TagHead(Head):
    """A softmax or a CRF over BIOES tags."""

    def __init__(
        self, input_width: int, corpus: EncodedCorpus, is_crf: bool, rule_weight: float
    ) -> None:
        """Create the head.

        Args:
            input_width: The width of the encoder states.
            corpus: The source of the labels and gold tags.
            is_crf: Whether to learn transition weights.
            rule_weight: The final weight of a second loss, which distills the head's own output
                as corrected by the list rule (Hu et al., 2016).
        """
        super().__init__()
        self._corpus = corpus
        self._constraints = corpus.tagset.build_constraints()
        self._rule_weight = rule_weight
        self._counterparts = find_list_counterparts(corpus.context) if rule_weight else np.zeros(0)
        self.labels = LabelProjection(input_width, corpus.tagset.labels, 4)
        self.transitions = nn.Parameter(torch.zeros(self._constraints.shape)) if is_crf else None

    def forward(self, states: Tensor, index: PaddedIndex) -> Tensor:
        """Return tag scores of shape (tokens, tags)."""
        return self.labels(states)

    def compute_loss(
        self, outputs: Tensor, token_indices: Array, offsets: Array, completed_fraction: float
    ) -> Tensor:
        """Compute the tagging loss, interpolated with the rule distillation loss."""
        gold = get_gold_tags(self._corpus, token_indices, offsets)
        loss = compute_chain_loss(outputs, self.transitions, gold, self._constraints)
        if not self._rule_weight:
            return loss
        log_probabilities = _to_numpy(outputs.log_softmax(1))
        scores = apply_list_rule(log_probabilities, self._counterparts[token_indices], offsets)
        targets = outputs.new_tensor(
            Lattice(scores, offsets, self._constraints).compute_marginals()
        )
        distillation_loss = functional.cross_entropy(outputs, targets)
        return loss.lerp(distillation_loss, self._rule_weight * completed_fraction)

    def export_arrays(self) -> dict[str, Array]:
        """Return the transition weights, which are zeros for a softmax."""
        if self.transitions is None:
            return {"transitions": np.zeros(self._constraints.shape, np.float32)}
        return {"transitions": _to_numpy(self.transitions)}


def _align_nested_entities(corpus: EncodedCorpus) -> tuple[Array, Array, Array]:
    """Return the token starts, ends and labels of all entities, one nesting level at a time."""
    remaining = [doc.entities for doc in corpus.docs]
    levels = []
    while any(remaining):
        outermost = [filter_overlaps_by_length(entities) for entities in remaining]
        levels.append(
            align_entities_to_tokens(corpus.context.tokens, outermost, corpus.tagset.labels)
        )
        aligned_keys = [{entity.key for entity in entities} for entities in outermost]
        remaining = [
            [entity for entity in entities if entity.key not in keys]
            for entities, keys in zip(remaining, aligned_keys, strict=True)
        ]
    starts, ends, labels = np.hstack(levels)
    return starts, ends, labels


def _build_span_targets(corpus: EncodedCorpus) -> Array:
    """Return the class of the span of each start and length; shape (tokens, maximum length)."""
    starts, ends, labels = _align_nested_entities(corpus)
    lengths = ends - starts
    max_length = min(int(np.percentile(lengths, 99.7, method="higher")) + 2, MAX_SPAN_LENGTH)
    sentences = corpus.context.sentence_indices
    last_tokens = np.arange(len(sentences))[:, None] + np.arange(max_length)
    is_ignored = last_tokens >= sentences.searchsorted(sentences, "right")[:, None]
    if corpus.allowed_tags is not None:
        is_ignored[corpus.allowed_tags.sum(1) > 1] = True
    targets = np.where(is_ignored, IGNORE_INDEX, 0).astype(np.int16)
    fits = (lengths <= max_length) & (labels >= 0) & (sentences[starts] == sentences[ends - 1])
    targets[starts[fits], lengths[fits] - 1] = labels[fits] + 1
    skipped_count = (labels >= 0).sum() - (targets > 0).sum()
    if skipped_count:
        emit_notice(
            f"{skipped_count:,} entities are not learned: they have over {max_length} tokens, "
            "cross the end of a sentence, or share their span with another."
        )
    return targets


class SpanHead(Head):
    """Classifies every span within a sentence, from its first and last tokens and its length."""

    HIDDEN_WIDTH = 96

    def __init__(self, input_width: int, corpus: EncodedCorpus) -> None:
        """Create a head whose maximum span length covers nearly all entities of `corpus`."""
        super().__init__()
        self._targets = _build_span_targets(corpus)
        self.ends = nn.Linear(input_width, 2 * self.HIDDEN_WIDTH)
        self.lengths = nn.Parameter(torch.zeros(self._targets.shape[1], self.HIDDEN_WIDTH))
        self.labels = LabelProjection(self.HIDDEN_WIDTH, corpus.tagset.labels, 1)

    def forward(self, states: Tensor, index: PaddedIndex) -> Tensor:
        """Return scores of shape (start tokens, lengths, labels + 1)."""
        projected = self.ends(states)
        last = index.gather_neighbors(projected[:, self.HIDDEN_WIDTH :], range(len(self.lengths)))
        first = projected[:, None, : self.HIDDEN_WIDTH]
        return self.labels((first + last + self.lengths).relu())

    def compute_loss(
        self, outputs: Tensor, token_indices: Array, offsets: Array, completed_fraction: float
    ) -> Tensor:
        """Compute the cross-entropy of all spans, per token."""
        targets = torch.from_numpy(self._targets[token_indices]).to(outputs.device).long().flatten()
        loss = functional.cross_entropy(outputs.flatten(0, 1), targets, reduction="sum")
        return loss / len(token_indices)
