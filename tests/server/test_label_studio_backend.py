"""Label Studio's ML backend protocol."""

import pytest
from fastapi.testclient import TestClient

import onoma
from onoma.server import create_app


class KeywordTagger(onoma.Tagger):
    labels = ("LOC",)

    def find(self, docs):
        if any("crash" in doc.text for doc in docs):
            raise RuntimeError("confidential")
        starts = [doc.text.find("Oslo") for doc in docs]
        return [[onoma.Entity(start, start + 4, "LOC")] if start >= 0 else [] for start in starts]


def create_client(tagger=None, **options):
    return TestClient(create_app(tagger or KeywordTagger(), **options), "http://localhost")


def build_config(value, attributes=""):
    return (
        f'<View><Labels name="l" toName="t"/><Text name="t" value="{value}" {attributes}/></View>'
    )


def predict_tasks(tasks, value="$text", **options):
    body = {"tasks": tasks, "label_config": build_config(value)}
    return create_client(**options).post("/predict", json=body).json()["results"]


def test_model_version_identifies_model(tmp_path):
    def get_version(name):
        (tmp_path / "LOC.txt").write_text(name)
        client = create_client(onoma.load(lists=tmp_path / "LOC.txt"))
        version = client.post("/setup", json={}).json()["model_version"]
        response = client.post("/predict", json={"tasks": [{"data": {"text": "a"}}]})
        assert response.json()["results"][0]["model_version"] == version
        return version

    assert get_version("Velm") == get_version("Velm") != get_version("Arden")


@pytest.mark.parametrize(
    ("value", "data", "expected"),
    [
        ("$mail.content", {"mail": {"content": "To Oslo"}}, 3),
        ("$pages[1].text", {"pages": [{}, {"text": "Oslo"}]}, 0),
        ("$pages.0", {"pages": ["To Oslo"]}, 3),
        ("$a.b", {"a.b": "Oslo", "a": {"b": "To Oslo"}}, 0),
        ("$full text", {"full text": "To Oslo"}, 3),
        ("No. $id: $title", {"id": 12, "title": "Oslo"}, 8),
        ("$text", {"$undefined$": "Oslo"}, 0),
    ],
)
def test_predict_resolves_text_value(value, data, expected):
    (actual,) = predict_tasks([{"data": data}], value)
    assert [item["value"]["start"] for item in actual["result"]] == [expected]


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ({"data": {"other": "a"}}, "data.text"),
        ({"data": {"text": ["a"]}}, "data.text"),
        ({"data": None}, '"data"'),
        (7, '"data"'),
        ({"data": {"text": "crash"}}, "failed with RuntimeError."),
    ],
)
def test_predict_isolates_invalid_task(task, cause):
    valid_task = {"data": {"text": "Oslo"}}
    before, actual, after = predict_tasks([valid_task, task, valid_task])
    assert before == after and len(before["result"]) == 1
    assert cause in actual["error"] and "result" not in actual


def test_predict_accepts_more_tasks_than_text_limit():
    actual = predict_tasks([{"data": {"text": "Oslo"}}] * 10_050)
    assert [len(item["result"]) for item in actual] == [1] * 10_050


def test_predict_limits_template_expansion():
    (actual,) = predict_tasks([{"data": {"a": "x" * 500}}], "$a " * 5, max_bytes=1000)
    assert "`max_bytes`" in actual["error"]


@pytest.mark.parametrize("attribute", ['valueType="url"', 'valuetype="URL"'])
def test_url_value_type_is_refused(attribute):
    config = build_config("$text", attribute)
    for path in ("/setup", "/predict"):
        body = {"schema": config, "label_config": config, "tasks": []}
        actual = create_client().post(path, json=body)
        assert actual.status_code == 422 and "valueType" in actual.json()["error"]
