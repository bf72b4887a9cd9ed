"""Quotation of the text around a span."""

import pytest

from onoma.text.quotation import quote_after, quote_before


@pytest.mark.parametrize(
    ("side", "expected_before", "expected_after"),
    [
        ("", "", ""),
        ("\n one\r\n two\t", "one two ", " one two"),
        (" eleven" * 20 + " ", "…" + "eleven " * 11, " eleven" * 11 + "…"),
        ("林" * 100, "…" + "林" * 80, "林" * 80 + "…"),
        (" one \r\n\r\n two " * 9, "two ", " one"),
    ],
    ids=range(5),
)
def test_quote_cuts_at_word_boundaries(side, expected_before, expected_after):
    text = f"{side}Oslo{side}"
    assert quote_before(text, len(side)) == expected_before
    assert quote_after(text, len(side) + 4) == expected_after
