"""`onoma kb`."""

from typing import Annotated

from typer import Argument, Option

import onoma
from onoma.cli.input_options import ReadOptions, add_read_options
from onoma.cli.messages import print_result
from onoma.cli.model_options import manage_training_run
from onoma.cli.outputs import OutputPath


@add_read_options
def build_index(
    input_path: Annotated[
        str,
        Argument(metavar="FILE", help="JSONL or CSV with id and name, or a Wikipedia XML dump."),
    ],
    output: Annotated[
        str, Option("-o", "--output", metavar="INDEX", help="The output directory."), OutputPath()
    ],
    examples: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Entities with a kb_id, to train the ranker on."),
    ] = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Build an index of a knowledge base, which --kb loads without parsing.

    Example: onoma kb build customers.csv -o customers
    """
    from onoma.formats.io import stream_documents

    with manage_training_run(output):
        example_docs = stream_documents(examples or (), **read_options)
        entry_count = onoma.build_kb(
            input_path, output, examples=example_docs, encoding=read_options["encoding"]
        )
        print_result(f"{entry_count:,} entries")
