"""The steps of redaction that Word documents and presentations share."""

import re
from collections.abc import Mapping
from typing import IO

from onoma.privacy.documents.ooxml.editor import MarkupEditor
from onoma.privacy.documents.ooxml.parts import Part, write_parts
from onoma.privacy.documents.plan import FileWriter

_CELL_RANGE = re.compile(r"!(\$[A-Z]{1,3}\$\d{1,7}(?::\$[A-Z]{1,3}\$\d{1,7})?)\Z")


def prepare_parts(parts: Mapping[str, Part], editor: MarkupEditor) -> FileWriter:
    """Add all unclaimed strings of `parts` to the plan, and return the writer of the package."""
    for part in parts.values():
        editor.add_paragraphs(part.root)
    for part in parts.values():
        if part.kind in ("chart", "chartEx"):
            # A chart is drawn from its cache. Its formulas name sheets of an omitted workbook.
            for formula in part.root.iter("{*}f", "{*}nf"):
                match = _CELL_RANGE.search(formula.text or "")
                formula.text = f"Sheet1!{match[1] if match else '$A$1'}"
                editor.claim_value(formula)
        editor.add_remaining_values(part.root)

    def write_document(stream: IO[bytes]) -> None:
        editor.apply_edits()
        write_parts(parts, stream)

    return write_document
