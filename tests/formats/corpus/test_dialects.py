"""Every dialect in the table gives back the entities that were written in it."""

import json
import random

import pytest

import onoma
from onoma.formats.corpus.dialects import ANNOTATOR, DIALECTS

pytestmark = pytest.mark.filterwarnings("ignore::onoma.core.errors.Notice")
WORDS = ["Ilse", "Brandvold", "visited", "Tromsø", "café", "🙂", "in", "Kyoto", "𝒳"]


def nest_value(path, value):
    for key in reversed(path.replace("*", "job").replace(ANNOTATOR, "ada").split(".")):
        value = {key: value}
    return value


def build_span(dialect, words, start_index, end_index, label, has_quote):
    prefix, quote = (
        "".join(f"{word} " for word in words[:start_index]),
        " ".join(words[start_index:end_index]),
    )
    start, end = start_index, end_index
    if dialect.unit != "token":
        encoding, width = ("utf-16-le", 2) if dialect.unit == "UTF-16" else ("utf-32-le", 4)
        start, end = (len(part.encode(encoding)) // width for part in (prefix, prefix + quote))
    end -= {"inclusive": 1, "length": start}.get(dialect.end, 0)
    if not dialect.keys:
        return [start, end, label]
    start_key, end_key, label_key = dialect.keys
    span = {start_key: [start, end]} if start_key == end_key else {start_key: start, end_key: end}
    return span | {label_key: label} | ({dialect.quote: quote} if has_quote else {})


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect.name)
def test_dialect_round_trips_random_entities(dialect, tmp_path):
    rng = random.Random(7)
    records, expected = [], []
    for index in range(40):
        words = rng.choices(WORDS, k=rng.randint(2, 12))
        bounds = sorted(rng.sample(range(len(words) + 1), 2 * rng.randint(0, len(words) // 2)))
        ranges = [
            (*pair, rng.choice(["PER", "LOC"]))
            for pair in zip(bounds[::2], bounds[1::2], strict=True)
        ]
        has_quote = rng.random() < 0.5
        spans = [build_span(dialect, words, *item, has_quote) for item in ranges]
        text = words if dialect.unit == "token" else " ".join(words)
        if dialect.is_text_external:
            (tmp_path / f"{index}.txt").write_text(text, "utf-8")
            text = f"{index}.txt"
        records.append(nest_value(dialect.text, text) | nest_value(dialect.spans, spans))
        expected.append(
            [
                (sum(len(word) + 1 for word in words[:start]), " ".join(words[start:end]), label)
                for start, end, label in ranges
            ]
        )
    content = nest_value(dialect.container, records) if dialect.container else records
    (tmp_path / "export.json").write_text(json.dumps(content))

    docs = onoma.read(tmp_path / "export.json")

    actual = [
        [(entity.start, entity.text, entity.label) for entity in doc.entities] for doc in docs
    ]
    assert actual == expected
