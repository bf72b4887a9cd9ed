"""Admission control and metrics: authentication, size limits and back-pressure."""

import asyncio
import base64
import hmac
import ipaddress
import logging
import time
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onoma.core.errors import OnomaError

MAX_BYTES = 10_000_000
"""The default limit on the size of a request body."""
MAX_QUEUE = 512
"""The default limit on requests that are received and not yet answered."""
BODY_TIMEOUT_SECONDS = 60
"""The time in which a client must send its request body."""
_MEMORY_LIMIT_FACTOR = 20
"""All buffered bodies together may have this many times `max_bytes`."""
_PUBLIC_PATHS = ("/", "/health", "/docs", "/openapi.json")
"""Paths that GET serves without the token. None tags text or reveals other requests."""
_BODILESS_METHODS = ("GET", "HEAD")
_LATENCY_BUCKETS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10)
_logger = logging.getLogger("onoma")


def is_loopback(host: str) -> bool:
    """Return whether `host` is a loopback IP address or "localhost"."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


@lru_cache(64)
def _is_loopback_authority(authority: bytes) -> bool:
    with suppress(ValueError):
        hostname = urlsplit(b"//" + authority).hostname
        return hostname is not None and is_loopback(hostname.decode())
    return False


class RequestRejectedError(Exception):
    """Ends a request with an HTTP error status and the JSON body `{"error": message}`.

    Keyword arguments are response headers, with underscores for hyphens.
    """

    def __init__(self, status: int, message: str, **headers: str) -> None:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.response = JSONResponse({"error": message}, status, headers)


def _make_overload_error(**headers: str) -> RequestRejectedError:
    message = "Too many requests are queued. Retry later."
    return RequestRejectedError(429, message, Retry_After="1", **headers)


def _convert_to_rejection(error: Exception) -> RequestRejectedError:
    if isinstance(error, RequestRejectedError):
        return error
    if isinstance(error, TimeoutError):
        message = f"The request body did not arrive in {BODY_TIMEOUT_SECONDS} seconds."
        return RequestRejectedError(408, message, Connection="close")
    return RequestRejectedError(422 if isinstance(error, OnomaError) else 500, report_error(error))


def report_error(error: Exception) -> str:
    """Return the client's message for `error`, and log the type of an unexpected one."""
    if isinstance(error, OnomaError):
        return str(error).encode(errors="replace").decode()
    error_type = type(error).__name__  # its message may quote the client's text
    _logger.error("A request failed with %s.", error_type)
    return f"The tagger failed with {error_type}."


