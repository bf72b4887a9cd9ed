"""Rendering of entities for people to read."""

import pytest

import onoma
from onoma import Doc, Entity


def test_repr_html_marks_entities_and_escapes_text():
    html = Doc("<i>Mira", [Entity(3, 7, '"><x')])._repr_html_()
    assert ">Mira</mark>" in html and "<i>" not in html and "<x" not in html


@pytest.mark.parametrize("format", ["html", "terminal"])
def test_write_shows_entity_location(tmp_path, format):
    entity = Entity(0, 4, "PER", meta={"location": {"page": 3, "part": "comment"}})
    onoma.write([Doc("Mira", [entity])], tmp_path / "out", format)
    assert "PER (page 3, comment)" in (tmp_path / "out").read_text("utf-8")
