"""Escapes in WebAnno TSV."""

import onoma
from onoma import Doc, Entity


def test_write_escapes_only_backslash_and_controls_in_sentence_text(tmp_path):
    text = "a_b [2]; c|d * e->f \\t\tg\x01h Olu"
    doc = Doc(
        text,
        [Entity(len(text) - 3, len(text), "PER", "Olu")],
        sentences=[[(0, 3), (len(text) - 3, len(text))]],
    )
    onoma.write([doc], tmp_path / "a.tsv", "webanno")
    expected = "#Text=a_b [2]; c|d * e->f \\\\t\\tg\\\x01h Olu\n"
    assert expected in (tmp_path / "a.tsv").read_text()
    (actual,) = onoma.read(tmp_path / "a.tsv")
    assert (actual.text, actual.entities) == (text, doc.entities)
