"""A tagger that adds coreference clusters and knowledge base links to another's entities."""

from collections.abc import Sequence
from copy import copy

import regex

from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc, Entity
from onoma.core.nested_artifacts import get_nested_artifact, list_nested_names, nest_artifact
from onoma.linking.coreference import CoreferenceResolver
from onoma.linking.linker import NIL_ENTRY, EntityLinker
from onoma.linking.mentions import UNTYPED_LABEL, detect_mentions
from onoma.linking.name_matching import group_name_variants, normalize_label, normalize_name_cached
from onoma.taggers.base import DocumentTagger, Tagger
from onoma.taggers.registry import RegisteredTagger, create_tagger

_GENERATION_SUFFIX = regex.compile(r",? (?:[JS]n?r|[JS]N?R|Junior|Senior(?! \p{Lu})|II|III|IV)\b")
_MAX_NAME_CHARACTERS = 300


def _include_suffix(text: str, entity: Entity) -> Entity:
    """Extend a person's name over a suffix such as "Jr" that follows it."""
    match = _GENERATION_SUFFIX.match(text, entity.end)
    if not match or normalize_label(entity.label) != "PER":
        return entity
    return entity._replace(end=match.end(), text=entity.text + match[0])


def _group_mentions(doc: Doc, linker: EntityLinker) -> tuple[list[Entity], list[int]]:
    """Return the mentions to link, and for each the index of the head whose link it takes."""
    if not linker.is_strict:
        return doc.entities, group_name_variants(doc.text, doc.entities)
    mentions = [_include_suffix(doc.text, entity) for entity in doc.entities]
    head_indices = group_name_variants(doc.text, mentions)
    first_indices: dict[tuple[str, ...], int] = {}
    for index, (mention, head_index) in enumerate(zip(mentions, head_indices, strict=True)):
        words = normalize_name_cached(mention.text[:_MAX_NAME_CHARACTERS])
        # A full name without the suffix may be the parent's.
        if (
            len(words) > 1
            and _GENERATION_SUFFIX.search(mentions[head_index].text[:_MAX_NAME_CHARACTERS])
            and not _GENERATION_SUFFIX.search(mention.text)
            and linker.index.find_exact_candidates(" ".join(words))
        ):
            head_indices[index] = first_indices.setdefault(words, index)
    return mentions, head_indices


def link_documents(docs: Sequence[Doc], linker: EntityLinker) -> list[Doc]:
    """Link entities to a knowledge base. All variants of a name take the link of the fullest.

    Returns:
        Copies of `docs` whose entities have the fields `kb_id` and `kb_score`.
    """
    groups = [_group_mentions(doc, linker) for doc in docs]
    head_docs = [
        Doc(doc.text, [mentions[index] for index in sorted(set(head_indices))])
        for doc, (mentions, head_indices) in zip(docs, groups, strict=True)
    ]
    candidates = linker.rank_candidates(head_docs)
    best_rows = candidates.select_best()
    entries = candidates.entries[best_rows].tolist()
    scores = candidates.probabilities[best_rows].round(4).tolist()
    links = (
        {
            "kb_id": None if entry == NIL_ENTRY else linker.index.get_entry_id(entry),
            "kb_score": score,
        }
        for entry, score in zip(entries, scores, strict=True)
    )
    linked_docs = []
    for doc, (_, head_indices) in zip(docs, groups, strict=True):
        links_by_head = {index: next(links) for index in sorted(set(head_indices))}
        entities = [
            entity.with_fields(**links_by_head[head_index])
            for entity, head_index in zip(doc.entities, head_indices, strict=True)
        ]
        linked_docs.append(doc.with_entities(entities))
    return linked_docs


def cluster_documents(docs: Sequence[Doc], resolver: CoreferenceResolver) -> list[Doc]:
    """Resolve coreference.

    Returns:
        Copies of `docs` whose entities have the field `cluster`. The pronouns and noun phrases that
        refer to an entity are in the document's field `mentions`.
    """
    mention_docs = [Doc(doc.text, detect_mentions(doc)) for doc in docs]
    predictions = resolver.predict_clusters(mention_docs)
    clustered_docs = []
    for doc, mention_doc, clusters in zip(docs, mention_docs, predictions, strict=True):
        assignments = list(zip(mention_doc.entities, clusters, strict=True))
        cluster_ids: dict[int, int] = {}
        entities = [
            mention.with_fields(cluster=cluster_ids.setdefault(cluster, len(cluster_ids)))
            for mention, cluster in assignments
            if mention.label != UNTYPED_LABEL
        ]
        clustered_doc = doc.with_entities(entities)
        clustered_doc.meta["mentions"] = [
            {
                "start": mention.start,
                "end": mention.end,
                "text": mention.text,
                "cluster": cluster_ids[cluster],
            }
            for mention, cluster in assignments
            if mention.label == UNTYPED_LABEL and cluster in cluster_ids
        ]
        clustered_docs.append(clustered_doc)
    return clustered_docs


class LinkingTagger(DocumentTagger, RegisteredTagger):
    """Gives a tagger's entities a `cluster` from `resolver`, a `kb_id` from `linker`, or both."""

    def __init__(
        self, tagger: Tagger, resolver: CoreferenceResolver | None, linker: EntityLinker | None
    ) -> None:
        self._tagger = tagger
        self._resolver = resolver
        self._linker = linker
        self.labels = tagger.labels
        self.broader, self.scripts = tagger.broader, tagger.scripts

    def tag(self, docs: Sequence[Doc]) -> list[Doc]:
        """Tag one batch, then cluster and link its entities."""
        tagged_docs = self._tagger.tag(docs)
        if self._resolver:
            tagged_docs = cluster_documents(tagged_docs, self._resolver)
        if self._linker:
            tagged_docs = link_documents(tagged_docs, self._linker)
        return tagged_docs

    def eager(self) -> Tagger:
        """Return a copy that wraps the eager variant of the tagger."""
        tagger = copy(self)
        tagger._tagger = self._tagger.eager()
        return tagger

    def to_model(self) -> ModelArtifact:
        """Return an artifact that nests the tagger, the resolver and the knowledge base."""
        artifact = ModelArtifact("resolved", {})
        nest_artifact(artifact, "tagger", self._tagger.to_model())
        if self._resolver:
            nest_artifact(artifact, "coreference", self._resolver.model)
        if self._linker:
            nest_artifact(artifact, "kb", self._linker.model)
        return artifact


def load_linking_tagger(artifact: ModelArtifact) -> LinkingTagger:
    """Create the tagger of an artifact of kind "resolved"."""
    names = list_nested_names(artifact)
    tagger = create_tagger(get_nested_artifact(artifact, "tagger"))
    resolver = None
    if "coreference" in names:
        resolver = CoreferenceResolver(get_nested_artifact(artifact, "coreference"))
    linker = EntityLinker(get_nested_artifact(artifact, "kb")) if "kb" in names else None
    return LinkingTagger(tagger, resolver, linker)
