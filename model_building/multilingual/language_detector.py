"""Train the classifier that tells English lines from others, on the passages of a teacher build.

python -m model_building.multilingual.language_detector WORK_DIRECTORY OUTPUT
"""

import sysconfig
from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np
import typer
from scipy import optimize, sparse, special

from model_building.multilingual.scripts import SCRIPTS
from model_building.passages import read_passages
from onoma.core.arrays import Array, Int64Vector, UInt8Vector, UInt32Vector
from onoma.core.artifact import ModelArtifact, write_artifact
from onoma.core.native.kernel import kernel
from onoma.text.characters import CHARACTER_CLASSES, FOLDED_CODE_POINTS, encode_code_points
from onoma.text.language_detection import (
    WEIGHT_COUNT,
    WEIGHT_SCALE,
    WORD_FEATURE_COUNT,
    find_non_english_spans,
    is_letter_class,
    scan_word,
)

LATIN_SCRIPT_LANGUAGES = "cs da de es fi fr hr id it nl no pl pt ro sk sv sw tl tr vi".split()  # noqa: SIM905
EXCERPT_COUNT = 200_000
"""For each of the two classes."""
MAX_EXCERPT_WORDS = 8
L2_PENALTY = 2.0


@kernel
def _collect_features(
    code_points: UInt32Vector,
    text_offsets: Int64Vector,
    classes: UInt8Vector,
    folding_table: UInt32Vector,
    features: Int64Vector,
    feature_offsets: Int64Vector,
) -> None:
    count = 0
    for index in range(len(text_offsets) - 1):
        text, offset = code_points[text_offsets[index] : text_offsets[index + 1]], 0
        while offset < len(text):
            if is_letter_class(classes[text[offset]]):
                offset, added, _ = scan_word(text, offset, classes, folding_table, features[count:])
                count += added
            else:
                offset += 1
        feature_offsets[index + 1] = count


def build_feature_matrix(texts: list[str]) -> sparse.csr_array:
    """Count the features of each text, in a matrix of shape (texts, WEIGHT_COUNT)."""
    code_points = encode_code_points("".join(texts))
    features = np.empty(WORD_FEATURE_COUNT * len(code_points), np.int64)
    text_offsets, offsets = np.cumsum([0, *map(len, texts)]), np.zeros(len(texts) + 1, np.int64)
    _collect_features(
        code_points, text_offsets, CHARACTER_CLASSES, FOLDED_CODE_POINTS, features, offsets
    )
    entries = np.ones(offsets[-1]), features[: offsets[-1]].copy(), offsets
    return sparse.csr_array(entries, shape=(len(texts), WEIGHT_COUNT))


def read_sources(directory: Path, languages: list[str]) -> list[list[str]]:
    """Read the texts of the first shard of each source in one of `languages`."""
    return [
        [passage.text for passage in read_passages(path)]
        for language in languages
        for path in sorted(directory.glob(f"{language}-*.00.jsonl.bz2"))
    ]


def sample_excerpts(sources: list[list[str]], rng: Random) -> list[str]:
    """Sample short runs of words evenly from `sources`, some of them in lower case."""
    excerpts = []
    for _ in range(EXCERPT_COUNT):
        words = rng.choice(rng.choice(sources)).split()
        length = rng.randint(2, MAX_EXCERPT_WORDS)
        start = rng.randint(0, max(len(words) - length, 0))
        excerpt = " ".join(words[start : start + length])
        excerpts.append(excerpt.lower() if rng.random() < 0.1 else excerpt)
    return excerpts


def train_weights(labeled_directory: Path) -> Array:
    """Fit a logistic regression with no intercept, and quantize its weights to int8."""
    rng = Random(0)
    # Source code counts as English, so that logs and configuration stay on the English model.
    code_paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    code = [line for path in code_paths for line in path.read_text("utf-8").splitlines() if line]
    english = sample_excerpts([*read_sources(labeled_directory, ["en"]), code], rng)
    others = sample_excerpts(read_sources(labeled_directory, LATIN_SCRIPT_LANGUAGES), rng)
    matrix, signs = build_feature_matrix(english + others), np.repeat([-1, 1], EXCERPT_COUNT)

    def compute_loss(weights: Array) -> tuple[float, Array]:
        margins = signs * (matrix @ weights)
        gradient = L2_PENALTY * weights - (signs * special.expit(-margins)) @ matrix
        return L2_PENALTY / 2 * weights @ weights - special.log_expit(margins).sum(), gradient

    result = optimize.minimize(
        compute_loss, np.zeros(WEIGHT_COUNT), jac=True, method="L-BFGS-B", options={"maxiter": 100}
    )
    return (result.x * WEIGHT_SCALE).round().clip(-127, 127).astype(np.int8)


def report_dev_rates(dev_directory: Path, weights: Array) -> None:
    """Print the percentage of each dev source's passages that have a non-English span."""
    texts_by_source = defaultdict(list)
    for path in sorted(dev_directory.glob("*.bz2")):
        texts_by_source[path.name.split(".")[0]] += [item.text for item in read_passages(path)]
    for source, texts in texts_by_source.items():
        count = len({span[0] for span in find_non_english_spans(texts, weights)})
        print(f"{source}: {100 * count / len(texts):.1f}% of {len(texts)}")


def build_detector(work_directory: Path, output_directory: Path) -> None:
    """Train on `labeled` and report on `dev` in `work_directory`, and save the classifier."""
    weights = train_weights(work_directory / "labeled")
    report_dev_rates(work_directory / "dev", weights)
    artifact = ModelArtifact("language_router", {"scripts": SCRIPTS}, {"weights": weights})
    write_artifact(artifact, output_directory)


if __name__ == "__main__":
    typer.run(build_detector)
