"""The annotation page, in Chromium and in Firefox."""

import json
import shutil
import socket
import subprocess
import sys
import threading
from random import Random

import pytest
import uvicorn

import onoma
from browser_tabs import ChromiumTab, FirefoxTab, launch_firefox
from onoma.server import create_app
from onoma.server.annotation_routes import create_annotation_router
from onoma.training.active_learning.pool import open_project
from onoma.training.active_learning.retraining import RetrainingScheduler

pytestmark = pytest.mark.slow
TEXT = "😀👩‍🔬 <b>Zolvex</b> helped Mira Holt today"
WORD = "#sentence span"


class ProjectServer:
    """Serves one project at a time, always on the same port."""

    def __init__(self, tagger, directory):
        self._tagger = tagger
        self._directory = directory
        self._port = 0
        self._thread = None

    def start(self, texts=None, labels=("DRUG", "WHO"), name="project.sqlite"):
        self.stop()
        self.project = open_project(self._directory / name, texts, labels)
        sentences = sorted(self.project.sample_open_sentences(100, Random(0)))
        self.project.replace_suggestions("queue", sentences)
        app = create_app(self._tagger)
        scheduler = RetrainingScheduler([sys.executable, "-Sc", ""])
        app.include_router(create_annotation_router(self.project, scheduler))
        listener = socket.create_server(("127.0.0.1", self._port))
        self._port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}/annotate"
        self._server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, ws="none", lifespan="off")
        )
        self._thread = threading.Thread(target=self._server.run, args=[[listener]])
        self._thread.start()

    def stop(self):
        if self._thread:
            self._server.should_exit = self._server.force_exit = True
            self._thread.join()


@pytest.fixture
def server(bundled, tmp_path):
    project_server = ProjectServer(bundled, tmp_path)
    yield project_server
    project_server.stop()


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def create_tab(request, tmp_path_factory):
    if request.param == "chromium":
        with request.getfixturevalue("browser").new_context(has_touch=True) as context:
            yield lambda: ChromiumTab(context)
        return
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if not executable:
        pytest.skip("Firefox is not installed")
    with launch_firefox(executable, tmp_path_factory.mktemp("firefox")) as send_command:
        yield lambda: FirefoxTab(send_command)


@pytest.fixture
def open_tab(create_tab, server):
    tabs = []

    def open_page():
        tabs.append(tab := create_tab())
        tab.load_url(server.url)
        wait_until_ready(tab)
        return tab

    yield open_page
    for tab in tabs:
        tab.close()


def wait_until_ready(tab):
    tab.wait_until("document.getElementById('accept').ariaDisabled", "false")


def wait_for_marks(tab, expected):
    marks = "[...document.querySelectorAll('#sentence mark')]"
    tab.wait_until(f"{marks}.map((mark) => [mark.dataset.label, mark.textContent])", expected)


def accept_sentence(tab):
    tab.click_element("#accept")
    tab.wait_for_text("#status", "Saved.")


