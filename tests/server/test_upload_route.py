"""The route that tags an uploaded file."""

from email.message import EmailMessage

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from onoma.server import create_app
from onoma.server.batching import Batcher
from onoma.server.middleware import RequestRejectedError
from onoma.server.upload_route import add_upload_route

TEXT = "Ngozi Okafor joined Siemens."


@pytest.fixture(scope="module")
def client(bundled):
    return TestClient(create_app(bundled, max_bytes=20_000), base_url="http://localhost")


def upload_file(client, filename, content, **options):
    return client.post("/upload", params={"filename": filename}, content=content, **options)


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("a.txt", TEXT.encode("utf-8-sig")),
        ("a.log", TEXT.encode("utf-16")),
        ("A.HTML", f"<script>Oslo</script><p>{TEXT}".encode()),
    ],
    ids=range(3),
)
def test_upload_route_tags_extracted_text(client, filename, content):
    expected = client.post("/tag", json={"text": TEXT}).json() | {"file": filename, "unread": []}
    assert upload_file(client, filename, content).json() == expected


def test_upload_route_uses_media_type_without_filename(client):
    response = client.post("/upload", content=f"<p>{TEXT}", headers={"Content-Type": "text/html"})
    assert response.json()["text"] == TEXT


def test_upload_route_locates_entities_and_reports_unread_parts(client):
    message = EmailMessage()
    message.set_content("see below")
    message.add_attachment(TEXT, filename="offer.txt")
    message.add_attachment(b"\0", "application", "octet-stream", filename="scan.bin")
    record = upload_file(client, "a.eml", message.as_bytes()).json()
    [person] = [entity for entity in record["entities"] if entity["label"] == "PER"]
    assert record["text"][person["start"] : person["end"]] == "Ngozi Okafor"
    assert person["location"] == {"attachment": "offer.txt"}
    assert len(record["unread"]) == 1 and "scan.bin" in record["unread"][0]


@pytest.mark.parametrize("filename", ["a.pdf", "a.doc", "a.png", "a.txt", "a.txt.gz"])
def test_upload_route_refuses_unreadable_file_by_name(client, filename):
    response = upload_file(client, filename, b"\0\xff\0")
    assert response.status_code == 422 and response.json()["error"].startswith(filename)


@pytest.mark.parametrize("suffix", [".txt", ".html", ".md", ".eml", ".mbox", ".pdf", ".csv"])
def test_upload_route_never_opens_filename(client, tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.write_text(f"From a\n\n{TEXT}")
    response = upload_file(client, str(path), b"")
    assert response.status_code in (200, 422) and "Okafor" not in response.text


def test_upload_route_limits_extracted_text(bundled):
    app, batcher = FastAPI(), Batcher(bundled)
    add_upload_route(app, batcher, lambda texts, _types: batcher.tag_texts(texts), len(TEXT))
    assert upload_file(TestClient(app), "a.html", f"<p>{TEXT}</p>").status_code == 200
    with pytest.raises(RequestRejectedError) as error:
        upload_file(TestClient(app), "a.html", f"<p>{TEXT}!</p>")
    assert error.value.response.status_code == 413
