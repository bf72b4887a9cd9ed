"""The routes that redact and restore texts. The client holds the mapping; the server keeps none."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel, Field

from onoma.core.batching import BATCH_CHARACTERS
from onoma.core.document import Doc
from onoma.core.errors import InputError
from onoma.core.parallel import limit_threads
from onoma.formats.corpus.span_records import serialize_document
from onoma.pretrained.pii import add_pii
from onoma.privacy.mapping import PseudonymMapping
from onoma.privacy.operators import REVERSIBLE_STYLES
from onoma.privacy.redactor import Redactor
from onoma.privacy.replacements import Replacement, apply_replacements
from onoma.server.batching import TEXT_OVERHEAD_CHARACTERS, Batcher
from onoma.server.json_routes import Renderer, add_json_route
from onoma.server.middleware import RequestRejectedError
from onoma.taggers.base import Tagger


class TextsRequest(BaseModel, extra="forbid"):
    """One text or a list of texts."""

    text: str | None = Field(None, description='One text. The response has "text".')
    texts: list[str] | None = Field(None, description='Several texts. The response has "results".')


class RedactRequest(TextsRequest):
    """The texts to redact, and how."""

    style: str | None = Field(
        None,
        max_length=40,
        description="label, pseudonym, fake or mask. Default: pseudonym with a mapping, or label.",
    )
    policy: str = Field("all", max_length=40, description="all or identifiers.")
    labels: list[str] | None = Field(None, description="Hide only entities with these labels.")
    mapping: dict[str, Any] | None = Field(
        None, description="The mapping of an earlier response, whose stand-ins are to be continued."
    )


class RestoreRequest(TextsRequest):
    """The texts to restore, and their mapping."""

    mapping: dict[str, Any] = Field(description="The mapping that /redact returned.")


class _RedactionHandlers:
    """The handlers of one application. Their docstrings are the routes' public descriptions."""

    def __init__(
        self,
        tagger: Tagger,
        batcher: Batcher,
        max_bytes: int,
        check_texts: Callable[[list[str]], None],
    ) -> None:
        self._base_tagger = tagger
        self._batcher = batcher
        self._max_bytes = max_bytes
        self._check_texts = check_texts

    @cached_property
    def _tagger(self) -> Tagger:
        return add_pii(self._base_tagger).eager()

    async def _run_request[Body: TextsRequest](
        self, body: Body, job: Callable[[Body, list[str]], dict[str, Any]]
    ) -> Renderer:
        if (body.text is None) == (body.texts is None):
            raise InputError('Send either "text" or "texts".')
        texts = [body.text] if body.text is not None else body.texts or []
        self._check_texts(texts)
        # Even a short text leaves the event loop, since its mapping may be large.
        size = BATCH_CHARACTERS + 1 + sum(len(text) + TEXT_OVERHEAD_CHARACTERS for text in texts)
        response = await self._batcher.run_job(size, lambda: job(body, texts))
        if body.text is not None:
            response = response.pop("results")[0] | response
        return lambda: response

    async def redact_texts(self, body: RedactRequest) -> Renderer:
        """Hide personal data. With pseudonyms or fakes, the response has the mapping to keep."""
        return await self._run_request(body, self._build_redact_response)

    async def restore_texts(self, body: RestoreRequest) -> Renderer:
        """Replace the stand-ins of a mapping by their originals."""
        return await self._run_request(body, self._build_restore_response)

    def _build_redact_response(self, body: RedactRequest, texts: list[str]) -> dict[str, Any]:
        redactor = Redactor(
            self._tagger,
            style=body.style or ("label" if body.mapping is None else "pseudonym"),
            labels=None if body.labels is None else {label[:100] for label in body.labels},
            policy=body.policy,
            mapping=body.mapping,
        )
        with limit_threads(1):
            docs = list(redactor.redact(map(Doc, texts)))
        response: dict[str, Any] = {"results": [serialize_document(doc) for doc in docs]}
        if redactor.style in REVERSIBLE_STYLES:
            response["mapping"] = redactor.export_mapping()
        return response

    def _build_restore_response(self, body: RestoreRequest, texts: list[str]) -> dict[str, Any]:
        mapping = PseudonymMapping.from_json(body.mapping, "mapping")
        replacements: list[list[Replacement]] = [[*mapping.find_stand_ins(text)] for text in texts]
        # A short pseudonym for a long original could otherwise expand without bound.
        if sum(len(item.text) for items in replacements for item in items) > self._max_bytes:
            message = f"The originals exceed {self._max_bytes:,} characters. Send fewer texts."
            raise RequestRejectedError(413, message)
        return {
            "results": [
                {
                    "text": apply_replacements(text, items),
                    "unknown": mapping.find_unknown_pseudonyms(text),
                }
                for text, items in zip(texts, replacements, strict=True)
            ]
        }


def add_redaction_routes(
    app: FastAPI,
    tagger: Tagger,
    batcher: Batcher,
    max_bytes: int,
    check_texts: Callable[[list[str]], None],
) -> None:
    """Add `POST /redact` and `POST /restore`.

    Args:
        app: The application to add them to.
        tagger: The server's tagger. The PII recognizers are added on the first request.
        batcher: Provides the threads.
        max_bytes: The maximum size of a request, which also limits the restored originals.
        check_texts: Counts the texts of a request, and raises if there are too many.
    """
    handlers = _RedactionHandlers(tagger, batcher, max_bytes, check_texts)
    add_json_route(app, batcher, "/redact", RedactRequest, handlers.redact_texts, "redact")
    add_json_route(app, batcher, "/restore", RestoreRequest, handlers.restore_texts, "restore")
