"""Label Studio's ML backend protocol: labelling configs, tasks and predictions."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree import ElementTree

from pydantic import BaseModel, Field

from onoma.core.document import Doc
from onoma.core.errors import InputError
from onoma.formats.corpus.label_studio import build_results

_LABEL_SYNONYMS = {
    "PER": ("person",),
    "ORG": ("organization", "organisation"),
    "LOC": ("location", "place", "gpe"),
    "WORK": ("work_of_art",),
}
_MAX_CONFIG_LENGTH = 1_000_000
_MAX_TEMPLATE_LENGTH = 1000
_VARIABLE = re.compile(r"\$([\w\[\].{}]+)")
"""A reference to task data in a tag's `value`, as Label Studio's `parseValue` matches it."""


class PredictRequest(BaseModel):
    """The tasks to predict, and the project's labelling config."""

    tasks: list[Any] = Field(description="Objects with `data`. An invalid task fails alone.")
    label_config: str | None = None


class SetupRequest(BaseModel):
    """The labelling config of a project that connects to this backend."""

    label_config: str | None = Field(None, alias="schema")


class LabelingConfig(NamedTuple):
    """The part of a project's labelling config that predictions depend on.

    Attributes:
        from_name: The name of the `Labels` tag.
        to_name: The name of the `Text` tag.
        template: The `value` of the `Text` tag, such as `$doc.body` or `Title: $title`.
        labels: The project's label for each lower-case name that may stand for it.
    """

    from_name: str
    to_name: str
    template: str
    labels: dict[str, str]


@lru_cache(8)
def parse_labeling_config(xml: str | None) -> LabelingConfig:
    """Read the first `Labels` tag that targets a `Text` tag. Without `xml`, return the defaults.

    Raises:
        InputError: The config is invalid, too long, or has no usable tag.
    """
    if not xml:
        return LabelingConfig("label", "text", "$text", {})
    if len(xml) > _MAX_CONFIG_LENGTH or "<!DOCTYPE" in xml:
        raise InputError("The labelling config is too long, or has a DOCTYPE. Simplify it.")
    try:
        root = ElementTree.fromstring(xml)
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"The labelling config is not valid XML ({error}). Fix it.") from None
    text_tags = {tag.get("name"): tag for tag in root.iter("Text")}
    message = "The labelling config has no Labels tag on a Text tag. Add one."
    for labels_tag in root.iter("Labels"):
        to_name = labels_tag.get("toName", "")
        if to_name not in text_tags:
            continue
        attributes = {name.lower(): value for name, value in text_tags[to_name].items()}
        if attributes.get("valuetype", "").lower() == "url":
            message = (
                'The Text tag has valueType="url", and the server does not fetch URLs. '
                'Import the texts into the tasks, and set valueType="text".'
            )
            continue
        template = attributes.get("value", "")
        if len(template) > _MAX_TEMPLATE_LENGTH:
            raise InputError(
                f"The Text tag's value exceeds {_MAX_TEMPLATE_LENGTH:,} characters. Shorten it."
            )
        labels = {
            name.strip().lower(): label.get("alias") or label.get("value", "")
            for label in labels_tag.iter("Label")
            for name in (label.get("value", ""), *label.get("predicted_values", "").split(","))
        }
        return LabelingConfig(labels_tag.get("name", ""), to_name, template, labels)
    raise InputError(message)


def _resolve_path(data: dict[str, Any], path: str) -> str:
    """Return the text at a path such as `doc.pages[0]`. A literal key takes precedence."""
    value: Any = data.get(path, data.get("$undefined$"))  # the key of a plain file's lines
    if value is None:
        value = data
        for key in re.findall(r"[^.\[\]]+", path):
            if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
                value = value[int(key)]
            else:
                value = value.get(key) if isinstance(value, dict) else None
    if type(value) not in (str, int):
        raise InputError(f"The task has no text in data.{path[:80]}. Check the Text tag's value.")
    return str(value)


def _extract_text(task: Any, template: str, max_length: int) -> str:
    """Return the text that Label Studio displays for `task`, which the offsets index."""
    data = task.get("data") if isinstance(task, dict) else None
    if not isinstance(data, dict):
        raise InputError('The task has no "data" object. Send {"data": {"text": "..."}}.')
    key = template.removeprefix("$")
    parts = ["", key] if key in data else _VARIABLE.split(template)  # literals and paths alternate
    parts[1::2] = [_resolve_path(data, path) for path in parts[1::2]]
    if sum(map(len, parts)) > max_length:
        raise InputError("The tasks' texts together exceed `max_bytes`. Send fewer tasks.")
    return "".join(parts)


def extract_texts(tasks: list[Any], template: str, max_length: int) -> list[str | InputError]:
    """Return each task's text or error. The texts total at most `max_length` characters."""
    items: list[str | InputError] = []
    for task in tasks:
        try:
            text = _extract_text(task, template, max_length)
        except InputError as error:
            items.append(error.with_traceback(None))
        else:
            items.append(text)
            max_length -= len(text)
    return items


def build_prediction(
    doc: Doc, config: LabelingConfig, broader_labels: Mapping[str, str], model_version: str
) -> dict[str, Any]:
    """Build a prediction of the entities that the project has a label for, or all if it has none.

    Args:
        doc: A tagged document.
        config: The project's labelling config.
        broader_labels: The coarse label of each fine-grained one, tried if that has no match.
        model_version: The version that Label Studio stores with the prediction.
    """
    entities = []
    for entity in doc.entities:
        names = [entity.label.lower(), *_LABEL_SYNONYMS.get(entity.label, ())]
        if entity.label in broader_labels:
            names.append(broader_labels[entity.label].lower())
        label = next((config.labels[name] for name in names if name in config.labels), None)
        if label or not config.labels:
            entities.append(entity._replace(label=label or entity.label))
    scores = [entity.score for entity in entities if entity.score is not None]
    return {
        "result": build_results(entities, config.from_name, config.to_name),
        "score": min(scores, default=1.0),
        "model_version": model_version,
    }
