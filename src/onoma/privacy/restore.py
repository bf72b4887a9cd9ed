"""Replacement of stand-ins by their originals."""

from collections.abc import Collection, Iterable, Iterator

from onoma.core.batching import batch_documents
from onoma.core.document import Doc
from onoma.core.errors import emit_notice
from onoma.privacy.cells import Cell, CellKind
from onoma.privacy.mapping_store import MappingStore
from onoma.privacy.records import Record, rename_columns


def restore_documents(
    texts: Iterable[str | Doc], store: MappingStore, keep: Collection[str] = ()
) -> Iterator[Doc]:
    """Restore texts and their fields lazily, and report the pseudonyms that have no original.

    Args:
        texts: Redacted texts or documents, or answers that use their stand-ins.
        store: The mapping that redaction recorded.
        keep: The fields or columns to pass on unchanged.

    Yields:
        The documents, whose entities mark the originals.

    Raises:
        InputError: The mapping file does not exist, or is invalid.
    """
    unknown_count, example = 0, ""
    for docs in batch_documents(texts):
        restored_docs = []
        with store.read_mapping() as mapping:
            for doc in docs:
                record = Record(doc, keep)
                header = [Cell(name, CellKind.KEY) for name in record.header]
                for cell in header + record.cells:
                    cell.replacements = list(mapping.find_stand_ins(cell.text))
                    for pseudonym in mapping.find_unknown_pseudonyms(cell.text):
                        unknown_count += 1
                        example = example or pseudonym
                restored_docs.append(record.build_document(rename_columns(header)))
        yield from restored_docs
    if unknown_count:
        emit_notice(
            f"Pseudonyms that are not in the mapping were left unchanged: {unknown_count:,}, "
            f"such as {example}. Check that `mapping` is the one that redaction used."
        )
