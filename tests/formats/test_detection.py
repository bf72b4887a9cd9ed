"""Detection of formats, and of a directory's input files."""

import pytest

from onoma import Notice
from onoma.formats.detection import list_input_files


@pytest.mark.filterwarnings("error")
def test_list_input_files_skips_job_metadata(tmp_path):
    for name in ("_SUCCESS", "_job.json", "part-0.jsonl"):
        (tmp_path / name).touch()
    assert list_input_files(tmp_path) == [tmp_path / "part-0.jsonl"]


def test_list_input_files_reports_other_underscored_paths(tmp_path):
    (tmp_path / "_temporary").mkdir()
    for name in ("_temporary/part-1.jsonl", "_draft.txt", "a.txt"):
        (tmp_path / name).touch()
    with pytest.warns(Notice, match="skipped 2 paths"):
        assert list_input_files(tmp_path) == [tmp_path / "a.txt"]


def test_detect_format_reads_prose_as_text(read_content):
    for text in ("Vitamin O\n", "Dear Mira,\nI left.\n", "text, and more\nof it\n", "[1] A note\n"):
        assert [doc.text for doc in read_content("a.txt", text)] == [text]
