"""Values through `onoma.load`."""

import pytest

import onoma

TEXT = "The bill of $6.2bn, sent on 03/04/2025, was paid yesterday."


def test_load_with_values_adds_values_and_survives_saving(tmp_path):
    onoma.load(values=True, date_order="dmy", reference_date="2025-05-01").save(tmp_path / "model")
    actual = [(e.text, e.meta["value"]) for e in onoma.load(tmp_path / "model")(TEXT).entities]
    assert actual == [
        ("$6.2bn", {"amount": 6_200_000_000, "currency": "USD"}),
        ("03/04/2025", "2025-04-03"),
        ("yesterday", "2025-04-30"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"date_order": "dmy"}, "only with `values`"),
        ({"values": True, "date_order": "ymd"}, "dmy or mdy"),
        ({"values": True, "reference_date": "1 May"}, "YYYY-MM-DD"),
    ],
)
def test_load_rejects_invalid_value_options(options, message):
    with pytest.raises(onoma.ConfigError, match=message):
        onoma.load(**options)
