"""The LLM tagger, against a mock endpoint on loopback."""

import json
import logging
import pickle
import re
import stat
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import onoma
from onoma.core.errors import ConfigError, InputError
from onoma.taggers.teachers.chat_client import API_KEY_VARIABLE, MAX_RETRY_COUNT, read_api_key
from onoma.taggers.teachers.llm import MAX_CONCURRENT_REQUESTS, MAX_WINDOW_CHARACTERS

API_KEY = "test-key-0123456789"
TYPES = ["drug", "dose"]
TEXT = "Mira took Zolvex, 20 mg daily."
EXPECTED_ENTITIES = [("Zolvex", "drug"), ("20 mg", "dose")]


def build_completion(content, finish_reason="stop"):
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return 200, {}, {"choices": [choice], "usage": {"prompt_tokens": 30, "completion_tokens": 7}}


def build_error(status, message="failed", headers=None):
    return status, headers or {"retry-after-ms": "1"}, {"error": {"message": message}}


def get_user_text(request):
    return request["messages"][-1]["content"]


def extract_mentions(request):
    matches = re.finditer(r"(?P<drug>Zolvex)|(?P<dose>\d+ mg)", get_user_text(request))
    mentions = [{"text": match[0], "type": match.lastgroup} for match in matches]
    return build_completion(json.dumps({"entities": mentions}))


class MockEndpointHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.request_headers.append(self.headers)
        queued_responses = self.server.queued_responses
        status, headers, body = (
            queued_responses.pop(0) if queued_responses else self.server.respond(request)
        )
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(content))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def endpoint(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv(API_KEY_VARIABLE, raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), MockEndpointHandler) as server:
        server.requests, server.request_headers, server.queued_responses = [], [], []
        server.respond = extract_mentions
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.model = f"mock@{server.url}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def list_entities(doc):
    return [(entity.text, entity.label) for entity in doc.entities]


def test_llm_tagger_requests_structured_output_and_counts_tokens(endpoint):
    tagger = onoma.load(f"@org/mock@{endpoint.url}/chat/completions", types=TYPES)
    docs = list(tagger.pipe([TEXT, " \n", TEXT]))
    assert list(map(list_entities, docs)) == [EXPECTED_ENTITIES, [], EXPECTED_ENTITIES]
    (request,) = endpoint.requests
    assert request["model"] == "@org/mock"
    assert request["response_format"]["json_schema"]["strict"]
    assert (tagger.usage.prompt_tokens, tagger.usage.completion_tokens) == (30, 7)


def test_llm_tagger_discards_absent_text_and_unknown_types(endpoint):
    pairs = [("Zolvex", "drug"), ("aspirin", "drug"), ("Mira", "person")]
    content = json.dumps({"entities": [{"text": text, "type": label} for text, label in pairs]})
    endpoint.queued_responses = [build_completion(content)]
    tagger = onoma.load(endpoint.model, types=TYPES)
    assert list_entities(tagger(TEXT)) == [("Zolvex", "drug")]
    assert tagger.usage.discarded_count == 2


def test_llm_tagger_covers_long_text(endpoint):
    text = "\ud800😀 " + " ".join(f"Take {dose} mg" for dose in range(1000))
    actual = list_entities(onoma.load(endpoint.model, types=TYPES)(text))
    assert actual == [(f"{dose} mg", "dose") for dose in range(1000)]
    assert (
        max(len(get_user_text(request)) for request in endpoint.requests) <= MAX_WINDOW_CHARACTERS
    )


def test_llm_tagger_splits_window_after_truncated_completion(endpoint):
    endpoint.queued_responses = [build_completion('{"entities": [{"te', "length")]
    tagger = onoma.load(endpoint.model, types=TYPES)
    text = " ".join(f"Take {dose} mg" for dose in range(40))
    for _ in range(2):
        assert list_entities(tagger(text)) == [(f"{dose} mg", "dose") for dose in range(40)]
        assert len(endpoint.requests) == 3


def test_llm_tagger_resumes_from_cache_after_failure(endpoint):
    texts = [f"Take {dose} mg" for dose in range(60)]
    endpoint.respond = lambda request: (
        build_error(404) if get_user_text(request) == texts[20] else extract_mentions(request)
    )
    with pytest.raises(ConfigError, match="404"):
        list(onoma.load(endpoint.model, types=TYPES).pipe(texts))
    assert len(endpoint.requests) <= 21 + MAX_CONCURRENT_REQUESTS
    endpoint.respond = extract_mentions
    docs = list(onoma.load(endpoint.model, types=TYPES[::-1]).pipe(texts))
    assert all(len(doc.entities) == 1 for doc in docs)
    requested_texts = list(map(get_user_text, endpoint.requests))
    assert all(requested_texts.count(text) == 1 for text in texts[:20])


def test_llm_tagger_fingerprint_depends_on_model_and_types(endpoint):
    def compute_fingerprint(model, types):
        return onoma.load(model, types=types).fingerprint()

    expected = compute_fingerprint(endpoint.model, TYPES)
    assert compute_fingerprint(endpoint.model, TYPES[::-1]) == expected
    assert compute_fingerprint(endpoint.model, TYPES[:1]) != expected
    assert compute_fingerprint(f"other-{endpoint.model}", TYPES) != expected
    assert compute_fingerprint(f"{endpoint.model}2", TYPES) != expected


