"""`onoma eval`."""

import os
from typing import Annotated

from typer import Argument, Option

import onoma
from onoma.cli.input_options import ReadOptions, add_read_options
from onoma.cli.messages import print_json, print_report
from onoma.cli.model_options import LoadOptions, add_load_options
from onoma.cli.options import JsonOption
from onoma.cli.outputs import OutputPath
from onoma.core.artifact import MANIFEST_FILENAME
from onoma.core.errors import ConfigError, OnomaError
from onoma.core.files import STDIO_PATH
from onoma.evaluation.modes import SCORING_MODES
from onoma.formats.corpus.column_detection import AmbiguousTagColumnsError


@add_read_options
@add_load_options
def evaluate_tagger(
    gold_path: Annotated[str, Argument(metavar="GOLD", help="A file with the gold entities.")],
    predictions_path: Annotated[
        str | None, Option("--pred", metavar="FILE", help="Score these predictions, not a model.")
    ] = None,
    mode: Annotated[str, Option(metavar="NAME", help=f"{', '.join(SCORING_MODES)}.")] = "exact",
    scheme: Annotated[
        str | None, Option(metavar="NAME", help="For --mode strict. Default: that of GOLD.")
    ] = None,
    seen: Annotated[
        str | None,
        Option(metavar="TRAIN", help="Score names in this data and unseen names separately."),
    ] = None,
    interval: Annotated[bool, Option("--interval", help="Add F1's confidence interval.")] = False,
    against: Annotated[
        str | None,
        Option(metavar="MODEL|FILE", help="Test the gain over this model or these predictions."),
    ] = None,
    html: Annotated[
        str | None,
        Option(metavar="FILE", help="Write a report with the errors in context."),
        OutputPath((".html", ".htm")),
    ] = None,
    as_json: JsonOption = False,
    *,
    load_options: LoadOptions,
    read_options: ReadOptions,
) -> None:
    """Score a model or its predictions against labelled data.

    Example: onoma eval test.conll -m model --html report.html
    """
    if predictions_path and load_options:
        raise ConfigError("Both a model and --pred were given. Choose one to score.")
    label_map = read_options.pop("label_map")
    predicted: list[onoma.Doc] | onoma.Tagger
    try:
        gold_docs = onoma.read(gold_path, **read_options)
        if predictions_path:
            predicted = _read_predictions(predictions_path, read_options)
        else:
            predicted = onoma.load(**load_options)
    except AmbiguousTagColumnsError as error:
        if load_options or predictions_path or gold_path == STDIO_PATH:
            raise
        # This is conlleval's input, whose last two columns are the gold and the predicted tags.
        del read_options["column"]
        gold_docs, predicted = (
            onoma.read(gold_path, column=column, **read_options) for column in error.columns
        )
    scores = onoma.evaluate(
        gold_docs,
        predicted,
        mode,
        scheme=scheme,
        label_map=label_map,
        seen=onoma.read(seen, **read_options) if seen else None,
        interval=interval,
        against=_load_baseline(against, read_options) if against else None,
        html=html,
    )
    if as_json:
        print_json(scores.as_dict())
    else:
        print_report(scores)


def _load_baseline(path: str, read_options: ReadOptions) -> list[onoma.Doc] | onoma.Tagger:
    if os.path.exists(os.path.join(path, MANIFEST_FILENAME)):
        return onoma.load(path)
    return _read_predictions(path, read_options)


def _read_predictions(path: str, read_options: ReadOptions) -> list[onoma.Doc]:
    """Read predictions, whose format may differ from the gold file's.

    Of two tag columns, the second has the predictions.
    """
    generic_options = {name: read_options[name] for name in ("encoding", "tag_names", "lenient")}
    try:
        return onoma.read(path, **generic_options)
    except AmbiguousTagColumnsError as error:
        return onoma.read(path, **generic_options, column=error.columns[1])
    except OnomaError:
        if path == STDIO_PATH:
            raise
        return onoma.read(path, **read_options)
