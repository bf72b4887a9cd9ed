"""Refusal of formats that cannot be read or written."""

import pytest

import onoma
from onoma import Doc, OnomaError


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", "- text: Olu left\n"),
        ("a.txt", "nlu:\n- intent: greet\n"),
        ("a.md", "- fly to [Lima](city)\n"),
        ("a", '<?xml version="1.0"?><collection/>'),
        ("a.txt", "<START:person> Olu <END> left .\n"),
        ("a.txt", "<PER>Olu</PER> left.\n"),
        ("a.txt", "Olu/PERSON left/O early/O\n"),
    ],
)
def test_read_refuses_unsupported_annotations(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(OnomaError, match="`format=text`"):
        onoma.read(tmp_path / name)
    assert onoma.read(tmp_path / name, "text")[0].text == content


def test_read_accepts_markdown_links(tmp_path):
    expected = "See the guide and Lima."
    (tmp_path / "a.md").write_text("See [the guide](guide.md) and [Lima](https://example.org).\n")
    assert onoma.read(tmp_path / "a.md")[0].text == expected


@pytest.mark.parametrize("name", ["a.xlsx", "a.PDF", "a.xml", "a.jsonl.zst", "a.parquet.gz"])
def test_write_refuses_unsupported_suffix(tmp_path, name):
    with pytest.raises(OnomaError, match=name):
        onoma.write([Doc("Olu left")], tmp_path / name)
    assert not list(tmp_path.iterdir())
