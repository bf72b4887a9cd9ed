"""Redaction of files and directories."""

import gzip

import pytest

import onoma
from onoma.formats.base import UnreadContentNotice
from onoma.privacy.documents import html_page
from onoma.privacy.documents.files import is_in_place_output, redact_files


def write_tree(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def read_tree(directory):
    files = filter(lambda path: path.is_file(), directory.rglob("*"))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


def test_redact_files_redacts_contents_and_paths(tmp_path):
    write_tree(
        tmp_path / "in",
        {
            "Mira Holt/letter.txt": "Mira Holt left.\r\n",
            "Tom Reed/letter.txt": "Tom Reed left.",
            "miraholt2.csv": "\ufeffname;count\r\nqwil;2\r\n",
            "notes.jsonl": '{"text": "Mira Holt left."}\n',
            "old.txt.gz": gzip.compress(b"Tom Reed left."),
        },
    )
    copies = redact_files(tmp_path / "in", tmp_path / "out")
    actual = read_tree(tmp_path / "out")
    assert gzip.decompress(actual.pop("old.txt.gz")) == b"[PER] left."
    assert b'"[PER] left."' in actual.pop("notes.jsonl")
    assert actual.pop(copies[tmp_path / "in/miraholt2.csv"].name).decode() == (
        "\ufeffname;count\r\n[PER];2\r\n"
    )
    assert actual == {"[PER]/letter.txt": b"[PER] left.\r\n", "[PER]-2/letter.txt": b"[PER] left."}
    assert not any("holt" in path.name.lower() for path in copies.values())


def test_redact_files_shares_pseudonyms_between_files(tmp_path):
    files = {"a.txt": "Mira Holt left.", "b.md": "Tom Reed met *Mira Holt*."}
    write_tree(tmp_path / "in", files)
    redact_files(tmp_path / "in", tmp_path / "out", onoma.Redactor())
    assert read_tree(tmp_path / "out") == {
        "a.txt": b"[PER-1] left.",
        "b.md": b"[PER-2] met *[PER-1]*.",
    }


@pytest.mark.parametrize("name", ["photo.png", "damaged.pdf", "binary"])
def test_redact_files_leaves_out_uninspectable_file(tmp_path, name):
    write_tree(tmp_path / "in", {"a.txt": "yes", name: b"\xff\0Mira Holt"})
    with pytest.warns(UnreadContentNotice, match=f"{name}.* left out"):
        redact_files(tmp_path / "in", tmp_path / "out")
    assert read_tree(tmp_path / "out") == {"a.txt": b"yes"}


@pytest.mark.parametrize(
    ("source", "output", "cause"),
    [
        ("in/a.html", "in/a.html", "an input"),
        ("in", "in/safe", "inside"),
        ("in", "used", "replace its content"),
        ("in/a.html", "b.pdf", r"End the name in \.html"),
    ],
)
def test_redact_files_refuses_output(tmp_path, source, output, cause):
    expected = {"in/a.html": b"<p>Mira Holt", "used/b.txt": b"kept"}
    write_tree(tmp_path, expected)
    with pytest.raises(onoma.OutputError, match=cause):
        redact_files(tmp_path / source, tmp_path / output)
    assert read_tree(tmp_path) == expected


def test_redact_files_writes_nothing_after_interruption(tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(html_page, "prepare_markup", interrupt)
    write_tree(tmp_path / "in", {"a.txt": "yes", "b.html": "<p>yes"})
    with pytest.raises(KeyboardInterrupt):
        redact_files(tmp_path / "in", tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("a.pdf", "b.pdf", True),
        ("a.htm", "b.html", True),
        ("a.pdf", "b.html", False),
        ("a.pdf", "b.txt", False),
        ("a.pdf", "-", False),
        ("a.csv", "b.csv", False),
        ("a.csv", "safe/", True),
        (".", "safe", True),
        (".", "safe.jsonl", False),
    ],
)
def test_is_in_place_output_follows_names(source, output, expected):
    assert is_in_place_output([source], output) is expected


def test_redact_command_fails_after_leaving_out_file(tmp_path, cli):
    write_tree(tmp_path / "in", {"a.html": "<p>Mira Holt left Lisbon.", "b.png": b"\0"})
    result = cli("redact", "in", "-o", "out", "--policy", "identifiers")
    assert (result.returncode, "b.png" in result.stderr) == (1, True)
    assert b"<p>[PER] left Lisbon.</p>" in read_tree(tmp_path / "out")["a.html"]
