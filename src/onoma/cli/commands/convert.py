"""`onoma convert`."""

from typing import Annotated

from typer import Argument, Option

import onoma
from onoma.cli.input_options import ReadOptions, add_read_options
from onoma.cli.options import OutputFormatOption, OutputOption, choose_output_format
from onoma.core.files import STDIO_PATH
from onoma.core.tag_schemes import TAG_SCHEMES


@add_read_options
def convert_corpus(
    input_path: Annotated[str, Argument(metavar="IN", help="A file, a directory, or - for stdin.")],
    output: OutputOption = STDIO_PATH,
    output_format: OutputFormatOption = None,
    scheme: Annotated[
        str, Option(metavar="NAME", help=f"The tag scheme: {', '.join(TAG_SCHEMES)}.")
    ] = "iob2",
    *,
    read_options: ReadOptions,
) -> None:
    """Write labelled data in another format.

    Example: onoma convert train.conll -o train.jsonl
    """
    from onoma.formats.io import stream_documents

    docs = stream_documents([input_path], converting=True, **read_options)
    onoma.write(docs, output, choose_output_format(output, output_format), scheme=scheme)
