"""All the rule-based recognizers, in order of priority."""

from collections.abc import Collection

from onoma.core.document import Entity
from onoma.taggers.pii.codes import find_codes
from onoma.taggers.pii.credentials import find_login_pairs, find_passwords, find_usernames
from onoma.taggers.pii.dates import find_birth_dates
from onoma.taggers.pii.fields import find_field_values
from onoma.taggers.pii.internet import (
    find_domains,
    find_emails,
    find_network_addresses,
    find_scheme_urls,
)
from onoma.taggers.pii.keys import find_cookies, find_keys
from onoma.taggers.pii.labels import TECHNICAL
from onoma.taggers.pii.lexicon import Lexicon
from onoma.taggers.pii.scanning import lower_preserving_offsets
from onoma.taggers.pii.tables import find_table_cells

MASK_CHARACTER = "§"
_UNMASKED_LABELS = frozenset({"PER", "ADDRESS", "POSTCODE", TECHNICAL})


def find_rule_matches(text: str, lexicon: Lexicon) -> list[Entity]:
    """Run every recognizer on a decoded text.

    Args:
        text: The text.
        lexicon: The everyday words.

    Returns:
        Matches without `text`, in descending priority. They may overlap.
    """
    # A substring test costs less than a call, which matters for short texts.
    has_colon, has_equals_sign = ":" in text, "=" in text
    if urls := [*find_scheme_urls(text)] if has_colon else []:
        text = mask_rule_matches(text, urls)
    lowered = lower_preserving_offsets(text)
    passwords, values, fallbacks = list[Entity](), list[Entity](), list[Entity]()
    for match in (
        *(find_field_values(text, lexicon) if has_colon or has_equals_sign or ">" in text else ()),
        *find_passwords(text, lowered, lexicon),
    ):
        if match.label == "PASSWORD" and "." not in text[match.start : match.end]:
            passwords.append(match)  # P@ssw0rd is not an e-mail address.
        else:
            (fallbacks if match.label in ("ADDRESS", TECHNICAL) else values).append(match)
    return [
        *urls,
        *(find_cookies(text) if has_equals_sign else ()),
        *passwords,
        *find_emails(text),
        *(find_network_addresses(text) if has_colon else ()),
        *find_login_pairs(text, lowered),
        *find_table_cells(text, lexicon),
        *values,
        *find_domains(text),
        *find_keys(text),
        *find_birth_dates(text, lowered),
        *find_usernames(text, lowered, lexicon),
        *find_codes(text),
        *fallbacks,
    ]


def mask_rule_matches(text: str, matches: Collection[Entity]) -> str:
    """Replace identifiers with a placeholder of equal length, which the model sees as one token.

    The model then need not learn every form of a URL or number to keep it out of an address.
    """
    if not matches:
        return text
    pieces = []
    position = 0
    for start, end in sorted(
        match.span for match in matches if match.label not in _UNMASKED_LABELS
    ):
        if end > position:
            pieces += [text[position:start], MASK_CHARACTER * (end - max(start, position))]
            position = end
    return "".join(pieces) + text[position:]
