"""Entry point of the `onoma` command."""

import gc
import os
import signal
import sys
import warnings
from typing import Annotated

import typer

from onoma.cli.messages import TranslatingCommand, print_message
from onoma.cli.outputs import guard_outputs
from onoma.cli.registry import COMMANDS, GROUP_HELP
from onoma.core.errors import Notice, OnomaError
from onoma.formats.base import UnreadContentNotice


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"onoma {version('onoma')}")
        raise typer.Exit


def _accept_global_options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    """Declare the options that precede a command. Their callbacks do the work."""


def create_command_line(first_argument: str | None = None) -> typer.Typer:
    """Create the command-line application.

    Args:
        first_argument: If it names a command or group, no other is imported, for a fast start.
    """
    app = typer.Typer(
        callback=_accept_global_options,
        help="Find people, organisations, locations, dates and amounts in text.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    requested_names = [name for name in COMMANDS if name.split()[0] == first_argument]
    groups = {"": app}
    for full_name in requested_names or COMMANDS:
        group_name, _, name = full_name.rpartition(" ")
        if group_name not in groups:
            groups[group_name] = typer.Typer(help=GROUP_HELP[group_name], no_args_is_help=True)
            app.add_typer(groups[group_name], name=group_name)
        register = groups[group_name].command(name, cls=TranslatingCommand)
        register(guard_outputs(COMMANDS.load(full_name)))
    return app


def _repeat_unlabeled_flag(arguments: list[str]) -> list[str]:
    """Put `--unlabelled` before each path that follows it, so that it accepts a shell glob."""
    expanded: list[str] = []
    for argument in arguments:
        if expanded[-2:-1] == ["--unlabelled"] and not argument.startswith("-"):
            expanded.append("--unlabelled")
        expanded.append(argument)
    return expanded


def _exit_on_signal(signal_number: int, _frame: object) -> None:
    """Unwind the stack, which removes temporary directories, unless it is already unwinding."""
    if not isinstance(sys.exception(), SystemExit):
        sys.exit(128 + signal_number)


def _install_signal_handlers() -> None:
    for name in ("SIGTERM", "SIGHUP"):
        signal_number = getattr(signal, name, None)  # Windows has no SIGHUP
        if signal_number and signal.getsignal(signal_number) == signal.SIG_DFL:  # nohup: SIG_IGN
            signal.signal(signal_number, _exit_on_signal)


def main() -> None:
    """Run the command in `sys.argv`. An `OnomaError` or an unread input gives exit status 1."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting its pool slows NumPy's import
    gc.set_threshold(50_000)  # at the default, collections rescan every token's tuples
    _install_signal_handlers()
    arguments = _repeat_unlabeled_flag(sys.argv[1:])
    notice_types: set[type] = set()

    def show_notice(message: object, *_details: object) -> None:
        print_message(message)
        notice_types.add(type(message))

    with warnings.catch_warnings(action="always", category=Notice):
        warnings.showwarning = show_notice  # type: ignore[assignment]
        try:
            app = create_command_line(arguments[0] if arguments else None)
            app(arguments, prog_name="onoma")
        except OnomaError as error:
            print_message(error)
            sys.exit(1)
        except SystemExit as request:
            if not request.code and UnreadContentNotice in notice_types:
                sys.exit(1)
            raise
        finally:
            gc.freeze()  # skips the full collection at interpreter shutdown
