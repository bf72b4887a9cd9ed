"""The Presidio analyzer, with all network access intercepted in this process."""

import socket

import pytest
import requests
import tldextract
from presidio_analyzer.context_aware_enhancers import LemmaContextAwareEnhancer

from onoma.integrations.presidio import analyzer


@pytest.fixture(autouse=True)
def block_network(monkeypatch):
    """Fail on any HTTP request, DNS lookup or connection, before it is made."""

    def fail_call(*arguments, **options):
        pytest.fail(f"A network call was attempted with {arguments}.")

    monkeypatch.setattr(requests.Session, "send", fail_call)
    monkeypatch.setattr(socket, "getaddrinfo", fail_call)
    monkeypatch.setattr(socket.socket, "connect", fail_call)
    # A suffix list cached on disk or in memory would hide a download.
    monkeypatch.setattr(tldextract, "extract", tldextract.TLDExtract(cache_dir=None))


def test_analyzer_validates_email_offline(bundled):
    text = "Write to ngozi@example.co.uk, not to ngozi@example.notasuffix."
    results = analyzer(bundled).analyze(text, "en")
    actual = [
        text[item.start : item.end] for item in results if item.entity_type == "EMAIL_ADDRESS"
    ]
    assert actual == ["ngozi@example.co.uk"]


@pytest.mark.slow
def test_analyzer_accepts_text_above_spacy_limit(bundled):
    text = "Nothing happened overnight.\n" * 36_000 + "Ngozi Okafor left."
    (actual,) = analyzer(bundled).analyze(text, "en", ["PERSON"])
    assert text[actual.start : actual.end] == "Ngozi Okafor"


def test_context_enhancer_matches_presidio(bundled):
    engine = analyzer(bundled)
    artifacts = engine.nlp_engine.process_text(text := " Her  phone:\n(212) 555-0147, ok", "en")
    for start in range(len(text)):
        expected = LemmaContextAwareEnhancer()._extract_surrounding_words(artifacts, "", start)
        actual = engine.context_aware_enhancer._extract_surrounding_words(artifacts, "", start)
        assert sorted(actual) == sorted(expected)
    (result,) = engine.analyze(text, "en", ["PHONE_NUMBER"])
    assert result.score > 0.4


def test_analyzer_needs_no_spacy_model():
    text = "Ngozi Okafor joined Siemens in Munich on 3 May. Her card is 4111 1111 1111 1111."
    expected = {
        "PERSON": "Ngozi Okafor",
        "LOCATION": "Munich",
        "CREDIT_CARD": "4111 1111 1111 1111",
    }
    results = analyzer().analyze(text, "en", list(expected))
    assert {result.entity_type: text[result.start : result.end] for result in results} == expected
