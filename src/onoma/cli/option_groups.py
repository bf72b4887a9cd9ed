"""Sharing a group of options between commands."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

Command = Callable[..., None]


def inject_options(keyword: str, collect: Callable[..., Any]) -> Callable[[Command], Command]:
    """Return a decorator that adds a group of options to a command.

    Args:
        keyword: The parameter of the command that receives the result of `collect`.
        collect: A function whose parameters declare the options.
    """

    def decorate(command: Command) -> Command:
        command_parameters = dict(inspect.signature(command).parameters)
        del command_parameters[keyword]
        group_parameters = inspect.signature(collect).parameters

        @functools.wraps(command)
        def run_with_options(**arguments: Any) -> None:
            group_arguments = {name: arguments.pop(name) for name in group_parameters}
            command(**arguments, **{keyword: collect(**group_arguments)})

        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for parameter in (*command_parameters.values(), *group_parameters.values())
        ]
        run_with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run_with_options.__annotations__ = {
            parameter.name: parameter.annotation for parameter in parameters
        }
        return run_with_options

    return decorate
