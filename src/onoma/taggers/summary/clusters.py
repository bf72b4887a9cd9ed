"""Aggregation of a corpus's entity mentions into distinct entities."""

from collections import Counter
from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from onoma.core.document import Doc, Entity
from onoma.linking.name_matching import NUMERIC_LABELS, group_name_variants, normalize_name_cached
from onoma.taggers.summary.contexts import MAX_CONTEXTS, MentionContext, update_contexts
from onoma.taggers.summary.cooccurrence import find_cooccurrences


class EntityIdentity(NamedTuple):
    """The name, label and knowledge base entry of an `EntityCluster`."""

    name: str
    label: str
    kb_id: str | None = None


@dataclass
class EntityCluster:
    """The mentions of one entity in a corpus.

    Attributes:
        kb_id: The knowledge base entry, if the mentions are linked.
        names: Mention counts by the fullest name that the entity has in the mention's document.
        labels: Mention counts by label.
        variants: Mention counts by text.
        documents: Mention counts by document id, file or number.
        occurs_with: For each other entity, the number of passages that mention both: within 200
            characters and ten mentions of each other, in one paragraph.
        contexts: Up to three quoted mentions, from different documents where there are several.
    """

    kb_id: str | None = None
    names: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    variants: Counter[str] = field(default_factory=Counter)
    documents: Counter[str] = field(default_factory=Counter)
    occurs_with: Counter[EntityIdentity] = field(default_factory=Counter)
    contexts: list[MentionContext] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The most frequent full name."""
        return max(self.names, key=self.names.__getitem__)

    @property
    def label(self) -> str:
        """The most frequent label."""
        return max(self.labels, key=self.labels.__getitem__)

    @property
    def mentions(self) -> int:
        """The number of mentions."""
        return self.variants.total()

    @property
    def identity(self) -> EntityIdentity:
        """This entity's key in the `occurs_with` of other entities."""
        kb_id = None if self.kb_id is None else str(self.kb_id)
        return EntityIdentity(self.name, self.label, kb_id)


def _get_cluster_key(entity: Entity, fullest: Entity, kb_id: object) -> Hashable:
    if kb_id is not None:
        return str(kb_id)
    is_numeric = entity.label in NUMERIC_LABELS
    name_key = entity.text.lower() if is_numeric else normalize_name_cached(fullest.text)
    return fullest.label, name_key or fullest.text


def _record_mention(
    cluster: EntityCluster, doc: Doc, entity: Entity, fullest: Entity, document_id: str
) -> None:
    cluster.names[" ".join(fullest.text.split())] += 1
    cluster.labels[entity.label] += 1
    cluster.variants[" ".join(entity.text.split())] += 1
    cluster.documents[document_id] += 1
    if len(cluster.documents) <= MAX_CONTEXTS:
        update_contexts(cluster.contexts, doc, entity, document_id)


def summarise(docs: Iterable[Doc]) -> list[EntityCluster]:
    """Group the mentions in tagged documents by the entity that they refer to.

    Mentions are grouped by `kb_id` if they have one, and else by label and fullest name.

    Args:
        docs: Documents with entities. They are read once, and not kept.

    Returns:
        One cluster for each entity, in descending order of mention count.
    """
    clusters: list[EntityCluster] = []
    indices_by_key: dict[Hashable, int] = {}
    pair_counts: Counter[tuple[int, int]] = Counter()
    for number, doc in enumerate(docs, 1):
        document_id = str(doc.meta.get("id", doc.meta.get("file", doc.origin or number)))
        fullest_indices = group_name_variants(doc.text, doc.entities)
        mentions = []
        for entity, fullest_index in zip(doc.entities, fullest_indices, strict=True):
            fullest = doc.entities[fullest_index]
            kb_id = (entity.meta or {}).get("kb_id")
            key = _get_cluster_key(entity, fullest, kb_id)
            index = indices_by_key.setdefault(key, len(clusters))
            if index == len(clusters):
                clusters.append(EntityCluster(kb_id))
            _record_mention(clusters[index], doc, entity, fullest, document_id)
            mentions.append((entity.start, entity.end, index))
        pair_counts.update(find_cooccurrences(doc.text, mentions))

    identities = [cluster.identity for cluster in clusters]
    for (first, second), count in pair_counts.items():
        if identities[first] != identities[second]:
            clusters[first].occurs_with[identities[second]] += count
            clusters[second].occurs_with[identities[first]] += count
    return sorted(clusters, key=lambda cluster: (-cluster.mentions, cluster.name))


def filter_clusters(clusters: list[EntityCluster], labels: Container[str]) -> list[EntityCluster]:
    """Return the clusters that have one of `labels`, with `occurs_with` restricted likewise."""
    selected = [cluster for cluster in clusters if cluster.label in labels]
    if len(selected) == len(clusters):
        return clusters

    def filter_counts(counts: Counter[EntityIdentity]) -> Counter[EntityIdentity]:
        return Counter({other: count for other, count in counts.items() if other.label in labels})

    return [
        replace(cluster, occurs_with=filter_counts(cluster.occurs_with)) for cluster in selected
    ]
