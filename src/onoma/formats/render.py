"""Writers that highlight entities in their text, as an HTML page or for a terminal."""

import html
import os
from collections.abc import Iterable, Iterator, Mapping

from onoma.core.document import Doc, format_location
from onoma.core.files import CONTROL_CHARACTER, open_text_output
from onoma.core.html import (
    RenderableEntity,
    describe_entity,
    get_color_index,
    render_html,
    split_by_entities,
)
from onoma.core.pages import render_page
from onoma.formats.base import OutputFile

_ANSI_BACKGROUND_COLORS = (183, 117, 114, 216, 218, 186, 116, 210)


def _describe_with_location(entity: RenderableEntity) -> str:
    """Format an entity's caption, as in `PER (page 3)`."""
    location = (entity.meta or {}).get("location")
    if location and isinstance(location, Mapping):
        return f"{describe_entity(entity)} ({format_location(location)})"
    return describe_entity(entity)


def write_html(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write one self-contained HTML page with the entities highlighted."""
    with open_text_output(target.path) as stream:
        stream.write(render_page("onoma.formats", "documents.html"))
        for doc in docs:
            if "file" in doc.meta:
                stream.write(f"<h2>{html.escape(str(doc.meta['file']))}</h2>\n")
            stream.write(render_html(doc, _describe_with_location))


def escape_for_terminal(text: str) -> str:
    """Return `text` with backslash escapes in place of terminal control characters."""
    return CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], text)


def _render_for_terminal(doc: Doc, use_color: bool) -> Iterator[str]:
    if "file" in doc.meta:
        yield f"==> {escape_for_terminal(str(doc.meta['file']))} <==\n"
    for segment, entity in split_by_entities(doc):
        if entity is None:
            yield escape_for_terminal(segment)
        elif use_color:
            style = f"\x1b[38;5;16;48;5;{_ANSI_BACKGROUND_COLORS[get_color_index(entity.label)]}m"
            description = escape_for_terminal(_describe_with_location(entity))
            yield f"{style}{escape_for_terminal(segment)} \x1b[1m{description}\x1b[0m"
        else:
            yield escape_for_terminal(f"[{segment} {_describe_with_location(entity)}]")
    if not doc.text.endswith("\n"):
        yield "\n"


def write_terminal(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write the texts with entities in color on a terminal, and in brackets elsewhere."""
    with open_text_output(target.path, allow_escapes=True) as stream:
        use_color = stream.isatty() and not os.environ.get("NO_COLOR")
        for doc in docs:
            stream.writelines(_render_for_terminal(doc, use_color))
