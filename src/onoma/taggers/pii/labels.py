"""The labels that the PII tagger adds to those of the tagger that it wraps."""

PERSON_LABELS = frozenset({"PER", "PERSON"})
"""The labels that taggers use for people."""

PII_LABELS = (
    "PER",
    "EMAIL",
    "PHONE",
    "URL",
    "USERNAME",
    "IP_ADDRESS",
    "MAC_ADDRESS",
    "DEVICE_ID",
    "CREDIT_CARD",
    "IBAN",
    "BANK_ACCOUNT",
    "CRYPTO_ADDRESS",
    "NATIONAL_ID",
    "TAX_ID",
    "HEALTH_ID",
    "PASSPORT",
    "LICENSE",
    "VEHICLE_ID",
    "ADDRESS",
    "POSTCODE",
    "COORDINATES",
    "BIRTH_DATE",
    "PASSWORD",
    "PIN",
    "SECRET",
    "ID",
    "REFERENCE",
    "DATE",
)

IDENTIFIER_LABELS = frozenset(PII_LABELS) - {"REFERENCE", "DATE"} | PERSON_LABELS
"""The labels of people and direct identifiers."""

TECHNICAL = "TECHNICAL"
"""Internal label of values that identify nobody: UUIDs, decimals, versions, field names."""
