"""`onoma annotate`."""

import sys
import threading
import webbrowser
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

import onoma
from onoma.cli.input_options import ReadOptions, add_read_options
from onoma.cli.model_options import LoadOptions, add_load_options
from onoma.cli.options import PortOption, split_commas
from onoma.cli.outputs import OutputPath


@add_read_options
@add_load_options
def annotate_corpus(
    input_paths: Annotated[
        list[str] | None,
        Argument(metavar="[TEXT]...", help="Files or directories to add to the pool."),
    ] = None,
    output: Annotated[
        str,
        Option("-o", "--output", metavar="PROJECT", help="The file that stores the annotations."),
        OutputPath((".sqlite", ".sqlite3", ".db")),
    ] = "annotations.sqlite",
    labels: Annotated[
        list[str] | None, Option(metavar="A,B", help="The labels to use. Default: the model's.")
    ] = None,
    port: PortOption = 8000,
    *,
    load_options: LoadOptions,
    read_options: ReadOptions,
) -> None:
    """Label sentences in a web page, with active learning.

    Example: onoma annotate articles/ --labels DRUG,DISEASE -o drugs.sqlite
    """
    from onoma.cli.progress import track_progress
    from onoma.formats.io import stream_documents
    from onoma.server import serve
    from onoma.server.annotation_routes import create_annotation_router
    from onoma.training.active_learning.pool import open_project
    from onoma.training.active_learning.retraining import (
        RetrainingScheduler,
        build_retraining_command,
    )

    tagger = onoma.load(**load_options)
    docs = stream_documents(input_paths or (), text_only=True, **read_options)
    texts = (doc.text for doc in track_progress(docs)) if input_paths else None
    project = open_project(output, texts, split_commas(labels), tagger.labels)
    scheduler = RetrainingScheduler(build_retraining_command(project, load_options))
    router = create_annotation_router(project, scheduler)
    with suppress(KeyboardInterrupt):
        serve(tagger, port=port, extra_router=router, on_ready=_open_browser)


def _open_browser(url: str) -> None:
    if sys.stderr.isatty():
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
