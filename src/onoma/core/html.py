"""Rendering of one document as an HTML fragment."""

import html
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from onoma.core.pages import read_static_file

_HUES = (265, 205, 135, 30, 330, 55, 170, 0)
_COLOR_INDICES = {"PER": 0, "ORG": 1, "LOC": 2, "NORP": 3, "MISC": 3, "PRODUCT": 4, "EVENT": 7}
_COLOR_INDICES |= {"WORK": 4, "DATE": 5, "TIME": 5, "MONEY": 6, "PERCENT": 6, "QUANTITY": 6}


class RenderableEntity(Protocol):
    """The fields of `Entity` that rendering reads."""

    @property
    def start(self) -> int: ...  # noqa: D102
    @property
    def end(self) -> int: ...  # noqa: D102
    @property
    def label(self) -> str: ...  # noqa: D102
    @property
    def score(self) -> float | None: ...  # noqa: D102
    @property
    def meta(self) -> Mapping[str, Any] | None: ...  # noqa: D102


class RenderableDocument[EntityType: RenderableEntity](Protocol):
    """The fields of `Doc` that rendering reads. `Doc` imports this module to display itself."""

    @property
    def text(self) -> str: ...  # noqa: D102
    @property
    def entities(self) -> Sequence[EntityType]: ...  # noqa: D102


def get_color_index(label: str) -> int:
    """Return a stable color index from 0 to 7 for `label`."""
    return _COLOR_INDICES.get(label, zlib.crc32(label.encode(errors="replace")) % len(_HUES))


def get_hue(label: str) -> int:
    """Return the hue of `label` in degrees, for the CSS variable `--hue`."""
    return _HUES[get_color_index(label)]


def describe_entity(entity: RenderableEntity) -> str:
    """Format an entity's label, cluster and knowledge-base ID, as in `PER #0 → Q7`."""
    meta = entity.meta or {}
    description = entity.label
    if meta.get("cluster") is not None:
        description += f" #{meta['cluster']}"
    if meta.get("kb_id") is not None:
        description += f" → {meta['kb_id']}"
    return description


def split_by_entities[EntityType: RenderableEntity](
    doc: RenderableDocument[EntityType],
) -> Iterator[tuple[str, EntityType | None]]:
    """Yield consecutive segments of the text, each with its entity or None.

    An entity's segment excludes any text that an earlier entity already covers.
    """
    position = 0
    for entity in sorted(doc.entities, key=lambda entity: (entity.start, entity.end)):
        start = max(position, entity.start)
        yield doc.text[position:start], None
        position = max(position, entity.end)
        yield doc.text[start:position], entity
    yield doc.text[position:], None


def render_html(
    doc: RenderableDocument[RenderableEntity],
    describe: Callable[[RenderableEntity], str] = describe_entity,
) -> str:
    """Render a document as an `<article>` element, for a page that includes entities.css.

    Args:
        doc: The document.
        describe: Returns the caption of an entity.
    """
    parts = []
    for segment, entity in split_by_entities(doc):
        if entity is None:
            parts.append(html.escape(segment))
        else:
            label, score = html.escape(describe(entity)), entity.score
            title = label if score is None else f"{label} {score:.2f}"
            parts.append(
                f'<mark data-label="{label}" title="{title}" '
                f'style="--hue:{get_hue(entity.label)}">{html.escape(segment)}</mark>'
            )
    classes = "onoma tex2jax_ignore mathjax_ignore"  # Notebooks would parse $ as math.
    return f'<article class="{classes}" dir="auto">{"".join(parts)}</article>\n'


def render_notebook_html(doc: RenderableDocument[RenderableEntity]) -> str:
    """Render a document as a self-contained fragment with its style sheet."""
    return f"<style>{read_static_file('onoma.core', 'entities.css')}</style>{render_html(doc)}"
