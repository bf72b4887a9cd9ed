"""The routes of the annotation page."""

import json
import threading
import time
from collections.abc import Callable
from random import Random
from typing import Annotated, Any
from urllib.parse import quote

import regex
from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import BaseModel, Field, StringConstraints

from onoma.core.hashing import hash_string
from onoma.core.pages import read_static_file
from onoma.formats.annotation_history import Action, Decision, resolve_history
from onoma.formats.annotation_project import AnnotationProject, ListName
from onoma.server.annotation_export import EXPORT_FORMATS, export_project
from onoma.server.middleware import RequestRejectedError
from onoma.text.normalization import fold_name
from onoma.text.tokenizer import tokenize
from onoma.training.active_learning.pool import add_validated_labels, validate_label_name
from onoma.training.active_learning.retraining import RETRAINING_INTERVAL, RetrainingScheduler

LEASE_SECONDS = 300
"""For this long, a sentence that one tab shows is given to another only if no other is open."""
PAGE_SIZE = 20
"""The number of sentences on one page of a list."""
_RECENT_COUNT = 100
"""The number of earlier decisions that Previous reaches in a new tab."""
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_ASSETS = (
    "theme.css",
    "entities.css",
    "annotation.css",
    "annotation.js",
    "annotation_api.js",
    "annotation_dom.js",
    "annotation_editor.js",
    "annotation_panels.js",
)
_WORD = regex.compile(r"(?:([\p{Bidi_Class=R}\p{Bidi_Class=AL}])|\p{L})[\p{L}\p{M}]*")
_MAX_INTEGER = 2**62
_Integer = Annotated[int, Field(ge=0, lt=_MAX_INTEGER)]
_PathInteger = Annotated[int, Path(ge=0, lt=_MAX_INTEGER)]


class DecisionRequest(BaseModel, extra="forbid"):
    """A decision on a sentence. `text_key` and `base_revision` are as the client received them."""

    request_id: str = Field(min_length=1, max_length=100)
    text_key: str
    base_revision: _Integer
    action: Action
    marks: tuple[tuple[_Integer, _Integer, _Integer], ...] = ()


class LabelRequest(BaseModel, extra="forbid"):
    """The name of a label."""

    name: Annotated[str, StringConstraints(strip_whitespace=True)]


def detect_direction(text: str) -> str:
    """Return "rtl" if at least half of the words are in a right-to-left script, or else "ltr"."""
    rtl_letters = _WORD.findall(text)
    return "rtl" if 0 < len(rtl_letters) <= 2 * sum(map(bool, rtl_letters)) else "ltr"


def _fold_for_search(text: str) -> str:
    return " ".join(fold_name(text).split())


def _render_json(content: object) -> Response:
    """Render JSON in ASCII, which can hold the lone surrogates of a text."""
    headers = {"Cache-Control": "no-store"}
    return Response(json.dumps(content), headers=headers, media_type="application/json")


def _serve_static_file(filename: str) -> Response:
    return Response(
        read_static_file("onoma.server", filename),
        headers={"Content-Security-Policy": _CONTENT_SECURITY_POLICY, "Cache-Control": "no-cache"},
        media_type=_MEDIA_TYPES[filename.rpartition(".")[2]],
    )


def _serve_asset(filename: str) -> Response:
    if filename not in _ASSETS:
        raise RequestRejectedError(404, "The annotation page has no such file.")
    return _serve_static_file(filename)


