"""Lists of names as taggers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import onoma
from onoma import Notice, OnomaError
from onoma.taggers.gazetteer import build_gazetteer
from onoma.taggers.registry import create_tagger

PHRASES = st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map(tuple)


def predict_mentions(tagger, text):
    return [(entity.text, entity.label) for entity in tagger(text).entities]


def make_gazetteer(*names, **options):
    return create_tagger(build_gazetteer(names, ["X"] * len(names), **options))


@pytest.mark.filterwarnings("ignore::onoma.Notice")
@pytest.mark.parametrize(
    "content",
    [
        "Mira Holt\tPER\nVelm, Inc.\tORG\nBo\tPER",
        '\ufeffName\tLabel\r\nMira Holt \t PER\r\n\r\n"Velm, Inc."\tORG\r\nBo\tper\r\n\t\r\n',
        'Mira Holt,PER\n"Velm, Inc.",ORG\nBo,PER\n',
        "Our clients;\n;\nTYPE;NAME\nPER;Mira Holt\nORG;Velm, Inc.\nPER;Bo\n",
        "Our clients\nMira Holt\tPER\nVelm, Inc.\tORG\nBo\tPER\n",
        "id|name|label\n1|Mira Holt|PER\n2|Velm, Inc.|ORG\n3|Bo|PER\n",
        "PER\tMira Holt\nORG\tVelm, Inc.\nPER\tBo\n",
        "Mira Holt PER\nVelm, Inc.  ORG\nBo PER\n",
    ],
)
def test_gazetteer_reads_common_file_layouts(tmp_path, content):
    path = tmp_path / "names.tsv"
    path.write_bytes(content.encode())
    actual = predict_mentions(onoma.train(path, "gazetteer"), "Name: Mira Holt, Velm, Inc. Bo")
    assert actual == [("Mira Holt", "PER"), ("Velm, Inc.", "ORG"), ("Bo", "PER")]


def test_gazetteer_rejects_row_without_label(tmp_path):
    path = tmp_path / "drugs.txt"
    path.write_text("a\tX\nb\nc\tX\n")
    with pytest.raises(OnomaError, match="line 2: it lacks a name or a label"):
        onoma.train(path, "gazetteer")


def test_gazetteer_takes_missing_label_from_filename(tmp_path):
    path = tmp_path / "drugs.txt"
    path.write_text("Zolvex\nOxirin\n")
    with pytest.warns(Notice, match="the label DRUGS"):
        tagger = onoma.train(path, "gazetteer")
    assert predict_mentions(tagger, "Oxirin") == [("Oxirin", "DRUGS")]


def test_gazetteer_uses_first_of_several_labels(tmp_path):
    path = tmp_path / "drugs.txt"
    path.write_text("a\tX\na\tY\n")
    with pytest.warns(Notice, match="several labels"):
        tagger = onoma.train(path, "gazetteer")
    assert predict_mentions(tagger, "a") == [("a", "X")]


@given(st.sets(PHRASES, min_size=1), st.lists(st.sampled_from("abcd")))
def test_gazetteer_equals_brute_force_longest_match(names, words):
    expected = []
    start = 0
    while start < len(words):
        lengths = (len(name) for name in names if tuple(words[start : start + len(name)]) == name)
        length = max(lengths, default=0)
        if length:
            expected.append((2 * start, 2 * (start + length) - 1))
        start += max(length, 1)
    actual = make_gazetteer(*map(" ".join, names))(" ".join(words)).entities
    assert [entity.span for entity in actual] == expected


@pytest.mark.parametrize(
    ("options", "name", "match", "mismatch"),
    [
        ({}, "René O'Hara", "Rene\u0301\nO’Ha\u00adra", "rené o'hara"),
        ({}, "Mira Holt", "Mira  Holt", "Mira\n\nHolt"),
        ({"ignore_case": True}, "Straße 5", "STRASSE 5", "Strasse 50"),
        ({"match": "stem"}, "running shoe", "runs shoes", "runner shoe"),
        ({"match": "edit"}, "Siemens AG", "Seimens AG", "Siemens AB"),
        ({"match": "edit"}, "Okafor", "Okafo", "Okapur"),
        ({"match": "soundex"}, "Robert Smith", "Rupert Smyth", "rupert smyth"),
    ],
)
def test_gazetteer_compares_words_by_match_mode(options, name, match, mismatch):
    tagger = make_gazetteer(name, **options)
    assert predict_mentions(tagger, f"({match})") == [(match, "X")]
    assert predict_mentions(tagger, mismatch) == []


def test_gazetteer_builds_large_list_from_command_line(cli, tmp_path):
    (tmp_path / "names.tsv").write_text("".join(f"Firm {i}\tORG\n" for i in range(1, 50_001)))
    result = cli("train", "names.tsv", "--recipe", "gazetteer", "--ignore-case", "-o", "model")
    assert result.returncode == 0
    actual = predict_mentions(onoma.load(tmp_path / "model"), "FIRM 50000, Firm 50001")
    assert actual == [("FIRM 50000", "ORG")]
