"""Rebuild the bundled lexicon of real names, which the linker does not treat as typos."""

import csv
import gzip
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import typer

from onoma.core.artifact import ModelArtifact, write_artifact
from onoma.linking.name_matching import split_normalized_words
from onoma.linking.softmax_ranker import hash_word
from onoma.linking.spelling_variants import LEXICON_PATH


def read_columns(path: Path, *columns: str) -> list[str]:
    """Return the cells of the named columns of a CSV file, which may be gzipped."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        return [row[column] for row in csv.DictReader(lines) for column in columns]


def hash_name_words(names: Iterable[str]) -> np.ndarray:
    """Return the sorted, distinct hashes of the normalized words in `names`."""
    words = (word for name in names for word in split_normalized_words(name) if word.isalpha())
    return np.unique(np.fromiter(map(hash_word, words), np.uint32))


def main(data_directory: Path) -> None:
    """Build the lexicon from the gazetteers, and save it in the package."""
    directory, columns = data_directory / "gazetteers", ("Localized Name", "Romanized Name")
    census, by_country = directory / "us-census-1990", directory / "names-by-country"
    given_names = [path.read_text() for path in census.glob("dist.*.first")]
    given_names += read_columns(by_country / "common-forenames-by-country.csv", *columns)
    names = [*given_names, gzip.decompress((census / "dist.all.last.gz").read_bytes()).decode()]
    names += read_columns(by_country / "common-surnames-by-country.csv", *columns)
    names += read_columns(directory / "world-cities.csv.gz", "name", "country", "subcountry")
    arrays = {"given_names": hash_name_words(given_names), "names": hash_name_words(names)}
    write_artifact(ModelArtifact("lexicon", {}, arrays), LEXICON_PATH)


if __name__ == "__main__":
    typer.run(main)
