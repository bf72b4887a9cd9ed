"""Encoding of entities as token tags."""

import pytest

import onoma
from formats.samples import DOC, NESTED_DOC, write_and_read
from onoma import Doc, Entity, Notice


@pytest.mark.parametrize("scheme", ["iob1", "iob2", "bioes", "bilou", "bmes"])
def test_encode_tags_round_trips_each_scheme(tmp_path, scheme):
    doc = Doc("gave Mira Tomas Holt", [Entity(5, 9, "PER"), Entity(10, 20, "PER")])
    assert write_and_read([doc], "conll", tmp_path, scheme=scheme)[0].entities == doc.entities
    with pytest.warns(Notice, match=r"merge with an adjacent one \(2\)"):
        onoma.write(doc, tmp_path / "io.conll", scheme="io")


def test_tokenized_document_splits_token_at_entity_boundary(tmp_path):
    with pytest.warns(Notice, match=r"split at an entity boundary \(1\)"):
        (doc,) = write_and_read([Doc("Velmside shops", [Entity(0, 4, "LOC")])], "conll", tmp_path)
    assert (doc.text, doc.entities[0].text) == ("Velm side shops", "Velm")


def test_encode_tags_keeps_longer_entity_and_reports_loss(tmp_path):
    with pytest.warns(Notice, match=r"overlap a longer one \(1\)"):
        assert write_and_read([NESTED_DOC], "conllu", tmp_path)[0].entities == DOC.entities
