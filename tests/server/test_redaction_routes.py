"""The routes that redact and restore."""

import pytest
from fastapi.testclient import TestClient

from onoma.server import create_app

TEXT = "Ngozi Okafor (n@example.org) left Siemens."


@pytest.fixture(scope="module")
def client(bundled):
    return TestClient(create_app(bundled, max_bytes=100_000), "http://localhost")


def test_redact_route_applies_policy(client):
    actual = client.post("/redact", json={"text": TEXT, "policy": "identifiers"}).json()
    assert actual["text"] == "[PER] ([EMAIL]) left Siemens."
    assert [entity["text"] for entity in actual["entities"]] == ["[PER]", "[EMAIL]"]
    assert "mapping" not in actual


def test_redact_route_continues_only_the_client_mapping(client):
    mapping = client.post("/redact", json={"text": TEXT, "style": "pseudonym"}).json()["mapping"]
    unrelated = client.post("/redact", json={"text": "a@b.no", "style": "pseudonym"}).json()
    assert unrelated["text"] == "[EMAIL-1]"
    assert "Okafor" not in str(unrelated)
    continued = client.post("/redact", json={"texts": ["a@b.no"], "mapping": mapping}).json()
    assert continued["results"][0]["text"] == "[EMAIL-2]"
    body = {"text": "[PER-1] [EMAIL-2] [PER-5]", "mapping": continued["mapping"]}
    expected = {"text": "Ngozi Okafor a@b.no [PER-5]", "unknown": ["[PER-5]"]}
    assert client.post("/restore", json=body).json() == expected


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("/redact", {}, "Send either"),
        ("/redact", {"text": TEXT, "labels": ["PERSON"]}, "Unknown label"),
        ("/redact", {"text": TEXT, "mapping": "names.json"}, "dictionary"),
        ("/restore", {"text": TEXT, "mapping": {"entries": 1}}, "not a mapping"),
    ],
)
def test_redaction_routes_reject_invalid_request(client, path, body, message):
    response = client.post(path, json=body)
    assert response.status_code == 422
    assert message in response.text


def test_restore_route_limits_expansion(client):
    mapping = client.post("/redact", json={"text": "a@b.no", "style": "pseudonym"}).json()[
        "mapping"
    ]
    mapping["entries"][0]["originals"]["[EMAIL-1]"] = "x" * 10_000
    response = client.post("/restore", json={"text": "[EMAIL-1]" * 11, "mapping": mapping})
    assert response.status_code == 413