def test_llm_tagger_keeps_key_and_text_private(endpoint, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv(API_KEY_VARIABLE, f"{API_KEY}\n")
    caplog.set_level(logging.DEBUG)
    tagger = onoma.load(endpoint.model, types=TYPES)
    tagger(TEXT)
    assert endpoint.request_headers[0]["Authorization"] == f"Bearer {API_KEY}"
    assert API_KEY not in caplog.text
    assert API_KEY.encode() not in pickle.dumps(tagger)
    (cache_path,) = (tmp_path / "cache/onoma/llm").iterdir()
    assert stat.S_IMODE(cache_path.stat().st_mode) == 0o600
    assert stat.S_IMODE(cache_path.parent.stat().st_mode) == 0o700
    assert not re.search(f"Zolvex|{API_KEY}".encode(), cache_path.read_bytes())


def test_llm_tagger_ignores_openai_variables(endpoint, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", API_KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {API_KEY}")
    onoma.load(endpoint.model, types=TYPES)(TEXT)
    assert API_KEY not in str(endpoint.request_headers[0])
    assert "Authorization" not in endpoint.request_headers[0]


def test_llm_tagger_does_not_follow_redirect(endpoint):
    endpoint.queued_responses = [build_error(307, headers={"Location": f"{endpoint.url}/moved"})]
    with pytest.raises(ConfigError, match="Redirects are not followed"):
        onoma.load(endpoint.model, types=TYPES)(TEXT)
    assert len(endpoint.requests) == 1


def test_llm_tagger_retries_transient_errors(endpoint):
    endpoint.queued_responses = [build_error(status) for status in (429, 500, 503, 408)]
    assert list_entities(onoma.load(endpoint.model, types=TYPES)(TEXT)) == EXPECTED_ENTITIES


def test_llm_tagger_omits_rejected_parameter(endpoint):
    endpoint.queued_responses = [build_error(400, "Unsupported value: 'temperature'")]
    assert list_entities(onoma.load(endpoint.model, types=TYPES)(TEXT)) == EXPECTED_ENTITIES
    assert ["temperature" in request for request in endpoint.requests] == [True, False]


@pytest.mark.parametrize(
    ("response", "expected_message", "expected_request_count"),
    [
        (build_error(401, f"bad key {API_KEY}"), f"Set {API_KEY_VARIABLE}", 1),
        (build_error(400, f"bad {API_KEY}"), r"400 \(bad \[API key\]\)", 1),
        (build_error(503), "Try again later", MAX_RETRY_COUNT + 1),
        ((200, {}, "<html>"), "not a chat completion", 1),
        ((200, {}, {"choices": []}), "not a chat completion", 1),
        (build_completion("Sure! Zolvex is a drug."), "requested JSON", 1),
        (build_completion('{"entities": [{"text": 1, "type": "drug"}]}'), "requested JSON", 1),
        (build_completion(None, "content_filter"), "content_filter", 1),
        (build_completion('{"enti', "length"), "length", 1),
    ],
)
def test_llm_tagger_reports_failure_without_caching_it(
    endpoint, monkeypatch, response, expected_message, expected_request_count
):
    monkeypatch.setenv(API_KEY_VARIABLE, API_KEY)
    endpoint.respond = lambda request: response
    tagger = onoma.load(endpoint.model, types=TYPES)
    with pytest.raises((ConfigError, InputError), match=expected_message) as error:
        tagger(TEXT)
    assert API_KEY not in str(error.value)
    assert len(endpoint.requests) == expected_request_count
    endpoint.respond = extract_mentions
    assert list_entities(tagger(TEXT)) == EXPECTED_ENTITIES


@pytest.mark.parametrize(
    ("template", "types", "expected_message"),
    [
        ("mock@http://{host}/v1", None, "`types`"),
        ("mock@http://{host}/v1", ["drug", ""], "empty"),
        ("http://{host}/v1", TYPES, "NAME@URL"),
        ("mock@ftp://{host}/v1", TYPES, "NAME@URL"),
        ("mock@http://user:secret@{host}/v1", TYPES, "no password"),
        ("mock@http://{host}/v1?key=secret", TYPES, "no password"),
        ("mock@http://{host}x/v1", TYPES, "must be a URL"),
    ],
)
def test_load_rejects_invalid_llm(endpoint, template, types, expected_message):
    with pytest.raises(ConfigError, match=expected_message) as error:
        onoma.load(template.format(host=f"127.0.0.1:{endpoint.server_port}"), types=types)
    assert "secret" not in str(error.value)


def test_load_gives_slow_llm_the_labels_of_fast_model(endpoint):
    tagger = onoma.load(slow=endpoint.model, sure=1)
    assert tagger("Mira Holt lives in Oslo.").entities == []
    assert json.dumps(sorted(tagger.labels)) in endpoint.requests[0]["messages"][0]["content"]


def test_read_api_key_rejects_unencrypted_network(monkeypatch):
    monkeypatch.setenv(API_KEY_VARIABLE, API_KEY)
    assert read_api_key("https://llm.invalid/v1") == API_KEY
    with pytest.raises(ConfigError, match="unencrypted"):
        read_api_key("http://llm.invalid/v1")


@pytest.mark.slow
def test_commands_use_llm_and_report_usage(endpoint, cli, tmp_path):
    (tmp_path / "note.txt").write_text(TEXT)
    options = "-m", endpoint.model, "--types", "drug,dose"
    result = cli("tag", "note.txt", *options, "-o", "gold.jsonl")
    assert "LLM requests: 1; prompt tokens: 30; completion tokens: 7" in result.stderr
    assert list_entities(*onoma.read(tmp_path / "gold.jsonl")) == EXPECTED_ENTITIES
    result = cli("eval", "gold.jsonl", *options)
    assert result.returncode == 0
    assert "LLM requests: 0" in result.stderr and "cache hits: 1" in result.stderr
