"""The route that tags an uploaded file."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response

from onoma.core.document import Doc
from onoma.core.errors import InputError
from onoma.core.parallel import count_available_cores
from onoma.formats.base import InputFile, get_suffix
from onoma.formats.corpus.span_records import serialize_document
from onoma.formats.documents.attachments import detect_attachment_format, extract_segments
from onoma.formats.documents.segments import Segment, build_document
from onoma.formats.registry import FORMAT_SPECS, KNOWN_SUFFIXES
from onoma.server.batching import Batcher
from onoma.server.json_routes import encode_incrementally
from onoma.server.middleware import RequestRejectedError

_MAX_FILENAME_LENGTH = 255
_REQUEST_BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}
_extraction_executor = ThreadPoolExecutor(count_available_cores())
"""Runs every extraction, since a small compressed file can block the event loop for long."""


def _limit_text_length(segments: Iterable[Segment], name: str, limit: int) -> Iterator[Segment]:
    """Yield `segments` until they exceed `limit` characters, as a small archive's text may."""
    length = 0
    for text, location in segments:
        length += len(text)
        if length > limit:
            message = f"{name}: its text exceeds {limit:,} characters. Use onoma tag."
            raise RequestRejectedError(413, message)
        yield text, location


def _extract_document(source: InputFile, media_type: str, max_characters: int) -> Doc:
    """Read all the text of a file. A file of no document format is decoded as plain text."""
    format = detect_attachment_format(source.name, media_type)
    known_format = KNOWN_SUFFIXES.get(get_suffix(source.name))
    if format is None and known_format and (refusal := FORMAT_SPECS[known_format].refusal):
        raise source.make_unreadable_error(refusal)
    segments = extract_segments(source, format or "text")
    return build_document(_limit_text_length(segments, source.name, max_characters), source)


def add_upload_route(
    app: FastAPI,
    batcher: Batcher,
    tag_texts: Callable[[list[str], list[str] | None], Awaitable[list[Doc]]],
    max_characters: int,
) -> None:
    """Add `POST /upload`, whose body is the content of a file.

    Args:
        app: The application to add it to.
        batcher: Provides the threads that render large responses.
        tag_texts: Tags the texts of one request, given its type names if it has any.
        max_characters: The maximum length of the extracted text.
    """

    async def tag_file(
        request: Request,
        filename: Annotated[str, Query(description="Its suffix selects the format.")] = "upload",
        types: Annotated[list[str] | None, Query(description="As for /tag; one each.")] = None,
    ) -> Response:
        """Find the entities in a file (PDF, Word, HTML, e-mail, text), which is sent as the body.

        The response is {file, text, entities, unread}. Entities have a location, such as their
        page, and unread has a message for each page or attachment that could not be read.
        """
        if not 0 < len(filename) <= _MAX_FILENAME_LENGTH:
            raise InputError(f"filename must have 1 to {_MAX_FILENAME_LENGTH} characters.")
        source = InputFile(filename, data=await request.body())
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        doc = await asyncio.get_running_loop().run_in_executor(
            _extraction_executor, _extract_document, source, media_type, max_characters
        )
        (tagged,) = await tag_texts([doc.text], types)

        def encode_record() -> str:
            doc.meta = {"file": filename, **tagged.meta}
            record = serialize_document(doc.with_entities(tagged.entities))
            return encode_incrementally({**record, "unread": source.unread_messages})

        content = await batcher.run_job(len(doc.text), encode_record)
        return Response(content, media_type="application/json")

    app.add_api_route(
        "/upload",
        tag_file,
        methods=["POST"],
        name="upload",
        openapi_extra={"requestBody": _REQUEST_BODY},
    )
