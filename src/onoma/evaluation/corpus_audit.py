"""Statistics and consistency checks of an annotated corpus."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from onoma.core.document import Doc, Entity
from onoma.core.tag_schemes import OUTSIDE_TAG, TAG_SCHEMES
from onoma.evaluation.aggregation import get_name_key
from onoma.evaluation.tag_views import detect_tag_scheme

_MAX_PRINTED_FINDINGS = 10
_CONTEXT_LENGTH = 40
_Phrase = tuple[str, ...]


@dataclass(frozen=True)
class CorpusAudit:
    """The result of `onoma.check`. Printing it gives a report.

    Attributes:
        counts: The numbers of documents, sentences, tokens and entities.
        labels: The number of entities of each label, most frequent first.
        scheme: The detected tag scheme, or None if the corpus has no tags.
        findings: For each check, one line for each problem.
    """

    counts: dict[str, int]
    labels: dict[str, int]
    scheme: str | None
    findings: dict[str, list[str]] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        """Return the counts and all findings as a JSON-serializable dictionary."""
        return {**self.counts, "labels": self.labels, "scheme": self.scheme, **self.findings}

    def __str__(self) -> str:
        lines = [
            ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in self.counts.items()),
            ", ".join(f"{label} {count:,}" for label, count in self.labels.items()),
        ]
        if self.scheme:
            lines.append(f"Tag scheme: {self.scheme}")
        for check, findings in self.findings.items():
            lines.append(f"\n{check.replace('_', ' ').capitalize()}: {len(findings):,}")
            lines += [f"  {finding}" for finding in findings[:_MAX_PRINTED_FINDINGS]]
            if (omitted_count := len(findings) - _MAX_PRINTED_FINDINGS) > 0:
                lines.append(f"  and {omitted_count:,} more; the JSON report lists all")
        return "\n".join(lines)


def describe_location(number: int, doc: Doc) -> str:
    """Return the document's file and line or, without a line, its `number` in the corpus."""
    if doc.origin and doc.origin.line:
        return str(doc.origin)
    return f"{doc.origin or ''} document {number}".strip()


def format_context(doc: Doc, start: int, end: int) -> str:
    """Return a span in brackets with the surrounding text, on one line."""
    before = doc.text[max(start - _CONTEXT_LENGTH, 0) : start]
    after = doc.text[end : end + _CONTEXT_LENGTH]
    return " ".join(f"{before}[{doc.text[start:end]}]{after}".split())


def _find_ill_formed_tags(docs: Sequence[Doc], scheme: str) -> Iterator[str]:
    """Describe the first tag of each run that is invalid in `scheme`."""
    for number, doc in enumerate(docs, 1):
        for tokens, tags in zip(doc.sentences or (), doc.tags or (), strict=False):
            valid_indices = {
                i
                for start, end, label in TAG_SCHEMES[scheme].decode_strict(tags)
                if label != OUTSIDE_TAG
                for i in range(start, end)
            }
            invalid_indices = {
                i for i, tag in enumerate(tags) if tag != OUTSIDE_TAG
            } - valid_indices
            for i in sorted(i for i in invalid_indices if i - 1 not in invalid_indices):
                previous = tags[i - 1] if i else "the start"
                context = format_context(doc, *tokens[i])
                yield f"{describe_location(number, doc)}: {tags[i]} after {previous}: {context}"


def _is_misaligned(entity: Entity, text: str, uses_spaces: bool) -> bool:
    pairs = (text[i - 1 : i + 1] for i in entity.span if 0 < i < len(text))
    splits_word = any(
        pair.isalnum() and (uses_spaces or pair.lower() != pair.upper()) for pair in pairs
    )
    return splits_word or entity.text != entity.text.strip()


def _find_misaligned_spans(docs: Sequence[Doc]) -> Iterator[str]:
    for number, doc in enumerate(docs, 1):
        uses_spaces = doc.text.count(" ") > len(doc.text) / 15
        for entity in doc.entities:
            if _is_misaligned(entity, doc.text, uses_spaces):
                location, context = (
                    describe_location(number, doc),
                    format_context(doc, *entity.span),
                )
                yield f"{location}: {entity.label} {entity.start}-{entity.end}: {context}"


