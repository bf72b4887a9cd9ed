"""Nesting of artifacts, so that a composite tagger is saved as one directory."""

from typing import Any

from onoma.core.artifact import ModelArtifact

MAX_NESTING_DEPTH = 16
_PARTS_KEY = "parts"


def nest_artifact(outer: ModelArtifact, name: str, inner: ModelArtifact) -> None:
    """Store `inner` in `outer` under `name`, which consists of letters, digits and underscores."""
    outer.settings.setdefault(_PARTS_KEY, {})[name] = {
        "kind": inner.kind,
        "settings": inner.settings,
    }
    outer.arrays |= {f"{name}.{key}": array for key, array in inner.arrays.items()}
    outer.graphs |= {f"{name}.{key}": graph for key, graph in inner.graphs.items()}


def list_nested_names(outer: ModelArtifact) -> list[str]:
    """Return the names of the artifacts nested in `outer`, in insertion order."""
    return list(outer.get_setting(_PARTS_KEY, dict)) if _PARTS_KEY in outer.settings else []


def get_nested_artifact(outer: ModelArtifact, name: str) -> ModelArtifact:
    """Return the artifact that `nest_artifact` stored in `outer` under `name`.

    Raises:
        CorruptModelError: The artifact is missing, or exceeds `MAX_NESTING_DEPTH`.
    """
    match outer.get_setting(_PARTS_KEY, dict).get(name):
        case {"kind": str(kind), "settings": dict(settings)} if not _exceeds_max_depth(settings):
            arrays, graphs = (
                _select_by_prefix(name, outer.arrays),
                _select_by_prefix(name, outer.graphs),
            )
            return ModelArtifact(kind, settings, arrays, graphs, outer.directory)
    raise outer.make_corrupt_error(
        f"its part {name!r} is missing, or is nested more than {MAX_NESTING_DEPTH} deep"
    )


def _select_by_prefix(name: str, items: dict[str, Any]) -> dict[str, Any]:
    return {
        key.removeprefix(f"{name}."): value
        for key, value in items.items()
        if key.startswith(f"{name}.")
    }


def _exceeds_max_depth(settings: Any, depth: int = 1) -> bool:
    match settings:
        case {"parts": dict(parts)}:
            inner = (part.get("settings") for part in parts.values() if isinstance(part, dict))
            return depth >= MAX_NESTING_DEPTH or any(
                _exceeds_max_depth(part_settings, depth + 1) for part_settings in inner
            )
    return False
