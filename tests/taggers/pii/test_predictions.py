import pytest

import onoma


def redact_identifiers(text):
    return onoma.redact(text, policy="identifiers")


@pytest.mark.parametrize(
    "text",
    [
        "The Lessee shall pay the Lessor.",
        "BILL OF LADING\nShipper: Pacific Rim Exports Inc.",
        "Bill To: Accounts Payable Department",
        "Allergies: Penicillin, Latex\nBlood Pressure: 120/80\nCPT Code: 99213",
        "No evidence of Parkinson's disease.",
        "Loan Amount: 1250000",
        '{"created_at": 1710412800, "total_cents": 1299900}',
        "password: ${DB_PASSWORD}\nbind: 0.0.0.0",
        '<Order xmlns="http://www.w3.org/2001/XMLSchema-instance">',
        "Next Meeting: 10 June, Conference Room 2",
        "Quote Number: Q-558812",
        "secret_key = <your-secret-key>\nretry_backoff = 1.5",
    ],
)
def test_identifiers_policy_keeps_form_vocabulary(text):
    assert redact_identifiers(text) == text


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("Signature: {}, Trustee", "Mark Young"),
        ("Department: Sales\n{} Trustee", "Thibault Ferrand"),
        ("Bill To: {}", "48 Larch Road"),
        ("The Lessee, {}, agrees.", "Rosendo Casares"),
        ("{}'s disease has progressed.", "Helen"),
        ("The card was sent to {}.", "Акордна 75, 85210 селище Перещепине"),
        ("Total: {}", "2065550142"),
        ("password: {}", "${DB}x91!"),
        ("See {} now", "http://www.w3.org/People/iroth"),
    ],
)
def test_identifiers_policy_hides_value_beside_form_vocabulary(template, value):
    actual = redact_identifiers(template.format(value))
    assert not any(word in actual for word in value.split())
