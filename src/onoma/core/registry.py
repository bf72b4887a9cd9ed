"""Lazy tables of named implementations."""

import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

from onoma.core.errors import make_unknown_name_error, require_extra


class RegistryEntry(NamedTuple):
    """The location of an implementation.

    Attributes:
        path: Import path, as "package.module:attribute".
        extra: The extra that installs the module's dependencies, if it needs one.
    """

    path: str
    extra: str | None = None


class Registry[Implementation]:
    """Maps case-insensitive names to implementations, each imported on first use."""

    def __init__(self, description: str, entries: Mapping[str, str | RegistryEntry]) -> None:
        """Create a registry.

        Args:
            description: What error messages call an entry, such as "learner".
            entries: The import path or `RegistryEntry` of each lower-case name.
        """
        self._description = description
        self.entries = {
            name: RegistryEntry(entry) if isinstance(entry, str) else entry
            for name, entry in entries.items()
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.entries

    def load(self, name: str) -> Implementation:
        """Import and return the implementation that is registered as `name`.

        Raises:
            ConfigError: `name` is not registered.
            MissingExtraError: The implementation needs an extra that is not installed.
        """
        if name not in self:
            raise make_unknown_name_error(self._description, name, self)
        path, extra = self.entries[name.lower()]
        with require_extra(extra, f"The {self._description} {name}") if extra else nullcontext():
            implementation: Any = pkgutil.resolve_name(path)
        return implementation
