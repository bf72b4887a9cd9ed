import random
import re

import pytest

from onoma import ConfigError, Doc, Notice, Redactor
from onoma.privacy.replacements import apply_replacements

FRAGMENTS = [
    *("Mira Holt", "MIRA HOLT", "mira holt", "Holt", "Mira", "Mr Holt", "Tom Holt", "MiraHolt"),
    *("H&#111;lt", "Mi\u00adra", "Velm", "a@b.no", "A@B.no", "555-010-4477", "555 010 4477"),
    *("[PER-1]", "[PER-2]", "[PER-1.2]", "[EMAIL-1]", "[LITERAL-1]", "[PER-", "1]", "[", "]"),
    *(" ", " ", " ", " ", ", ", "\r\n", "<b>", "x", "7", "😀", "\ud800"),
]


@pytest.mark.parametrize("style", ["pseudonym", "fake"])
@pytest.mark.parametrize("seed", range(6))
def test_restore_inverts_redact(make_tagger, style, seed):
    generator = random.Random(seed)
    redactor = Redactor(make_tagger("Mira Holt", "Tom Holt", Velm="ORG"), style=style)
    fragments, pairs = list(FRAGMENTS), []
    for _ in range(60):
        text = "".join(generator.choices(fragments, k=generator.randrange(14)))
        doc = redactor.redact(Doc(text))
        assert "Mira Holt" not in doc.text
        assert redactor.restore(doc.text) == text
        pairs.append((text, doc.text))
        fragments += [entity.text for entity in doc.entities[:1]]  # stand-ins as later input
    other_redactor = Redactor(make_tagger(), mapping=redactor.export_mapping())
    assert all(other_redactor.restore(redacted) == text for text, redacted in pairs)


def test_redactor_numbers_each_spelling(tagger):
    redactor = Redactor(tagger)
    assert redactor.redact("Mira Holt rang. Holt left.") == "[PER-1] rang. [PER-1.2] left."
    assert redactor.redact("Who is [PER-1]?") == "Who is [LITERAL-1]?"
    assert redactor.restore("Dear [PER-1.2] ([PER-1])") == "Dear Holt (Mira Holt)"


def test_restore_reports_unknown_pseudonym(tagger):
    redactor = Redactor(tagger)
    redactor.redact("Mira Holt")
    with pytest.warns(Notice, match=r"1, such as \[PER-9\]"):
        assert redactor.restore("[PER-1], [PER-9], [BUG-7]") == "Mira Holt, [PER-9], [BUG-7]"


def test_restore_covers_keys_and_values(tagger):
    redactor = Redactor(tagger)
    doc = Doc("Mira Holt", meta={"by": {"Holt": ["a@b.no", None], "count": 3}, "Mira": "[PER-7]"})
    redacted = redactor.redact(doc)
    assert not re.search("Holt|Mira|a@b", str(redacted))
    assert redactor.restore(redacted).meta == doc.meta


def test_restore_rejects_irreversible_style(tagger):
    with pytest.raises(ConfigError, match="records no originals"):
        Redactor(tagger, style="label").restore("[PER]")


def test_fake_style_adapts_to_each_spelling(tagger):
    text = "Mira Holt (mh@example.org, 555-010-4477). Holt and Mira and MIRA HOLT."
    match = re.fullmatch(
        r"(\w+) (\w+) \((\w+)@example\.\w+, \d{3}-555-01\d\d\)\. \2 and \1 and ([A-Z ]+)\.",
        Redactor(tagger, style="fake").redact(text),
    )
    assert match[4] == f"{match[1]} {match[2]}".upper()
    assert not {"Mira", "Holt", "mh"} & set(match.groups())


def test_fake_style_gives_distinct_fakes(tagger):
    docs = [
        Doc("", meta={"name": f"Ana {a}{b}{c}"})
        for a in "BCDFGH"
        for b in "aeiou"
        for c in "klmnprst"
    ]
    actual = {doc.meta["name"] for doc in Redactor(tagger, style="fake").redact(docs)}
    assert len(actual) == len(docs)
    assert all(re.fullmatch(r"\w+ \w+", name) for name in actual)


def test_find_replacements_propagates_across_segments_and_tables(tagger):
    segments = ["Holt signed.", "By Mira Holt", ("surname", "Roca"), ""]
    rows = [["Staff list"], ["id", "ssn", "note"], ["1", "219099999", "ask roca"], ["2"], []]
    redactor = Redactor(tagger, keep=["ID"], reversible=False)
    result = redactor.find_replacements(segments, [rows, []])
    texts = ["Holt signed.", "By Mira Holt", "Roca", ""]
    actual = list(map(apply_replacements, texts, result.segments, strict=True))
    assert actual == ["[PER-1] signed.", "By [PER-1]", "[PER-2]", ""]
    actual_rows = [
        list(map(apply_replacements, row, replacements, strict=True))
        for row, replacements in zip(rows, result.tables[0], strict=True)
    ]
    assert actual_rows == [*rows[:2], ["1", "[NATIONAL_ID-1]", "ask [PER-2]"], ["2"], []]
    assert redactor.find_replacements(["Mira Holt"]).segments == [[(0, 9, "[PER-1]", "PER")]]


def test_find_replacements_hides_first_row_without_header(tagger):
    rows = [["Mira Holt", "4111111111111111"], ["Holt", "5555555555554444"]]
    (table,) = Redactor(tagger, style="label").find_replacements([], [rows]).tables
    actual = [[item.text for cell in row for item in cell] for row in table]
    assert actual == [["[PER]", "[CREDIT_CARD]"]] * 2


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["Mr Holt, mira HOLT ", "[PER-1] [", "<b>Holt</b>&#32;"])
def test_restore_inverts_redact_of_repetitive_text(tagger, unit):
    redactor, text = Redactor(tagger, style="fake"), "Mira Holt rang. " + unit * 10_000
    assert redactor.restore(redactor.redact(text)) == text
