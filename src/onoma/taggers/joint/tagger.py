"""A base tagger proposes spans, and a joint decoder selects spans, labels and links together."""

from collections.abc import Sequence

import numpy as np

from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc, Entity
from onoma.core.nested_artifacts import get_nested_artifact
from onoma.linking.linker import NIL_ENTRY, EntityLinker
from onoma.taggers.joint.candidates import SpanProposals, build_joint_candidates
from onoma.taggers.joint.decoders import JOINT_DECODERS
from onoma.taggers.linear import LinearTagger
from onoma.taggers.registry import RegisteredTagger
from onoma.taggers.token_tagger import TokenSpans, build_entities
from onoma.text.tokenizer import TokenBatch, tokenize

# These limits do not apply to the spans on the base tagger's best path.
MAX_PROPOSAL_TOKENS = 10
MIN_PROPOSAL_PROBABILITY = 0.01


def propose_spans(tagger: LinearTagger, texts: list[str], tokens: TokenBatch) -> SpanProposals:
    """Propose the tagger's entities and other probable spans.

    A span's probability is estimated as the minimum of the marginals of its tags.

    Args:
        tagger: The base tagger.
        texts: The texts of a batch.
        tokens: Their tokens, at least one.
    """
    lattice = tagger.build_lattice(tagger.featurizer(texts, tokens))
    marginals = lattice.compute_marginals()
    begin, inside, end, single = (marginals[:, position::4] for position in (1, 2, 3, 4))
    best_starts, best_ends, _ = tagger.tagset.decode(lattice.find_best_path())
    best_lengths = best_ends - best_starts
    max_length = max(MAX_PROPOSAL_TOKENS, best_lengths.max(initial=0))
    is_predicted = np.zeros((len(tokens), max_length), bool)
    is_predicted[best_starts, best_lengths - 1] = True
    continues_sequence = np.ones((len(tokens) + 1, 1))
    continues_sequence[lattice.offsets] = 0

    # Row i is for the span that starts at token i: complete, or as the prefix of a longer one.
    span_probabilities, prefix_probabilities = single, begin
    columns_by_length = []
    for last_offset in range(min(max_length, len(tokens))):
        if last_offset:
            prefix_probabilities = prefix_probabilities[:-1] * continues_sequence[last_offset:-1]
            span_probabilities = np.minimum(prefix_probabilities, end[last_offset:])
            prefix_probabilities = np.minimum(prefix_probabilities, inside[last_offset:])
        is_best = is_predicted[: len(span_probabilities), last_offset]
        is_probable = span_probabilities.sum(1) > MIN_PROPOSAL_PROBABILITY
        (starts,) = ((is_probable & (last_offset < MAX_PROPOSAL_TOKENS)) | is_best).nonzero()
        columns_by_length.append(
            (starts, starts + last_offset + 1, span_probabilities[starts], is_best[starts])
        )

    columns = [np.concatenate(parts) for parts in zip(*columns_by_length, strict=True)]
    order = np.lexsort((columns[1], columns[0]))
    starts, ends, probabilities, is_best = (column[order] for column in columns)
    spans = TokenSpans(starts, ends, probabilities.argmax(1), probabilities.max(1))
    docs = list(map(Doc, texts, build_entities(texts, tokens, spans, tagger.labels), strict=True))
    return SpanProposals(docs, starts, ends, probabilities, is_best)


class JointTagger(RegisteredTagger):
    """Recognizes and links jointly. It uses no windows, since all mentions of a text interact."""

    def __init__(self, artifact: ModelArtifact) -> None:
        self._base_tagger = LinearTagger(get_nested_artifact(artifact, "first"))
        self._linker = EntityLinker(get_nested_artifact(artifact, "kb"))
        method = artifact.get_setting("method", str)
        if method not in JOINT_DECODERS:
            raise artifact.make_corrupt_error(f"its method {method!r} is unknown")
        self.labels = self._base_tagger.labels
        self._artifact = artifact
        self._decoder = JOINT_DECODERS[method]
        self._weights = artifact.get_float_array("weights", *self._decoder.weight_shape)

    def find(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        """Predict entities with a `kb_id`, and with a `cluster` if the decoder resolves them."""
        texts = [doc.text for doc in docs]
        predictions: list[list[Entity]] = [[] for _ in docs]
        tokens = tokenize(texts)
        if not len(tokens):
            return predictions
        proposals = propose_spans(self._base_tagger, texts, tokens)
        if not len(proposals.starts):
            return predictions
        candidates = build_joint_candidates(proposals, self._linker)
        rows, probabilities, clusters = self._decoder.decode(candidates, self._weights)
        entities = candidates.list_entities()
        text_indices = candidates.compute_text_indices()
        scores = probabilities.clip(0, 1).round(4).tolist()
        cluster_ids_by_text: list[dict[int, int]] = [{} for _ in texts]
        for index, (row, score) in enumerate(zip(rows, scores, strict=True)):
            span = candidates.options.groups[row]
            entry = candidates.entries[row]
            meta: dict[str, object] = {
                "kb_id": None if entry == NIL_ENTRY else self._linker.index.get_entry_id(entry)
            }
            if clusters is not None:
                cluster_ids = cluster_ids_by_text[text_indices[span]]
                meta["cluster"] = cluster_ids.setdefault(clusters[index], len(cluster_ids))
            label = self.labels[candidates.labels[row]]
            entity = entities[span]._replace(label=label, score=score, meta=meta)
            predictions[text_indices[span]].append(entity)
        return predictions

    def to_model(self) -> ModelArtifact:
        """Return the artifact that the tagger was created from."""
        return self._artifact
