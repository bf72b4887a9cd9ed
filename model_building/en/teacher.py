"""The teacher: `en_core_web_trf`, corrected towards gold labels and mixed with the student.

A passage is a dict with its `text` and `source`. The transformer adds `teacher_spans` and
`states`, and an annotated corpus has `gold_spans`.
"""

from itertools import batched
from random import Random

import numpy as np
import torch
from torch import nn

from model_building.en.label_mapping import LABELS, merge_annotations
from onoma import Doc, Entity
from onoma.core.progress import ProgressCallback
from onoma.core.tagset import TagSet
from onoma.modeling.features.sequence_packing import PADDING_ID
from onoma.modeling.nn.loop import train_steps
from onoma.modeling.scorers.convnet import ConvNetScorer
from onoma.taggers.token_tagger import build_entities, decode_paragraph_spans
from onoma.training.data.encoded_corpus import EncodedCorpus
from onoma.training.neural.convnet.model import (
    VECTOR_SCALE,
    ConvNetConfig,
    ResidualBlock,
    build_convnet_inputs,
)
from onoma.training.neural.heads import IGNORE_INDEX

TAG_SET = TagSet(LABELS)
STEP_COUNT, BATCH_TOKENS, WIDTH = 700, 3000, 128
UNLABELED_FRACTION = 0.03
"""The fraction of the correction network's training passages that have no gold spans."""
STUDENT_WEIGHT = 0.3
"""The weight of the current student in the teacher's scores."""
TOP_TAG_COUNT = 4
"""The number of each token's most probable tags that are kept as soft targets."""
_INPUT_CONFIG = ConvNetConfig(local=(5,), spelling_rows=1 << 12)


def build_document(passage: dict) -> Doc:
    """Return a passage as a document with its merged gold and teacher spans."""
    return Doc(
        passage["text"], [Entity(*span) for span in merge_annotations(passage)], meta=passage
    )


class CorrectionNetwork(nn.Module):
    """Scores tags from the transformer's states and tags and each word's vectors and shape."""

    def __init__(self, scorer: ConvNetScorer, passages: list[dict]) -> None:
        super().__init__()
        states = torch.from_numpy(
            np.concatenate([passage["states"] for passage in passages[::5]])
        ).float()
        self.vectors, self.mean, self.standard_deviation = (
            scorer.vectors,
            states.mean(0),
            states.std(0),
        )
        self.states = nn.Linear(len(self.mean), WIDTH)
        self.words = nn.Linear(2 * self.vectors.width, WIDTH)
        self.tags, self.gaps = (
            nn.Embedding(len(TAG_SET), WIDTH),
            nn.Embedding(PADDING_ID + 1, WIDTH),
        )
        self.shapes = nn.EmbeddingBag(_INPUT_CONFIG.spelling_rows, WIDTH, mode="sum")
        for table in (self.tags, self.gaps, self.shapes):
            table.weight.data *= 0.1
        self.blocks = nn.Sequential(
            *(ResidualBlock(WIDTH, WIDTH, dilation) for dilation in (1, 2, 1))
        )
        self.pooled, self.last = nn.Linear(2 * WIDTH, WIDTH), ResidualBlock(WIDTH, WIDTH, 1)
        self.output, self.dropout = nn.Linear(WIDTH, len(TAG_SET)), nn.Dropout(0.2)
        self.teacher_tag_weight = nn.Parameter(torch.tensor(3.0))

    def forward(self, passages: list[dict]) -> torch.Tensor:
        """Return tag scores of shape (token_count, tag_count)."""
        docs = [
            build_document({"text": passage["text"], "teacher_spans": passage["teacher_spans"]})
            for passage in passages
        ]
        corpus, states = (
            EncodedCorpus(docs, LABELS, None),
            np.concatenate([passage["states"] for passage in passages]),
        )
        inputs = build_convnet_inputs(corpus.context.tokens, self.vectors, _INPUT_CONFIG)
        arrays = corpus.tags, states, inputs.vectors, inputs.spellings[:, 2:4], inputs.layout.gaps
        tags, states, vectors, shapes, gaps = map(torch.tensor, arrays)
        row_indices, groups = torch.tensor(inputs.layout.row_indices), torch.tensor(inputs.groups)

        words = self.words(self.dropout(vectors.flatten(1) * VECTOR_SCALE)) + self.shapes(shapes)
        x = (
            words[inputs.types]
            + self.states((states - self.mean) / self.standard_deviation)
            + self.tags(tags)
        )
        x = self.dropout(torch.zeros(len(gaps), WIDTH).index_copy(0, row_indices, x.float()))
        x = self.blocks(x + self.gaps(gaps))
        sums = torch.zeros(groups.max() + 1, WIDTH).index_add(0, groups, x[row_indices])
        pooled = self.pooled(
            torch.cat([x[row_indices], (sums / groups.bincount()[:, None])[groups]], 1)
        )
        x = self.last(x.index_add(0, row_indices, pooled))[row_indices]
        return self.output(self.dropout(x)) + self.teacher_tag_weight * nn.functional.one_hot(
            tags, len(TAG_SET)
        )

    def fit(
        self, gold_passages: list[dict], unlabeled_passages: list[dict], progress: ProgressCallback
    ) -> None:
        """Train on the gold passages, with a small fraction of unlabeled ones."""

        def compute_loss(step: int) -> torch.Tensor:
            random, passages = Random(step), []
            while sum(len(passage["states"]) for passage in passages) < BATCH_TOKENS:
                passages.append(
                    random.choice(
                        unlabeled_passages
                        if random.random() < UNLABELED_FRACTION
                        else gold_passages
                    )
                )
            tags = torch.from_numpy(
                EncodedCorpus([*map(build_document, passages)], LABELS, None).get_known_tags(
                    IGNORE_INDEX
                )
            )
            return nn.functional.cross_entropy(self(passages), tags, reduction="sum") / BATCH_TOKENS

        train_steps(self, compute_loss, STEP_COUNT, 2e-3, progress, decay=0.1, half=False)


