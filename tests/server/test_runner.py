"""The server, started on loopback, with real clients and a browser."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from onoma import ConfigError
from onoma.server import serve

TEXT = "😀 Ngozi Okafor joined Siemens in Munich on 3 May."
ENTITY_TEXTS = ["Ngozi Okafor", "Siemens", "Munich", "3 May"]
CONFIG = """<View><Labels name="ner" toName="txt"><Label value="Person"/>
<Label value="Firm" predicted_values="ORG"/></Labels><Text name="txt" value="$body"/></View>"""
BLOCKING_SERVER = """
import pathlib, sys, time, onoma, onoma.server
class BlockingTagger(onoma.Tagger):
    labels = ()
    def find(self, docs):
        for doc in docs:
            if doc.text.startswith("fail"):
                raise RuntimeError(doc.text)
            while doc.text == "wait" and not pathlib.Path(sys.argv[1]).exists():
                time.sleep(0.01)
        return [[] for _ in docs]
onoma.server.serve(BlockingTagger(), port=0, max_queue=2)
"""


@contextmanager
def start_server(*arguments, **env):
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | env,
    )
    try:
        url = process.stderr.readline().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        with httpx.Client(base_url=url, trust_env=False, timeout=30) as client:
            yield client, process
    finally:
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def client():
    with start_server("-m", "onoma", "serve", "--port", 0, "--max-bytes", 200_000) as (client, _):
        yield client


def wait_until_running(client, count):
    while f"onoma_requests_running {count + 1}.0" not in client.get("/metrics").text:
        time.sleep(0.01)


def test_tag_route_accepts_one_text_or_several(client, bundled):
    record = client.post("/tag", json={"text": TEXT}).json()
    expected = [entity[:5] for entity in bundled(TEXT).entities]
    assert [tuple(entity.values()) for entity in record["entities"]] == expected
    assert client.post("/tag", json={"texts": [TEXT, "", TEXT * 999]}).json()[:2] == [
        record,
        {"text": "", "entities": []},
    ]
    assert (
        client.post("/tag", json={"text": TEXT, "labels": ["ORG"]}).json()["entities"]
        == record["entities"][1:2]
    )
    assert client.post("/tag", content=b'{"text": "\\ud800 Oslo"}').json()["text"] == "\ud800 Oslo"


def test_tag_route_separates_batched_requests(client):
    texts = [f"Mira Holt paid ${i}." for i in range(200)]
    with ThreadPoolExecutor(16) as pool:
        responses = pool.map(lambda text: client.post("/tag", json={"text": text}), texts)
        assert [response.json()["text"] for response in responses] == texts


@pytest.mark.parametrize("path", ["/tag", "/", "/predict", "/setup"])
@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"\xff",
        b"[]",
        b"[" * 99_999,
        b'{"text": 1, "inputs": 1, "tasks": 1, "schema": 1}',
        b'{"\\ud800": 1, "schema": "\\ud800"}',
    ],
    ids=range(7),
)
def test_route_explains_invalid_body(client, path, body):
    response = client.post(path, content=body)
    assert response.status_code in (400, 422) and response.json()["error"]


def test_server_rejects_large_body_before_upload(client):
    with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
        connection.sendall(
            b"POST /tag HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n"
        )
        assert connection.recv(999).startswith(b"HTTP/1.1 413")
    assert client.post("/tag", content=iter([b" " * 150_000] * 2)).status_code == 413


def test_server_rejects_foreign_host_and_origin(client):
    for header in ({"Host": "example.test"}, {"Origin": "http://example.test"}):
        assert client.post("/tag", json={"text": "a"}, headers=header).status_code == 403


def test_server_exposes_health_openapi_and_metrics(client):
    from prometheus_client.parser import text_string_to_metric_families

    assert client.get("/health").json()["status"] == "UP"
    spec = client.get("/openapi.json")
    assert "texts" in json.dumps(spec.json()["paths"]["/tag"]) and "$defs" not in spec.text
    client.post("/tag", json={"text": "a"})
    assert client.get("/secret-name").status_code == 404
    metrics = client.get("/metrics").text
    families = {family.name: family for family in text_string_to_metric_families(metrics)}
    assert families["onoma_texts"].samples[0].value > 0 and "secret" not in metrics


def test_server_works_with_hugging_face_client(client):
    from huggingface_hub import InferenceClient

    classify = InferenceClient(str(client.base_url)).token_classification
    rows = classify(TEXT)
    assert [TEXT[row.start : row.end] for row in rows] == [row.word for row in rows] == ENTITY_TEXTS
    assert [row.entity_group for row in classify(TEXT, ignore_labels=["ORG"])] == [
        "PER",
        "LOC",
        "DATE",
    ]
    assert [row.entity for row in classify(TEXT, aggregation_strategy="none")][:2] == [
        "B-PER",
        "I-PER",
    ]


def test_predict_route_passes_label_studio_validation(client):
    from label_studio_sdk.label_interface import LabelInterface

    response = client.post("/setup", json={"project": "1.1", "schema": CONFIG})
    version = response.json()["model_version"]
    tasks = [{"id": 1, "data": {"body": TEXT}}, {"id": 2, "data": {"body": "?"}}]
    response = client.post("/predict", json={"tasks": tasks, "label_config": CONFIG})
    first, second = response.json()["results"]
    assert LabelInterface(CONFIG).validate_prediction(first) is True
    assert [(item["value"]["text"], *item["value"]["labels"]) for item in first["result"]] == [
        ("Ngozi Okafor", "Person"),
        ("Siemens", "Firm"),
    ]
    assert (second["result"], second["model_version"]) == ([], version)


def test_serve_requires_token_outside_loopback(monkeypatch, bundled):
    monkeypatch.delattr("socket.create_server")
    for host in ("0.0.0.0", ""):
        with pytest.raises(ConfigError, match="ONOMA_TOKEN"):
            serve(bundled, host)


@pytest.mark.slow
def test_server_checks_token(browser):
    with start_server("-m", "onoma", "serve", "--port", 0, ONOMA_TOKEN="s3cret") as (client, _):
        credentials = [
            {},
            {"headers": {"Authorization": "Bearer wrong"}},
            {"headers": {"Authorization": "Bearer s3cret"}},
            {"auth": ("any", "s3cret")},
        ]
        responses = [client.post("/tag", json={"text": "a"}, **options) for options in credentials]
        assert [response.status_code for response in responses] == [401, 401, 200, 200]
        assert (client.get("/health").status_code, client.get("/metrics").status_code) == (200, 401)
        page = browser.new_page()
        page.goto(str(client.base_url))
        page.fill("#text", TEXT)
        page.click("#tag")
        page.fill("#token", "s3cret")
        page.press("#token", "Enter")
        assert page.inner_text("mark") == ENTITY_TEXTS[0]


def test_server_handles_failure_full_queue_and_shutdown(tmp_path):
    with (
        start_server("-c", BLOCKING_SERVER, tmp_path / "release") as (client, process),
        ThreadPoolExecutor() as pool,
    ):
        assert client.post("/tag?q=private", json={"text": "fail private"}).status_code == 500
        blocked = [pool.submit(client.post, "/tag", json={"text": "wait"}) for _ in range(2)]
        wait_until_running(client, 2)
        refused = client.post("/tag", json={"text": "a"})
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        process.send_signal(signal.SIGTERM)
        time.sleep(0.3)
        (tmp_path / "release").touch()
        assert [response.result().status_code for response in blocked] == [200, 200]
        log = process.communicate(timeout=30)[1]
        assert "RuntimeError" in log and "private" not in log


@pytest.mark.slow
def test_page_finds_entered_types(client, browser):
    page = browser.new_page()
    page.goto(str(client.base_url))
    page.fill("#text", "Maria took 20 mg of ibuprofen in Oslo.")
    page.fill("#type-names", "drug, dose")
    page.press("#type-names", "Enter")
    page.wait_for_selector("mark")
    assert page.locator("mark").all_inner_texts() == ["20 mg", "ibuprofen"]
    page.fill("#type-names", "drug, Drug")
    page.click("#tag")
    page.wait_for_selector("#status:has-text('repeats')")


@pytest.mark.slow
def test_page_tags_filters_and_downloads(client, browser):
    page, requested_urls = browser.new_page(), []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.goto(str(client.base_url))
    page.fill("#text", f"<img src=x>\n\n{TEXT}")
    page.click("#tag")
    page.wait_for_selector("mark")
    assert page.locator("mark").all_inner_texts() == ENTITY_TEXTS and not page.query_selector("img")
    assert page.get_attribute("mark", "data-note").startswith("PER ")
    page.uncheck("label:has-text('ORG') input")
    with page.expect_download() as download:
        page.click("#download")
    saved = json.loads(download.value.path().read_bytes())
    assert [entity["text"] for entity in saved["entities"]] == ["Ngozi Okafor", "Munich", "3 May"]

    create_transfer = r"""() => {
        const data = new DataTransfer();
        data.items.add(new File(["Hi.\r\nShe flew to Oslo."], "a.txt"));
        return data;
    }"""
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(create_transfer)})
    page.wait_for_selector("mark:text('Oslo')")
    assert page.text_content("#result") == "Hi.\r\nShe flew to Oslo."
    page.click("text=API")
    page.wait_for_selector("h2:text('POST /tag')")
    assert all(url.startswith(str(client.base_url)) for url in requested_urls)
