import pytest

from onoma.taggers.teachers.mentions import locate_mentions


@pytest.mark.parametrize(
    ("text", "mentions", "expected", "expected_missing_count"),
    [
        ("Ann met Ann.", [("Ann", "A")], [(0, 3, "A"), (8, 11, "A")], 0),
        ("Annual", [("Ann", "A"), ("Bob", "A"), (" ", "A")], [], 3),
        ("Paris left Paris", [("Paris", "A"), ("Paris", "B")], [(0, 5, "A"), (11, 16, "B")], 0),
        ("York, New York", [("York", "A"), ("New York", "B")], [(0, 4, "A"), (6, 14, "B")], 0),
        ("New\r\n York", [("New York", "A")], [(0, 10, "A")], 0),
        ("ASPIRIN", [("aspirin", "A")], [(0, 7, "A")], 0),
        ("US and us", [("US", "A")], [(0, 2, "A")], 0),
        ("😀 O’Neil", [("O'Neil", "A")], [(2, 8, "A")], 0),
        ("他在北京工作", [("北京", "A")], [(2, 4, "A")], 0),
        ("C++ (a.*)", [("C++", "A"), (".+", "A")], [(0, 3, "A")], 1),
    ],
)
def test_locate_mentions_finds_quotes(text, mentions, expected, expected_missing_count):
    entities, missing_count = locate_mentions(text, mentions)
    assert [entity.key for entity in entities] == expected
    assert missing_count == expected_missing_count