def drag_between(tab, first_word, last_word, pointer="mouse"):
    start, end = tab.locate_center(WORD, first_word), tab.locate_center(WORD, last_word)
    tab.perform_gesture([start, ((start[0] + end[0]) // 2, start[1]), end], pointer)


def enter_value(tab, selector, value, event_name):
    element = f"document.querySelector({json.dumps(selector)})"
    tab.wait_until(f"{element} !== null")
    tab.evaluate(f"{element}.value = {json.dumps(value)}")
    tab.evaluate(f"{element}.dispatchEvent(new Event('{event_name}'))")


def read_entities(path):
    return [[[entity.label, entity.text] for entity in doc.entities] for doc in onoma.read(path)]


def test_navigation_keeps_intermediate_labels_and_survives_reload(server, open_tab):
    names = ["Ada", "Bo", "Cy", "Di", "Eli", "Fay"]
    server.start([f"{name} met Zed." for name in names])
    tab = open_tab()
    for name in names:
        tab.wait_for_text("#sentence", name)
        tab.press_keys("1", "Enter")
    tab.wait_for_text("#sentence", "Every sentence")
    for name in names[:0:-1]:
        tab.press_keys("u")
        wait_for_marks(tab, [["DRUG", name]])
    tab.press_keys("2", "Enter")
    wait_for_marks(tab, [["DRUG", "Cy"]])
    expected = [[["WHO" if name == "Bo" else "DRUG", name]] for name in names]
    assert sorted(read_entities(server.project.path)) == sorted(expected)
    tab.reload_page()
    tab.click_element("#previous")
    wait_for_marks(tab, [["WHO", "Bo"]])
    tab.click_element("#versions button", "Use earlier version")
    wait_for_marks(tab, [["DRUG", "Bo"]])
    enter_value(tab, "#search", "ELI", "input")
    tab.wait_for_text("#list-count", "1 of 1")
    tab.click_element("#list button")
    wait_for_marks(tab, [["DRUG", "Eli"]])
    tab.click_element("#withdraw")
    tab.wait_for_text("#status", "Withdrawn.")
    assert len(onoma.read(server.project.path)) == 5


def test_double_click_on_accept_saves_one_decision(server, open_tab):
    server.start(["Ada left.", "Bo left.", "Cy left."])
    tab = open_tab()
    tab.perform_gesture([tab.locate_center("#accept")], click_count=2)
    tab.wait_for_text("#sentence", "Bo")
    wait_until_ready(tab)
    assert [doc.text for doc in onoma.read(server.project.path)] == ["Ada left."]


def test_tab_of_another_project_is_refused_and_keeps_its_marks(server, open_tab):
    server.start(["Ada left."])
    tab = open_tab()
    server.start(["Ada left."], name="other.sqlite")
    tab.press_keys("1", "Enter")
    tab.wait_for_text("#error", "Not saved. This tab belongs to another project")
    assert server.project.get_sentence(1).history == []
    server.start()
    accept_sentence(tab)
    assert read_entities(server.project.path) == [[["DRUG", "Ada"]]]


def test_concurrent_tabs_keep_all_marks_and_resolve_conflict(server, open_tab, tmp_path):
    server.start(["Ada met Bo."])
    first, second, third = open_tab(), open_tab(), open_tab()
    first.press_keys("1")
    accept_sentence(first)
    second.press_keys("s")
    second.wait_for_text("#status", "Its saved labels stay.")
    assert read_entities(server.project.path) == [[["DRUG", "Ada"]]]
    third.press_keys("2", "Enter")
    third.wait_for_text("#error", "Both are kept.")
    third.wait_for_text("#list-name", "Conflicts (1)")
    third.save_screenshot(tmp_path / "conflict.png")
    third.click_element("#versions li:last-child button")
    accept_sentence(third)
    assert read_entities(server.project.path) == [[["WHO", "Ada"]]]


def test_sentence_with_initials_is_whole_and_in_context(server, open_tab, tmp_path):
    sentences = ["सभा शुरू हुई।", "डॉ. सी.वी. रमन ने भाषण दिया।", "सब लोग खुश थे।"]
    server.start([" ".join(sentences)])
    tab = open_tab()
    tab.press_keys("n")
    tab.wait_for_text("#sentence", "रमन")
    actual = [tab.get_text(name) for name in ("#left-context", "#sentence", "#right-context")]
    tab.save_screenshot(tmp_path / "context.png")
    assert actual == sentences


def test_skipped_sentence_reopens_and_unsaved_marks_survive_reload(server, open_tab):
    server.start(["Ada left.", TEXT])
    tab = open_tab()
    tab.press_keys("s")
    tab.click_element(WORD, "Zolvex")
    tab.click_element(WORD, "today")
    tab.reload_page()
    wait_for_marks(tab, [["DRUG", "Zolvex"], ["DRUG", "today"]])
    tab.press_keys("Control+z")
    wait_for_marks(tab, [["DRUG", "Zolvex"]])
    enter_value(tab, "#list-name", "skipped", "change")
    tab.click_element("#list button")
    tab.wait_for_text("#sentence-state", "is skipped")
    tab.press_keys("2", "Enter")
    wait_for_marks(tab, [["DRUG", "Zolvex"]])
    assert read_entities(server.project.path) == [[["WHO", "Ada"]]]


def test_right_to_left_sentence_supports_arrows_and_part_of_token(server, open_tab, tmp_path):
    server.start(["BBC زار أحمد منصور عمان وبيروت"])
    tab = open_tab()
    assert tab.locate_center(WORD, "BBC") > tab.locate_center(WORD, "وبيروت")
    tab.press_keys("ArrowLeft", "ArrowLeft", "Shift+ArrowLeft", "2")
    tab.click_element("#labels button", "DRUG")
    tab.click_element("#characters")
    drag_between(tab, "ب", "ت")
    tab.save_screenshot(tmp_path / "characters.png")
    tab.press_keys("c")
    expected = [["WHO", "أحمد منصور"], ["DRUG", "بيروت"]]
    wait_for_marks(tab, expected)
    accept_sentence(tab)
    assert read_entities(server.project.path) == [expected]


def test_mouse_marks_from_whitespace_and_by_double_click(server, open_tab):
    server.start([TEXT])
    tab = open_tab()
    assert tab.get_text("#sentence") == TEXT
    tab.perform_gesture([tab.locate_center(WORD, "Zolvex")], click_count=2)
    tab.click_element("#labels button", "WHO")
    tab.perform_gesture([tab.locate_center(WORD, " ", 2), tab.locate_center(WORD, "Holt")])
    wait_for_marks(tab, [["DRUG", "Zolvex"], ["WHO", "Mira Holt"]])
    tab.click_element(WORD, "Zolvex")
    tab.press_keys("Enter")
    tab.wait_for_text("#status", "Saved.")
    assert read_entities(server.project.path) == [[["WHO", "Mira Holt"]]]


def test_touch_marks_several_words_on_dark_phone(server, open_tab, tmp_path):
    server.start(["Mira Holt met Tomas Berg in the old harbor. " + "x" * 80])
    tab = open_tab()
    tab.emulate_dark_phone()
    drag_between(tab, "Mira", "Holt", "touch")
    tab.click_element(WORD, "Tomas", "touch")
    tab.click_element(WORD, "Berg", "touch")
    wait_for_marks(tab, [["DRUG", "Mira Holt"], ["DRUG", "Tomas Berg"]])
    tab.save_screenshot(tmp_path / "phone.png")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(22, 24, 29)"


def test_shortcuts_work_on_focused_button_and_in_any_layout(server, open_tab):
    server.start(["Ada met Bo.", "Cy left."])
    tab = open_tab()

    def press_physical_key(key, code, **modifiers):
        options = json.dumps({"key": key, "code": code, "bubbles": True, **modifiers})
        tab.evaluate(f"document.body.dispatchEvent(new KeyboardEvent('keydown', {options}))")

    tab.press_keys("Tab")
    assert tab.evaluate("document.activeElement.tagName") == "BUTTON"
    tab.press_keys("1", "Backspace", "ArrowRight", "ArrowRight", "1")
    wait_for_marks(tab, [["DRUG", "Bo"]])
    press_physical_key("२", "Digit2")
    wait_for_marks(tab, [["WHO", "Bo"]])
    press_physical_key("я", "KeyZ", ctrlKey=True)
    wait_for_marks(tab, [["DRUG", "Bo"]])
    press_physical_key("े", "KeyS")
    tab.wait_for_text("#status", "Skipped.")


def test_failed_save_and_lossy_or_failed_export_are_reported(server, open_tab):
    server.start(["Ada left.", "Bo left."])
    tab = open_tab()
    tab.click_element("#export")
    tab.wait_for_text("#export-status", "Not exported. No sentence is labeled")
    tab.press_keys("1")
    accept_sentence(tab)
    tab.wait_for_text("#list-count", "1 of 1")
    enter_value(tab, "#format", "text", "change")
    tab.click_element("#export")
    tab.wait_for_text("#export-status", "cannot keep: entities (1)")
    server.stop()
    tab.click_element("#export")
    tab.wait_for_text("#export-status", "Not exported. The server did not answer.")
    tab.press_keys("1", "Enter")
    tab.wait_for_text("#error", "Not saved. The server did not answer.")
    wait_for_marks(tab, [["DRUG", "Bo"]])


def test_labels_are_renamed_removed_and_restored(server, open_tab):
    server.start(["Ada left."], labels=["PRESON", "LOC"])
    tab = open_tab()
    tab.press_keys("1")
    accept_sentence(tab)
    tab.wait_for_text("#list-count", "1 of 1")
    tab.click_element("summary", "Edit labels")
    enter_value(tab, "#label-forms input", "PERSON", "input")
    tab.click_element("#label-forms button", "Rename")
    tab.wait_for_text("#label-status", "Renamed")
    assert read_entities(server.project.path) == [[["PERSON", "Ada"]]]
    tab.click_element("#label-forms button", "Remove")
    tab.wait_for_text("#label-status", "Removed")
    assert read_entities(server.project.path) == [[]]
    enter_value(tab, "#new-label input", "PERSON", "input")
    tab.click_element("#new-label button")
    tab.wait_for_text("#labels", "PERSON")
    assert read_entities(server.project.path) == [[["PERSON", "Ada"]]]


def test_annotate_command_serves_page_and_downloads_export(browser, tmp_path):
    (tmp_path / "input.txt").write_text(TEXT, "utf-8")
    command = [sys.executable, "-m", "onoma", "annotate", "input.txt", "--port", "0"]
    command += ["-m", "bundled"]  # which suggests no DRUG that the click would hit
    with (
        subprocess.Popen(
            [*command, "--labels", "DRUG"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
        ) as process,
        browser.new_page() as page,
    ):
        try:
            page.goto(process.stderr.readline().split()[-1])
            page.locator("#sentence").get_by_text("Zolvex").click()
            page.get_by_role("button", name="Accept").click()
            page.get_by_text("1 of 1 sentences").wait_for()
            with page.expect_download() as download:
                page.get_by_role("button", name="Export").click()
            download.value.save_as(tmp_path / "export.jsonl")
        finally:
            process.kill()
    expected = [[["DRUG", "Zolvex"]]]
    assert read_entities(tmp_path / "export.jsonl") == expected
    assert read_entities(tmp_path / "annotations.sqlite") == expected
