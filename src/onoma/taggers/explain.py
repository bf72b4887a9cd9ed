"""Attribution of a linear model's entities to their features."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array
from onoma.core.batching import WINDOW_CHARACTERS
from onoma.core.document import Entity
from onoma.core.errors import ConfigError, InputError
from onoma.modeling.features.stacking import align_entities_to_tokens
from onoma.modeling.features.templates import TemplateAtom
from onoma.modeling.features.word_attributes import ATTRIBUTE_FUNCTIONS
from onoma.taggers.base import Tagger
from onoma.taggers.composite.ensemble import EnsembleTagger
from onoma.taggers.linear import LinearTagger
from onoma.text.matching.predicates import compute_word_shape
from onoma.text.tokenizer import tokenize

_TAGS_PER_LABEL = 4
_ATTRIBUTE_FORMATTERS: dict[str, Callable[..., object]] = {
    "word": str,
    "lower": str.lower,
    "shape": compute_word_shape,
    **ATTRIBUTE_FUNCTIONS,
    **{f"prefix{size}": lambda word, size=size: word[:size].lower() for size in range(1, 5)},
    **{f"suffix{size}": lambda word, size=size: word[-size:].lower() for size in range(1, 5)},
}


class Explanation(NamedTuple):
    """The contribution of each feature to an entity's margin over its best alternative.

    Attributes:
        entity: The predicted entity.
        rival: The best other label for the same span, or None for no entity.
        features: Feature names and contributions, by descending magnitude. They sum to the margin.
    """

    entity: Entity
    rival: str | None
    features: list[tuple[str, float]]

    def lines(self, top: int) -> list[str]:
        """Format the entity and its `top` largest contributions as lines of text."""
        entity = self.entity
        heading = f"{entity.text} ({entity.start}-{entity.end}): {entity.label} {entity.score:.2f}"
        rows = (f"  {weight:+6.2f}  {name}" for name, weight in self.features[:top])
        return [f"{heading}, against {self.rival or 'no entity'}", *rows]


class _TextExplainer:
    """Holds the features, scores and predicted tags of one text."""

    def __init__(self, tagger: LinearTagger, text: str, entities: list[Entity]) -> None:
        tokens = tokenize([text])
        self._tagger = tagger
        self._batch = tagger.featurizer([text], tokens)
        self._words = tokens.get_words(np.arange(len(tokens)))
        self._sentence_indices = self._batch.context.sentence_indices.tolist()
        self._features = tagger.compute_features(self._batch)
        self._scores = tagger.compute_scores(self._batch)
        self._sequence_offsets = set(tagger.compute_sequence_offsets(self._batch).tolist())
        self.spans = align_entities_to_tokens(tokens, [entities], tagger.labels)
        self._tags = tagger.tagset.encode(*self.spans, len(tokens))
        self._describe_atom_cached = cache(self._describe_atom)

    def explain_span(self, entity: Entity, start: int, end: int, label: int) -> Explanation:
        """Explain the entity that covers the tokens from `start` to `end`."""
        tagger = self._tagger
        token_indices = np.arange(start, end)
        tags = self._tags[start:end]
        # Alternative 0 is no entity, and alternative i + 1 is label i.
        alternatives = [np.zeros_like(tags)]
        alternatives += [
            tags + _TAGS_PER_LABEL * (other - label) for other in range(len(tagger.labels))
        ]
        boundary_tag = len(tagger.tagset)
        previous_tag = boundary_tag if start in self._sequence_offsets else self._tags[start - 1]
        next_tag = boundary_tag if end in self._sequence_offsets else self._tags[end]
        transition_scores = [
            tagger.transitions[[previous_tag, *path], [*path, next_tag]].sum()
            for path in alternatives
        ]
        emission_scores = [self._scores[token_indices, path].sum() for path in alternatives]
        total_scores = np.array(emission_scores) + transition_scores
        total_scores[label + 1] = -np.inf
        rival = int(total_scores.argmax())

        contributions: Counter[str] = Counter()
        contributions["transitions"] = transition_scores[label + 1] - transition_scores[rival]
        for token, tag, rival_tag in zip(range(start, end), tags, alternatives[rival], strict=True):
            self._add_token_contributions(contributions, token, tag, rival_tag)
        features = [(name, float(weight)) for name, weight in contributions.items() if weight]
        features.sort(key=lambda feature: -abs(feature[1]))
        return Explanation(entity, tagger.labels[rival - 1] if rival else None, features)

    def _add_token_contributions(
        self, contributions: Counter[str], token: int, tag: int, rival_tag: int
    ) -> None:
        tagger, featurizer = self._tagger, self._tagger.featurizer
        contributions["bias"] += tagger.bias[tag] - tagger.bias[rival_tag]
        feature_ids = self._features[token]
        margins: Array = tagger.weights[feature_ids, tag] - tagger.weights[feature_ids, rival_tag]
        for atoms, margin in zip(featurizer.templates.conjunctions, margins.tolist(), strict=True):
            if margin:
                name = " & ".join([self._describe_atom_cached(atom, token) for atom in atoms])
                contributions[name] += margin
        if tagger.dense_weights is not None and self._batch.dense is not None:
            terms = (
                tagger.dense_weights[tag] - tagger.dense_weights[rival_tag]
            ) * self._batch.dense[token]
            blocks = np.split(terms, np.cumsum([*featurizer.block_widths.values()])[:-1])
            for name, block in zip(featurizer.block_widths, blocks, strict=True):
                contributions[f"{name} of {self._words[token]}"] += block.sum()

    def _describe_atom(self, atom: TemplateAtom, token: int) -> str:
        name = f"{atom.attribute}[{atom.offset}]" if atom.offset else atom.attribute
        if atom.anchor:
            return f"{name}@{atom.anchor}"
        if atom.attribute == "bias":
            return name
        index = token + atom.offset
        sentence_indices = self._sentence_indices
        if not 0 <= index < len(self._words) or sentence_indices[index] != sentence_indices[token]:
            return f"{name}=(edge)"
        word = self._words[index]
        formatter = _ATTRIBUTE_FORMATTERS.get(atom.attribute)
        return f"{name}={formatter(word)}" if formatter else f"{name} of {word}"


def explain(tagger: Tagger, text: str) -> list[Explanation]:
    """Explain each entity that a linear chain model predicts by the weights of its features.

    Args:
        tagger: A linear chain model. For a stack, or a model with added types, the entities of its
            first linear chain model are explained.
        text: A text of at most 20,000 characters.

    Returns:
        One explanation for each entity, in order of start offset.

    Raises:
        ConfigError: `tagger` has no linear chain model.
        InputError: `text` is too long.
    """
    parts = tagger.taggers if isinstance(tagger, EnsembleTagger) else [tagger]
    linear = next((part for part in parts if type(part) is LinearTagger and part.is_chain), None)
    if linear is None:
        raise ConfigError(
            "Only a linear chain model can be explained. Set `model` to one that was trained with "
            "a recipe such as default, crf or perceptron."
        )
    if len(text) > WINDOW_CHARACTERS:
        raise InputError(
            f"The text has {len(text):,} characters, and a text to explain may have "
            f"{WINDOW_CHARACTERS:,}. Pass an excerpt."
        )
    entities = linear(text).entities
    if not entities:
        return []
    explainer = _TextExplainer(linear, text, entities)
    return [
        explainer.explain_span(entity, start, end, label)
        for entity, start, end, label in zip(entities, *explainer.spans, strict=True)
    ]
