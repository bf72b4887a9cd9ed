"""`onoma summary`."""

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
from onoma.cli.model_options import LoadOptions, add_load_options
from onoma.cli.options import LabelsOption, select_labels
from onoma.cli.outputs import OutputPath
from onoma.core.files import STDIO_PATH


@add_read_options
@add_load_options
def summarize_corpus(
    input_paths: InputPathsArgument = None,
    texts: TextsOption = None,
    output: Annotated[
        str,
        Option(
            "-o", "--output", metavar="OUT", help="The output file. Its suffix sets the format."
        ),
        OutputPath((".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".html", ".htm")),
    ] = STDIO_PATH,
    labels: LabelsOption = None,
    is_tagged: Annotated[
        bool, Option("--tagged", help="Use the entities in the files instead of a model.")
    ] = False,
    *,
    load_options: LoadOptions,
    read_options: ReadOptions,
) -> None:
    """List a corpus's entities, those that they occur with, and their contexts.

    Example: onoma summary articles/ --labels PER,ORG -o summary.html
    """
    from onoma.cli.progress import track_progress
    from onoma.formats.io import stream_documents
    from onoma.taggers.summary.clusters import filter_clusters
    from onoma.taggers.summary.writers import write_summary

    if is_tagged:
        docs = stream_documents(input_paths or [STDIO_PATH], **read_options)
        clusters = onoma.summarise(track_progress(docs))
        selected_labels = select_labels(labels, {cluster.label for cluster in clusters})
    else:
        docs = stream_input_documents(input_paths, texts, read_options)
        tagger = onoma.load(**load_options)
        selected_labels = select_labels(labels, tagger.labels)
        clusters = onoma.summarise(track_progress(tagger.pipe(docs)))
    write_summary(filter_clusters(clusters, selected_labels), output)
