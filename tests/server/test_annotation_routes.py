"""The HTTP interface of the annotation page."""

import io
import re
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import Mock
from urllib.parse import unquote

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, invariant, rule

import onoma
from onoma.formats.annotation_history import Decision
from onoma.server import create_app
from onoma.server.annotation_export import EXPORT_FORMATS
from onoma.server.annotation_routes import PAGE_SIZE, create_annotation_router, detect_direction
from onoma.training.active_learning.pool import open_project
from onoma.training.active_learning.retraining import RetrainingScheduler


def connect_client(app, project, scheduler):
    app.include_router(create_annotation_router(project, scheduler))
    return TestClient(app, base_url=f"http://localhost/annotate/projects/{project.get_id()}")


@pytest.fixture
def project(tmp_path):
    texts = [f"Zoë{index} left Oslo." for index in range(30)]
    return open_project(tmp_path / "project.sqlite", [*texts, "Broken \ud83d text"], ["PER", "LOC"])


@pytest.fixture
def client(project, bundled):
    scheduler = RetrainingScheduler([sys.executable, "-Sc", ""])
    return connect_client(create_app(bundled), project, scheduler)


def build_request(sentence, request_id, action="label", marks=()):
    return {
        "request_id": request_id,
        "text_key": sentence["text_key"],
        "base_revision": sentence["revision"],
        "action": action,
        "marks": marks,
    }


def test_page_allows_no_inline_code_and_serves_its_assets(client):
    response = client.get("http://localhost/annotate")
    assert "unsafe" not in response.headers["content-security-policy"]
    for path in re.findall(r'"(annotate/static/[^"]+)"', response.text):
        assert client.get(f"http://localhost/{path}").status_code == 200
    assert client.get("http://localhost/annotate/static/missing.js").status_code == 404


def test_next_gives_each_request_another_sentence(client):
    assert len({client.post("/next").json()["id"] for _ in range(31)}) == 31


@pytest.mark.parametrize(
    ("changes", "expected_status"),
    [
        ({"marks": [[0, 2, 3]]}, 422),
        ({"marks": [[0, 999, 1]]}, 422),
        ({"marks": [[2, 2, 1]]}, 422),
        ({"marks": [[2, 4, 1], [0, 3, 1]]}, 422),
        ({"action": "delete"}, 422),
        ({"text_key": "1"}, 409),
    ],
)
def test_decision_rejects_invalid_request(client, project, changes, expected_status):
    request = build_request(client.get("/sentences/1").json(), "a") | changes
    assert client.post("/sentences/1/decisions", json=request).status_code == expected_status
    assert project.get_sentence(1).history == []


def test_decision_rejects_other_project_missing_sentence_and_reused_id(client):
    request = build_request(client.get("/sentences/1").json(), "a")
    other_url = "http://localhost/annotate/projects/other/sentences/1/decisions"
    assert client.post(other_url, json=request).status_code == 409
    assert client.post("/sentences/1000000/decisions", json=request).status_code == 422
    assert client.post("/sentences/1/decisions", json=request).status_code == 200
    request["action"] = "skip"
    assert client.post("/sentences/1/decisions", json=request).status_code == 422


def test_list_searches_text_and_labels_by_page(client, project):
    for sentence_id in range(1, 32):
        marks = ((0, 3, 1),) if sentence_id == 5 else ()
        project.append_decision(sentence_id, Decision("label", marks), str(sentence_id))

    def search_ids(**parameters):
        page = client.get("/lists/labeled", params=parameters).json()
        return [sentence["id"] for sentence in page["sentences"]]

    assert search_ids() + search_ids(offset=PAGE_SIZE) == list(range(31, 0, -1))
    assert search_ids(query=" ZOE7  left") == [8]
    assert search_ids(query="per") == [5]
    assert search_ids(query="%") == []


@pytest.mark.parametrize("name", ["", " ", "?", "A\tB", "A\nB", "A" * 201, "LOC"])
def test_rename_label_rejects_invalid_name(client, project, name):
    assert client.put("/labels/1", json={"name": name}).status_code == 422
    assert project.get_labels() == {1: "PER", 2: "LOC"}


@pytest.mark.filterwarnings("ignore::onoma.Notice")
@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_export_round_trips_or_reports_loss(format, client, project, tmp_path):
    for sentence_id in (1, 2):
        project.append_decision(sentence_id, Decision("label", ((0, 4, 1),)), str(sentence_id))
    response = client.get("/export", params={"format": format})
    assert response.status_code == 200 and response.content
    path = tmp_path / response.headers["content-disposition"].split('"')[1]
    path.write_bytes(response.content)
    if path.suffix == ".zip":
        path = tmp_path / "extracted"
        zipfile.ZipFile(io.BytesIO(response.content)).extractall(path)
    if format == "text":
        assert "entities (2)" in unquote(response.headers["onoma-notice"])
    elif format != "html":
        actual = [
            (entity.label, entity.text) for doc in onoma.read(path) for entity in doc.entities
        ]
        assert actual == [("PER", "Zoë0"), ("PER", "Zoë1")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Reuters تنقل الخبر", "rtl"),
        ("אמרה Microsoft Corporation היום", "rtl"),
        ("سلام means peace", "ltr"),
        ("12 + 3", "ltr"),
    ],
)
def test_detect_direction_follows_main_script(text, expected):
    assert detect_direction(text) == expected


