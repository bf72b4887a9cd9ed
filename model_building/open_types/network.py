"""The network, which scores each span of words against each type name in its prompt."""

import torch
from torch import Tensor, nn

from onoma.modeling.features.type_prompt import CASE_CLASSES

MAX_SPAN_WORDS = 12
SPAN_SIZE = 256
LOGIT_OFFSET = -6.0
"""The initial logit, since few spans are entities."""


def _make_projection(input_size: int, output_size: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(input_size, 512), nn.GELU(), nn.Dropout(0.1), nn.Linear(512, output_size)
    )


class OpenTypeNetwork(nn.Module):
    """A BERT encoder with a span classifier.

    A span's vector is a rectified sum of projections of its first word, its last word and the
    mean of its words, so no matrix product is computed per span but the one with the types.
    The piece embeddings are frozen, which keeps unseen type names comparable with seen ones.
    """

    def __init__(self, encoder: nn.Module, state_size: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.piece_embedding = encoder.get_input_embeddings().requires_grad_(False)  # type: ignore[operator]
        self.case_embedding = nn.Embedding(len(CASE_CLASSES), state_size)
        nn.init.normal_(self.case_embedding.weight, std=0.01)
        self.word_projection = _make_projection(state_size, 3 * SPAN_SIZE)
        self.type_projection = _make_projection(state_size, SPAN_SIZE)
        self.width_embedding = nn.Parameter(torch.zeros(MAX_SPAN_WORDS, SPAN_SIZE))

    def forward(
        self,
        piece_ids: Tensor,
        case_ids: Tensor,
        type_indexes: Tensor,
        word_indexes: Tensor,
        attention_mask: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Score the spans of a batch of `PromptInput`.

        Returns:
            Logits against "no entity", [batch, first word, word count - 1, type], which are
            meaningless for spans past the last word, and the states, [batch, word, state].
        """
        embeddings = self.piece_embedding(piece_ids) + self.case_embedding(case_ids)
        states = self.encoder(inputs_embeds=embeddings, attention_mask=attention_mask)[0]
        rows = torch.arange(states.shape[0], device=states.device)[:, None]
        word_states = states[rows, word_indexes]
        types = self.type_projection(states[rows, type_indexes])
        starts, ends, inners = self.word_projection(word_states).split(SPAN_SIZE, 2)
        word_count = word_indexes.shape[1]
        ends, inners = (nn.functional.pad(x, (0, 0, 0, MAX_SPAN_WORDS)) for x in (ends, inners))
        spans, inner_sum = [], torch.zeros_like(starts)
        for width in range(MAX_SPAN_WORDS):
            inner_sum = inner_sum + inners[:, width : width + word_count]
            spans.append(starts + ends[:, width : width + word_count] + inner_sum / (width + 1))
        vectors = (torch.stack(spans, 2) + self.width_embedding.to(starts.dtype)).relu()
        logits = (vectors.flatten(1, 2) @ types.transpose(1, 2)).float() + LOGIT_OFFSET
        return logits.reshape(logits.shape[0], word_count, MAX_SPAN_WORDS, -1), word_states
