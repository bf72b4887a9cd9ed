"""The options that select the model to load, and the directory of a model to save."""

import functools
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from onoma.cli.option_groups import Command, inject_options
from onoma.cli.outputs import OutputPath

ModelOption = Annotated[
    str | None,
    Option(
        "-m",
        "--model",
        metavar="MODEL",
        help="A model directory, a Hugging Face name, or an LLM as NAME@URL. "
        "Default: chosen by language.",
    ),
]
ModelOutputOption = Annotated[
    str, Option("-o", "--output", metavar="MODEL", help="The output directory."), OutputPath()
]
TypesOption = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="Find these types, named in plain English, such as drug,dose."),
]
LoadOptions = dict[str, Any]
"""The keyword arguments for `onoma.load` that the user gave."""


def parse_types(values: list[str] | None) -> list[str] | None:
    """Split the arguments of --types. Empty names are kept, for `onoma.load` to reject."""
    return [name.strip() for value in values for name in value.split(",")] if values else None


def _collect_load_options(
    model: ModelOption = None,
    language: Annotated[
        str | None,
        Option(metavar="CODE", help="The language, such as en or hi. Default: detected."),
    ] = None,
    types: TypesOption = None,
    lists: Annotated[
        list[str] | None,
        Option("--list", metavar="FILE", help="A list of names and labels. Overrides the model."),
    ] = None,
    rules: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="A file of rules. Overrides lists and the model."),
    ] = None,
    slow: Annotated[
        str | None,
        Option(metavar="MODEL", help="A second model, for sentences with low confidence."),
    ] = None,
    sure: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            metavar="P",
            help="The confidence threshold of --slow. Higher is slower and more accurate.",
        ),
    ] = None,
    coref: Annotated[bool, Option("--coref", help="Cluster the mentions of each entity.")] = False,
    coref_model: Annotated[
        str | None, Option(metavar="DIR", help="Cluster mentions with this trained ranker.")
    ] = None,
    kb: Annotated[
        str | None, Option(metavar="FILE", help="Link entities to this knowledge base or index.")
    ] = None,
) -> LoadOptions:
    options = {
        "model": model,
        "language": language,
        "types": parse_types(types),
        "lists": lists,
        "rules": rules,
        "slow": slow,
        "sure": sure,
        "coref": coref_model or coref or None,
        "kb": kb,
    }
    return {name: value for name, value in options.items() if value not in (None, [])}


@contextmanager
def report_llm_usage() -> Iterator[None]:
    """Print the requests and tokens of any LLM that the body used, even if the body fails."""
    try:
        yield
    finally:
        # The module is imported only if an LLM was loaded.
        usage_module = sys.modules.get("onoma.taggers.teachers.usage")
        if usage_module and (summary := usage_module.pop_usage_summary()):
            print(summary, file=sys.stderr)


def add_load_options(command: Command) -> Command:
    """Give `command` the options of `onoma.load`, as its keyword `load_options`.

    The command's own --encoding also applies to the lists, rules and knowledge base.
    """

    @functools.wraps(command)
    def run_with_encoding(*, load_options: LoadOptions, **arguments: Any) -> None:
        encoding = arguments.get("read_options", arguments).get("encoding", "utf-8")
        if encoding != "utf-8" and load_options.keys() & {"lists", "rules", "kb"}:
            load_options["encoding"] = encoding
        with report_llm_usage():
            command(load_options=load_options, **arguments)

    return inject_options("load_options", _collect_load_options)(run_with_encoding)


def _collect_value_options(
    values: Annotated[
        bool, Option("--values", help="Give dates, times and amounts a normalized value.")
    ] = False,
    date_order: Annotated[
        str | None, Option(metavar="dmy|mdy", help="How --values reads a date such as 03/04/2025.")
    ] = None,
    reference_date: Annotated[
        str | None, Option(metavar="YYYY-MM-DD", help='The date that "today" means for --values.')
    ] = None,
) -> LoadOptions:
    options = {"values": values, "date_order": date_order, "reference_date": reference_date}
    return {name: value for name, value in options.items() if value}


add_value_options = inject_options("value_options", _collect_value_options)
"""Gives a command the options of `onoma.load` for values, as its keyword `value_options`."""


@contextmanager
def manage_training_run(output: str) -> Iterator[Path]:
    """Validate a model's output directory before training, and report the duration afterwards.

    Yields:
        The directory for checkpoints. It is deleted only on success, so that a run can resume.
    """
    from onoma.core.artifact import validate_output_directory
    from onoma.training.run_cache import RunCache

    start_time = time.monotonic()
    cache = RunCache(f"{Path(output).resolve()}.work")
    validate_output_directory(output)
    yield cache.directory
    cache.clear()
    print(f"Saved {output} after {time.monotonic() - start_time:.1f} s.", file=sys.stderr)
