"""The summary's web page, whose script renders the entities from embedded JSON."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from onoma.core.html import get_hue
from onoma.core.pages import render_json_element, render_page
from onoma.taggers.summary.clusters import EntityCluster, EntityIdentity

_MAX_FALLBACK_ROWS = 200


def _serialize_cluster(
    cluster: EntityCluster, indices: Mapping[EntityIdentity, int]
) -> dict[str, Any]:
    name, label, kb_id = cluster.identity
    return {
        "name": name,
        "label": label,
        "kbId": kb_id,
        "mentions": cluster.mentions,
        "variants": cluster.variants.most_common(),
        "documents": cluster.documents.most_common(),
        "neighbors": [
            (indices[other], count)
            for other, count in cluster.occurs_with.most_common()
            if other in indices
        ],
        "contexts": [
            (context.before, context.mention, context.after, context.source)
            for context in cluster.contexts
        ],
    }


def _render_fallback_table(clusters: Sequence[EntityCluster]) -> Iterator[str]:
    """Render the most frequent entities for a viewer that runs no script, such as a preview."""
    shown = clusters[:_MAX_FALLBACK_ROWS]
    yield (
        f"<noscript><p>These are {len(shown):,} of {len(clusters):,} entities. Search, contexts "
        "and connections need JavaScript.</p>\n<table><tr><th>Name<th>Label<th>Mentions\n"
    )
    for cluster in shown:
        name, label = escape(cluster.name), escape(cluster.label)
        yield f'<tr><td dir="auto">{name}<td>{label}<td>{cluster.mentions:,}\n'
    yield "</table></noscript>\n"


def render_summary_page(clusters: Sequence[EntityCluster]) -> Iterator[str]:
    """Yield the parts of a self-contained page for `clusters`, which are in display order."""
    indices: dict[EntityIdentity, int] = {}
    for index, cluster in enumerate(clusters):
        indices.setdefault(cluster.identity, index)
    entities = [_serialize_cluster(cluster, indices) for cluster in clusters]
    hues = [(label, get_hue(label)) for label in sorted({identity.label for identity in indices})]
    yield render_page("onoma.taggers.summary", "summary.html")
    yield from _render_fallback_table(clusters)
    yield render_json_element("summary-data", {"entities": entities, "hues": hues})
