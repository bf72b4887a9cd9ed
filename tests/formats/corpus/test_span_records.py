"""doccano's and Prodigy's records."""

import json

import pytest

import onoma
from formats.samples import ENTITIES, TEXT, format_record, list_entities, list_keys
from onoma import Notice, OnomaError


def test_doccano_offsets_count_utf16_units(read_content, tmp_path):
    docs = read_content("a.jsonl", format_record(text="😀 Mira", label=[[3, 7, "PER"]]))
    assert list_keys(docs) == [(2, 6, "PER")]
    onoma.write(docs, tmp_path / "b.jsonl", "doccano")
    assert json.loads((tmp_path / "b.jsonl").read_text("utf-8"))["label"] == [[3, 7, "PER"]]
    with pytest.warns(Notice, match="code points"):
        assert list_entities(
            read_content("a.jsonl", format_record(text="😀 Mira left", label=[[2, 6, "PER"]]))
        ) == [("Mira", "PER")]


def test_read_requires_annotator_on_disagreement(read_content):
    annotations = [
        {"label": "PER", "start_offset": 0, "end_offset": 4 + 5 * user, "user": user}
        for user in (0, 1)
    ]
    with pytest.raises(OnomaError, match="`annotator="):
        read_content("a.jsonl", format_record(text=TEXT, annotations=annotations))
    assert (
        list_entities(
            read_content(
                "a.jsonl", format_record(text=TEXT, annotations=annotations), annotator="1"
            )
        )
        == ENTITIES[:1]
    )


def test_read_keeps_only_accepted_prodigy_answers(read_content):
    content = "".join(
        format_record(text=TEXT, spans=[{"start": 0, "end": 9, "label": "PER"}], answer=answer)
        for answer in ("reject", "accept", "ignore")
    )
    with pytest.warns(Notice, match="line 1: skipped.*2 times"):
        assert list_entities(read_content("a.jsonl", content)) == ENTITIES[:1]