class TwoClientMachine(RuleBasedStateMachine):
    """Two clients whose requests are delayed, reordered and repeated, across restarts.

    The model uses sets of request IDs instead of revisions: a confirmed label stays in effect
    until a client that had seen it replaces or withdraws it.
    """

    requests = Bundle("requests")
    sentence_ids = st.sampled_from([1, 2])
    client_indices = st.sampled_from([0, 1])

    def __init__(self):
        super().__init__()
        self.directory = TemporaryDirectory()
        self.path = Path(self.directory.name, "project.sqlite")
        self.client = None
        self.restart_server()
        self.request_count = 0
        self.confirmed = {1: {}, 2: {}}
        self.superseded_ids = set()
        self.views = {}
        for client_index in (0, 1):
            for sentence_id in (1, 2):
                self.load_sentence(client_index, sentence_id)

    def teardown(self):
        self.directory.cleanup()

    @initialize(target=requests)
    def label_first_sentence(self):
        return self.create_request(0, 1, "label", ((0, 2, 1),), is_delayed=False, is_stale=False)

    @rule()
    def restart_server(self):
        self.project = open_project(self.path, ["Ada met Bo. Cy met Di."], ["PER", "LOC"])
        previous_client = self.client
        self.client = connect_client(FastAPI(openapi_url=None), self.project, Mock())
        assert previous_client is None or previous_client.base_url == self.client.base_url

    @rule(client_index=client_indices, sentence_id=sentence_ids)
    def load_sentence(self, client_index, sentence_id):
        sentence = self.client.get(f"/sentences/{sentence_id}").json()
        self.views[client_index, sentence_id] = sentence, set(self.confirmed[sentence_id])

    @rule(
        target=requests,
        client_index=client_indices,
        sentence_id=sentence_ids,
        action=st.sampled_from(["label", "skip", "label", "withdraw"]),
        marks=st.sampled_from([(), ((0, 2, 1),), ((0, 2, 2),), ((0, 2, 1), (7, 9, 1))]),
        is_delayed=st.booleans(),
        is_stale=st.booleans(),
    )
    def create_request(self, client_index, sentence_id, action, marks, is_delayed, is_stale):
        if not is_stale:
            self.load_sentence(client_index, sentence_id)
        self.request_count += 1
        sentence, seen_ids = self.views[client_index, sentence_id]
        body = build_request(sentence, str(self.request_count), action, marks)
        request = sentence_id, body, seen_ids
        if not is_delayed:
            self.deliver_request(request)
        return request

    @rule(request=requests)
    def deliver_request(self, request):
        sentence_id, body, seen_ids = request
        response = self.client.post(f"/sentences/{sentence_id}/decisions", json=body)
        assert response.status_code == 200
        self.confirmed[sentence_id].setdefault(body["request_id"], body)
        if body["action"] != "skip":
            self.superseded_ids |= seen_ids

    @invariant()
    def check_no_confirmed_label_is_lost(self):
        docs = {doc.text: doc for doc in self.project.read_documents(report_conflicts=False)}
        conflict_ids = {sentence.id for sentence in self.project.list_sentences("conflict")}
        label_names = self.project.get_labels()
        for sentence_id, confirmed in self.confirmed.items():
            details = self.project.get_sentence(sentence_id)
            assert [(decision.action, decision.marks) for decision in details.history] == [
                (body["action"], body["marks"] if body["action"] == "label" else ())
                for body in confirmed.values()
            ]
            expected = [
                body["marks"]
                for request_id, body in confirmed.items()
                if body["action"] == "label" and request_id not in self.superseded_ids
            ]
            assert (sentence_id in conflict_ids) == (len(set(expected)) > 1)
            assert (details.text in docs) == bool(expected)
            if expected:
                assert [entity.key for entity in docs[details.text].entities] == [
                    (start, end, label_names[label_id]) for start, end, label_id in expected[0]
                ]
                versions = self.client.get(f"/sentences/{sentence_id}").json()["versions"]
                assert {tuple(map(tuple, marks)) for marks in versions} == set(expected)


TestTwoClients = pytest.mark.slow(TwoClientMachine.TestCase)
TestTwoClients.settings = settings(max_examples=20, stateful_step_count=25)
