"""`onoma redact`."""

from typing import Annotated

from typer import Option

import onoma
from onoma.cli.input_options import (
    InputPathsArgument,
    ReadOptions,
    TextsOption,
    add_read_options,
    select_text_options,
)
from onoma.cli.model_options import LoadOptions, add_load_options
from onoma.cli.options import LabelsOption, OutputFormatOption, split_commas
from onoma.cli.outputs import OutputPath
from onoma.cli.redaction import (
    KeepOption,
    check_mapping_path,
    open_documents,
    resolve_kept_fields,
    write_documents,
)
from onoma.core.document import Doc
from onoma.core.files import STDIO_PATH
from onoma.formats.registry import FORMATS_BY_SUFFIX, INPUT_FORMATS_BY_SUFFIX


@add_read_options
@add_load_options
def redact_documents(
    input_paths: InputPathsArgument = None,
    texts: TextsOption = None,
    output: Annotated[
        str,
        Option(
            "-o",
            "--output",
            metavar="OUT",
            help="The output file or directory. A document of the input's format keeps its layout.",
        ),
        OutputPath(FORMATS_BY_SUFFIX | INPUT_FORMATS_BY_SUFFIX),
    ] = STDIO_PATH,
    output_format: OutputFormatOption = None,
    style: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="label (default): [PER]. pseudonym: [PER-1]. fake: a made-up name. mask: blocks.",
        ),
    ] = None,
    policy: Annotated[
        str,
        Option(metavar="NAME", help="all: every type. identifiers: people and direct identifiers."),
    ] = "all",
    labels: LabelsOption = None,
    keep: KeepOption = None,
    mapping: Annotated[
        str | None,
        Option(metavar="FILE", help="Record pseudonyms here, for later runs and `onoma restore`."),
        OutputPath((".json",)),
    ] = None,
    *,
    load_options: LoadOptions,
    read_options: ReadOptions,
) -> None:
    """Hide names, identifiers, addresses and secrets.

    Example: onoma redact tickets.csv --text-column note --keep id -o safe.csv
    """
    from onoma.formats.unsupported import check_output_suffix
    from onoma.privacy.documents.files import is_in_place_output, redact_files
    from onoma.privacy.redact import choose_style, list_input_labels
    from onoma.privacy.redactor import Redactor

    if mapping is not None:
        check_mapping_path(mapping, input_paths or [], output)
    names_format = texts or output_format or read_options["format"]
    is_in_place = not names_format and is_in_place_output(input_paths or [], output)
    first_docs: list[Doc] = []
    if not is_in_place:
        check_output_suffix(output, output_format)
        first_docs, docs = open_documents(input_paths, texts, read_options)
    redactor = Redactor(
        _load_tagger(load_options),
        style=choose_style(style, mapping),
        labels=split_commas(labels) if labels else None,
        policy=policy,
        keep=resolve_kept_fields(keep, first_docs),
        mapping=mapping,
        reversible=False,
        input_labels=list_input_labels(first_docs),
    )
    if is_in_place:
        redact_files(input_paths or [], output, redactor, **select_text_options(read_options))
        return
    redacted_docs = redactor.redact(docs)
    write_documents(
        redacted_docs,
        first_docs,
        output,
        output_format,
        redactor.keep,
        is_exact=mapping is not None,
    )


def _load_tagger(load_options: LoadOptions) -> onoma.Tagger | None:
    """Load the selected tagger. --types adds to the default model, so that names stay hidden."""
    from onoma.privacy.union_tagger import UnionTagger

    if "types" in load_options:
        return UnionTagger([onoma.load(**load_options), onoma.load()])
    return onoma.load(**load_options) if load_options else None