class AdmissionMiddleware:
    """ASGI middleware that authorizes each request, buffers its body within limits, and counts it.

    Without a token, it serves only same-origin requests to a loopback host name.
    """

    def __init__(
        self,
        app: ASGIApp,
        registry: CollectorRegistry,
        token: str | None,
        max_bytes: int,
        max_queue: int,
    ) -> None:
        self._app = app
        self._token = (token or "").encode()
        self._max_bytes = max_bytes
        self._max_queue = max_queue
        self._running_count = 0
        self._buffered_bytes = 0
        self._uploads: dict[asyncio.Timeout, bytearray] = {}
        """The bodies still being received, least recently active first."""
        ProcessCollector(registry=registry)
        request_counter = Counter(
            "onoma_requests", "Requests answered.", ["path", "status"], registry=registry
        )
        self._get_request_counter = lru_cache(256)(request_counter.labels)
        self._latency = Histogram(
            "onoma_request_seconds", "Request latency.", buckets=_LATENCY_BUCKETS, registry=registry
        )
        running_gauge = Gauge("onoma_requests_running", "Requests in progress.", registry=registry)
        running_gauge.set_function(lambda: self._running_count)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass an admitted request to the application, and turn errors into responses."""
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start_time = time.perf_counter()
        status = 0
        body = bytearray()

        async def replay_body() -> Message:
            return {"type": "http.request", "body": bytes(body)}

        async def send_and_record_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            headers = dict(scope["headers"])
            self._authorize_request(scope, headers)
            content_length = headers.get(b"content-length", b"0")
            self._check_body_size(int(content_length) if content_length.isdigit() else 0)
            if scope["method"] not in _BODILESS_METHODS:
                self._check_queue_length()
                await self._receive_body(receive, body)
                self._check_queue_length()  # the queue may have filled during the upload
            self._running_count += 1
            try:
                await self._app(scope, replay_body, send_and_record_status)
            finally:
                self._running_count -= 1
        except Exception as error:
            if not status:
                await _convert_to_rejection(error).response(scope, receive, send_and_record_status)
        finally:
            self._buffered_bytes -= len(body)
        self._get_request_counter(getattr(scope.get("route"), "path", "other"), status).inc()
        self._latency.observe(time.perf_counter() - start_time)

    def _authorize_request(self, scope: Scope, headers: dict[bytes, bytes]) -> None:
        if self._token:
            is_public = scope["method"] in _BODILESS_METHODS and scope["path"] in _PUBLIC_PATHS
            if not is_public and not self._has_valid_token(headers):
                message = "This server needs its token. Send it as: Authorization: Bearer TOKEN"
                raise RequestRejectedError(401, message, WWW_Authenticate="Bearer")
            return
        host = headers.get(b"host", b"localhost")
        origin = headers.get(b"origin")
        is_cross_origin = origin and origin.partition(b"://")[2] != host
        if is_cross_origin or not _is_loopback_authority(host):
            message = "Without a token, only localhost is served. Start the server with a token."
            raise RequestRejectedError(403, message)

    def _has_valid_token(self, headers: dict[bytes, bytes]) -> bool:
        scheme, _, credentials = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"basic":  # the only scheme that Label Studio can send
            with suppress(ValueError):
                credentials = base64.b64decode(credentials).partition(b":")[2]
        return hmac.compare_digest(credentials, self._token)

    def _check_queue_length(self) -> None:
        if self._running_count >= self._max_queue:
            raise _make_overload_error()

    def _check_body_size(self, size: int) -> None:
        if size > self._max_bytes:
            message = f"The request exceeds {self._max_bytes:,} bytes. Send the texts in parts."
            raise RequestRejectedError(413, message)

    async def _receive_body(self, receive: Receive, body: bytearray) -> None:
        """Receive the request body into `body`, unless the upload times out or is evicted."""
        timeout = asyncio.timeout(BODY_TIMEOUT_SECONDS)
        has_more = True
        try:
            async with timeout:
                self._uploads[timeout] = body
                while has_more and timeout in self._uploads:
                    if len(self._uploads) > self._max_queue:
                        self._evict_upload(next(iter(self._uploads)))
                    message = await receive()
                    if timeout not in self._uploads:
                        break
                    chunk, has_more = message.get("body", b""), message.get("more_body", False)
                    body += chunk
                    self._buffered_bytes += len(chunk)
                    self._check_body_size(len(body))
                    self._uploads[timeout] = self._uploads.pop(timeout)
                    self._enforce_memory_limit()
        except TimeoutError:
            if timeout in self._uploads:
                raise
        finally:
            is_evicted = self._uploads.pop(timeout, None) is None
        if is_evicted:
            raise _make_overload_error(Connection="close")

    def _enforce_memory_limit(self) -> None:
        """Evict large uploads, least recently active first, until the bodies fit the limit.

        A body of at most `limit / max_queue` bytes is exempt, so large ones never displace it.
        """
        limit = _MEMORY_LIMIT_FACTOR * self._max_bytes
        if self._buffered_bytes <= limit:
            return
        for timeout, body in list(self._uploads.items()):
            if self._buffered_bytes > limit and len(body) * self._max_queue > limit:
                self._evict_upload(timeout)

    def _evict_upload(self, timeout: asyncio.Timeout) -> None:
        """Free an upload's buffer, and interrupt its pending `receive`."""
        body = self._uploads.pop(timeout)
        self._buffered_bytes -= len(body)
        body.clear()
        if not timeout.expired():
            timeout.reschedule(0)
