"""In-place redaction of HTML: text nodes, attributes and style sheets."""

# ruff: noqa: SIM905

import re
from collections.abc import Callable, Iterator
from typing import IO

import regex
from selectolax.lexbor import LexborHTMLParser, LexborNode

from onoma.formats.base import InputFile
from onoma.formats.documents.html_page import BLOCK_TAGS, check_nesting, decode_html
from onoma.privacy.documents.plan import FileWriter, PlannedText, RedactionPlan, report_removal

_REMOVED_ELEMENTS = {
    **dict.fromkeys(("img", "picture", "image", "svg", "canvas"), "an image"),
    **dict.fromkeys(("script", "template", "xml"), "a script or its data"),
    **dict.fromkeys(
        "applet audio embed frame iframe noembed noframes object source track video".split(),
        "an embedded object",
    ),
}
_LAYOUT_ATTRIBUTES = frozenset(
    "align bgcolor border cellpadding cellspacing class clear color cols colspan dir face for "
    "height hspace http-equiv id lang media method name property rel role rows rowspan scope size "
    "span start target type valign vspace width xmlns".split()
)
"""Tagging their values would break the formatting, so only known names are hidden in them."""
_PROSE_ATTRIBUTES = frozenset({"alt", "aria-label", "placeholder", "title"})
_FLAG_ATTRIBUTES = frozenset(
    "checked disabled hidden multiple nowrap open readonly required reversed selected".split()
)
_STANDARD_ATTRIBUTES = frozenset({"content", "href", "style", "value"}).union(
    _LAYOUT_ATTRIBUTES, _PROSE_ATTRIBUTES, _FLAG_ATTRIBUTES
)
_MAX_STANDARD_TAG_ID = 1000
"""Lexbor numbers the standard tags from 0, and identifies any other by its memory address."""
_MARKUP_NAME = re.compile(r"[a-z][a-zA-Z0-9:_-]*")
_OPAQUE_VALUE = re.compile(
    r"(?i:\s*(?:data|javascript|cid):.*)|[A-Za-z0-9+/]{40,}+={0,2}", re.DOTALL
)
_CSS_TOKEN = re.compile(
    r"""/\*(?:.*?\*/|.*)|(?P<url>(?i:url|image-set)\((?:"[^"]*+"|'[^']*+'|[^)])*+\)?)"""
    r"""|(?P<font>(?i:font(?:-family)?)\s*+:[\w\s"',./%-]*+)"""
    r"""|(?P<quote>["'])(?P<string>(?:\\.|(?!(?P=quote))[^\\\n])*+)(?P=quote)?""",
    re.DOTALL,
)
_CSS_SPECIAL_CHARACTER = re.compile(r"""["'<\n]""")
_WORD_BOUNDARY = regex.compile(r"\p{Ll}[\p{Lu}\d]")
_WHITESPACE = re.compile(r"[ \t\r\n\f]+")
_MAX_FIELD_NAME_LENGTH = 40

_Edit = Callable[[], None]


def prepare_html(source: InputFile, plan: RedactionPlan) -> FileWriter:
    """Prepare a page, which is written in UTF-8."""
    render_markup = prepare_markup(decode_html(source), source, plan)

    def write_html(stream: IO[bytes]) -> None:
        stream.write(render_markup().encode())

    return write_html


def prepare_markup(markup: str, source: InputFile, plan: RedactionPlan) -> Callable[[], str]:
    """Add the strings of `markup` to `plan`, and return a function that gives the redacted page."""
    check_nesting(markup, source)
    tree = LexborHTMLParser(markup)
    page = _PageEditor(source, plan)
    assert tree.root and tree.head
    page.plan_tree(tree.root)
    doctype = "<!DOCTYPE html>\n" if re.search(r"(?i)<!doctype", markup[:2000]) else ""

    def render_markup() -> str:
        assert tree.root
        for edit in page.edits:
            edit()
        # Serializing the root omits the comments and the identifiers that surround it.
        output = tree.root.html or ""
        return doctype + re.sub(r"<head\b[^>]*>", r'\g<0><meta charset="utf-8">', output, count=1)

    return render_markup


