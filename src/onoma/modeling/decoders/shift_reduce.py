"""Shift-reduce chunking (Lample et al., 2016).

`SHIFT` pushes the next token on a stack, `OUT` skips it, and `REDUCE` plus a label index pops the
stack as an entity. A token index of -1 means no token.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from onoma.core.arrays import Array

START, SHIFT, OUT, REDUCE = range(4)
StepFunction = Callable[[Any, Array, Array, Array], tuple[Any, Array]]
"""Maps a state (initially None) and each sequence's last action, last consumed token and next
token to a new state and the scores of each sequence's next action.
"""


def compute_oracle_actions(
    starts: Array, ends: Array, labels: Array, offsets: Array
) -> tuple[Array, Array, Array, Array]:
    """Compute the actions that produce the given spans.

    Args:
        starts: Shape (spans,). The start token of each span, in ascending order.
        ends: Shape (spans,). The exclusive end token of each span.
        labels: Shape (spans,). The label index of each span.
        offsets: Shape (sequences + 1,). The sequence boundaries.

    Returns:
        The actions, the token that each consumes, and the next token before each, all of shape
        (tokens + spans,); and the number of actions of each sequence.
    """
    token_count = offsets[-1]
    is_inside = (
        np.bincount(starts, minlength=token_count + 1)
        - np.bincount(ends, minlength=token_count + 1)
    ).cumsum()
    actions = np.insert(np.where(is_inside[:-1], SHIFT, OUT), ends, REDUCE + labels)
    consumed_tokens = np.insert(np.arange(token_count), ends, -1)
    next_tokens = np.insert(
        np.arange(token_count), ends, np.where(np.isin(ends, offsets), -1, ends)
    )
    return actions, consumed_tokens, next_tokens, np.diff(offsets + starts.searchsorted(offsets))


def decode_greedy(offsets: Array, step: StepFunction) -> tuple[Array, Array, Array, Array]:
    """Decode all sequences in lockstep, taking the best legal action at each step.

    Args:
        offsets: Shape (sequences + 1,). The sequence boundaries.
        step: Scores the next action of the unfinished sequences.

    Returns:
        The starts, exclusive ends, label indices and probabilities of the spans.
    """
    next_tokens = offsets[:-1].copy()
    sequence_ends = offsets[1:]
    state = None
    actions = np.full(len(sequence_ends), START)
    consumed_tokens = np.full(len(sequence_ends), -1)
    stack_depths = np.zeros(len(sequence_ends), np.int64)
    span_probabilities = np.ones(len(sequence_ends))
    span_batches = [np.zeros((4, 0))]
    while len(sequence_ends):
        has_token = next_tokens < sequence_ends
        state, scores = step(state, actions, consumed_tokens, np.where(has_token, next_tokens, -1))
        is_legal = np.zeros(scores.shape, bool)
        is_legal[:, SHIFT] = has_token
        is_legal[:, OUT] = has_token & (stack_depths == 0)
        is_legal[:, REDUCE:] = (stack_depths > 0)[:, None]
        scores = np.where(is_legal, np.nan_to_num(scores), -np.inf)
        actions = scores.argmax(1)
        span_probabilities /= np.exp(scores - scores.max(1, keepdims=True)).sum(1)
        is_reduce = actions >= REDUCE
        span_batches.append(
            np.array(
                [next_tokens - stack_depths, next_tokens, actions - REDUCE, span_probabilities]
            )[:, is_reduce]
        )
        span_probabilities[actions != SHIFT] = 1
        stack_depths = np.where(actions == SHIFT, stack_depths + 1, 0)
        consumed_tokens = np.where(is_reduce, -1, next_tokens)
        next_tokens += ~is_reduce
        is_active = (next_tokens < sequence_ends) | (stack_depths > 0)
        state, actions, consumed_tokens = (
            state[is_active],
            actions[is_active],
            consumed_tokens[is_active],
        )
        next_tokens, sequence_ends = next_tokens[is_active], sequence_ends[is_active]
        stack_depths, span_probabilities = stack_depths[is_active], span_probabilities[is_active]
    spans = np.hstack(span_batches)
    starts, ends, labels, probabilities = spans[:, spans[0].argsort()]
    return starts.astype(np.int64), ends.astype(np.int64), labels.astype(np.int64), probabilities