@torch.no_grad()
def label_passages(
    passages: list[dict], scorer: ConvNetScorer, corrector: CorrectionNetwork | None
) -> list[dict]:
    """Return the passages with `spans`, and each token's top `tags` and their `probabilities`.

    A passage with gold spans keeps them, and they make up half of each probability.
    """
    labeled_passages = []
    for batch in batched(passages, 100, strict=False):
        texts, has_gold_spans = [passage["text"] for passage in batch], "gold_spans" in batch[0]
        docs = [*map(build_document, batch)] if has_gold_spans else [*map(Doc, texts)]
        tokens = (corpus := EncodedCorpus(docs, LABELS, None)).context.tokens
        scores = torch.from_numpy(scorer.compute_scores(tokens))
        scores = corrector([*batch]).lerp(scores, STUDENT_WEIGHT) if corrector else scores
        probabilities = scores.softmax(1)
        if has_gold_spans:
            entities, tags = [d.entities for d in docs], torch.from_numpy(corpus.get_known_tags(-1))
            gold_tags = nn.functional.one_hot(tags.clamp(0), len(TAG_SET)).float()
            probabilities = probabilities.lerp(gold_tags, (tags >= 0)[:, None] / 2)
        else:
            spans = decode_paragraph_spans(
                probabilities.log().numpy(), tokens, TAG_SET.build_constraints(), TAG_SET
            )
            entities = build_entities(texts, tokens, spans, LABELS)
        top_probabilities, top_tags = probabilities.topk(TOP_TAG_COUNT)
        columns = (
            np.split(x.numpy(), tokens.token_offsets[1:-1])
            for x in (top_tags.byte(), top_probabilities.half())
        )
        for passage, passage_entities, tags, tag_probabilities in zip(
            batch, entities, *columns, strict=True
        ):
            annotations = {
                "spans": [entity.key for entity in passage_entities],
                "tags": tags,
                "probabilities": tag_probabilities,
            }
            labeled_passages.append(
                {"text": passage["text"], "source": passage["source"], **annotations}
            )
    return labeled_passages