def _iterate_children(node: LexborNode) -> Iterator[LexborNode]:
    child = node.first_child
    while child is not None:
        next_child = child.next
        yield child
        child = next_child


class _PageEditor:
    """Removes what cannot be inspected, and collects the edits to make after detection."""

    def __init__(self, source: InputFile, plan: RedactionPlan) -> None:
        self.edits: list[_Edit] = []
        self._source = source
        self._plan = plan
        self._paragraph: list[LexborNode | None] = []
        """The text nodes of the current paragraph, with None for a line break."""
        self._field_names: dict[int, str] = {}

    def plan_tree(self, root: LexborNode) -> None:
        """Visit every node without recursion, as pages can nest deeply."""
        stack: list[tuple[Iterator[LexborNode], bool, str | None]] = [(iter([root]), True, None)]
        while stack:
            children, is_block, field = stack[-1]
            node = next(children, None)
            if node is None:
                if is_block:
                    self._plan_paragraph(field)
                stack.pop()
            elif node.is_text_node:
                self._paragraph.append(node)
            elif self._plan_element(node):
                is_block = node.tag in BLOCK_TAGS
                if is_block:
                    self._plan_paragraph(field)
                field = self._field_names.get(node.mem_id, None if node.tag == "table" else field)
                stack.append((_iterate_children(node), is_block, field))

    def _plan_element(self, node: LexborNode) -> bool:
        """Remove or plan a node other than text, and return whether to visit its children."""
        tag = node.tag or ""
        if not node.is_element_node:
            self._source.add_notice(0, "removed a comment in HTML")
        elif tag in _REMOVED_ELEMENTS:
            report_removal(self._source, _REMOVED_ELEMENTS[tag])
            self._paragraph.append(None)
        elif not (tag == "meta" and "charset" in (node.html or "").lower()):
            self._plan_attributes(node)
            if tag == "br":
                self._paragraph.append(None)
            elif tag == "table":
                self._name_cells(node)
            elif tag == "style":
                render_css = self._plan_css(node.text())
                self.edits.append(lambda: _replace_content(node, render_css()))
            if node.tag_id > _MAX_STANDARD_TAG_ID:
                self.edits.append(lambda: self._check_tag_name(node, tag))
            return tag != "style"
        node.decompose()
        return False

    def _check_tag_name(self, node: LexborNode, tag: str) -> None:
        """Remove the tags of an element that is unescaped text, such as `<mira@example.org>`."""
        if not self._is_safe_name(tag):
            node.unwrap(delete_empty=True)

    def _is_safe_name(self, name: str) -> bool:
        return (
            bool(_MARKUP_NAME.fullmatch(name)) and self._plan.known_names.hide_names(name) == name
        )

    def _name_cells(self, table: LexborNode) -> None:
        """Use the column's heading, or else the first of two cells, as each cell's field name."""
        headings: list[str] = []
        for section in table.iter():
            for row in section.iter():
                cells = list(row.iter())
                if cells and all(cell.tag == "th" for cell in cells):
                    headings = list(map(_get_field_name, cells))
                elif len(headings) == len(cells):
                    self._field_names.update(
                        (cell.mem_id, name) for cell, name in zip(cells, headings, strict=True)
                    )
                elif len(cells) == 2:
                    self._field_names[cells[1].mem_id] = _get_field_name(cells[0])

    def _plan_paragraph(self, field: str | None) -> None:
        nodes, self._paragraph = self._paragraph, []
        if not any(node and not node.is_empty_text_node for node in nodes):
            return
        runs: list[str] = []
        owners: list[LexborNode | None] = []
        for node in nodes:
            run = (node.text_content or "") if node else "\n"
            if node and "\n" in run and not _is_preformatted(node):
                run = _WHITESPACE.sub(" ", run)
            if runs and _WORD_BOUNDARY.match(runs[-1][-1:] + run[:1]):
                runs.append(" ")
                owners.append(None)
            runs.append(run)
            owners.append(node)
        planned = self._plan.add_runs(runs, field)

        def replace_runs() -> None:
            for node, run, new_run in zip(owners, runs, planned.redact_runs(), strict=True):
                if node and new_run != run:
                    node.replace_with(new_run) if new_run else node.decompose()

        self.edits.append(replace_runs)

    def _plan_attributes(self, node: LexborNode) -> None:
        attributes = node.attributes
        renderers: dict[str, Callable[[], str]] = {}
        for name, value in attributes.items():
            if name.startswith("on") or _OPAQUE_VALUE.fullmatch(value or ""):
                report_removal(self._source, "a script or encoded data in an attribute")
            elif name == "style":
                renderers[name] = self._plan_css(value or "")
            elif value or name in _FLAG_ATTRIBUTES:
                renderers[name] = self._plan_attribute(name, value or "", attributes)

        def replace_attributes() -> None:
            for name, value in attributes.items():
                is_standard = name in _STANDARD_ATTRIBUTES
                if name not in renderers or not (is_standard or self._is_safe_name(name)):
                    del node.attrs[name]
                elif (new_value := renderers[name]()) != (value or ""):
                    node.attrs[name] = new_value

        if attributes:
            self.edits.append(replace_attributes)

    def _plan_attribute(
        self, name: str, value: str, attributes: dict[str, str | None]
    ) -> Callable[[], str]:
        hide_names = self._plan.known_names.hide_names
        is_style_sheet = name == "href" and attributes.get("rel") == "stylesheet"
        if name in _LAYOUT_ATTRIBUTES or is_style_sheet or attributes.get("name") == "viewport":
            return lambda: hide_names(value)
        if name in _PROSE_ATTRIBUTES:
            return self._plan.add_text(value).redact_text
        field = name.removeprefix("data-")
        if name in ("value", "content"):
            field = attributes.get("name") or attributes.get("property") or field
        planned = self._plan.add_text(value, field)
        return lambda: hide_names(planned.redact_text())

    def _plan_css(self, css: str) -> Callable[[], str]:
        """Remove comments and URLs from a style sheet, and plan its strings."""
        strings: dict[str, PlannedText] = {}
        for match in _CSS_TOKEN.finditer(css):
            if match["url"]:
                report_removal(self._source, "an image or font in a style sheet")
            elif match["string"]:
                strings[match["string"]] = self._plan.add_text(match["string"])

        def replace_token(match: re.Match[str]) -> str:
            planned = strings.get(match["string"])
            if planned and planned.replacements:
                return f'"{_CSS_SPECIAL_CHARACTER.sub(" ", planned.redact_text())}"'
            return "none" if match["url"] else match[0] if match["font"] or match["quote"] else ""

        return lambda: self._plan.known_names.hide_names(_CSS_TOKEN.sub(replace_token, css))


def _replace_content(style: LexborNode, css: str) -> None:
    if style.first_child:
        style.first_child.replace_with(css.replace("</", "<\\/") or " ")


def _get_field_name(cell: LexborNode) -> str:
    """Return the text of a cell if it is short and has no nested table, and else ""."""
    if any(child.tag == "table" for child in cell.iter()):
        return ""
    text = cell.text().strip().rstrip(":")
    return text if len(text) <= _MAX_FIELD_NAME_LENGTH else ""


def _is_preformatted(node: LexborNode) -> bool:
    """Check the nearest ancestors for an element in which line breaks are visible."""
    ancestor = node.parent
    for _ in range(8):
        if ancestor is None:
            break
        if ancestor.tag in ("pre", "textarea") or ": pre" in (
            ancestor.attrs.sget("style") if ancestor.is_element_node else ""
        ).replace(":pre", ": pre"):
            return True
        ancestor = ancestor.parent
    return False
