"""The text of paragraphs, which Office files store in runs. Readers and redactors share it."""

import re
from collections.abc import Iterator

from lxml import etree

from onoma.formats.documents.ooxml.package import XmlElement, get_local_name, match_any_namespace

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
"""The character that each empty element denotes."""
_RUN_TAGS = match_any_namespace(" ".join(["p", "t", *_CHARACTERS]))
_DELETION_TAGS = match_any_namespace("del moveFrom cellDel")
_PHONETIC_TAGS = match_any_namespace("rt rPh")
_HEADER_CODE = re.compile(r'(&(?:"[^"]*"|\d+|K[\dA-Fa-f+-]{6}|.))', re.DOTALL)
SHEET_HEADER_TAGS = match_any_namespace(
    "oddHeader oddFooter evenHeader evenFooter firstHeader firstFooter"
)


def remove_element(element: XmlElement) -> None:
    """Remove an element from its parent, if it has one."""
    if (parent := element.getparent()) is not None:
        parent.remove(element)


def remove_deleted_text(root: XmlElement) -> None:
    """Accept the tracked deletions below `root`, and remove phonetic guides, which split words."""
    for element in list(root.iter(_DELETION_TAGS)):
        properties = element.getparent()
        owner_name = get_local_name(properties.tag)
        properties.remove(element)
        if owner_name == "trPr":
            remove_element(properties.getparent())
        elif owner_name == "tcPr":
            etree.strip_elements(properties.getparent(), "{*}r")
        elif owner_name == "rPr" and get_local_name(properties.getparent().tag) == "pPr":
            _merge_into_next_paragraph(properties.getparent())
    for element in list(root.iter(_PHONETIC_TAGS)):
        element.clear()


def _merge_into_next_paragraph(properties: XmlElement) -> None:
    """Apply the deletion of the paragraph mark that `properties` belongs to."""
    paragraph = properties.getparent()
    following = None if paragraph is None else paragraph.getnext()
    if following is not None and following.tag == paragraph.tag:
        index = 0 if following.find("{*}pPr") is None else 1
        following[index:index] = [child for child in paragraph if child is not properties]
        remove_element(paragraph)


def collect_runs(container: XmlElement) -> tuple[list[XmlElement], list[str]]:
    """Return the text elements of a paragraph or a rich string, and the text of each.

    Those of a nested paragraph, which belongs to a text box, are excluded.
    """
    elements, texts = [], []
    has_nested_paragraph = False
    for element in container.iterdescendants(_RUN_TAGS):
        name = get_local_name(element.tag)
        if name == "p":
            has_nested_paragraph = True
        elif has_nested_paragraph and next(element.iterancestors("{*}p")) is not container:
            continue
        elif name == "t":
            elements.append(element)
            texts.append(element.text or "")
        elif name != "tab" or not element.keys():  # With attributes, it defines a tab stop.
            elements.append(element)
            texts.append(_CHARACTERS[name])
    return elements, texts


def get_text(container: XmlElement) -> str:
    """Return the text of a paragraph or a rich string."""
    return "".join(collect_runs(container)[1])


def iterate_paragraphs(root: XmlElement) -> Iterator[XmlElement]:
    """Iterate over the paragraphs below `root`, including those of tables and text boxes."""
    return root.iter("{*}p")


def split_sheet_header(header: str) -> list[tuple[list[str], list[str]]]:
    """Split a sheet's page header or footer into its left, center and right sections.

    Returns:
        For each section, its formatting codes, such as `&B`, and the text that follows each.
    """
    first_text, *pieces = _HEADER_CODE.split(header)
    sections = [([""], [first_text])]
    for code, text in zip(pieces[::2], pieces[1::2], strict=True):
        if code in ("&L", "&C", "&R"):
            sections.append(([], []))
        sections[-1][0].append("" if code == "&&" else code)
        sections[-1][1].append(f"&{text}" if code == "&&" else text)
    return sections
