"""Selection of the sentences to annotate."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from onoma.core.batching import batch_documents
from onoma.modeling.features.context_attributes import assign_group_ids
from onoma.taggers.linear import LinearTagger
from onoma.text.tokenizer import tokenize

_SENTENCE_OVERHEAD_TOKENS = 3
"""The fixed cost of annotating a sentence, in tokens."""
_WORD_WEIGHT_DECAY = 0.25
"""The factor applied to a word's weight for each selected sentence in which it is uncertain."""
_MIN_UNCERTAINTY = 0.1


def select_uncertain_texts(tagger: LinearTagger, texts: Sequence[str], count: int) -> list[int]:
    """Greedily select the texts with the highest uncertainty per token, on different words.

    Args:
        tagger: The model whose marginal probabilities define the uncertainty.
        texts: The candidates, each with at least one token.
        count: The maximum number of texts to select.

    Returns:
        Indices into `texts`, most useful first.
    """
    uncertainties, word_keys, batch_lengths = [], [], []
    for docs in batch_documents(texts):
        batch_texts = [doc.text for doc in docs]
        tokens = tokenize(batch_texts)
        batch = tagger.featurizer(batch_texts, tokens)
        confidences = tagger.build_lattice(batch).compute_marginals().max(1)
        uncertainties.append((1 - confidences).clip(0) ** 0.75)
        word_keys.append(batch.context.folded_keys)
        batch_lengths.append(np.diff(tokens.token_offsets))
    word_ids = assign_group_ids(np.concatenate(word_keys))
    lengths = np.concatenate(batch_lengths)
    matrix = csr_array((np.concatenate(uncertainties), word_ids, np.append(0, lengths.cumsum())))
    word_weights = np.ones(matrix.shape[1])
    selected: list[int] = []
    for _ in range(min(count, len(texts))):
        scores = matrix @ word_weights / (lengths + _SENTENCE_OVERHEAD_TOKENS)
        scores[selected] = -1
        best_index = int(scores.argmax())
        selected.append(best_index)
        row = slice(*matrix.indptr[best_index : best_index + 2])
        word_weights[matrix.indices[row][matrix.data[row] > _MIN_UNCERTAINTY]] *= _WORD_WEIGHT_DECAY
    return selected
