import csv
import io
import json

import pytest

import onoma
from helpers import KNOWLEDGE_BASE_CSV
from onoma import OnomaError
from onoma.linking.kb_reader import read_entries


def read_priors(directory, separator, values):
    rows = [["id", "name", "prior"], *([str(i), "Velm", f'"{x}"'] for i, x in enumerate(values))]
    (path := directory / "kb.csv").write_text("\n".join(map(separator.join, rows)), "utf-8")
    return [entry.prior for entry in read_entries(path)]


@pytest.mark.parametrize(
    ("separator", "values", "expected"),
    [
        (";", ["7,25", "3", ""], [7.25, 3, 0]),
        (";", ["0,125", "1,5E+3"], [0.125, 1500]),
        (";", ["2.400,5", "2\u202f400,5", "2.400.000"], [2400.5, 2400.5, 2_400_000]),
        (";", ["2,400", "3", "2.400", "0,5"], [2.4, 3, 2400, 0.5]),
        (";", ["0.5", "2.400"], [0.5, 2.4]),
        ("\t", ["7,25"], [7.25]),
        (",", ["2.400", "1e3", "+2"], [2.4, 1000, 2]),
        (",", ["2,400", "2,400,000"], [2400, 2_400_000]),
    ],
)
def test_read_entries_infers_the_decimal_mark(tmp_path, separator, values, expected):
    assert read_priors(tmp_path, separator, values) == expected


@pytest.mark.parametrize(("separator", "value"), [(";", "2,400"), (";", "2.400"), (",", "2,400")])
def test_read_entries_rejects_an_ambiguous_prior(tmp_path, separator, value):
    with pytest.raises(OnomaError, match=f"line 3: its prior '{value}' is ambiguous"):
        read_priors(tmp_path, separator, ["1", value, "2"])


@pytest.mark.parametrize("value", ["-1", "1,2,3", "nan", "1e99", ",", "12 kg", "1 2"])
def test_read_entries_rejects_an_invalid_prior(tmp_path, value):
    with pytest.raises(OnomaError, match=r"line 2: .* not a plain number"):
        read_priors(tmp_path, ";", [value])


def test_read_entries_normalizes_typed_values(tmp_path):
    row = "1,Velm,\uff2c\uff2f\uff23.,\uff17\uff0e\uff15,2.0"
    (path := tmp_path / "kb.csv").write_text(f"id,name,label,prior,links\n{row}\n", "utf-8")
    (actual,) = read_entries(path)
    assert (actual.label, actual.prior, actual.links) == ("LOC", 7.5, ("2.0", "2"))


def test_read_entries_reports_a_comment_above_json_lines(tmp_path):
    (path := tmp_path / "kb.jsonl").write_text('// ports\n{"id": "1", "name": "Velm"}\n')
    with pytest.raises(OnomaError, match="line 1: it is not a JSON object"):
        list(read_entries(path))


def test_read_entries_accepts_untidy_tables_and_json(kb, tmp_path):
    rows, path = list(csv.reader(io.StringIO(KNOWLEDGE_BASE_CSV))), tmp_path / "other.txt"
    untidy_rows = [["Our list"], [], [item.upper() for item in rows[0]], *rows[1:], [""] * 7]
    lines = [json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:]]
    for text in (
        "\ufeff" + "\r\n".join(map(";".join, untidy_rows)),
        "\n\n".join(lines),
        f"[{', '.join(lines)}]",
    ):
        path.write_text(text, "utf-8", newline="")
        assert [item[:-1] for item in read_entries(path)] == [
            item[:-1] for item in read_entries(kb)
        ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name\n1,A\n1,B\n", "line 3: the id '1' is used twice"),
        ("id,title\n1,A\n", "lacks the column"),
        ("id,name\n1,\n", "line 2: it has no name"),
        ("id,name\n1,Holt, Mira\n2,A\n3,B\n", "line 2: it has more cells"),
        ('{"id": 1, "name": "A", "prior": "high"}', "line 1: its prior"),
        ('{"id": 1, "name": "A"}\n{"id"', "line 2: it is not a JSON object"),
        ("id,name\n", "no entry"),
    ],
)
def test_load_reports_malformed_knowledge_base(text, message, tmp_path):
    (tmp_path / "kb").write_text(text)
    with pytest.raises(OnomaError, match=message):
        onoma.load(kb=tmp_path / "kb")
