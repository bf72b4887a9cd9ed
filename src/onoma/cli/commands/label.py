"""`onoma label`."""

from typing import Annotated

from typer import Option

import onoma
from onoma.cli.input_options import (
    InputPathsArgument,
    ReadOptions,
    add_read_options,
    stream_input_documents,
)
from onoma.cli.options import OutputFormatOption, OutputOption, choose_output_format
from onoma.core.files import STDIO_PATH


@add_read_options
def label_documents(
    input_paths: InputPathsArgument = None,
    models: Annotated[
        list[str] | None, Option("-m", "--model", metavar="MODEL", help="A model that votes.")
    ] = None,
    lists: Annotated[
        list[str] | None, Option("--list", metavar="FILE", help="A list of names that votes.")
    ] = None,
    rules: Annotated[list[str] | None, Option(metavar="FILE", help="Rules that vote.")] = None,
    output: OutputOption = STDIO_PATH,
    output_format: OutputFormatOption = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Create training data from the votes of lists, rules and models.

    Example: onoma label articles/ -m bundled --list firms.tsv --rules rules.jsonl -o train.jsonl
    """
    from onoma.pretrained.loader import load_matchers

    sources = [
        *map(onoma.load, models or ()),
        *load_matchers(lists or (), rules or (), read_options["encoding"]),
    ]
    docs = stream_input_documents(input_paths, None, read_options)
    onoma.write(onoma.label(docs, sources), output, choose_output_format(output, output_format))
