"""Merging of the records that a tool exports for one text: one for each decision or annotator."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from onoma.core.document import Doc, Entity, filter_overlaps_by_length
from onoma.core.errors import InputError
from onoma.formats.base import InputFile, sort_entities
from onoma.formats.corpus.span_records import select_annotation


def _get_task_id(doc: Doc) -> object:
    """Return Prodigy's input hash or Label Studio's task id, if the record has one."""
    is_label_studio = "annotation_id" in doc.meta and "annotator" in doc.meta
    return doc.meta.get("id" if is_label_studio else "_input_hash")


def _get_annotator(doc: Doc) -> str:
    keys = ("_annotator_id", "_session_id", "annotator")
    annotator = next((doc.meta[key] for key in keys if doc.meta.get(key)), "")
    return str(annotator.get("email") if isinstance(annotator, dict) else annotator)


def _are_complementary(annotations: list[list[Entity]]) -> bool:
    """Return whether each annotation has its own labels and spans, as after a pass per label."""
    label_sets = [{entity.label for entity in entities} for entities in annotations]
    combined = [entity for entities in annotations for entity in entities]
    return (
        all(label_sets)
        and sum(map(len, label_sets)) == len(set().union(*label_sets))
        and len(filter_overlaps_by_length(combined)) == len(combined)
    )


def _merge_group(docs: list[Doc], source: InputFile) -> Iterator[Doc]:
    line = docs[0].origin.line if docs[0].origin else 0
    annotations: dict[str, list[Entity]] = {}
    for doc in docs:
        annotations.setdefault(_get_annotator(doc), []).extend(doc.entities)
    is_binary = all(doc.meta.get("_view_id") == "ner" for doc in docs)
    is_union = is_binary or (
        "_input_hash" in docs[0].meta and _are_complementary([*annotations.values()])
    )
    entities: list[Entity] | None = [entity for doc in docs for entity in doc.entities]
    if list(annotations) != [""] and (source.annotator is not None or not is_union):
        try:
            entities = select_annotation(annotations, source)
        except InputError as error:
            raise source.make_error(line, f"for the text {docs[0].text[:40]!r}, {error}") from None
    if entities is None:
        source.add_notice(line, f"skipped a text that {source.annotator} did not annotate")
        return
    if len(docs) > 1:
        source.add_notice(line, "merged the records of one text into one document")
    distinct = {entity.key: entity for entity in entities}.values()
    yield replace(docs[0], entities=sort_entities(distinct))


def merge_records(docs: Iterable[Doc], source: InputFile) -> Iterator[Doc]:
    """Merge the documents that have the same task id and text, in order of first occurrence.

    Documents stream through until one has a task id. The remainder is buffered, because the
    records of a task need not be adjacent.

    Raises:
        InputError: Annotators disagree and `source.annotator` is not set.
    """
    groups: dict[object, list[Doc]] = {}
    for index, doc in enumerate(docs):
        task_id = None if source.text_only else _get_task_id(doc)
        if task_id is None and not groups:
            yield doc
        else:
            key = index if task_id is None else (str(task_id), doc.text)
            groups.setdefault(key, []).append(doc)
    for group in groups.values():
        yield from _merge_group(group, source)
