"""Normalized values of dates, times and amounts."""

import random
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma import Entity
from onoma.text.expressions.spans import NUMERIC_LABELS
from onoma.text.expressions.values import compute_values

WEDNESDAY = date(2025, 1, 1)


def parse_texts(label, *texts, date_order=None, reference_date=None):
    entities = [Entity(0, len(text), label, text) for text in texts]
    return compute_values(entities, date_order, reference_date)


@pytest.mark.parametrize(
    ("date_format", "date_order"),
    [
        ("%Y-%m-%d", None),
        ("%Y/%m/%d", None),
        ("%d.%m.%Y", "dmy"),
        ("%m/%d/%Y", "mdy"),
        ("%d/%m/%y", "dmy"),
        ("%d-%b-%Y", None),
        ("%d %B %Y", None),
        ("%b. %d, %Y", None),
        ("%A, %B %d, %Y", None),
    ],
)
def test_compute_values_inverts_strftime(date_format, date_order):
    offsets = random.Random(0).sample(range(25_000), 200)
    dates = [date(1970, 1, 1) + timedelta(offset) for offset in offsets]
    texts = [value.strftime(date_format) for value in dates]
    assert parse_texts("DATE", *texts, date_order=date_order) == [d.isoformat() for d in dates]


@pytest.mark.parametrize("time_format", ["%H:%M", "%I:%M %p", "%I.%M%p"])
def test_compute_values_converts_clock_times(time_format):
    times = [datetime(2000, 1, 1) + timedelta(minutes=offset) for offset in range(0, 1440, 7)]
    actual = parse_texts("TIME", *(time.strftime(time_format) for time in times))
    assert actual == [time.strftime("%H:%M") for time in times]


@pytest.mark.parametrize(
    ("label", "text", "expected"),
    [
        ("DATE", "2024-02-29T08:15:00+05:30", "2024-02-29T08:15:00+05:30"),
        ("DATE", "2024-02-29T08:15:00Z", "2024-02-29T08:15:00Z"),
        ("DATE", "May 3, 2020 at 4 pm", "2020-05-03T16:00"),
        ("DATE", "the 3rd of May", "XXXX-05-03"),
        ("DATE", "Sept. 2001", "2001-09"),
        ("DATE", "1999", "1999"),
        ("DATE", "three years", "P3Y"),
        ("DATE", "05/05/2020", "2020-05-05"),
        ("DATE", "03/04/2025", None),
        ("DATE", "2023-02-29", None),
        ("DATE", "17/04/55", None),
        ("DATE", "yesterday", None),
        ("DATE", "1990-1995", None),
        ("TIME", "noon", "12:00"),
        ("TIME", "14:05 UTC", "14:05Z"),
        ("TIME", "90 minutes", "PT90M"),
        ("TIME", "3:30", None),
        ("TIME", "09:00-10:30", None),
        ("TIME", "13 pm", None),
        ("PERCENT", "4.5 per cent", 4.5),
        ("PERCENT", "-0,5 %", -0.5),
        ("PERCENT", "0%", 0),
        ("PERCENT", "one hundred and twenty-five percent", 125),
        ("PERCENT", "five six percent", None),
        ("PERCENT", "5-10%", None),
        ("QUANTITY", "about five kilometres", {"amount": 5, "unit": "km"}),
        ("QUANTITY", "1,200 km²", {"amount": 1200, "unit": "km2"}),
        ("QUANTITY", "60 miles per hour", {"amount": 60, "unit": "mph"}),
        ("QUANTITY", "-4 °C", {"amount": -4, "unit": "°C"}),
        ("QUANTITY", "5 mW", None),
        ("QUANTITY", "5 ms", None),
        ("MONEY", "€1.200", None),
        ("MONEY", "$5-10 million", None),
        ("MONEY", "20 pesos", None),
        ("PER", "1999", None),
    ],
)
def test_compute_values_normalizes_or_abstains(label, text, expected):
    assert parse_texts(label, text) == [expected]


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("$3.1 million", 3_100_000, "USD"),
        ("US$6.2bn", 6_200_000_000, "USD"),
        ("RM25 million", 25_000_000, "MYR"),
        ("￥0.7mn", 700_000, "JPY"),
        ("1.200,50 €", 1200.5, "EUR"),
        ("1\u202f200 EUR", 1200, "EUR"),
        ("CHF 1'200.50", 1200.5, "CHF"),
        ("Rs. 1,20,000", 120_000, "INR"),
        ("₹5 lakh crore", 5 * 10**12, "INR"),
        ("two million Australian dollars", 2_000_000, "AUD"),
        ("75 cents", 0.75, "USD"),
    ],
)
def test_compute_values_parses_money(text, amount, currency):
    assert parse_texts("MONEY", text) == [{"amount": amount, "currency": currency}]


def test_compute_values_takes_date_order_from_document():
    assert parse_texts("DATE", "03/04/2025", "14/03/2025")[0] == "2025-04-03"
    assert parse_texts("DATE", "03/04/2025", "03/14/2025")[0] == "2025-03-04"
    assert parse_texts("DATE", "03/04/2025", "03/14/2025", "14/03/2025")[0] is None


def test_compute_values_abstains_on_symbol_that_document_makes_ambiguous():
    assert parse_texts("MONEY", "$5", "A$7") == [None, {"amount": 7, "currency": "AUD"}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Yesterday", "2024-12-31"),
        ("last Wednesday", "2024-12-25"),
        ("last Monday", "2024-12-30"),
        ("last week", "2024-W52"),
        ("last month", "2024-12"),
        ("next year", "2026"),
        ("two days ago", "2024-12-30"),
        ("in 14 months", "2026-03"),
        ("next Friday", None),
        ("66 million years ago", None),
    ],
)
def test_compute_values_resolves_relative_dates(text, expected):
    assert parse_texts("DATE", text, reference_date=WEDNESDAY) == [expected]


FRAGMENTS = [*"0123456789 .,-/:$%'٣²", "may", "km", " million", " ago", " days", "pm", "a "]


@given(st.sampled_from(sorted(NUMERIC_LABELS)), st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_compute_values_gives_json_value_for_any_text(label, text):
    (actual,) = parse_texts(label, text, reference_date=WEDNESDAY)
    assert isinstance(actual, str | int | float | dict | None)
