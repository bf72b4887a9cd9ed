"""Label Studio's JSON tasks."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from onoma.core.document import Doc, Entity, Origin
from onoma.core.errors import InputError
from onoma.formats.base import InputFile, OutputFile
from onoma.formats.corpus.dialects import NATIVE_DIALECT
from onoma.formats.corpus.jsonl import write_json_records
from onoma.formats.corpus.offset_units import align_entities
from onoma.formats.corpus.span_records import check_inline_text, select_annotation
from onoma.formats.corpus.span_shapes import parse_span

_UNSUPPORTED_SPAN_TYPES = ("hypertextlabels", "paragraphlabels")


def _list_objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _find_text_field(
    data: dict[str, Any], annotations: list[dict[str, Any]], source: InputFile
) -> str:
    string_fields = [name for name, value in data.items() if isinstance(value, str)]
    annotated_fields = [
        result.get("to_name")
        for annotation in annotations
        for result in _list_objects(annotation.get("result"))
    ]
    candidates = [source.text_column] if source.text_column else ["text", *annotated_fields, "ner"]
    if field := next((name for name in candidates if name in string_fields), None):
        return field
    if len(string_fields) == 1 and not source.text_column:
        return string_fields[0]
    raise InputError(
        "it is not clear which field of the task's data holds the text (its strings: "
        f"{', '.join(string_fields) or 'none'}). Name it with `text_column`."
    )


def _parse_annotation(
    annotation: dict[str, Any], text: str, source: InputFile, line: int
) -> list[Entity]:
    entities = []
    results = _list_objects(annotation.get("result"))
    labeled_ids = {str(result.get("id")) for result in results if result.get("type") == "labels"}
    for result in results:
        result_type = result.get("type")
        value: Any = result.get("value")
        match value:  # A taxonomy path labels a region that has no `labels` result.
            case {"start": int(), "taxonomy": [[*_, label], *_]} if (
                str(result.get("id")) not in labeled_ids
            ):
                result_type, value = "labels", {**value, "labels": [label]}
        if result_type == "labels" and isinstance(value, dict) and value.get("labels"):
            match result.get("meta"):
                case {"onoma": dict(fields)}:
                    value = fields | value
            entities += parse_span({"score": result.get("score"), **value})
        elif (
            isinstance(value, dict) and "start" in value and result_type in _UNSUPPORTED_SPAN_TYPES
        ):
            raise InputError(
                f"it has spans of the type {result_type}, which cannot be read. "
                "Annotate with a Labels tag on a Text tag."
            )
        else:
            source.unread_counts["results that are not spans"] += 1
    check_inline_text(text, entities)
    return align_entities(text, entities, NATIVE_DIALECT, source, line)


def _get_annotator(annotation: dict[str, Any]) -> str:
    author = annotation.get("completed_by", annotation.get("model_version"))
    return str(author.get("email", author.get("id")) if isinstance(author, dict) else author)


def parse_task(task: dict[str, Any], source: InputFile, origin: Origin) -> list[Doc]:
    """Parse a task's annotations, or its predictions if it has no field for annotations.

    Returns:
        One document, or none if the task is not annotated.
    """
    field = next(
        (name for name in ("annotations", "completions", "predictions") if name in task), ""
    )
    annotations = [item for item in _list_objects(task.get(field)) if not item.get("was_cancelled")]
    data = task["data"]
    text = data.pop(_find_text_field(data, annotations, source))
    meta = {"id": task["id"], **data} if "id" in task else data
    entities: list[Entity] | None = []
    if field and not source.text_only:
        ground_truth = [annotation for annotation in annotations if annotation.get("ground_truth")]
        entities_by_annotator = {
            _get_annotator(annotation): _parse_annotation(annotation, text, source, origin.line)
            for annotation in ground_truth or annotations
        }
        entities = select_annotation(entities_by_annotator, source)
    if entities is None:
        source.add_notice(origin.line, "skipped a task that is not annotated")
        return []
    return [Doc(text, entities, meta, origin=origin)]


def build_results(entities: Iterable[Entity], from_name: str, to_name: str) -> list[dict[str, Any]]:
    """Convert entities to the `result` array of an annotation or a prediction.

    Args:
        entities: The entities of one text.
        from_name: The name of the `Labels` tag in the labeling configuration.
        to_name: The name of the `Text` tag.
    """
    return [
        {
            "id": f"e{i}",
            "from_name": from_name,
            "to_name": to_name,
            "type": "labels",
            "value": {"start": start, "end": end, "text": text, "labels": [label]},
            **({"meta": {"onoma": dict(meta)}} if meta else {}),
            **({} if score is None else {"score": score}),
        }
        for i, (start, end, label, text, score, meta) in enumerate(entities)
    ]


def write_label_studio(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write tasks with predictions if the first entities have scores, and else with annotations."""
    docs = iter(docs)
    head = []
    for doc in docs:
        head.append(doc)
        if doc.entities:
            break
    has_scores = any(entity.score is not None for doc in head for entity in doc.entities)
    field = "predictions" if has_scores else "annotations"
    tasks = (
        {
            "data": {**doc.meta, "text": doc.text},
            field: [{"result": build_results(doc.entities, "label", "text")}],
        }
        for doc in chain(head, docs)
    )
    write_json_records(tasks, target, as_array=True)
