"""Feature extraction for a batch of texts, shared by training and tagging."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc, Entity
from onoma.core.errors import ConfigError
from onoma.core.nested_artifacts import get_nested_artifact, list_nested_names
from onoma.core.tagset import TagSet
from onoma.modeling.features.context_attributes import (
    CONTEXT_ANCHORS,
    CONTEXT_ATTRIBUTES,
    TokenContext,
)
from onoma.modeling.features.lookup_tables import TABLE_KIND, LookupTable
from onoma.modeling.features.stacking import compute_majority_labels, encode_entity_tags
from onoma.modeling.features.templates import (
    SPAN_ANCHORS,
    FeatureTemplates,
    collect_attribute_names,
)
from onoma.modeling.features.word_attributes import WORD_ATTRIBUTES, WordAttributeEncoder
from onoma.taggers.gazetteer import GazetteerTagger
from onoma.taggers.registry import create_tagger
from onoma.text.tokenizer import TokenBatch

if TYPE_CHECKING:
    from onoma.modeling.scorers.language_model import LanguageModelFeatures
    from onoma.taggers.open_type import OpenTypeTagger

_TABLE_KINDS = TABLE_KIND, "language"
GAZETTEER_PART = "lists"
"""The name of the nested artifact that holds the gazetteer."""
NETWORK_PART = "network"
"""The name of the nested artifact that holds the pretrained network."""
OPTIONAL_ATTRIBUTES = (
    "list",
    "listword",
    "guess",
    "pos",
    "chunk",
    "rules",
    "base",
    "clusters",
    "vectors",
)
"""Attributes whose templates are skipped when the model lacks their source."""
EntitiesByTagger = Mapping[str, Sequence[Sequence[Entity]]]
"""Precomputed entities of each text, by the name of a nested tagger."""


class FeatureBatch(NamedTuple):
    """The attributes and dense inputs of a batch of tokens.

    Attributes:
        context: The tokens and their context attributes.
        values: int64, shape (tokens, attribute columns).
        dense: int8, shape (tokens, inputs), from the networks and the tables, if any.
    """

    context: TokenContext
    values: Array
    dense: Array | None


def _load_table(artifact: ModelArtifact) -> LookupTable | LanguageModelFeatures:
    if artifact.kind == TABLE_KIND:
        return LookupTable(artifact)
    from onoma.modeling.scorers.language_model import LanguageModelFeatures

    return LanguageModelFeatures(artifact)


class Featurizer:
    """Computes attribute columns, dense inputs and feature keys.

    Args:
        artifact: Has the settings `features`, `span_features` and `pretrained`, and nests the
            feature sources: a gazetteer, a network, tables and other taggers.

    Attributes:
        block_widths: The number of dense inputs from each source, in column order.
        columns: The columns of `FeatureBatch.values` that hold each attribute.
        taggers: The nested taggers whose tags are attributes, by name. An open-type tagger also
            supplies dense inputs.

    Raises:
        ConfigError: A template is invalid, or no template is usable.
    """

    def __init__(self, artifact: ModelArtifact) -> None:
        self.artifact = artifact
        features, span_features, block_names = (
            [str(item) for item in artifact.get_setting(name, list)]
            for name in ("features", "span_features", "pretrained")
        )
        self._load_sources(block_names)

        requested = collect_attribute_names(features + span_features)
        available = list(CONTEXT_ATTRIBUTES)
        for name in self.taggers:
            available += [name, f"{name}_majority"]
        if self.gazetteer:
            available += ["list", "listword"]
        if self.pretrained:
            available.append("guess")
        self._word_encoder = WordAttributeEncoder(requested)
        self._contextual_names = [name for name in available if name in requested]
        table_column_names = [
            name for name, table in self._tables.items() for _ in range(table.column_count)
        ]
        known_names = (*WORD_ATTRIBUTES, *available, *self._tables, *OPTIONAL_ATTRIBUTES)
        self.columns: dict[str, list[int]] = {name: [] for name in known_names}
        column_names = self._word_encoder.names + self._contextual_names + table_column_names
        for column, name in enumerate(column_names):
            self.columns[name].append(column)

        self.templates = FeatureTemplates(features, self.columns, ("", *CONTEXT_ANCHORS))
        self.span_templates = FeatureTemplates(span_features, self.columns, SPAN_ANCHORS)
        if not self.templates.conjunctions:
            raise ConfigError(
                "The recipe has no feature that can be used. Add templates to its setting features."
            )

    def _load_sources(self, block_names: Sequence[str]) -> None:
        artifact = self.artifact
        parts = {name: get_nested_artifact(artifact, name) for name in list_nested_names(artifact)}
        self.gazetteer = (
            GazetteerTagger(parts.pop(GAZETTEER_PART)) if GAZETTEER_PART in parts else None
        )
        self.pretrained = None
        self.block_widths: dict[str, int] = {}
        if NETWORK_PART in parts:
            from onoma.modeling.scorers.convnet_features import ConvNetFeatures

            self.pretrained = ConvNetFeatures(parts.pop(NETWORK_PART), block_names)
            for name, width in self.pretrained.block_widths.items():
                self.block_widths[f"pretrained {name}"] = width
        self._tables = {
            name: _load_table(part) for name, part in parts.items() if part.kind in _TABLE_KINDS
        }
        self.block_widths |= {
            name: table.width for name, table in self._tables.items() if table.width
        }
        self.taggers = {
            name: create_tagger(part) for name, part in parts.items() if name not in self._tables
        }
        self._open_type_taggers = {
            name: cast("OpenTypeTagger", tagger)
            for name, tagger in self.taggers.items()
            if parts[name].kind == "open_type"
        }
        for name, tagger in self._open_type_taggers.items():
            for block_name, width in tagger.measure_block_widths().items():
                self.block_widths[f"{name} {block_name}"] = width

    def __call__(
        self, texts: list[str], tokens: TokenBatch, predictions: EntitiesByTagger | None = None
    ) -> FeatureBatch:
        """Compute the attributes and dense inputs of a batch.

        Args:
            texts: The texts.
            tokens: Their tokens.
            predictions: Entities to use instead of running the nested taggers of these names.
        """
        context = TokenContext(tokens)
        source_values = {}
        dense_blocks: list[Array] = []
        if self.pretrained:
            dense_blocks, best_tags = self.pretrained(context)
            source_values["guess"] = best_tags + 1
        if self.gazetteer:
            starts, ends, label_sets, source_values["listword"] = self.gazetteer.find_matches(
                tokens
            )
            source_values["list"] = TagSet(()).encode(starts, ends, label_sets, len(tokens))
        tagger_blocks: list[Array] = []
        for name, tagger in self.taggers.items():
            if name in self._open_type_taggers:
                blocks, tags = self._open_type_taggers[name].compute_dense_inputs(context)
                tagger_blocks += blocks
            else:
                entities = (predictions or {}).get(name) or tagger.find(list(map(Doc, texts)))
                tags = encode_entity_tags(tokens, entities, tagger.labels)
            source_values[name] = tags + 1
            if f"{name}_majority" in self._contextual_names:
                source_values[f"{name}_majority"] = compute_majority_labels(tags, context) + 1

        columns = [self._word_encoder(tokens, context.exact_keys, context.folded_keys)]
        columns += [
            source_values[name] if name in source_values else getattr(context, name)
            for name in self._contextual_names
        ]
        for table in self._tables.values():
            table_columns, table_inputs = table(context)
            columns.append(table_columns)
            dense_blocks.append(table_inputs)
        dense_blocks += tagger_blocks
        values = np.ascontiguousarray(np.column_stack(columns))
        return FeatureBatch(context, values, np.hstack(dense_blocks) if self.block_widths else None)

    def compute_anchors(self, batch: FeatureBatch) -> Array:
        """Return the tokens that template offsets are relative to.

        Returns:
            int64, shape (tokens, anchors). Each token's own index, followed by the token that each
            of `CONTEXT_ANCHORS` points to if the templates use any of them.
        """
        token_indices = np.arange(len(batch.values))
        used_anchors = self.templates.anchors
        if used_anchors == {""}:
            return token_indices[:, None]
        anchor_columns = [
            batch.context.find_anchor_tokens(anchor) if anchor in used_anchors else token_indices
            for anchor in CONTEXT_ANCHORS
        ]
        return np.column_stack([token_indices, *anchor_columns])

    def compute_keys(self, batch: FeatureBatch) -> Array:
        """Return the feature keys of each token: int64, shape (tokens, templates)."""
        return self.templates.compute_keys(
            batch.values, batch.context.sentence_indices, self.compute_anchors(batch)
        )

    def compute_span_keys(self, batch: FeatureBatch, starts: Array, ends: Array) -> Array:
        """Return the feature keys of each token span: int64, shape (spans, span templates)."""
        anchors = np.column_stack([starts, ends - 1])
        return self.span_templates.compute_keys(
            batch.values, batch.context.sentence_indices, anchors
        )
