"""How much each labeled corpus counts, and whether its conventions are the model's."""

ENGLISH_WEIGHTS = {
    "en-ewt": 7,
    "en-wnut": 3,
    "en-btc": 4,
    "en-crossner": 2.5,
    "en-docred": 6.5,
    "en-fewnerd": 8,
    "en-silver": 7,
}
"""Percentages of the teacher's training pieces. The other languages share the rest."""
_OTHER_CONVENTIONS = (
    *("en-fewnerd", "es-ancora", "id-nergrit", "ro-ronec"),
    *("si-multiner", "ta-multiner", "th-thainer"),
)
_MAX_COUNTED_PIECES = 450_000


def is_automatically_labeled(source: str) -> bool:
    """Return whether `source` is a WikiNER sample, whose labels come from Wikipedia's links."""
    return source.endswith("-wikiner") and source != "tr-wikiner"


def has_private_output(source: str) -> bool:
    """Return whether the span boundaries or labels of `source` differ from the model's."""
    return is_automatically_labeled(source) or source in _OTHER_CONVENTIONS


def compute_source_weights(piece_counts: dict[str, int]) -> dict[str, float]:
    """Compute each source's percentage of the training pieces from its size."""
    weights = {
        source: min(count, _MAX_COUNTED_PIECES) ** 0.7
        * (0.4 if is_automatically_labeled(source) else 1.6 if source.endswith("-uner") else 1)
        for source, count in piece_counts.items()
        if source not in ENGLISH_WEIGHTS
    }
    scale = (100 - sum(ENGLISH_WEIGHTS.values())) / sum(weights.values())
    return {source: weight * scale for source, weight in weights.items()} | ENGLISH_WEIGHTS
