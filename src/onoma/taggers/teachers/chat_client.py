"""Requests to the Chat Completions API of an OpenAI-compatible endpoint."""

import ipaddress
import os
import re
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import openai

from onoma.core.errors import ConfigError, InputError, OnomaError

API_KEY_VARIABLE = "ONOMA_LLM_API_KEY"
"""Not OPENAI_API_KEY, which would send the key of one provider to every other."""
MAX_RETRY_COUNT = 6
"""The `openai` package retries connection errors and the statuses 408, 409, 429 and 5xx, with
exponential backoff and jitter, or after the delay in the header Retry-After."""
_OPTIONAL_PARAMETERS: dict[str, Any] = {"temperature": 0, "max_completion_tokens": 8192}
"""Each is omitted once the endpoint rejects it, as reasoning models reject `temperature`."""
_ALLOWED_HEADERS = {
    "accept",
    "accept-encoding",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
    "x-stainless-raw-response",  # The package reads it back, to return the unparsed response.
}
_MAX_DETAIL_CHARACTERS = 300


class ChatCompletion(NamedTuple):
    """The fields of a response that a tagger uses. `content` is empty after a refusal."""

    content: str
    finish_reason: str | None
    prompt_tokens: int
    completion_tokens: int


def _is_loopback(base_url: str) -> bool:
    hostname = urlsplit(base_url).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(hostname).is_loopback
    return hostname == "localhost"


def validate_base_url(base_url: str) -> None:
    """Check the URL of an endpoint. No message repeats it, because it may hold a secret.

    Raises:
        ConfigError: The URL is malformed, or has credentials, a query or a fragment.
    """
    is_valid = False
    if re.fullmatch(r"https?://[^\x00-\x20\x7f@?#]+", base_url):
        with suppress(ValueError):
            is_valid = bool(urlsplit(base_url).hostname) and urlsplit(base_url).port != 0
    if not is_valid:
        raise ConfigError(
            "The endpoint must be a URL such as http://localhost:8080/v1, with no password or "
            f"query. Put an API key in the environment variable {API_KEY_VARIABLE}."
        )


def read_api_key(base_url: str) -> str:
    """Return the API key from the environment, or "" if there is none.

    Raises:
        ConfigError: The key is malformed, or would cross a network unencrypted.
    """
    api_key = os.environ.get(API_KEY_VARIABLE, "").strip()
    if not re.fullmatch("[!-~]*", api_key):
        raise ConfigError(f"{API_KEY_VARIABLE} has a space or a non-ASCII character. Set it again.")
    if api_key and not base_url.startswith("https://") and not _is_loopback(base_url):
        raise ConfigError(
            f"{base_url}: http would send {API_KEY_VARIABLE} unencrypted. Use https or a tunnel to "
            "localhost, or unset the variable."
        )
    return api_key


@cache
def _get_openai_client(base_url: str) -> openai.OpenAI:
    def replace_headers(request: Any) -> None:
        # The package adds headers from the OPENAI_* variables, which are meant for another host.
        for name in set(request.headers) - _ALLOWED_HEADERS:
            del request.headers[name]
        if api_key := read_api_key(base_url):
            request.headers["Authorization"] = f"Bearer {api_key}"

    http_client = openai.DefaultHttpxClient(
        follow_redirects=False,  # A redirect would send the text to a host that nobody named.
        trust_env=not _is_loopback(base_url),  # So would a proxy, for a local endpoint.
        event_hooks={"request": [replace_headers]},
    )
    return openai.OpenAI(
        base_url=base_url, api_key="unused", max_retries=MAX_RETRY_COUNT, http_client=http_client
    )


class ChatClient:
    """Requests completions from one endpoint. It never holds the API key.

    Args:
        base_url: The URL to which `/chat/completions` is appended. That suffix is optional.

    Raises:
        ConfigError: `base_url` fails `validate_base_url`, or the key fails `read_api_key`.
    """

    def __init__(self, base_url: str) -> None:
        validate_base_url(base_url)
        read_api_key(base_url)
        self.base_url = base_url.rstrip("/").removesuffix("/chat/completions")
        self._optional_parameters = _OPTIONAL_PARAMETERS

    def request_completion(self, request: dict[str, Any]) -> ChatCompletion:
        """Send a request body, with retries, and return the first choice.

        Raises:
            ConfigError: The endpoint redirects or rejects the request.
            InputError: The endpoint fails after all retries, or its response is malformed.
        """
        completions = _get_openai_client(self.base_url).chat.completions.with_raw_response
        parameters = self._optional_parameters
        try:
            response = completions.create(**request, **parameters)
        except openai.APIStatusError as error:
            accepted = {name: parameters[name] for name in parameters if name not in error.message}
            if error.status_code not in (400, 422) or accepted == parameters:
                raise self._make_status_error(error) from None
            self._optional_parameters = accepted
            return self.request_completion(request)
        except openai.APIConnectionError as error:
            raise InputError(
                f"{self.base_url}: no response ({self._redact_key(error.__cause__ or error)}). "
                "Check the URL and that the server is running."
            ) from None
        try:
            body = response.http_response.json()
            choice, usage = body["choices"][0], body.get("usage") or {}
            return ChatCompletion(
                str(choice["message"].get("content") or ""),
                choice.get("finish_reason"),
                int(usage.get("prompt_tokens") or 0),
                int(usage.get("completion_tokens") or 0),
            )
        except AttributeError, LookupError, TypeError, ValueError:
            raise InputError(
                f"{self.base_url}: the response is not a chat completion. Check the URL, which "
                "usually ends in /v1."
            ) from None

    def _redact_key(self, detail: object) -> str:
        """Shorten a server's message, and remove the API key if the message repeats it."""
        text = " ".join(str(detail).split())
        if api_key := read_api_key(self.base_url):
            text = text.replace(api_key, "[API key]")
        return text[:_MAX_DETAIL_CHARACTERS]

    def _make_status_error(self, error: openai.APIStatusError) -> OnomaError:
        status = error.status_code
        prefix = f"{self.base_url}: HTTP status {status}"
        if status < 400:
            return ConfigError(f"{prefix}. Redirects are not followed: specify the final URL.")
        if status in (401, 403):  # The body is omitted, because providers quote part of the key.
            return ConfigError(f"{prefix}. Set {API_KEY_VARIABLE} to a key for this endpoint.")
        body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        prefix += f" ({self._redact_key(body)})"
        if status in (408, 409, 429) or status >= 500:
            return InputError(f"{prefix}. Try again later: completed requests are cached.")
        return ConfigError(
            f"{prefix}. Check the URL, the model's name, and that it supports structured output."
        )
