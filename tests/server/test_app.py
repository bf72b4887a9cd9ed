"""Response bodies of the tagging routes."""

import json

import pytest
from fastapi.testclient import TestClient

from onoma.server import create_app


@pytest.mark.parametrize(
    ("strategy", "ignored", "expected"),
    [
        ("none", ["B-LOC"], ["Ngozi", "Okafor", "York"]),
        ("none", ["I-PER", "I-LOC", "O"], ["Ngozi", "New"]),
        ("none", ["PER"], ["New", "York"]),
        ("simple", ["LOC"], ["Ngozi Okafor"]),
        ("simple", ["B-LOC"], ["Ngozi Okafor", "New York"]),
    ],
)
def test_token_classification_omits_ignored_labels(bundled, strategy, ignored, expected):
    client = TestClient(create_app(bundled), "http://localhost")
    parameters = {"aggregation_strategy": strategy, "ignore_labels": ignored}
    body = {"inputs": "Ngozi Okafor flew to New York.", "parameters": parameters}
    assert [row["word"] for row in client.post("/", json=body).json()] == expected


@pytest.mark.parametrize(("path", "field"), [("/tag", "texts"), ("/", "inputs")])
def test_large_request_gets_same_response_as_small_one(bundled, path, field):
    client = TestClient(create_app(bundled), "http://localhost")
    body = json.dumps({field: ["", 'Ngozi Okafor flew to "Tromsø". ' * 700]})
    expected = client.post(path, content=body)
    actual = client.post(path, content=body.ljust(300_000))
    assert actual.status_code == 200 and actual.content == expected.content
