"""In-place redaction of HTML."""

import html
import re
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup

from onoma import Notice
from onoma.privacy.documents.files import redact_files

pytestmark = pytest.mark.filterwarnings("ignore::onoma.core.errors.Notice")

HIDING_POSITIONS = [
    "<title>For Mira Holt</title>",
    '<meta name="author" content="mholt">',
    "<!-- ask Mira Holt --><!--[if mso]><o:Author>Mira Holt</o:Author><![endif]-->",
    '<script>let user = "Mira Holt"</script>',
    "<style>/* Mira */ .mira-holt::after {content: 'Mira Holt'; background: url(holt.png)}</style>",
    "<p>Sent to <b>Mi</b><i>ra H</i>olt.</p>",
    "<p>Sent to M&#105;ra\n  Ho&shy;lt.</p>",
    '<p hidden>Mira Holt</p><p style="display: none">Mira Holt</p>',
    '<p class="miraHolt" id="holt" title="Mira Holt" data-owner="Mira Holt" data-mira="1">a</p>',
    '<a href="mailto:mira.holt@example.org">a</a><a href="/find?q=Mira%20Holt&u=miraholt">b</a>',
    '<a onclick="greet(\'Mira\')" href="data:text/plain;base64,TWlyYSBIb2x0">a</a>',
    '<img alt="Mira Holt" src="data:image/png;base64,TWlyYSBIb2x0"><svg><text>Mira</text></svg>',
    '<input type="hidden" value="Mira Holt"><textarea>Mira Holt</textarea>',
    '<iframe srcdoc="Mira Holt"></iframe><template>Mira Holt</template><noscript>Holt</noscript>',
    "<p>From <mira.holt@example.org> and <Mira Holt></p>",
    "<p><![CDATA[Mira Holt]]><?note Mira Holt?></p>",
]


def redact_page(tmp_path, markup):
    (tmp_path / "a.html").write_text(markup)
    redact_files(tmp_path / "a.html", tmp_path / "b.html")
    return (tmp_path / "b.html").read_text()


@pytest.mark.parametrize("markup", HIDING_POSITIONS)
def test_prepare_html_leaves_no_name(tmp_path, markup):
    actual = redact_page(tmp_path, f"<!-- Mira Holt -->{markup}<p>Mira Holt signed it.</p>")
    for text in (unquote(html.unescape(actual)), BeautifulSoup(actual, "html.parser").get_text("")):
        assert not re.search("(?i)mira|holt|TWlyYS", text)
    assert "] signed it.</p>" in actual


def test_prepare_html_keeps_formatting(tmp_path):
    style = '<style>p > b {font-family: "Times New Roman"; color: #a33}</style>'
    body = '<p class="lead" style="margin: 0">Ask <b>{}</b> for salt &amp; oil.<br>Yes</p>'
    body += "<pre>a\n b</pre>"
    actual = redact_page(tmp_path, f"<!doctype html>{style}{body.format('Mira Holt')}")
    assert actual == (
        f'<!DOCTYPE html>\n<html><head><meta charset="utf-8">{style}</head>'
        f"<body>{body.format('[PER]')}</body></html>"
    )


def test_prepare_html_labels_cells_by_heading(tmp_path):
    markup = "<table><tr><th>Name<th>Item<tr><td>qwil<td>chair</table>"
    assert "<td>[PER]</td><td>chair</td>" in redact_page(tmp_path, markup)


def test_prepare_html_reports_removed_images(tmp_path):
    with pytest.warns(Notice, match=r"a\.html: removed an image.* 2 times"):
        redact_page(tmp_path, "<p>Text<img src=a.png><img src=b.png>")


def test_prepare_html_keeps_standard_markup_that_equals_name(tmp_path):
    markup = (
        '<!doctype html><meta name=author content="Html Mark Title"><mark title="yes">yes</mark>'
    )
    assert '<mark title="yes">yes</mark></body></html>' in redact_page(tmp_path, markup)
