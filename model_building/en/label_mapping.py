"""Mapping of the teacher's and the corpora's annotations to one label set and span convention."""

import re

from model_building.en.gold_corpora import LabeledSpan
from onoma.training.data.encoded_corpus import UNKNOWN_LABEL

NAME_LABELS = ("PER", "ORG", "LOC")
MISC_LABELS = ("NORP", "PRODUCT", "EVENT", "WORK")
AMOUNT_LABELS = ("MONEY", "PERCENT", "QUANTITY")
LABELS = (*NAME_LABELS, *MISC_LABELS, "DATE", "TIME", *AMOUNT_LABELS)
_ONTONOTES_LABEL_MAP = {"PERSON": "PER", "GPE": "LOC", "FAC": "LOC", "LANGUAGE": "NORP"}
_ONTONOTES_LABEL_MAP |= {"WORK_OF_ART": "WORK", "LAW": "WORK"} | {label: label for label in LABELS}

_APPROXIMATION = re.compile(
    r"(?:(?:about|around|almost|nearly|roughly|approximately|some|only|just|over|under|up to|"
    r"at least|an? (?:estimated|additional|extra|mere|further)|close to|as \w+ as|(?:no )?"
    r"(?:more|less|fewer) than|well|slightly) )+",
    re.IGNORECASE,
)
_AGE_OR_FREQUENCY = re.compile(
    r"\d\d?|(?:age[ds]? |the age of ).*|.*\b(?:old|of age)|annual(?:ly)?|"
    r"(?:dai|week|month|year|quarter|night|hour)ly",
    re.IGNORECASE,
)
_CURRENCY = re.compile(r"(?:\b[A-Z]{1,3})?[$£€¥₹] ?$")
_POSSESSIVE = re.compile(r" ?['’]s?$", re.IGNORECASE)
_POSSESSIVE_COMPANY_NAME = re.compile(
    r"(?:McDonald|Macy|Moody|Wendy|Sainsbury|Sotheby|Christie|Lloyd|Poor|Lowe|Kellogg|Harper|Domino|Denny)['’]s$"
)


def normalize_span(text: str, start: int, end: int, label: str) -> LabeledSpan | None:
    """Drop an article, possessive or approximation from a span, and add its currency sign.

    Returns None for an empty span, and for an age or frequency that is labeled as a date.
    """
    name = text[start:end]
    start, end = start + len(name) - len(name.lstrip()), start + len(name.rstrip())
    if "\n" in text[start:end]:
        return start, end, UNKNOWN_LABEL
    if label in (*AMOUNT_LABELS, "DATE", "TIME"):
        if approximation := _APPROXIMATION.match(text, start, end):
            start = approximation.end()
        if label in ("DATE", "TIME") and _AGE_OR_FREQUENCY.fullmatch(text, start, end):
            return None
        if label == "MONEY" and (currency_sign := _CURRENCY.search(text, max(start - 5, 0), start)):
            start = currency_sign.start()
    elif label != UNKNOWN_LABEL:
        starts_sentence = not text[max(start - 2, 0) : start].strip(' .!?"\n')
        if name.startswith("the ") or (
            name.startswith("The ") and starts_sentence and label != "WORK"
        ):
            start += 4
        if (possessive := _POSSESSIVE.search(text, start, end)) and not (
            label == "WORK" or (label == "ORG" and _POSSESSIVE_COMPANY_NAME.search(name))
        ):
            end = possessive.start()
    return (start, end, label) if start < end else None


def _spans_overlap(first: LabeledSpan, second: LabeledSpan) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def merge_annotations(passage: dict) -> list[LabeledSpan]:
    """Return the gold spans, plus the teacher's for the types that the corpus does not annotate."""
    text = passage["text"]
    teacher_spans = [
        (start, end, _ONTONOTES_LABEL_MAP[label])
        for start, end, label in passage["teacher_spans"]
        if label in _ONTONOTES_LABEL_MAP
    ]
    teacher_spans = [
        span for span in (normalize_span(text, *span) for span in teacher_spans) if span
    ]
    if "gold_spans" not in passage:
        return teacher_spans
    certain_spans, uncertain_spans = [], []
    for start, end, label in filter(
        None, (normalize_span(text, *span) for span in passage["gold_spans"])
    ):
        is_handle = "@" in text[max(start - 1, 0) : start + 1]
        is_term = passage["source"] == "crossner" and text[start:end].islower()
        if label == UNKNOWN_LABEL or is_handle or is_term:
            uncertain_spans.append((start, end, UNKNOWN_LABEL))
        elif not (label == "LOC" and (start, end, "NORP") in teacher_spans):  # DocRED's "French"
            certain_spans.append((start, end, label))
    if passage["source"] in ("wnut", "btc"):  # crowd annotators missed many names
        uncertain_spans += [
            (start, end, UNKNOWN_LABEL)
            for start, end, label in teacher_spans
            if label in NAME_LABELS
        ]
    certain_spans.sort(key=lambda span: span[0] - span[1])
    merged_spans: list[LabeledSpan] = []
    for span in (
        *certain_spans,
        *(span for span in teacher_spans if span[2] not in NAME_LABELS),
        *uncertain_spans,
    ):
        if not any(_spans_overlap(span, other) for other in merged_spans):
            merged_spans.append(span)
    return sorted(merged_spans)
