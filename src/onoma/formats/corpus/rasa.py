"""Rasa's training data in YAML, whose examples mark entities inline."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from onoma.core.document import Doc, Entity
from onoma.core.files import join_lines
from onoma.formats.base import InputFile

_ANNOTATION = re.compile(
    r"\[([^\[\]]+)\](?:\(([^:()]+)(?::([^()]+))?\)|(\{[^{}]+\}|\[\s*\{[^\[\]]+\]))"
)


def _parse_example(example: str) -> tuple[str, list[Entity]]:
    """Return the text of `example` without its markup, and its entities."""
    entities, removed_count = [], 0
    for match in _ANNOTATION.finditer(example):
        quote, label, value, details = match.groups()
        start = match.start() - removed_count
        removed_count += len(match[0]) - len(quote)
        parsed: Any = {"entity": label} | ({"value": value} if value else {})
        parsed = json.loads(details) if details else parsed
        for fields in parsed if isinstance(parsed, list) else [parsed]:
            label = str(fields.pop("entity"))
            entities.append(Entity(start, start + len(quote), label, quote, None, fields or None))
    return _ANNOTATION.sub(r"\1", example), entities


def _list_examples(examples: Any) -> list[str]:
    if isinstance(examples, str):
        return [
            line.strip().removeprefix("-").strip() for line in examples.split("\n") if line.strip()
        ]
    return [example["text"].strip() for example in examples]


def read_rasa(source: InputFile) -> Iterator[Doc]:
    """Read a document for each example of each intent."""
    content = join_lines(source.iterate_lines(), source.name)
    try:
        for section in yaml.load(content, yaml.BaseLoader)["nlu"]:
            if "intent" not in section:
                source.unread_counts["synonyms, patterns and lookup tables"] += 1
                continue
            for example in _list_examples(section["examples"]):
                text, entities = _parse_example(example)
                yield Doc(
                    text, entities, {"intent": str(section["intent"])}, origin=source.get_origin(0)
                )
    except (
        yaml.YAMLError,
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise source.make_error(
            0,
            f"not valid Rasa training data ({' '.join(str(error).split())[:200]}). "
            'Check it with "rasa data validate", or use `format=text`.',
        ) from None
