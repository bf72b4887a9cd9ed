"""Single options that several commands share, and parsers of their values."""

import sys
from collections.abc import Collection
from contextlib import suppress
from typing import Annotated, Any

from typer import Option

from onoma.cli.outputs import OutputPath
from onoma.core.errors import ConfigError
from onoma.core.files import STDIO_PATH
from onoma.formats.registry import FORMATS_BY_SUFFIX, WRITERS

OutputOption = Annotated[
    str,
    Option("-o", "--output", metavar="OUT", help="The output file; - is standard output."),
    OutputPath(FORMATS_BY_SUFFIX),
]
OutputFormatOption = Annotated[
    str | None,
    Option("--to", metavar="FORMAT", help=f"{', '.join(WRITERS)}. Default: from OUT's suffix."),
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
LabelsOption = Annotated[
    list[str] | None, Option("--labels", metavar="A,B", help="Only entities with these labels.")
]
SettingsOption = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Override a setting.")
]
SeedOption = Annotated[
    int, Option("--seed", min=0, metavar="N", help="The random seed. It fixes the result.")
]
PortOption = Annotated[
    int, Option("--port", min=0, max=65535, metavar="N", help="0 selects a free port.")
]


def split_commas(values: list[str] | None) -> list[str]:
    """Return the items of an option that may be repeated or comma-separated."""
    items = (item.strip() for value in values or () for item in value.split(","))
    return [item for item in items if item]


def parse_assignments(
    assignments: list[str] | None, flag: str, example: str = "NAME=VALUE"
) -> dict[str, str]:
    """Parse the NAME=VALUE arguments of the option `flag`. An error message shows `example`."""
    values = {}
    for assignment in assignments or ():
        name, equals_sign, value = assignment.partition("=")
        if not equals_sign:
            raise ConfigError(f"{flag} has no = in {name!r}. Write it as {flag} {example}.")
        values[name.strip()] = value.strip()
    return values


def parse_settings(assignments: list[str] | None) -> dict[str, Any]:
    """Parse the arguments of --set. A value that is not valid TOML is a string."""
    import tomllib

    settings: dict[str, Any] = parse_assignments(assignments, "--set")
    for name, text in settings.items():
        with suppress(tomllib.TOMLDecodeError):
            settings[name] = tomllib.loads(f"value = {text}")["value"]
    return settings


def select_labels(values: list[str] | None, known_labels: Collection[str]) -> set[str]:
    """Return the known labels that `values` name in any letter case, or all if they name none."""
    from onoma.taggers.filtering import resolve_labels

    return resolve_labels(split_commas(values), known_labels) or set(known_labels)


def is_terminal(output: str) -> bool:
    """Return whether the path `output` is standard output, and that is a terminal."""
    return output == STDIO_PATH and sys.stdout.isatty()


def choose_output_format(output: str, output_format: str | None) -> str | None:
    """Return `output_format`, whose default on a terminal is coloured text."""
    return "terminal" if output_format is None and is_terminal(output) else output_format
