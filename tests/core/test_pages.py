"""Assembly of self-contained pages."""

import json
import re

import pytest

from onoma.core.pages import render_json_element, render_page


@pytest.mark.parametrize(
    ("package", "filename"),
    [
        ("onoma.evaluation", "report.html"),
        ("onoma.formats", "documents.html"),
        ("onoma.server", "docs.html"),
        ("onoma.server", "tagging.html"),
        ("onoma.taggers.summary", "summary.html"),
    ],
)
def test_render_page_inlines_theme_and_scripts(package, filename):
    page = render_page(package, filename)
    assert "color-scheme: light dark" in page
    assert not re.search(r'<script[^>]* src=|rel="stylesheet"', page)


def test_render_json_element_leaves_no_markup():
    expected = ["</script><!--<script>", "\\<"]
    content = render_json_element("data", expected).partition(">")[2].removesuffix("</script>\n")
    assert "<" not in content and json.loads(content) == expected