class _AnnotationHandlers:
    """The handlers for one project. Their docstrings are the routes' descriptions."""

    def __init__(self, project: AnnotationProject, scheduler: RetrainingScheduler) -> None:
        self._project = project
        self._project_id = project.get_id()
        self._scheduler = scheduler
        self._lease_times: dict[int, float] = {}
        self._lease_lock = threading.Lock()

    async def check_project_id(self, project_id: str) -> None:
        """Reject a request from a tab that was opened on another project."""
        if project_id != self._project_id:
            raise RequestRejectedError(
                409,
                "This tab belongs to another project than the server's. Start the server on that "
                "project again, or reload the page to switch.",
            )

    def _describe_progress(self) -> dict[str, Any]:
        return {
            "labels": list(self._project.get_labels().items()),
            "counts": self._project.count_sentences(),
            "curve": self._project.get_curve(),
            "model_status": self._scheduler.poll_status(),
        }

    def _describe_sentence(self, sentence_id: int) -> dict[str, Any]:
        details = self._project.get_sentence(sentence_id)
        tokens = tokenize([details.text])
        return {
            **details._asdict(),
            **resolve_history(details.history)._asdict(),
            "id": sentence_id,
            "text_key": str(hash_string(details.text)),
            "revision": details.history[-1].revision if details.history else 0,
            "history": [decision._asdict() for decision in details.history],
            "direction": detect_direction(details.text),
            "tokens": list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True)),
        }

    def _lease_sentence(self) -> int | None:
        """Return the ID of an open sentence, preferring one that no tab has shown lately."""
        with self._lease_lock:
            now = time.monotonic()
            leases = self._lease_times = {
                sentence_id: start_time
                for sentence_id, start_time in self._lease_times.items()
                if now - start_time < LEASE_SECONDS
            }
            queued = self._project.list_queued_sentences(len(leases) + 1)
            candidates = [sentence for sentence in queued if sentence.id not in leases]
            if not candidates:
                candidates = self._project.sample_open_sentences(2 * len(leases) + 2, Random())
            if not candidates:
                return None
            sentence_id = min(candidates, key=lambda sentence: leases.get(sentence.id, 0)).id
            leases[sentence_id] = now
            return sentence_id

    def get_project(self) -> Response:
        """The project's ID, which all other routes require, and the page's initial state."""
        return _render_json(
            {
                "id": self._project_id,
                "name": self._project.path.name,
                "formats": EXPORT_FORMATS,
                "recent_ids": self._project.list_recent_ids(_RECENT_COUNT),
                **self._describe_progress(),
            }
        )

    def get_progress(self) -> Response:
        """The labels, the sizes of the lists, the learning curve and the model's status."""
        return _render_json(self._describe_progress())

    def get_next_sentence(self) -> Response:
        """An open sentence, or null if there is none."""
        sentence_id = self._lease_sentence()
        return _render_json(None if sentence_id is None else self._describe_sentence(sentence_id))

    def get_sentence(self, sentence_id: _PathInteger) -> Response:
        """A sentence with its context, history and suggestions."""
        return _render_json(self._describe_sentence(sentence_id))

    def append_decision(self, sentence_id: _PathInteger, body: DecisionRequest) -> Response:
        """Append a decision, and return the sentence. Repeating a request changes nothing."""
        if body.text_key != str(hash_string(self._project.get_sentence(sentence_id).text)):
            message = f"Sentence {sentence_id} has another text in this project. Reload the page."
            raise RequestRejectedError(409, message)
        decision = Decision(body.action, body.marks, body.base_revision)
        if self._project.append_decision(sentence_id, decision, body.request_id):
            self._scheduler.record_changes(1)
        with self._lease_lock:
            self._lease_times.pop(sentence_id, None)
        return self.get_sentence(sentence_id)

    def search_list(
        self, name: ListName, query: str = "", offset: Annotated[int, Query(ge=0)] = 0
    ) -> Response:
        """A page of the sentences in a list whose text contains `query`, or that use that label."""
        if folded_query := _fold_for_search(query):
            label_ids = {
                label_id
                for label_id, label in self._project.get_labels().items()
                if _fold_for_search(label) == folded_query
            }
            sentences = [
                sentence
                for sentence in self._project.list_sentences(name)
                if folded_query in _fold_for_search(sentence.text)
                or any(label_id in label_ids for _, _, label_id in sentence.marks)
            ]
            total = len(sentences)
        else:
            total = self._project.count_sentences()[name]
            sentences = self._project.list_sentences(name, min(offset + PAGE_SIZE, total))
        items = [
            {**sentence._asdict(), "direction": detect_direction(sentence.text)}
            for sentence in sentences[offset : offset + PAGE_SIZE]
        ]
        return _render_json({"total": total, "sentences": items})

    def _finish_label_change(self) -> Response:
        self._scheduler.record_changes(RETRAINING_INTERVAL)
        return self.get_progress()

    def add_label(self, body: LabelRequest) -> Response:
        """Add a label, or restore a removed one with its marks."""
        add_validated_labels(self._project, [body.name])
        return self._finish_label_change()

    def rename_label(self, label_id: _PathInteger, body: LabelRequest) -> Response:
        """Rename a label."""
        validate_label_name(body.name)
        self._project.rename_label(label_id, body.name)
        return self._finish_label_change()

    def remove_label(self, label_id: _PathInteger) -> Response:
        """Exclude a label and its marks from training and exports."""
        self._project.remove_label(label_id)
        return self._finish_label_change()

    def export_sentences(self, format: str) -> Response:
        """The labeled sentences as a file. The header Onoma-Notice reports what it omits."""
        export = export_project(self._project, format)
        headers = {
            "Content-Disposition": f'attachment; filename="{export.filename}"',
            "Onoma-Notice": quote(" ".join(export.notices)),
            "Cache-Control": "no-store",
        }
        return Response(export.content, headers=headers, media_type="application/octet-stream")


def create_annotation_router(
    project: AnnotationProject, scheduler: RetrainingScheduler
) -> APIRouter:
    """Create the routes of the annotation page, below /annotate.

    Args:
        project: A project with the current schema.
        scheduler: The scheduler that is told of each change to `project`.
    """
    handlers = _AnnotationHandlers(project, scheduler)
    router = APIRouter(prefix="/annotate")
    router.add_api_route("", lambda: _serve_static_file("annotation.html"), include_in_schema=False)
    router.add_api_route("/static/{filename}", _serve_asset, include_in_schema=False)
    router.add_api_route("/project", handlers.get_project)
    project_routes: list[tuple[str, str, Callable[..., Response]]] = [
        ("GET", "progress", handlers.get_progress),
        ("POST", "next", handlers.get_next_sentence),
        ("GET", "sentences/{sentence_id}", handlers.get_sentence),
        ("POST", "sentences/{sentence_id}/decisions", handlers.append_decision),
        ("GET", "lists/{name}", handlers.search_list),
        ("POST", "labels", handlers.add_label),
        ("PUT", "labels/{label_id}", handlers.rename_label),
        ("DELETE", "labels/{label_id}", handlers.remove_label),
        ("GET", "export", handlers.export_sentences),
    ]
    for method, path, handler in project_routes:
        router.add_api_route(
            f"/projects/{{project_id}}/{path}",
            handler,
            methods=[method],
            dependencies=[Depends(handlers.check_project_id)],
        )
    return router
