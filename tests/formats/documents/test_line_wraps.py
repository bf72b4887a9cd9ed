"""Reconstruction of paragraphs from printed lines."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma.formats.documents.line_wraps import DELETED, unwrap_lines

FULL_LINE = "The committee heard a long statement from"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{FULL_LINE} Ana\r\nRuiz today.", f"{FULL_LINE} Ana Ruiz today."),
        (f"Report\r\n{FULL_LINE}", f"Report\n\n{FULL_LINE}"),
        ("Ana Ruiz\r\nTom Reed", "Ana Ruiz\n\nTom Reed"),
        (f"{FULL_LINE}\r\n• Ana", f"{FULL_LINE}\n\n• Ana"),
        (f"{FULL_LINE} ana@\r\nexample.org", f"{FULL_LINE} ana@example.org"),
        ("Alexan\x02der", "Alexander"),
        ("Jean\x02Luc", "Jean-Luc"),
        ("Oslo\x02based", "Oslo-based"),
        ("Ki\x02moon and Ki-moon", "Ki-moon and Ki-moon"),
        ("SIE\x02MENS and SIEMENS", "SIEMENS and SIEMENS"),
    ],
)
def test_unwrap_lines_restores_paragraphs(text, expected):
    assert unwrap_lines(text).replace(DELETED, "") == expected


@given(st.lists(st.sampled_from(["\r\n", "\x02", "-", " ", "Ana", "ruiz.", FULL_LINE])))
def test_unwrap_lines_keeps_offsets(pieces):
    text = "".join(pieces)
    pairs = zip(text, unwrap_lines(text), strict=True)
    assert all(before == after for before, after in pairs if before.isalpha())
