"""Plain text: a file is one document."""

from collections.abc import Iterable, Iterator

from onoma.core.document import Doc
from onoma.core.files import join_lines, open_text_output
from onoma.formats.base import InputFile, OutputFile
from onoma.formats.unsupported import check_unannotated


def read_plain_text(source: InputFile) -> Iterator[Doc]:
    """Read the whole file as one document, with its line ends unchanged."""
    if not source.format and not source.text_only:
        check_unannotated(source)
    yield Doc(join_lines(source.iterate_lines(), source.name), origin=source.get_origin(0))


def write_plain_text(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write the texts alone, each ending in a line feed."""
    with open_text_output(target.path) as stream:
        for doc in target.track_metadata_losses(docs):
            target.loss_counts["entities"] += len(doc.entities)
            stream.write(doc.text if doc.text.endswith("\n") else f"{doc.text}\n")
