import datetime
from itertools import count

import pytest

import onoma
from onoma import Doc, InputError
from onoma.core.document import Origin


def redact_column(name, values, tagger, **options):
    docs = [Doc("", meta={name: value}) for value in values]
    return [doc.meta[name] for doc in onoma.redact(docs, tagger, **options)]


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("ssn", 219099999, "[NATIONAL_ID]"),
        ("dateOfBirth", datetime.date(1980, 2, 3), "[BIRTH_DATE]"),
        ("First Name", " Hope ", " [PER] "),
        ("zip", "N/A", "N/A"),
        ("zip", None, None),
        ("day", "2024-01-03", "2024-01-03"),
        ("id", 2025550143, 2025550143),
        ("created_at", 1700000000, 1700000000),
        ("weight", 0.731289455102, 0.731289455102),
        ("other", "4111111111111111", "[CREDIT_CARD]"),
        (
            "address",
            {"line1": "Rose Cottage", "type": "home"},
            {"line1": "[ADDRESS]", "type": "home"},
        ),
        ("other", 4111111111111111.0, "[CREDIT_CARD].0"),
        ("words", ["late", "a@b.no", "fee"], ["late", "[EMAIL]", "fee"]),
        ("name", {"first": "Hope"}, {"first": "[PER]"}),
        ("customer", {"plan": "gold"}, {"plan": "gold"}),
        (
            "user",
            "how do I reset the thing on the left side",
            "how do I reset the thing on the left side",
        ),
    ],
)
def test_redact_classifies_field_by_name(tagger, name, value, expected):
    assert redact_column(name, [value], tagger) == [expected]


def test_redact_classifies_column_by_values(make_tagger):
    tagger = make_tagger("Mira Holt", "Tom Berg")
    actual = redact_column("c3", ["hope long", "Mira Holt", "", "Tom Berg"], tagger)
    assert actual == ["[PER]", "[PER]", "", "[PER]"]
    actual = redact_column("c3", ["open", "Mira Holt", "closed", "closed"], tagger)
    assert actual == ["open", "[PER]", "closed", "closed"]


def test_redact_keeps_long_number_among_short_ones(tagger):
    values = ["12", "2025550143", "4800"]
    assert redact_column("c3", values, tagger) == values


def test_redact_streams_table_and_remembers_column_label(tagger, monkeypatch):
    monkeypatch.setattr("onoma.privacy.redactor.RECORD_WINDOW_CHARACTERS", 2000)
    docs = (Doc("", meta={"c3": f"u{i}@b.no" if i < 30 else "hope"}) for i in count())
    redacted = onoma.redact(docs, tagger)
    assert {next(redacted).meta["c3"] for _ in range(200)} == {"[EMAIL]"}


def test_redact_gives_all_rows_the_same_distinct_headers(tagger):
    meta = {"a@b.no": "1", "c@d.no": "2", "Holt": "3", "e@f.no": "Mira Holt"}
    docs = [
        Doc(text, meta=meta, origin=Origin("a.csv", 2, "text", 0)) for text in ("", "Mira Holt")
    ]
    expected = {"[EMAIL]": "1", "[EMAIL] (2)": "2", "[PER]": "3", "e@f.no": "Mira Holt"}
    assert [doc.meta for doc in onoma.redact(docs, tagger, keep=["e@f.no"])] == [expected] * 2


def test_redact_keeps_values_whose_keys_become_equal(tagger):
    doc = onoma.redact(Doc("", meta={"to": {"a@b.no": 1, "c@d.no": 2, "[EMAIL]": None}}), tagger)
    assert doc.meta == {"to": {"[EMAIL] (2)": 1, "[EMAIL] (3)": 2, "[EMAIL]": None}}


def test_redact_hides_fragments_in_annotations(tagger):
    meta = {
        "tokens": ["Mira", "Ho", "##lt", "rang", "555", "-", "010", "-", "4477"],
        "spans": [{"start": 15, "text": "010"}],
        "labels": ["urgent"],
    }
    assert onoma.redact(Doc("Mira Holt rang 555-010-4477", meta=meta), tagger).meta == {
        "tokens": ["[PER]", "[TOKEN]", "##[TOKEN]", "rang", *["[PHONE]", "-"] * 2, "[PHONE]"],
        "spans": [{"start": 15, "text": "[PHONE]"}],
        "labels": ["urgent"],
    }


def test_redact_rejects_deep_nesting(tagger):
    value = []
    for _ in range(500):
        value = [value]
    with pytest.raises(InputError, match="levels deep"):
        onoma.redact(Doc("", meta={"tree": value}), tagger)


def test_redact_keeps_ordinary_keys_with_bundled_tagger():
    names = ["Qty", "SKU", "Desc", "OrderQty", "Unit Price", "DOB", "Status", "first_name"]
    doc = onoma.redact(Doc("", meta=dict.fromkeys([*names, "Ngozi Okafor"])))
    assert list(doc.meta) == [*names, "[PER]"]
