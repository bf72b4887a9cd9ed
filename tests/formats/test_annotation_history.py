"""The state that a sentence's decisions imply."""

import pytest

from onoma.formats.annotation_history import Decision, resolve_history

PERSON, LOCATION = ((0, 3, 1),), ((0, 3, 2),)


@pytest.mark.parametrize(
    ("second_decision", "expected"),
    [
        (Decision("skip", (), 0), ("labeled", [PERSON])),
        (Decision("skip", (), 1), ("labeled", [PERSON])),
        (Decision("withdraw", (), 0), ("labeled", [PERSON])),
        (Decision("withdraw", (), 1), ("open", [])),
        (Decision("label", PERSON, 0), ("labeled", [PERSON])),
        (Decision("label", LOCATION, 0), ("conflict", [PERSON, LOCATION])),
        (Decision("label", (), 0), ("conflict", [PERSON, ()])),
        (Decision("label", LOCATION, 1), ("labeled", [LOCATION])),
    ],
)
def test_resolve_history_supersedes_only_seen_decisions(second_decision, expected):
    history = [Decision("label", PERSON, 0, 1), second_decision._replace(revision=2)]
    assert resolve_history(history) == expected
