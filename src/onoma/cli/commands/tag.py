"""`onoma tag`."""

from typing import Annotated

from typer import Option

import onoma
from onoma.cli.input_options import (
    InputPathsArgument,
    ReadOptions,
    TextsOption,
    add_read_options,
    select_text_options,
    stream_input_documents,
)
from onoma.cli.model_options import LoadOptions, add_load_options, add_value_options
from onoma.cli.options import (
    LabelsOption,
    OutputFormatOption,
    OutputOption,
    choose_output_format,
    is_terminal,
    select_labels,
)
from onoma.core.errors import ConfigError
from onoma.core.files import STDIO_PATH


@add_read_options
@add_load_options
@add_value_options
def tag_documents(
    input_paths: InputPathsArgument = None,
    texts: TextsOption = None,
    output: OutputOption = STDIO_PATH,
    output_format: OutputFormatOption = None,
    labels: LabelsOption = None,
    min_score: Annotated[
        float, Option(min=0, max=1, metavar="P", help="Only entities with at least this score.")
    ] = 0,
    jobs: Annotated[
        int | None, Option("-j", "--jobs", min=1, metavar="N", help="Cores to use. Default: all.")
    ] = None,
    ray: Annotated[
        bool, Option("--ray", help="Tag JSONL or Parquet files on Ray, into the directory OUT.")
    ] = False,
    ray_address: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Ray cluster. Default: start Ray locally.")
    ] = None,
    *,
    load_options: LoadOptions,
    value_options: LoadOptions,
    read_options: ReadOptions,
) -> None:
    """Find the entities in text.

    Example: onoma tag articles/ --labels PER,ORG -o names.jsonl
    """
    from onoma.cli.progress import show_status, track_progress
    from onoma.taggers.composite.filter import FilteredTagger

    docs = stream_input_documents(input_paths, texts, read_options)
    tagger = onoma.load(**load_options, **value_options)
    if labels or min_score:
        tagger = FilteredTagger(tagger, select_labels(labels, tagger.labels), min_score)
    if ray or ray_address:
        from onoma.integrations.ray import tag_files

        if texts or not input_paths or STDIO_PATH in (*input_paths, output) or output_format:
            raise ConfigError(
                "--ray tags files, each in its own format. Name them, and a directory with -o."
            )
        with show_status() as progress:
            tag_files(
                input_paths,
                output,
                tagger,
                address=ray_address,
                workers=jobs,
                progress=progress,
                **select_text_options(read_options),
            )
        return
    tagged_docs = tagger.pipe(docs, jobs)
    if not is_terminal(output):
        tagged_docs = track_progress(tagged_docs)
    onoma.write(tagged_docs, output, choose_output_format(output, output_format))
