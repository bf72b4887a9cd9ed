"""POST routes with a validated JSON body, whose large responses do not block the event loop."""

import json
from collections.abc import Callable, Coroutine
from itertools import batched
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ValidationError

from onoma.core.errors import InputError
from onoma.server.batching import Batcher
from onoma.server.middleware import RequestRejectedError

_LARGE_BODY_BYTES = 200_000
_JSON_CHUNK_ITEMS = 1000

Renderer = Callable[[], Any]
"""Builds the JSON value of a response. For a large request it runs off the event loop."""


def add_json_route[Body: BaseModel](
    app: FastAPI,
    batcher: Batcher,
    path: str,
    body_model: type[Body],
    handler: Callable[[Body], Coroutine[Any, Any, Renderer]],
    name: str,
) -> None:
    """Add a POST route that parses its body as JSON, whatever its content type.

    Args:
        app: The application to add it to.
        batcher: Provides the threads that render large responses.
        path: The route's path.
        body_model: The schema of the request body.
        handler: Handles a parsed body. Its docstring describes the route to API users.
        name: The route's name, from which OpenAPI derives its operation ID.
    """

    async def handle_request(request: Request) -> Response:
        body = await request.body()
        render = await handler(_parse_body(body, body_model))
        encode = encode_incrementally if len(body) > _LARGE_BODY_BYTES else json.dumps
        content = await batcher.run_job(len(body), lambda: encode(render()))
        return Response(content, media_type="application/json")

    app.add_api_route(
        path,
        handle_request,
        methods=["POST"],
        name=name,
        description=handler.__doc__,
        openapi_extra=_describe_request_body(body_model),
    )


def _parse_body[Body: BaseModel](body: bytes, body_model: type[Body]) -> Body:
    """Validate a request body. An error message never quotes its values."""
    try:
        return body_model.model_validate(json.loads(body))
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"]))[:80] or "The body"
        raise InputError(f"{location}: {first_error['msg']}. See /docs.") from None
    except ValueError, RecursionError:
        message = 'The body is not valid JSON. Send an object such as {"text": "..."}.'
        raise RequestRejectedError(400, message) from None


def encode_incrementally(value: Any) -> str:
    """Return `json.dumps(value)` from many short calls, since each call holds the GIL."""
    if isinstance(value, dict):
        fields = (f"{json.dumps(key)}: {encode_incrementally(item)}" for key, item in value.items())
        return "{" + ", ".join(fields) + "}"
    if not (isinstance(value, list) and value):
        return json.dumps(value)
    if isinstance(value[0], dict) and "start" in value[0]:  # entities, which are small
        chunks = batched(value, _JSON_CHUNK_ITEMS, strict=False)
        return "[" + ", ".join(json.dumps(chunk)[1:-1] for chunk in chunks) + "]"
    return "[" + ", ".join(map(encode_incrementally, value)) + "]"


def _describe_request_body(body_model: type[BaseModel]) -> dict[str, Any]:
    """Return an OpenAPI `requestBody`. References are inlined, as `$defs` would not resolve."""
    schema = body_model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def inline_reference(node: dict[str, Any]) -> dict[str, Any]:
        return definitions[node["$ref"].split("/")[-1]] if "$ref" in node else node

    schema = json.loads(json.dumps(schema), object_hook=inline_reference)
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
