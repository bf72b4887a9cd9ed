"""Running the application on a TCP socket."""

import socket
import sys
from collections.abc import Callable

import uvicorn
from fastapi import APIRouter

from onoma.core.errors import ConfigError
from onoma.server.app import create_app
from onoma.server.middleware import MAX_BYTES, MAX_QUEUE, is_loopback
from onoma.taggers.base import Tagger

SHUTDOWN_TIMEOUT_SECONDS = 120


def serve(
    tagger: Tagger,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    max_bytes: int = MAX_BYTES,
    max_queue: int = MAX_QUEUE,
    extra_router: APIRouter | None = None,
    on_ready: Callable[[str], object] | None = None,
) -> None:
    """Serve a tagger until SIGINT or SIGTERM, and then finish the running requests.

    Args:
        tagger: The tagger that answers requests.
        host: The address to listen on. Any but a loopback address requires `token`.
        port: The TCP port. 0 selects a free one.
        token: The bearer token that clients must send.
        max_bytes: The maximum size of a request body.
        max_queue: The maximum number of requests that are received and not yet answered.
        extra_router: Additional routes.
        on_ready: Called once the socket is open, with the URL of `extra_router` or of the server.

    Raises:
        ConfigError: `host` requires a token, or the socket cannot be opened.
    """
    if not token and not is_loopback(host):
        raise ConfigError(
            f"Other machines could reach {host or 'every address'}, so the server needs a token. "
            "Set `token` to a long secret; the command line also reads it from ONOMA_TOKEN."
        )
    tagger("Ready in Oslo.")  # warm-up, so that the first request does not pay for lazy loading
    listener = _open_listener(host, port)
    app = create_app(tagger, token=token, max_bytes=max_bytes, max_queue=max_queue)
    url_host = f"[{host}]" if ":" in host else host
    url = f"http://{url_host}:{listener.getsockname()[1]}"
    if extra_router is not None:
        app.include_router(extra_router)
        url += extra_router.prefix
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # a request's URL may contain private text
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
    )
    print(f"Serving on {url}", file=sys.stderr, flush=True)
    if on_ready is not None:
        on_ready(url)
    uvicorn.Server(config).run([listener])


def _open_listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise ConfigError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another `port`."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
