"""The ASGI application and its request handlers."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, generate_latest
from pydantic import BaseModel, Field

from onoma.core.document import Doc
from onoma.core.errors import InputError, make_unknown_name_error
from onoma.formats.corpus.span_records import serialize_document
from onoma.modeling.features.type_names import validate_type_names
from onoma.server.batching import TEXT_OVERHEAD_CHARACTERS, Batcher
from onoma.server.json_routes import Renderer, add_json_route
from onoma.server.label_studio_backend import (
    PredictRequest,
    SetupRequest,
    build_prediction,
    extract_texts,
    parse_labeling_config,
)
from onoma.server.middleware import (
    MAX_BYTES,
    MAX_QUEUE,
    AdmissionMiddleware,
    RequestRejectedError,
    report_error,
)
from onoma.server.open_types import OpenTypeService
from onoma.server.pages import serve_page
from onoma.server.redaction_routes import add_redaction_routes
from onoma.server.token_classification import (
    TokenClassificationParameters,
    TokenClassificationRequest,
    build_classification_rows,
)
from onoma.server.upload_route import add_upload_route
from onoma.taggers.base import Tagger
from onoma.taggers.filtering import filter_entities

MAX_TEXTS = 10_000
MAX_TASKS = 200_000


class TagRequest(BaseModel, extra="forbid"):
    """One text or a list of texts, with optional filters."""

    text: str | None = Field(None, description="One text. The response is {text, entities}.")
    texts: list[str] | None = Field(None, description="Several texts. The response is a list.")
    types: list[str] | None = Field(
        None, description="Find these types, named in plain English, with the open-type model."
    )
    labels: list[str] | None = Field(None, description="Only entities with these labels.")
    min_score: float = Field(0, ge=0, le=1, description="Only entities with at least this score.")


def _check_item_count(count: int, limit: int, item_name: str) -> None:
    if count > limit:
        message = f"The request has more than {limit:,} {item_name}. Send them in parts."
        raise RequestRejectedError(413, message)


class _RequestHandlers:
    """The handlers of one application. Their docstrings are the routes' public descriptions."""

    def __init__(self, tagger: Tagger, max_bytes: int, package_version: str) -> None:
        self._tagger = tagger
        self._max_bytes = max_bytes
        self._model_version = f"onoma-{package_version}-{tagger.fingerprint():08x}"
        self.batcher = Batcher(tagger)
        self._open_types = OpenTypeService(self.batcher)
        self.registry = CollectorRegistry()
        self._text_counter = Counter("onoma_texts", "Texts tagged.", registry=self.registry)
        self._character_counter = Counter(
            "onoma_characters", "Characters tagged.", registry=self.registry
        )

    def _record_metrics(self, texts: list[str]) -> None:
        self._text_counter.inc(len(texts))
        self._character_counter.inc(sum(map(len, texts)))

    def admit_texts(self, texts: list[str]) -> None:
        """Check the number of texts in a request, and count them in the metrics."""
        _check_item_count(len(texts), MAX_TEXTS, "texts")
        self._record_metrics(texts)

    async def tag_texts(self, texts: list[str], types: list[str] | None = None) -> list[Doc]:
        """Tag the texts of one request, and count them in the metrics."""
        _check_item_count(len(texts), MAX_TEXTS, "texts")
        if types is None:
            docs = await self.batcher.tag_texts(texts)
        else:
            docs = await self._open_types.tag_texts(texts, types)
        self._record_metrics(texts)
        return docs

    async def find_entities(self, body: TagRequest) -> Renderer:
        """Find the entities in one text or several. Offsets count code points."""
        if (body.text is None) == (body.texts is None):
            raise InputError('Send either "text" or "texts".')
        if body.types is not None:
            validate_type_names(body.types)
        known_labels = body.types or self._tagger.labels
        if unknown_labels := set(body.labels or ()).difference(known_labels):
            raise make_unknown_name_error("label", min(unknown_labels)[:40], known_labels)
        texts = [body.text] if body.text is not None else body.texts
        docs = await self.tag_texts(texts or [], body.types)

        def render_records() -> Any:
            if body.labels or body.min_score:
                labels = set(body.labels or known_labels)
                for doc in docs:
                    doc.entities = filter_entities(doc.entities, labels, body.min_score)
            records = [serialize_document(doc) for doc in docs]
            return records if body.text is None else records[0]

        return render_records

    async def classify_tokens(self, body: TokenClassificationRequest) -> Renderer:
        """Hugging Face's token classification protocol."""
        parameters = body.parameters or TokenClassificationParameters()
        if isinstance(body.inputs, str):
            (single_doc,) = await self.tag_texts([body.inputs])
            return lambda: build_classification_rows(single_doc, parameters)
        docs = await self.tag_texts(body.inputs)
        return lambda: [build_classification_rows(doc, parameters) for doc in docs]

    async def predict_tasks(self, body: PredictRequest) -> Renderer:
        """Label Studio's protocol: a prediction, or an error, for each task."""
        _check_item_count(len(body.tasks), MAX_TASKS, "tasks")
        config = parse_labeling_config(body.label_config)
        items = await self.batcher.run_job(
            len(body.tasks) * (len(config.template) + TEXT_OVERHEAD_CHARACTERS),
            lambda: extract_texts(body.tasks, config.template, self._max_bytes),
        )
        texts = [item for item in items if isinstance(item, str)]
        docs = iter(await self.batcher.tag_isolated(texts))
        self._record_metrics(texts)

        def render_result(item: str | Exception) -> dict[str, Any]:
            outcome = next(docs) if isinstance(item, str) else item
            if isinstance(outcome, Exception):
                # Label Studio logs an entry without "result", and stores no prediction for it.
                return {"error": report_error(outcome), "model_version": self._model_version}
            return build_prediction(outcome, config, self._tagger.broader, self._model_version)

        return lambda: {"results": [render_result(item) for item in items]}

    async def validate_project(self, body: SetupRequest) -> Renderer:
        """Label Studio's protocol: validate a project's labelling config."""
        parse_labeling_config(body.label_config)
        return lambda: {"model_version": self._model_version}

    async def ignore_event(self) -> dict[str, str]:
        """Label Studio's protocol: events are accepted, and nothing is trained."""
        return {"status": "ignored"}

    async def get_health(self) -> dict[str, Any]:
        """The server's status, and its model's labels."""
        return {"status": "UP", "labels": self._tagger.labels, "max_bytes": self._max_bytes}

    async def get_metrics(self) -> Response:
        """Prometheus metrics."""
        return Response(generate_latest(self.registry), media_type=CONTENT_TYPE_LATEST)

    async def get_home(self, request: Request) -> Any:
        """The web page, or the status for a client that accepts JSON."""
        if "application/json" in request.headers.get("accept", ""):
            return await self.get_health()
        return serve_page("tagging.html")


