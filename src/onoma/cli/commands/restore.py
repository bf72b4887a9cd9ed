"""`onoma restore`."""

from typing import Annotated

from typer import Option

from onoma.cli.input_options import (
    InputPathsArgument,
    ReadOptions,
    TextsOption,
    add_read_options,
)
from onoma.cli.options import OutputFormatOption, OutputOption
from onoma.cli.redaction import (
    KeepOption,
    check_mapping_path,
    open_documents,
    resolve_kept_fields,
    write_documents,
)
from onoma.core.files import STDIO_PATH
from onoma.formats.base import get_suffix

_PLAIN_TEXT_SUFFIXES = (".txt", ".md", ".html", ".htm", ".log")
"""These files are restored as they are, whichever format their content resembles."""


@add_read_options
def restore_originals(
    mapping: Annotated[str, Option(metavar="FILE", help="The mapping that `onoma redact` wrote.")],
    input_paths: InputPathsArgument = None,
    texts: TextsOption = None,
    output: OutputOption = STDIO_PATH,
    output_format: OutputFormatOption = None,
    keep: KeepOption = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Replace the pseudonyms of `onoma redact --mapping` by their originals.

    Example: onoma restore answer.txt --mapping names.json
    """
    from onoma.privacy.mapping_store import MappingStore
    from onoma.privacy.restore import restore_documents

    check_mapping_path(mapping, input_paths or [], output)
    is_plain_text = all(get_suffix(path) in _PLAIN_TEXT_SUFFIXES for path in input_paths or [""])
    if is_plain_text and not (read_options["format"] or read_options["text_column"]):
        read_options["format"] = "text"
    first_docs, docs = open_documents(input_paths, texts, read_options)
    kept_fields = resolve_kept_fields(keep, first_docs)
    restored_docs = restore_documents(docs, MappingStore(mapping), kept_fields)
    write_documents(restored_docs, first_docs, output, output_format, kept_fields, is_exact=True)
