"""CSV and TSV tables."""

import csv
import json
import random
import warnings
from contextlib import suppress

import pytest

import onoma
from formats.samples import (
    TEXT,
    format_rows,
    list_entities,
    write_and_read,
)
from onoma import Doc, Notice, OnomaError
from onoma.formats.corpus.delimited import write_table
from onoma.formats.io import stream_documents

TEXTS = ["Ines Roca called.", "Ask Olu, then go", 'He said "no"; twice', "林明住在杭州。", "a\nb c"]
CELLS = [
    *["O", "B-PER", "I-PER", "B", "I", "C", "text", "Text", "body", "word", "tag", "label", "_"],
    *["", "1", "2031-04-05", "#", "-DOCSTART-", "(x)", "a|b|c", "a;b;c", "a\tb", "two words"],
    *['<ENAMEX TYPE="PERSON">Olu</ENAMEX>', "[1]", "reject", "x=y"],
]
NAMES = ["id", "status", "label", "tag", "word", "form", "sentence", "document", "answer", "ner"]


def read_texts(path, **options):
    return [doc.text for doc in stream_documents([path], **options)]


@pytest.mark.parametrize("text_only", [True, False])
def test_read_csv_gives_one_document_per_row_or_error(tmp_path, text_only):
    rng, success_count, table_count = random.Random(0), 0, 300
    for _ in range(table_count):
        names = rng.sample(NAMES, rng.randint(0, 9))
        pools = [rng.sample(CELLS, rng.randint(1, 3)) + ["O"] * rng.randint(0, 3) for _ in names]
        text_pool = rng.choice([TEXTS, TEXTS, [*TEXTS, "text", "O"], ["Oslo", "text", "O"]])
        expected = rng.choices(text_pool, k=rng.randint(1, 8))
        rows = [[rng.choice(pool) for pool in pools] for _ in expected]
        if not any(" " in text for text in expected) and {"B-PER", "I-PER", "sentence"} & {
            *names,
            *(cell for row in rows for cell in row),
        }:
            expected[0] = TEXTS[0]  # single words beside sequence tags are a table of tokens
        index = rng.randint(0, len(names))
        for row, text in zip(
            [names, *rows], [rng.choice(["text", "Text"]), *expected], strict=True
        ):
            row.insert(index, text)
        name, delimiter = rng.choice([("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
        with open(tmp_path / name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=delimiter).writerows([names, *rows])
        with suppress(OnomaError), warnings.catch_warnings(action="ignore"):
            actual = read_texts(tmp_path / name, text_only=text_only)
            assert actual == expected, (tmp_path / name).read_text()
            success_count += 1
    assert success_count > 0.7 * table_count


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt"])
@pytest.mark.parametrize("column", ["blood", "label"])
def test_read_csv_keeps_rows_beside_column_of_o(tmp_path, name, column):
    content = f"n,text,{column}\n7,Olu is here,O\n8,Ines left early,O\n9,Call back,A\n"
    (tmp_path / name).write_text(content.replace(",", "\t") if name == "a.tsv" else content)
    assert read_texts(tmp_path / name) == ["Olu is here", "Ines left early", "Call back"]


@pytest.mark.parametrize(
    "content",
    [
        "n,via,remark\n7,mail,Olu is here\n8,text,Ines left\n9,mail,Call back\n",
        "n,via,remark\n7,mail,Olu is here\n\n8,message,Ines left\n9,mail,Call back\n",
        "remark\nOlu is here\ntext\nInes left\n",
        "7,text,Olu is here\n8,mail,Ines left\n",
        "n,remark,blood\n7,Olu is here,O\n8,Ines left,O\n",
        "n,city,blood\n7,Oslo,O\n8,Lima,O\n9,Riga,A\n",
        "text,label\nhello,O\nthanks,O\nbye,C\n",
        "Description,,\nn,via,text\n7,mail,Olu is here\n",
    ],
)
def test_read_csv_refuses_ambiguous_layout(tmp_path, content):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(OnomaError, match="`text_column"):
        read_texts(tmp_path / "a.csv", text_only=True)


def test_read_csv_resolves_ambiguity_with_options(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,gold\nOlu,B-PER\nleft,O\n")
    assert read_texts(path, text_column="text") == ["Olu", "left"]
    assert read_texts(path, column="gold") == ["Olu left"]


def test_read_csv_reports_title_when_tagging(tmp_path):
    (tmp_path / "a.csv").write_text("Calls in May\nn,text\n7,Olu is here\n")
    with pytest.warns(Notice, match="line 1: skipped a line above the header"):
        assert read_texts(tmp_path / "a.csv", text_only=True) == ["Olu is here"]


@pytest.mark.parametrize(
    "content",
    [
        "text,start,end,label\nOlu is here,0,3,PER\n",
        "doc_id,start_char,end_char,entity_type\nd1,4,9,LOC\n",
    ],
)
def test_read_csv_refuses_span_columns(tmp_path, content):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(OnomaError, match="one span in each row"):
        onoma.read(tmp_path / "a.csv")


def test_read_csv_keeps_all_columns_of_wide_table(tmp_path):
    expected = {f"c{index}": str(index) for index in range(30_000)}
    content = f"text,{','.join(expected)}\nOlu is here,{','.join(expected.values())}\n"
    (tmp_path / "a.csv").write_text(content)
    assert [doc.meta for doc in onoma.read(tmp_path / "a.csv")] == [expected]


@pytest.mark.parametrize(
    ("input_name", "content", "output_name", "expected"),
    [
        ("a.csv", "\ufeffn;text\n7;Olu, hi\n", "b.csv", "\ufeffn;text;entities"),
        ("a.csv", "n|text\n7|Olu\n", "b.csv", "n|text|entities"),
        ("a.csv", "n;text\n7;Olu\n", "b.tsv", "n\ttext\tentities"),
        ("a.tsv", "n\ttext\n7\tOlu\n", "b.csv", "n,text,entities"),
    ],
)
def test_write_csv_keeps_delimiter_and_bom(tmp_path, input_name, content, output_name, expected):
    (tmp_path / input_name).write_text(content, "utf-8")
    onoma.write(onoma.read(tmp_path / input_name), tmp_path / output_name)
    assert (tmp_path / output_name).read_text("utf-8").splitlines()[0] == expected


@pytest.mark.parametrize("name", ["s.json", "s.parquet", "s.xlsx"])
def test_write_table_refuses_name_of_other_format(tmp_path, name):
    with pytest.raises(OnomaError, match=r"\.csv"):
        write_table([{"name": "Olu"}], tmp_path / name)
    assert not (tmp_path / name).exists()


def test_read_csv_accepts_padding_and_spreadsheet_quoting(read_content):
    assert list_entities(
        read_content("a.csv", 'text, label\n"Mira, Bo", " [[0, 4, ""PER""]]"\n')
    ) == [("Mira", "PER")]
    with pytest.raises(OnomaError, match="line 2: not valid JSON"):
        read_content("a.csv", 'text,label\nMira,"[[0, 4"\n')
    with pytest.warns(Notice, match="line 1: skipped"):
        (doc,) = read_content("a.tsv", 'My labels\t\n\t\n""""\tO\n' + format_rows("{word}\t{tag}"))
    assert doc.text == f'" {TEXT}'


def test_write_csv_escapes_formulas(tmp_path):
    doc = Doc("=cmd|' /C calc'!A0", [], {"@x": "+1 or 2", "n": "-5"})
    assert write_and_read([doc], "csv", tmp_path)[0].text == doc.text
    with open(tmp_path / "a.csv", newline="") as table:
        assert list(csv.reader(table)) == [
            ["'@x", "n", "text", "entities"],
            ["'+1 or 2", "-5", f"'{doc.text}", "[]"],
        ]
    assert onoma.read(tmp_path / "a.csv")[0].meta == doc.meta


def test_tag_command_keeps_table_columns(cli, tmp_path):
    (tmp_path / "a.csv").write_text('id;Note;label\n007;"Mira Holt; left";[1]\n8;;x\n')
    assert cli("tag", "a.csv", "--text-column", "note", "-o", "b.csv").returncode == 0
    with open(tmp_path / "b.csv", newline="") as table:
        header, first, second = csv.reader(table, delimiter=";")
    assert (header, first[:3], second) == (
        ["id", "Note", "label", "entities"],
        ["007", "Mira Holt; left", "[1]"],
        ["8", "", "x", "[]"],
    )
    assert json.loads(first[3])[0]["text"] == "Mira Holt"
