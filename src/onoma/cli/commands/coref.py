"""`onoma coref`."""

from typing import Annotated

from typer import Argument, Option

import onoma
from onoma.cli.input_options import ReadOptions, add_read_options
from onoma.cli.messages import print_json, print_result
from onoma.cli.model_options import (
    LoadOptions,
    ModelOutputOption,
    add_load_options,
    manage_training_run,
)
from onoma.cli.options import JsonOption

ClusteredDataArgument = Annotated[
    list[str], Argument(metavar="FILE...", help="Documents whose entities have a cluster field.")
]


@add_read_options
def train_ranker(
    data_paths: ClusteredDataArgument, output: ModelOutputOption, *, read_options: ReadOptions
) -> None:
    """Train a mention ranker for --coref-model.

    Example: onoma coref train clusters.jsonl -o ranker
    """
    from onoma.formats.io import stream_documents

    with manage_training_run(output):
        onoma.train_coref(stream_documents(data_paths, **read_options), output)


@add_read_options
@add_load_options
def evaluate_clusters(
    gold_paths: ClusteredDataArgument,
    predictions_path: Annotated[
        str | None, Option("--pred", metavar="FILE", help="Score these predictions, not a model.")
    ] = None,
    as_json: JsonOption = False,
    *,
    load_options: LoadOptions,
    read_options: ReadOptions,
) -> None:
    """Score clusters with MUC, B-cubed and CEAF.

    Example: onoma coref eval clusters.jsonl --coref-model ranker
    """
    from onoma.formats.io import stream_documents

    predicted: list[onoma.Doc] | onoma.Tagger
    if predictions_path:
        predicted = onoma.read(predictions_path, **read_options)
    else:
        predicted = onoma.load(**{"coref": True, **load_options})
    scores = onoma.evaluate_coref(list(stream_documents(gold_paths, **read_options)), predicted)
    if as_json:
        print_json({metric: score._asdict() for metric, score in scores.items()})
        return
    header = f"{'precision':>18}{'recall':>8}{'F1':>8}"
    rows = [
        f"{metric:8}{100 * score.precision:10.2f}{100 * score.recall:8.2f}{100 * score.f1:8.2f}"
        for metric, score in scores.items()
    ]
    print_result("\n".join([header, *rows]))
