"""Errors and notices for users.

A message gives the location, the cause and the remedy. It names a parameter of the Python API in
backticks, alone or with a value: `text_column`, `encoding=cp1252`. The command line shows the
corresponding option instead.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class OnomaError(ValueError):
    """Base class of the errors that a user can correct."""


class ConfigError(OnomaError):
    """An argument, recipe or setting is invalid."""


class InputError(OnomaError):
    """An input file or document is missing, malformed, ambiguous or unusable."""


class OutputError(OnomaError):
    """An output cannot be written, or writing it would destroy data."""


class CorruptModelError(OnomaError):
    """A saved model or index fails validation."""


class MissingExtraError(OnomaError):
    """An optional dependency is not installed."""


def make_unknown_name_error(kind: str, name: str, known_names: Iterable[str]) -> ConfigError:
    """Return the error for a `name` that is not in `known_names`, with the closest as a hint."""
    from difflib import get_close_matches

    by_lowercase = {choice.lower(): choice for choice in known_names}
    close_matches = get_close_matches(name.lower(), by_lowercase, n=1)
    hint = f" Did you mean {by_lowercase[close_matches[0]]!r}?" if close_matches else ""
    return ConfigError(
        f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(by_lowercase.values())}."
    )


@contextmanager
def require_extra(extra: str, purpose: str) -> Iterator[None]:
    """Translate a failed import of an optional dependency into installation instructions.

    Args:
        extra: Name of the package extra that installs the dependency.
        purpose: The feature that needs it, as the subject of a sentence.

    Raises:
        MissingExtraError: The body raised `ModuleNotFoundError`.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs {error.name}, which is not installed. "
            f'In a clone of onoma, run: pip install ".[{extra}]"'
        ) from None


class Notice(UserWarning):
    """A warning about a result, such as data that a conversion could not represent."""


def emit_notice(message: str) -> None:
    """Issue a `Notice` warning, which the command line prints to standard error."""
    warnings.warn(message, Notice, stacklevel=2)
