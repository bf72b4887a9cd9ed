"""Scatter plots of words on the first two principal components of their vectors."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from onoma.core.arrays import Array
from onoma.core.errors import ConfigError, require_extra
from onoma.core.files import PathLike, translate_write_errors, write_atomically
from onoma.vectors.matrices import l2_normalize

IMAGE_SUFFIXES = (".svg", ".png", ".pdf")
MAX_WORD_COUNT = 2000


def plot_vectors(words: Sequence[str], get_vector: Callable[[str], Array], path: PathLike) -> None:
    """Write a labeled scatter plot of `words` to `path`. See `Vectors.plot`."""
    with require_extra("plot", "A plot"):
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    if Path(path).suffix.lower() not in IMAGE_SUFFIXES:
        raise ConfigError(f"{path}: end the image's name in one of {', '.join(IMAGE_SUFFIXES)}.")
    if not 2 <= len(words) <= MAX_WORD_COUNT:
        raise ConfigError(
            f"A plot takes from 2 to {MAX_WORD_COUNT:,} words, but `words` has {len(words):,}."
        )
    rows = l2_normalize(np.array([get_vector(word) for word in words]))
    rows = np.pad(rows, ((0, 0), (0, 1)))  # one-dimensional vectors need a second axis
    left_vectors, singular_values, _ = np.linalg.svd(rows - rows.mean(0), full_matrices=False)
    points = (left_vectors * singular_values)[:, :2]

    figure = Figure((9, 7), layout="constrained")
    axes = figure.subplots()
    axes.scatter(points[:, 0], points[:, 1], s=10, color="#c2410c")
    axes.margins(0.1)
    axes.set_axis_off()
    for word, point in zip(words, points, strict=True):
        label = "".join(filter(str.isprintable, word))
        axes.annotate(label, tuple(point), (3, 3), textcoords="offset points", parse_math=False)
    with (
        rc_context({"svg.fonttype": "none"}),
        translate_write_errors(path),
        write_atomically(path) as temporary_path,
    ):
        if temporary_path.suffix.lower() == ".svg":  # the viewer's fonts render the text
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(temporary_path)
