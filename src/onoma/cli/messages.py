"""Messages and reports, with Python parameter names translated to the running command's options."""

import json
import re
import shlex
import sys
from collections.abc import Collection
from typing import Any

from typer.core import TyperCommand

from onoma.core.files import STDIO_PATH, open_text_output

_PARAMETER_REFERENCE = re.compile(r"`([a-z][a-z_]*)(?:=([^`\n]*))?`")
_FLAGS_BY_PARAMETER = {
    "address": "--ray-address",
    "classes": "--class",
    "coref": "--coref-model",
    "format": "--from",
    "label_map": "--map",
    "lists": "--list",
    "model": "-m",
    "output": "-o",
    "output_format": "--to",
    "path": "-o",
    "predicted": "--pred",
    "settings": "--set",
    "taggers": "--tagger",
    "wordnet_folder": "--wordnet",
    "workers": "--jobs",
}
"""The parameters of the Python API whose flag is not their own name with hyphens."""

_running_command_flags: set[str] = set()


class TranslatingCommand(TyperCommand):
    """A command whose options replace parameter names in the messages that it causes."""

    def invoke(self, ctx: Any) -> Any:
        """Record the command's flags and run it. They stay recorded for its error message."""
        _running_command_flags.clear()
        for parameter in self.params:
            _running_command_flags.update(parameter.opts, parameter.secondary_opts)
        return super().invoke(ctx)


def translate_parameter_names(message: str, flags: Collection[str]) -> str:
    """Replace each backticked `name` or `name=value` by its option, if that is among `flags`."""

    def translate(reference: re.Match[str]) -> str:
        name, value = reference.groups()
        hyphenated_name = name.replace("_", "-")
        if value == "True":
            candidates, value = [f"--{hyphenated_name}"], None
        elif value == "False":
            candidates, value = [f"--no-{hyphenated_name}"], None
        else:
            candidates = [_FLAGS_BY_PARAMETER.get(name, ""), f"--{hyphenated_name}"]
        for flag in candidates:
            if flag in flags:
                return f"{flag} {shlex.quote(value)}" if value else flag
        return reference[0]

    return _PARAMETER_REFERENCE.sub(translate, message)


def print_message(message: object, *_warning_details: Any) -> None:
    """Print an error or a notice to standard error. Also serves as `warnings.showwarning`."""
    from onoma.formats.render import escape_for_terminal

    text = translate_parameter_names(str(message), _running_command_flags)
    print(f"onoma: {escape_for_terminal(text)}", file=sys.stderr)


def print_result(result: object) -> None:
    """Print a result to standard output verbatim, except that control characters are escaped."""
    from onoma.formats.render import escape_for_terminal

    with open_text_output(STDIO_PATH) as stream:
        print(escape_for_terminal(str(result)), file=stream)


def print_report(report: object) -> None:
    """Print a prose report, which may name parameters, to standard output."""
    print_result(translate_parameter_names(str(report), _running_command_flags))


def print_json(value: object) -> None:
    """Print `value` to standard output as one line of JSON."""
    print_result(json.dumps(value))
