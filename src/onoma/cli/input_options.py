"""The arguments and options that select a command's input documents."""

import sys
from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Any

from typer import Argument, Option

from onoma.cli.option_groups import inject_options
from onoma.cli.options import parse_assignments, split_commas
from onoma.core.document import Doc
from onoma.core.errors import ConfigError
from onoma.core.files import STDIO_PATH

InputPathsArgument = Annotated[
    list[str] | None,
    Argument(metavar="[FILE|DIR|-]...", help="Files (plain or gzip), directories, or - for stdin."),
]
RawTextArgument = Annotated[
    list[str], Argument(metavar="TEXT...", help="Files or directories of unlabelled text.")
]
TextsOption = Annotated[
    list[str] | None, Option("-t", "--text", metavar="TEXT", help="Use this text as input.")
]
ReadOptions = dict[str, Any]
"""Keyword arguments for `onoma.read` and `stream_documents`."""


def _collect_read_options(
    format: Annotated[
        str | None,
        Option("--from", metavar="FORMAT", help="The input's format. Default: detect it."),
    ] = None,
    column: Annotated[
        str | None, Option(metavar="N|NAME", help="The column of the tags, counting from 1.")
    ] = None,
    text_column: Annotated[
        str | None, Option(metavar="NAME", help="The column or field of the texts.")
    ] = None,
    annotator: Annotated[
        str | None, Option(metavar="ID", help="The annotator to read, if annotators disagree.")
    ] = None,
    tag_names: Annotated[
        list[str] | None, Option(metavar="O,B-PER,...", help="The names of integer tags.")
    ] = None,
    label_map: Annotated[
        list[str] | None, Option("--map", metavar="OLD=NEW,...", help="Rename labels; OLD= drops.")
    ] = None,
    lenient: Annotated[bool, Option("--lenient", help="Read invalid tags as O.")] = False,
    encoding: Annotated[str, Option(metavar="NAME", help="The input's encoding.")] = "utf-8",
) -> ReadOptions:
    renamed_labels = parse_assignments(split_commas(label_map), "--map", "PERSON=PER,MISC=")
    return {
        "format": format,
        "column": column,
        "text_column": text_column,
        "annotator": annotator,
        "tag_names": split_commas(tag_names),
        "label_map": {old: new or None for old, new in renamed_labels.items()},
        "lenient": lenient,
        "encoding": encoding,
    }


add_read_options = inject_options("read_options", _collect_read_options)
"""Decorator that gives a command the options of `onoma.read`, as its keyword `read_options`."""


def select_text_options(read_options: ReadOptions) -> ReadOptions:
    """Return the read options that apply to unlabelled text, which may have another format."""
    return {name: read_options[name] for name in ("text_column", "encoding")}


def stream_input_documents(
    input_paths: list[str] | None, texts: list[str] | None, read_options: ReadOptions
) -> Iterator[Doc]:
    """Return the documents of `texts` and `input_paths` or, given neither, of standard input."""
    from onoma.formats.io import stream_documents

    if not input_paths and not texts:
        if sys.stdin.isatty():
            raise ConfigError('There is no input. Name a file or directory, or use -t "some text".')
        input_paths = [STDIO_PATH]
    file_docs = stream_documents(input_paths or [], text_only=True, **read_options)
    return chain(map(Doc, texts or ()), file_docs)
