"""The tagging page, the API page and the static reports, in a browser."""

import json
import shutil
import socket
from email.message import EmailMessage
from itertools import combinations
from threading import Thread

import pytest
import uvicorn
from playwright.sync_api import expect

import onoma
from browser_tabs import FirefoxTab, launch_firefox
from helpers import parse_marked_text
from onoma.server import create_app
from onoma.taggers.summary.writers import write_summary

TEXT = "Ngozi Okafor joined Siemens in Munich on 3 May."
MARKUP = "</script><img src=x onerror=alert(1)><!--\"'&amp;"
FIND_UNREADABLE_TEXT = """(isDark) => {
    const parseColor = (color) => color.match(/[\\d.]+/g).map(Number);
    const computeLuminance = (color) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) =>
        sum + weight * ((parseColor(color)[i] / 255 + 0.055) / 1.055) ** 2.4, 0.05);
    const getBackground = (element) => {
        const color = getComputedStyle(element).backgroundColor;
        return parseColor(color)[3] === 0 ? getBackground(element.parentElement) : color;
    };
    const problems = [];
    if (document.documentElement.scrollWidth > 390) problems.push("horizontal overflow");
    if (computeLuminance(getBackground(document.body)) < 0.5 !== isDark) problems.push("scheme");
    for (const element of document.body.querySelectorAll("*")) {
        const hasText = [...element.childNodes].some((node) => node.data?.trim());
        if (!hasText || !element.checkVisibility()) continue;
        const style = getComputedStyle(element);
        const ratio = computeLuminance(style.color) / computeLuminance(getBackground(element));
        if (Math.max(ratio, 1 / ratio) < 4.5) problems.push(`contrast: ${element.textContent}`);
        for (const {fontSize} of [style, getComputedStyle(element, "::after")]) {
            if (parseFloat(fontSize) < 12) problems.push(`font size: ${element.textContent}`);
        }
    }
    return problems;
}"""


