"""The transition-based head: the stack LSTM of Lample et al. (2016).

The attribute names of submodules are stored in saved weights.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onoma.core.arrays import Array
from onoma.core.ragged import build_padded_index
from onoma.modeling.decoders.shift_reduce import OUT, REDUCE, SHIFT, START, compute_oracle_actions
from onoma.modeling.nn.layers import PaddedIndex, gather_rows
from onoma.training.data.encoded_corpus import EncodedCorpus
from onoma.training.neural.heads import IGNORE_INDEX, GraphModules, Head

WIDTH = 64
_STATE_WIDTH = 6 * WIDTH
"""The hidden and cell vectors of three LSTMs."""
_TOKEN_WIDTH = 2 * WIDTH
"""A vector for the word, followed by one for the buffer from that token on."""
_STACK, _OUTPUT, _HISTORY = range(3)


class StackLSTMCell(nn.Module):
    """One parser step, with an LSTM each for the stack, the output and the action history."""

    def __init__(self, action_count: int) -> None:
        """Create a cell that scores `action_count` actions."""
        super().__init__()
        self.embed = nn.Embedding(action_count, WIDTH)
        self.compose = nn.Linear(2 * WIDTH, WIDTH)
        self.cells = nn.ModuleList(nn.LSTMCell(WIDTH, WIDTH) for _ in range(3))
        self.choose = nn.Sequential(
            nn.Linear(4 * WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, action_count)
        )

    def _push(self, lstm_index: int, item: Tensor, state: Tensor) -> Tensor:
        return torch.cat(self.cells[lstm_index](item, (state[:, :WIDTH], state[:, WIDTH:])), 1)

    def forward(
        self, state: Tensor, last_action: Tensor, moved_token: Tensor, front_token: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Apply the last action of each sequence, and score the next.

        Args:
            state: The LSTM states; shape (sequences, 6 * WIDTH).
            last_action: The action to apply; shape (sequences,).
            moved_token: The token that the action consumed; shape (sequences, 2 * WIDTH).
            front_token: The token now at the front of the buffer; shape (sequences, 2 * WIDTH).

        Returns:
            The new state, and scores of shape (sequences, actions).
        """
        stack, output, history = torch.split(state, 2 * WIDTH, 1)
        action = self.embed(last_action)
        word = moved_token[:, :WIDTH]
        last_action = last_action[:, None]
        chunk = self.compose(torch.cat([stack[:, :WIDTH], action], 1)).tanh()
        pushed_output = self._push(_OUTPUT, torch.where(last_action >= REDUCE, chunk, word), output)
        output = torch.where(last_action >= OUT, pushed_output, output)
        stack = self._push(_STACK, word, stack) * (last_action == SHIFT).float()
        history = self._push(_HISTORY, action, history)
        hidden_states = [lstm_state[:, :WIDTH] for lstm_state in (stack, output, history)]
        scores = self.choose(torch.cat([*hidden_states, front_token[:, WIDTH:]], 1))
        return torch.cat([stack, output, history], 1), scores


class TransitionHead(Head):
    """Chunks a sequence by shift, out and reduce actions."""

    def __init__(self, input_width: int, corpus: EncodedCorpus) -> None:
        """Create a head with a reduce action for each label of `corpus`."""
        super().__init__()
        self._corpus = corpus
        self.tokens = nn.Linear(input_width, _TOKEN_WIDTH)
        self.step = StackLSTMCell(REDUCE + len(corpus.tagset.labels))

    def forward(self, states: Tensor, index: PaddedIndex) -> Tensor:
        """Return the token vectors that `step` consumes; shape (tokens, 2 * WIDTH)."""
        return torch.tanh(self.tokens(states))

    def get_graph_modules(self) -> GraphModules:
        """Return the parser step, which the decoder runs once per action."""
        token = np.zeros((2, _TOKEN_WIDTH), np.float32)
        sample_feed = {
            "state": np.zeros((2, _STATE_WIDTH), np.float32),
            "last": np.array([START, OUT]),
            "moved": token,
            "front": token + 1,
        }
        return {"step": (self.step, sample_feed)}

    def compute_loss(
        self, outputs: Tensor, token_indices: Array, offsets: Array, completed_fraction: float
    ) -> Tensor:
        """Compute the cross-entropy of the oracle's actions under teacher forcing, per token."""
        corpus = self._corpus
        actions, moved_tokens, front_tokens, action_counts = compute_oracle_actions(
            *corpus.tagset.decode(corpus.tags[token_indices]), offsets
        )
        steps = build_padded_index(action_counts)[0].T  # (time, sequences)
        has_target = np.arange(len(steps))[:, None] < action_counts
        if corpus.allowed_tags is not None:
            is_certain = corpus.allowed_tags[token_indices].sum(1) == 1
            has_target &= np.append(is_certain, True)[moved_tokens[steps]]
        # Token indices are shifted by 1, so that "no token" (-1) selects the zero padding row.
        arrays = (
            np.insert(actions[steps[:-1]], 0, START, 0),
            np.insert(moved_tokens[steps[:-1]], 0, -1, 0) + 1,
            front_tokens[steps] + 1,
            np.where(has_target, actions[steps], IGNORE_INDEX),
        )
        last_actions, moved, fronts, targets = torch.from_numpy(np.array(arrays)).to(outputs.device)
        padded = functional.pad(outputs, (0, 0, 1, 0))
        state = outputs.new_zeros(len(action_counts), _STATE_WIDTH)
        scores = []
        for inputs in zip(
            last_actions, gather_rows(padded, moved), gather_rows(padded, fronts), strict=True
        ):
            state, step_scores = self.step(state, *inputs)
            scores.append(step_scores)
        loss = functional.cross_entropy(torch.cat(scores), targets.flatten(), reduction="sum")
        return loss / len(token_indices)
