"""Admission of requests while other uploads are stalled, through ASGI and without sockets."""

import asyncio

import pytest
from prometheus_client import CollectorRegistry
from starlette.responses import Response

from onoma.server import middleware
from onoma.server.middleware import AdmissionMiddleware


async def start_request(app, body, *, is_complete=True, path="/"):
    """Start a POST, and return its task. An incomplete request stalls after `body`."""
    incoming, outgoing = asyncio.Queue(), asyncio.Queue()
    incoming.put_nowait({"body": body, "more_body": not is_complete})

    async def get_status():
        scope = {"type": "http", "method": "POST", "path": path, "headers": []}
        await app(scope, incoming.get, outgoing.put)
        return outgoing.get_nowait()["status"]

    task = asyncio.create_task(get_status())
    await asyncio.sleep(0)
    return task


def create_middleware(max_queue, app=None):
    return AdmissionMiddleware(app or Response(), CollectorRegistry(), None, 1000, max_queue)


@pytest.mark.parametrize(("count", "size"), [(512, 1), (1500, 1), (20, 1000), (600, 999)])
def test_middleware_admits_request_beside_stalled_uploads(count, size):
    async def run_requests():
        app = create_middleware(512)
        stalled = [await start_request(app, b"a" * size, is_complete=False) for _ in range(count)]
        for body in (b"a", b"a" * 1000):
            assert await (await start_request(app, body)) == 200
        assert await stalled[0] == 429
        assert not stalled[-1].done()

    asyncio.run(run_requests())


def test_middleware_admits_small_body_when_large_ones_fill_memory():
    async def run_requests():
        release = asyncio.Event()

        async def respond(scope, receive, send):
            if scope["path"] == "/blocked":
                await release.wait()
            await Response()(scope, receive, send)

        app = create_middleware(512, respond)
        large = [await start_request(app, b"a" * 1000, path="/blocked") for _ in range(20)]
        assert await (await start_request(app, b"a" * 1000)) == 429
        assert await (await start_request(app, b"a" * 10)) == 200
        release.set()
        assert await asyncio.gather(*large) == [200] * 20
        assert await (await start_request(app, b"a" * 1000)) == 200

    asyncio.run(run_requests())


def test_middleware_times_out_stalled_upload(monkeypatch):
    async def run_request():
        return await (await start_request(create_middleware(2), b"{", is_complete=False))

    monkeypatch.setattr(middleware, "BODY_TIMEOUT_SECONDS", 0)
    assert asyncio.run(run_request()) == 408