@pytest.fixture(scope="module")
def server_url(bundled):
    server = uvicorn.Server(uvicorn.Config(create_app(bundled, max_bytes=5000), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """The URL of each static report, on documents with markup and long words in every field."""
    directory = tmp_path_factory.mktemp("reports")
    meeting = parse_marked_text("Mira Holt met Zoë Berg.", "Mira Holt", "Zoë Berg")
    meeting.meta["file"] = "minutes.pdf"
    meeting.entities[1] = meeting.entities[1]._replace(meta={"location": {"page": 3}})
    markup = onoma.Doc(f"{MARKUP} {'W' * 90}", meta={"file": MARKUP + "f" * 90})
    markup = markup.with_entities(
        [onoma.Entity(0, len(MARKUP), MARKUP), onoma.Entity(len(MARKUP) + 1, len(markup.text), "X")]
    )
    docs = [meeting, meeting, markup, markup]
    docs += [parse_marked_text(f"Site{i} opened.", f"Site{i}/LOC") for i in range(120)]
    onoma.write(docs, directory / "tag.html")
    write_summary(onoma.summarise(docs), directory / "summary.html")
    write_summary([], directory / "empty.html")
    gold = [*docs[:9], *[parse_marked_text("Washington won.", "Washington/ORG")] * 27]
    predicted = [doc.with_entities([]) for doc in docs[:9]]
    predicted += [parse_marked_text("Washington won.", "Washington/LOC")] * 27
    onoma.evaluate(gold, predicted, html=directory / "eval.html")
    return {path.stem: path.as_uri() for path in directory.iterdir()}


@pytest.fixture(scope="module")
def context(browser):
    with browser.new_context(viewport={"width": 390, "height": 800}) as context:
        yield context


@pytest.fixture
def page(context):
    """A page at phone width, on which no script may fail and no user text may become markup."""
    errors = []
    with context.new_page() as page:
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert page.locator("img").count() == 0
    assert errors == []


@pytest.fixture
def tagged_page(page, server_url):
    page.goto(server_url)
    page.fill("#text", TEXT)
    page.click("#tag")
    expect(page.locator("mark")).to_have_count(4)
    return page


def open_file(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "", "buffer": content})


def download_record(page):
    with page.expect_download() as download:
        page.click("#download")
    return json.loads(download.value.path().read_bytes())


def assert_no_result(page):
    expect(page.locator("mark")).to_have_count(0)
    expect(page.locator("#download")).to_be_hidden()


def assert_readable(page):
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(FIND_UNREADABLE_TEXT, scheme == "dark") == []


def test_tagging_page_discards_result_on_edit(tagged_page):
    expected = f"{MARKUP} She flew to Oslo."
    tagged_page.fill("#text", expected)
    assert_no_result(tagged_page)
    tagged_page.press("#text", "Control+Enter")
    assert download_record(tagged_page)["text"] == expected == tagged_page.input_value("#text")
    assert tagged_page.text_content("#result") == expected


def test_tagging_page_aborts_request_on_edit(tagged_page):
    tagged_page.route("**/tag", lambda route: None)  # The request stays pending.
    with tagged_page.expect_request("**/tag"):
        tagged_page.click("#tag")
    with tagged_page.expect_event("requestfailed"):
        tagged_page.fill("#text", "Another text.")
    assert_no_result(tagged_page)
    expect(tagged_page.locator("#status")).to_be_empty()


@pytest.mark.parametrize(
    ("name", "content"), [("a.pdf", b"%PDF-\0"), ("large.txt", b"a" * 5001)], ids=range(2)
)
def test_tagging_page_discards_result_for_refused_file(tagged_page, name, content):
    open_file(tagged_page, name, content)
    expect(tagged_page.locator("#status.error")).to_contain_text(name)
    assert_no_result(tagged_page)
    tagged_page.click("#tag")
    assert download_record(tagged_page)["text"] == TEXT


def test_tagging_page_reports_failed_request(tagged_page):
    for respond, expected in [
        (lambda route: route.abort(), "did not answer"),
        (lambda route: route.fulfill(status=502, body="<h1>Bad gateway"), "HTTP 502"),
        (lambda route: route.fulfill(status=429, json={"error": MARKUP}), MARKUP),
    ]:
        tagged_page.route("**/tag", respond, times=1)
        tagged_page.click("#tag")
        expect(tagged_page.locator("#status.error")).to_contain_text(expected)
        assert_no_result(tagged_page)


def test_tagging_page_shows_locations_and_unread_parts(tagged_page):
    message = EmailMessage()
    message.set_content("see below")
    message.add_attachment("She flew to Oslo.", filename="offer.txt")
    message.add_attachment(b"\0", "application", "octet-stream", filename="<img src=x>.bin")
    open_file(tagged_page, "a&b #1.eml", message.as_bytes())
    note = tagged_page.get_attribute("mark:text('Oslo')", "data-note")
    assert note.endswith("· attachment offer.txt")
    expect(tagged_page.locator("#unread")).to_contain_text("<img src=x>.bin")
    assert_readable(tagged_page)
    record = download_record(tagged_page)
    assert (record["file"], record["text"]) == ("a&b #1.eml", tagged_page.text_content("#result"))


def test_api_page_is_readable(page, server_url):
    page.goto(f"{server_url}docs")
    expect(page.locator("section", has_text="POST /upload")).to_contain_text("filename")
    assert "undefined" not in page.inner_text("main")
    assert_readable(page)


@pytest.mark.parametrize("name", ["tag", "summary", "eval"])
def test_report_is_readable_and_keeps_markup_as_text(page, reports, name):
    requested_urls = []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.goto(reports[name])
    page.evaluate("document.querySelectorAll('details').forEach((e) => { e.open = true })")
    if name == "summary":
        page.wait_for_selector("cite")
    assert MARKUP in page.locator("mark").all_text_contents()
    assert_readable(page)
    assert requested_urls == [reports[name]]


def test_error_report_lists_most_frequent_first_and_filters(page, reports):
    page.goto(reports["eval"])
    headings = page.locator("summary:visible")
    expect(headings.first).to_contain_text("Washington ORG→LOC ×27")
    page.select_option("#error-type", "Missed")
    expect(headings.first).to_contain_text("Mira Holt PER→(none) ×2")
    page.select_option("#error-type", "Wrong type")
    expect(headings).to_have_count(1)


def test_summary_page_searches_and_follows_connections(page, reports):
    page.goto(reports["summary"])
    expect(page.locator("details")).to_have_count(100)
    page.click("text=Show more (24 left)")
    expect(page.locator("details")).to_have_count(124)
    page.fill("#query", "berg ZOE")
    expect(page.locator("#nodes a")).to_have_text(["Zoë Berg", "Mira Holt"])
    expect(page.locator("#edges path")).to_have_count(1)
    expect(page.locator("cite")).to_have_text("minutes.pdf, page 3")
    page.click("text=Mira Holt ×2")
    expect(page.locator("summary mark")).to_have_text(["Mira Holt"])
    page.go_back()
    expect(page.locator("summary mark")).to_have_text(["Zoë Berg"])
    page.click("#show-all")
    page.select_option("#label", "PER")
    expect(page.locator("#status")).to_have_text("2 of 124 entities")


def test_summary_page_draws_nodes_without_overlap(page, reports):
    page.goto(reports["summary"])
    for width, expected_count in [(390, 15), (1200, 30)]:
        page.set_viewport_size({"width": width, "height": 800})
        nodes = page.locator("#nodes a")
        expect(nodes).to_have_count(expected_count)
        boxes = nodes.evaluate_all("(nodes) => nodes.map((node) => node.getBoundingClientRect())")
        for first, second in combinations(boxes, 2):
            is_beside = first["right"] <= second["left"] or second["right"] <= first["left"]
            assert is_beside or first["bottom"] <= second["top"] or second["bottom"] <= first["top"]


def test_summary_page_shows_empty_corpus(page, reports):
    page.goto(reports["empty"])
    expect(page.locator("#status")).to_have_text("0 entities")


@pytest.mark.slow
def test_pages_work_in_firefox(server_url, reports, tmp_path):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if not executable:
        pytest.skip("Firefox is not installed")
    with launch_firefox(executable, tmp_path) as send_command:
        tab = FirefoxTab(send_command)
        for url, selector, expected in [
            (reports["tag"], "mark", "Mira Holt"),
            (reports["eval"], "summary", "Washington ORG→LOC ×27"),
            (reports["summary"], "#nodes", "Zoë Berg"),
            (f"{server_url}docs", "main", "POST /upload"),
            (server_url, "#tag", "Find entities"),
        ]:
            tab.load_url(url)
            tab.emulate_dark_phone()
            tab.wait_for_text(selector, expected)
            tab.wait_until(f"({FIND_UNREADABLE_TEXT})(true)", [])
        tab.evaluate(f"document.getElementById('text').value = {json.dumps(TEXT)}")
        tab.click_element("#tag")
        tab.wait_for_text("mark", "Ngozi Okafor")
        tab.click_element("#text")
        tab.press_keys("x")
        tab.wait_until("document.querySelectorAll('mark').length", 0)
        assert not tab.evaluate("document.getElementById('download').checkVisibility()")
