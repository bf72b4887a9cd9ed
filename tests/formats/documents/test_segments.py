"""Locations of the entities in an extracted text."""

from hypothesis import given
from hypothesis import strategies as st

from onoma import Doc, Entity
from onoma.formats.base import InputFile
from onoma.formats.documents.segments import CONTINUATION, build_document, split_segments


@given(st.lists(st.tuples(st.text("abé", min_size=1), st.booleans()), min_size=1))
def test_build_document_locates_every_character(pages):
    segments = [
        (text + CONTINUATION * is_continued, {"page": number})
        for number, (text, is_continued) in enumerate(pages, 1)
    ]
    doc = build_document(segments, InputFile("a.pdf"))
    entities = [Entity(i, i + 1, "X") for i, item in enumerate(doc.text) if not item.isspace()]
    actual = [entity.meta["location"]["page"] for entity in doc.with_entities(entities).entities]
    assert actual == [number for number, (text, _) in enumerate(pages, 1) for _ in text]
    assert build_document(split_segments(doc), InputFile("a.pdf")).text == doc.text


def test_with_entities_keeps_other_metadata():
    doc = build_document([("Olu", {}), ("Mira", {"page": 2})], InputFile("a.pdf"))
    entities = [Entity(0, 3, "PER"), Entity(5, 9, "PER", meta={"kb_id": "Q1"})]
    actual = [entity.meta for entity in doc.with_entities(entities).entities]
    assert actual == [None, {"kb_id": "Q1", "location": {"page": 2}}]


def test_with_entities_adds_no_location_to_plain_text():
    assert Doc("Olu").with_entities([Entity(0, 3, "PER")]).entities[0].meta is None


def test_tagger_keeps_locations_through_filters(bundled):
    segments = [("It rained.", {"page": 1}), ("Mira Holt left Lisbon.", {"page": 2})]
    (actual,) = bundled.pipe([build_document(segments, InputFile("a.pdf"))], labels="PER")
    assert [(item.text, item.meta) for item in actual.entities] == [
        ("Mira Holt", {"location": {"page": 2}})
    ]
