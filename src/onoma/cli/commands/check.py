"""`onoma check`."""

import os
from typing import Annotated

from typer import Argument, Option

import onoma
from onoma.cli.input_options import ReadOptions, add_read_options
from onoma.cli.messages import print_json, print_report
from onoma.cli.options import JsonOption


@add_read_options
def check_corpus(
    data_path: Annotated[str, Argument(metavar="DATA", help="A labelled file or directory.")],
    test_path: Annotated[
        str | None, Argument(metavar="[TEST]", help="Test data, to check for overlap with DATA.")
    ] = None,
    model: Annotated[
        str | None,
        Option(
            "-m",
            "--model",
            "--recipe",
            metavar="RECIPE|MODEL",
            help="Cross-validate this recipe, or this model's, and rank likely labelling errors.",
        ),
    ] = None,
    as_json: JsonOption = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Show statistics of labelled data, and list its probable errors.

    Example: onoma check train.conll test.conll -m default
    """
    read_options["lenient"] = True
    report = onoma.check(
        onoma.read(data_path, **read_options),
        onoma.read(test_path, **read_options) if test_path else None,
        model=onoma.load(model) if model and os.path.isdir(model) else model,
    )
    if as_json:
        print_json(report.as_dict())
    else:
        print_report(report)
