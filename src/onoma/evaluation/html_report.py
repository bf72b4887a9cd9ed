"""A self-contained HTML report: scores, a confusion matrix, and the errors by frequency."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple

from onoma.core.document import Entity, Span
from onoma.core.pages import render_page
from onoma.evaluation.aggregation import ScoringInput
from onoma.evaluation.entity_matching import EntityPair, match_entities
from onoma.evaluation.scores import Scores
from onoma.text.quotation import quote_after, quote_before

_MAX_GROUPS_PER_TYPE = 500
_MAX_EXAMPLES_PER_GROUP = 10
_NO_LABEL = "(none)"


class _ErrorKey(NamedTuple):
    """The fields that repetitions of an error share. An absent entity has no text."""

    error_type: str
    gold_text: str
    gold_label: str
    predicted_text: str
    predicted_label: str


class _ErrorOccurrence(NamedTuple):
    document_number: int
    text: str
    pair: EntityPair


_ErrorGroups = dict[_ErrorKey, list[_ErrorOccurrence]]


def _classify_error(gold: Entity | None, predicted: Entity | None) -> str | None:
    """Return the pair's error type, or None if the prediction is correct."""
    if gold is None or predicted is None:
        return "Spurious" if gold is None else "Missed"
    if gold.label == predicted.label:
        return None if gold.span == predicted.span else "Wrong boundaries"
    return "Wrong type" if gold.span == predicted.span else "Wrong type and boundaries"


def _render_table(rows: Sequence[Sequence[str]]) -> str:
    """Render a table. The first row and column are escaped; other cells must already be HTML."""
    header = "".join(f"<th>{escape(cell)}" for cell in rows[0])
    body = (
        "".join([f"<tr><th>{escape(name)}", *(f"<td>{cell}" for cell in cells)])
        for name, *cells in rows[1:]
    )
    return f'<div class="scroll"><table><tr>{header}\n' + "\n".join(body) + "</table></div>\n"


def _render_confusion_matrix(pairs: Iterable[EntityPair]) -> str:
    counts = Counter(
        tuple(entity.label if entity else _NO_LABEL for entity in pair) for pair in pairs
    )
    labels = [*sorted({label for pair in counts for label in pair} - {_NO_LABEL}), _NO_LABEL]

    def render_cell(gold: str, predicted: str) -> str:
        count = counts[gold, predicted]
        return f"<b>{count}</b>" if gold == predicted and count else str(count or "·")

    rows = [[gold, *(render_cell(gold, predicted) for predicted in labels)] for gold in labels]
    return _render_table([["gold ↓  predicted →", *labels], *rows])


def _render_context(entity: Entity | None, span: Span, text: str, css_class: str) -> str:
    """Quote `span` with its context, and highlight `entity`, which lies within it."""
    start, end = span
    content = escape(text[start:end])
    if entity is not None:
        attributes = f'class="{css_class}" data-label="{escape(entity.label)}"'
        mark = f"<mark {attributes}>{escape(entity.text)}</mark>"
        content = escape(text[start : entity.start]) + mark + escape(text[entity.end : end])
    return escape(quote_before(text, start)) + content + escape(quote_after(text, end))


def _get_text_and_label(entity: Entity | None) -> tuple[str, str]:
    return ("", _NO_LABEL) if entity is None else (" ".join(entity.text.split()), entity.label)


def _render_group_heading(key: _ErrorKey, count: int) -> str:
    """Render a heading such as `Washington ORG→LOC ×27`."""
    text = key.gold_text or key.predicted_text
    prediction = escape(key.predicted_label)
    if key.predicted_text not in ("", text):
        prediction = f"<bdi>{escape(key.predicted_text)}</bdi> {prediction}"
    return f"<bdi>{escape(text)}</bdi> {escape(key.gold_label)}→{prediction} <b>×{count:,}</b>"


def _render_example(occurrence: _ErrorOccurrence) -> str:
    offsets = [offset for entity in occurrence.pair if entity for offset in entity.span]
    span = min(offsets), max(offsets)
    gold, predicted = (
        f'<p dir="auto">{_render_context(entity, span, occurrence.text, css_class)}</p>'
        for entity, css_class in zip(occurrence.pair, ("gold", "predicted"), strict=True)
    )
    return (
        f'<div class="example"><p class="muted">Text {occurrence.document_number}</p>'
        f"{gold}{predicted}</div>\n"
    )


def _render_group(key: _ErrorKey, occurrences: list[_ErrorOccurrence]) -> Iterator[str]:
    yield (
        f'<details data-type="{key.error_type}"><summary>'
        f"{_render_group_heading(key, len(occurrences))} "
        f'<span class="muted">{key.error_type}</span></summary>\n'
    )
    yield from map(_render_example, occurrences[:_MAX_EXAMPLES_PER_GROUP])
    if len(occurrences) > _MAX_EXAMPLES_PER_GROUP:
        omitted = occurrences[_MAX_EXAMPLES_PER_GROUP:]
        numbers = dict.fromkeys(str(occurrence.document_number) for occurrence in omitted)
        yield f'<p class="muted">{len(omitted):,} more, in texts {", ".join(numbers)}</p>\n'
    yield "</details>\n"


def _render_errors(groups: _ErrorGroups) -> Iterator[str]:
    """Render a filter by error type, and the groups in descending order of size."""
    error_counts: Counter[str] = Counter()
    for key, occurrences in groups.items():
        error_counts[key.error_type] += len(occurrences)
    yield (
        '<div class="row"><select id="error-type" aria-label="Error type">'
        f'<option value="">All errors ({error_counts.total():,})'
    )
    for error_type, count in error_counts.most_common():
        yield f'<option value="{error_type}">{error_type} ({count:,})'
    yield (
        '</select><mark class="gold" data-label="">gold</mark>'
        '<mark class="predicted" data-label="">predicted</mark></div>\n'
    )
    group_counts: Counter[str] = Counter()
    for key in sorted(groups, key=lambda key: -len(groups[key])):
        group_counts[key.error_type] += 1
        if group_counts[key.error_type] <= _MAX_GROUPS_PER_TYPE:
            yield from _render_group(key, groups[key])
    for error_type, count in group_counts.items():
        if count > _MAX_GROUPS_PER_TYPE:
            yield (
                f'<p data-type="{error_type}">{error_type}: these are the '
                f"{_MAX_GROUPS_PER_TYPE} most frequent of {count:,} distinct errors.</p>\n"
            )


def render_report(scores: Scores, inputs: Sequence[ScoringInput]) -> Iterator[str]:
    """Yield the parts of the HTML page for `scores`, which were computed from `inputs`."""
    pairs = []
    groups: _ErrorGroups = defaultdict(list)
    for number, (gold, predicted, text) in enumerate(inputs, 1):
        for pair in match_entities(gold, predicted, text, by_type=True):
            pairs.append(pair)
            if error_type := _classify_error(*pair):
                key = _ErrorKey(
                    error_type, *_get_text_and_label(pair[0]), *_get_text_and_label(pair[1])
                )
                groups[key].append(_ErrorOccurrence(number, text, pair))
    yield render_page("onoma.evaluation", "report.html")
    yield f"<h1>F1 {100 * scores.f1:.2f}, {escape(scores.mode)} match</h1>\n"
    yield from (f"<p>{escape(remark)}</p>\n" for remark in scores.remarks())
    yield _render_table(scores.table())
    yield "<h2>Confusion</h2>\n<p>The types of overlapping spans, whatever their boundaries.</p>\n"
    yield _render_confusion_matrix(pairs)
    yield "<h2>Errors</h2>\n"
    yield from _render_errors(groups)