def create_app(
    tagger: Tagger,
    *,
    token: str | None = None,
    max_bytes: int = MAX_BYTES,
    max_queue: int = MAX_QUEUE,
) -> FastAPI:
    """Create the ASGI application that `onoma serve` runs.

    Args:
        tagger: The tagger that answers requests.
        token: The bearer token that clients must send. Without one, only localhost is served.
        max_bytes: The maximum size of a request body.
        max_queue: The maximum number of requests that are received and not yet answered.

    Returns:
        A FastAPI application, to which further routes may be added.
    """
    # FastAPI would log exception messages, which may quote text, to any OpenTelemetry provider.
    app = FastAPI(title="onoma", version=version("onoma"), docs=None, telemetry={"logs": False})
    handlers = _RequestHandlers(tagger, max_bytes, app.version)
    batcher = handlers.batcher
    # Generated clients depend on the route names, through OpenAPI's operation IDs.
    add_json_route(app, batcher, "/tag", TagRequest, handlers.find_entities, "tag")
    add_json_route(
        app,
        batcher,
        "/",
        TokenClassificationRequest,
        handlers.classify_tokens,
        "token_classification",
    )
    add_json_route(app, batcher, "/predict", PredictRequest, handlers.predict_tasks, "predict")
    add_json_route(app, batcher, "/setup", SetupRequest, handlers.validate_project, "setup")
    add_redaction_routes(app, tagger, batcher, max_bytes, handlers.admit_texts)
    add_upload_route(app, batcher, handlers.tag_texts, max_bytes)
    app.add_api_route("/webhook", handlers.ignore_event, methods=["POST"], name="webhook")
    app.add_api_route("/health", handlers.get_health, name="health")
    app.add_api_route("/metrics", handlers.get_metrics, name="metrics")
    app.add_api_route("/", handlers.get_home, include_in_schema=False)
    app.add_api_route("/docs", lambda: serve_page("docs.html"), include_in_schema=False)
    app.add_middleware(AdmissionMiddleware, handlers.registry, token, max_bytes, max_queue)
    return app
