"""Label Studio's tasks."""

import pytest

from formats.samples import build_result, format_task, list_entities, list_keys
from onoma import Notice, OnomaError


def test_parse_task_accepts_code_points_and_utf16(read_content):
    for start in (2, 3):
        assert list_keys(
            read_content(
                "a.json", format_task(build_result(start, start + 4, "Mira"), text="😀 Mira")
            )
        ) == [(2, 6, "PER")]
    with pytest.raises(OnomaError, match="record 1: the span 0-4 says 'Mira'"):
        read_content("a.json", format_task(build_result(0, 4, "Mira"), text="😀 Mira"))


def test_parse_task_skips_other_results_and_cancelled_annotations(read_content):
    note = {"type": "textarea", "value": {"text": ["a note"]}}
    assert list_entities(read_content("a.json", format_task(note, build_result(0, 4, "Mira")))) == [
        ("Mira", "PER")
    ]
    with pytest.warns(Notice, match="not annotated"):
        assert (
            read_content("a.json", format_task(build_result(0, 4, "Mira"), was_cancelled=True))
            == []
        )
