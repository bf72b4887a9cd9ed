import pytest

from onoma.taggers.pii.cues import Cue, CueStrength, classify_field_name, find_cue


@pytest.mark.parametrize(
    ("expected", "names"),
    [
        ("PER", ["name", "first_name", "Patient's Name", "SURNAME", "Prénom", "cardholder"]),
        ("BIRTH_DATE", ["dob", "dateOfBirth", "Date of Birth", "D.O.B."]),
        ("ADDRESS", ["street", "billing_address", "Address Line 2", "Straße"]),
        ("IP_ADDRESS", ["ip_address", "clientIP"]),
        ("PHONE", ["Phone No.", "contact number", "mobile2"]),
        ("ID", ["customer_id", "Employee #", "userId"]),
        ("REFERENCE", ["order_id"]),
        (None, ["", "id", "note", "product_name", "contact", "phone_type", "job_id", "user_agent"]),
    ],
)
def test_classify_field_name_returns_label(expected, names):
    assert [classify_field_name(name) for name in names] == [expected] * len(names)


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        ("my account number is ", Cue("BANK_ACCOUNT", CueStrength.EXPLICIT)),
        ("account ", Cue("BANK_ACCOUNT", CueStrength.ADJACENT)),
        ("the passport that I lost was ", Cue("PASSPORT", CueStrength.NEARBY)),
        ("I lost my passport. Then ", None),
    ],
)
def test_find_cue_grades_distance(context, expected):
    assert find_cue(context + "123", len(context)) == expected
