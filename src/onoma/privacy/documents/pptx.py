"""Redaction of PowerPoint presentations in place."""

from onoma.formats.base import InputFile
from onoma.formats.documents.ooxml.package import open_package
from onoma.privacy.documents.ooxml.document import prepare_parts
from onoma.privacy.documents.ooxml.editor import MarkupEditor
from onoma.privacy.documents.ooxml.parts import load_parts
from onoma.privacy.documents.plan import FileWriter, RedactionPlan


def prepare_pptx(source: InputFile, plan: RedactionPlan) -> FileWriter:
    """Plan the redaction of all slides, notes, layouts, charts and diagrams."""
    with open_package(source) as package:
        package.parse_main_part("presentation")
        parts = load_parts(package)
    return prepare_parts(parts, MarkupEditor(plan))
