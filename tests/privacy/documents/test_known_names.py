"""Hiding of names inside identifiers."""

import pytest

from onoma.privacy.documents.known_names import KnownNames
from onoma.privacy.replacements import Replacement


@pytest.mark.parametrize(
    ("identifier", "expected"),
    [
        ("userZoeHolt", "userredactedredacted"),
        ("zoë_HOLT-2", "redacted_redacted-2"),
        ("/u/zholt7?q=holtzoe", "/u/redacted7?q=redacted"),
        ("zoetrope-lima", "zoetrope-lima"),
    ],
)
def test_hide_names_replaces_words_of_people(identifier, expected):
    names = KnownNames()
    replacements = [Replacement(0, 8, "[PER]", "PER"), Replacement(12, 16, "[LOC]", "LOC")]
    names.add_replacements("Zoë Holt of Lima", replacements)
    assert names.hide_names(identifier) == expected
