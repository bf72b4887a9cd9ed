"""`onoma explain`."""

from typing import Annotated

from typer import Option

import onoma
from onoma.cli.input_options import (
    InputPathsArgument,
    ReadOptions,
    TextsOption,
    add_read_options,
    stream_input_documents,
)
from onoma.cli.messages import print_result
from onoma.cli.model_options import ModelOption


@add_read_options
def explain_entities(
    input_paths: InputPathsArgument = None,
    texts: TextsOption = None,
    model: ModelOption = None,
    feature_count: Annotated[
        int, Option("--top", min=1, metavar="N", help="The number of features to show.")
    ] = 8,
    *,
    read_options: ReadOptions,
) -> None:
    """Show which features decided each entity, for a linear model.

    Example: onoma explain -m model -t "Mira took Zolvex."
    """
    tagger = onoma.load(model)
    for doc in stream_input_documents(input_paths, texts, read_options):
        explanations = onoma.explain(tagger, doc.text)
        lines = [line for explanation in explanations for line in explanation.lines(feature_count)]
        print_result("\n".join(lines) or "No entity found.")
