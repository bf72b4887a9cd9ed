"""In-place redaction of Markdown."""

import pytest

from onoma.privacy.documents.files import redact_files


@pytest.mark.filterwarnings("ignore::onoma.core.errors.Notice")
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("We met **Mira** Holt.", "We met **[PER]**."),
        ("We met Mira _Holt_.", "We met [PER]."),
        ("We met [Mira Holt](mailto:mh@example.org).", "We met [[PER]](mailto:[EMAIL])."),
        ("See ![the plan](data:image/png;base64,AAAA) now.", "See the plan now."),
        ("<!-- ask Mira Holt -->", "<!-- ask [PER] -->"),
        ("* a `snake_case` \\* word\r\n\r\n# and *more*", None),
    ],
)
def test_prepare_markdown_edits_source(tmp_path, source, expected):
    (tmp_path / "a.md").write_bytes(source.encode())
    redact_files(tmp_path / "a.md", tmp_path / "b.md")
    assert (tmp_path / "b.md").read_bytes().decode() == (expected or source)
