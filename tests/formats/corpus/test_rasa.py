"""Rasa's training data in YAML."""

import pytest

import onoma
from onoma.core.errors import OnomaError

PREFIX = "nlu:\n- intent: travel\n  examples: |\n    - "


def test_read_rasa_removes_each_kind_of_markup(tmp_path):
    example = '[Ilse](PER) flew [NYC](LOC:New York) to [Kyoto]{"entity": "LOC", "role": "to"}'
    (tmp_path / "nlu.yml").write_text(PREFIX + example)
    [doc] = onoma.read(tmp_path / "nlu.yml")
    assert doc.text == "Ilse flew NYC to Kyoto"
    assert [(entity.text, entity.label, entity.meta) for entity in doc.entities] == [
        ("Ilse", "PER", None),
        ("NYC", "LOC", {"value": "New York"}),
        ("Kyoto", "LOC", {"role": "to"}),
    ]


def test_read_rasa_refuses_markup_without_a_label(tmp_path):
    (tmp_path / "nlu.yml").write_text(PREFIX + '[Kyoto]{"role": "to"}')
    with pytest.raises(OnomaError, match="not valid Rasa training data"):
        onoma.read(tmp_path / "nlu.yml")
