import datetime

import pytest
import xlsxwriter

from office_samples import create_workbook, read_members, write_members
from onoma.core import archive
from onoma.core.errors import InputError, Notice
from onoma.core.workbook import format_column_name, read_visible_sheets
from onoma.linking.kb_reader import read_entries
from onoma.text.matching.gazetteer_file import read_gazetteer


def test_format_column_name_matches_openpyxl():
    from openpyxl.utils import get_column_letter

    assert all(format_column_name(i) == get_column_letter(i + 1) for i in range(16_384))


def test_sheet_formats_values_as_an_export_does(tmp_path):
    values = [7, 0.1 + 0.2, True, 4111111111111111, datetime.datetime(2024, 5, 3), "007"]
    rows = [[], [None, *values, datetime.datetime(2024, 5, 3, 9, 30)]]
    (sheet,) = read_visible_sheets(create_workbook(tmp_path / "a.xlsx", {"A": rows, "Empty": []}))
    expected = ["7", "0.3", "TRUE", "4111111111111111", "2024-05-03", "007", "2024-05-03 09:30:00"]
    assert list(sheet.iterate_rows()) == [(1, []), (2, expected)]
    assert sheet.first_column == 1


@pytest.mark.parametrize("cell", ["XFD1048576", "CV600"])
def test_read_visible_sheets_refuses_a_huge_range(tmp_path, cell, monkeypatch):
    import openpyxl

    monkeypatch.setattr("onoma.core.workbook.MAX_SHEET_CELLS", 1000)
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active[cell] = "x"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"a\.xlsx: a sheet spans more than"):
        list(read_visible_sheets(tmp_path / "a.xlsx"))


def test_read_visible_sheets_refuses_an_archive_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_EXPANDED_BYTES", 100_000)
    path = create_workbook(tmp_path / "a.xlsx", {"A": [["x"]]})
    write_members(path, read_members(path) | {"padding": bytes(100_000)})
    with pytest.raises(InputError, match="expands to more than 100,000 bytes"):
        list(read_visible_sheets(path))


def test_read_visible_sheets_limits_repeated_strings(tmp_path, monkeypatch):
    monkeypatch.setattr("onoma.core.workbook.MAX_EXPANDED_BYTES", 1_000_000)
    for row_count in (30, 40):
        with xlsxwriter.Workbook(tmp_path / f"{row_count}.xlsx") as workbook:
            workbook.add_worksheet().write_column("A1", ["x" * 30_000] * row_count)
    assert list(read_visible_sheets(tmp_path / "30.xlsx"))
    with pytest.raises(InputError, match="the cells expand to more than 1,000,000 bytes"):
        list(read_visible_sheets(tmp_path / "40.xlsx"))


def test_read_gazetteer_reads_a_sheet_with_a_title(tmp_path):
    rows = [[None, "Our customers"], [], [None, "Velm, Inc.", "ORG"], [], [None, "Bo Li", "PER"]]
    path = create_workbook(tmp_path / "a.XLSX", {"A": rows, "Old": [["x", "Y"]]}, ["Old"])
    with pytest.warns(Notice, match="sheet A, line 1: skipped a title"):
        assert read_gazetteer(path) == (["Velm, Inc.", "Bo Li"], ["ORG", "PER"])


def test_read_gazetteer_reads_each_sheet_with_a_header(tmp_path):
    sheets = {
        "About": [["Lists of names"]],
        "A": [["name", "label"], ["Bo Li", "PER"]],
        "B": [["Type", "Name"], ["LOC", "Velm"]],
    }
    with pytest.warns(Notice, match="sheet About: skipped"):
        actual = read_gazetteer(create_workbook(tmp_path / "a.xlsx", sheets))
    assert actual == (["Bo Li", "Velm"], ["PER", "LOC"])


def test_read_gazetteer_refuses_several_sheets_without_a_header(tmp_path):
    path = create_workbook(tmp_path / "a.xlsx", {"A": [["Bo Li", "PER"]], "B": [["Read me"]]})
    with pytest.raises(InputError, match="it has 2 sheets"):
        read_gazetteer(path)


def test_read_entries_reads_a_workbook_like_csv(tmp_path):
    rows = [["ID", "Name", "Aliases", "Prior"], [1, "Velm", "V|Velm City", 1.234], [2, "Oslo"]]
    path = create_workbook(tmp_path / "kb.xlsx", {"KB": rows, "About": [["Read me"]]})
    (tmp_path / "kb.csv").write_text("id,name,aliases,prior\n1,Velm,V|Velm City,1.234\n2,Oslo\n")
    with pytest.warns(Notice, match="sheet About: skipped"):
        actual = list(read_entries(path))
    expected = list(read_entries(tmp_path / "kb.csv"))
    assert [entry[:-1] for entry in actual] == [entry[:-1] for entry in expected]
    assert actual[1].location == f"{path}, sheet KB, line 3"


@pytest.mark.parametrize(("prior", "expected"), [("1.200", "is ambiguous"), ("#N/A", "'#N/A'")])
def test_read_entries_refuses_a_prior_that_is_not_a_number(tmp_path, prior, expected):
    rows = [["id", "name", "prior"], [1, "Velm", prior]]
    with pytest.raises(InputError, match=f"sheet KB, line 2: .*{expected}"):
        list(read_entries(create_workbook(tmp_path / "kb.xlsx", {"KB": rows})))