def _count_unannotated_phrases(
    docs: Sequence[Doc], phrases: Collection[_Phrase]
) -> Counter[_Phrase]:
    """Count the occurrences of `phrases` outside all entities."""
    lengths_by_first_word = defaultdict(set)
    for phrase in phrases:
        lengths_by_first_word[phrase[0]].add(len(phrase))
    counts: Counter[_Phrase] = Counter()
    for doc in docs:
        covered_end = 0
        for start, end in [*sorted(entity.span for entity in doc.entities), (len(doc.text), 0)]:
            words = [word.strip(',;:!?"()') for word in doc.text[covered_end:start].split()]
            ngrams = (
                tuple(words[i : i + length])
                for i, word in enumerate(words)
                for length in lengths_by_first_word.get(word, ())
                if i + length <= len(words)
            )
            counts.update(ngram for ngram in ngrams if ngram in phrases)
            covered_end = max(covered_end, end)
    return counts


def _find_inconsistent_strings(docs: Sequence[Doc]) -> list[str]:
    """Describe strings that have several labels, or usually one and sometimes none.

    Those with the most occurrences outside their majority label come first.
    """
    label_counts: dict[_Phrase, Counter[str]] = defaultdict(Counter)
    for doc in docs:
        for entity in doc.entities:
            if phrase := tuple(entity.text.split()):
                label_counts[phrase][entity.label] += 1
    for phrase, count in _count_unannotated_phrases(docs, label_counts).items():
        if count <= label_counts[phrase].total():
            label_counts[phrase]["unmarked"] = count
    inconsistent = [(phrase, counts) for phrase, counts in label_counts.items() if len(counts) > 1]
    inconsistent.sort(key=lambda item: max(item[1].values()) - item[1].total())
    return [
        f"{' '.join(phrase)}: "
        + ", ".join(f"{label} {count}" for label, count in counts.most_common())
        for phrase, counts in inconsistent
    ]


def _list_sentence_texts(doc: Doc) -> list[str]:
    return [doc.text[tokens[0][0] : tokens[-1][1]] for tokens in doc.sentences or ()]


def _find_leaked_sentences(docs: Sequence[Doc], test: Sequence[Doc]) -> Iterator[str]:
    """Describe each sentence of `test` that is also in `docs`, up to white space."""
    training_keys = {"".join(text.split()) for doc in docs for text in _list_sentence_texts(doc)}
    for number, doc in enumerate(test, 1):
        for text in _list_sentence_texts(doc):
            if "".join(text.split()) in training_keys:
                yield f"{describe_location(number, doc)}: {' '.join(text.split())[:100]}"


def audit_corpus(docs: Sequence[Doc], test: Sequence[Doc] | None) -> CorpusAudit:
    """Count the contents of a corpus and list its probable annotation problems.

    Args:
        docs: The corpus. Each document must have `sentences`.
        test: Test documents with `sentences`, to measure their overlap with `docs`.
    """
    entities = [entity for doc in docs for entity in doc.entities]
    counts = {
        "documents": len(docs),
        "sentences": sum(len(doc.sentences or ()) for doc in docs),
        "tokens": sum(len(sentence) for doc in docs for sentence in doc.sentences or ()),
        "entities": len(entities),
    }
    scheme = detect_tag_scheme(docs) if any(doc.tags for doc in docs) else None
    findings = {"ill_formed_tags": list(_find_ill_formed_tags(docs, scheme))} if scheme else {}
    findings["misaligned_spans"] = list(_find_misaligned_spans(docs))
    findings["inconsistent_strings"] = _find_inconsistent_strings(docs)
    if test is not None:
        training_names = set(map(get_name_key, entities))
        is_seen = [
            get_name_key(entity) in training_names for doc in test for entity in doc.entities
        ]
        counts |= {"test_entities": len(is_seen), "of_them_seen_in_training": sum(is_seen)}
        findings["test_sentences_also_in_training"] = list(_find_leaked_sentences(docs, test))
    label_counts = Counter(entity.label for entity in entities)
    return CorpusAudit(counts, dict(label_counts.most_common()), scheme, findings)
