"""Generate the training data, and train and save the learned part of the PII tagger.

python -m model_building.pii.build DATA
"""

import gzip
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import typer

import onoma
from model_building.en.raw_corpora import read_slate
from model_building.pii.corpus import (
    QUERIES_PATH,
    TECHNICAL_PATHS,
    generate_corpus,
    read_texts,
    split_vocabulary,
)
from model_building.pii.values import ValueGenerator
from onoma.core.artifact import ModelArtifact, write_artifact
from onoma.pretrained.catalog import CATALOG, PII_MODEL
from onoma.taggers.gazetteer import build_gazetteer
from onoma.taggers.pii.lexicon import Lexicon
from onoma.taggers.pii.tagger import build_pii_artifact

RECIPE = {
    "inputs": {
        "features": [
            "bias", "lower[-3..2]", "shape[-1..1]", "outline[-2..2]", "prefix3", "suffix2",
            "suffix3", "suffix4[-1..1]", "length outline", "lower[-2] lower[-1]",
            "outline[-1] outline outline[1]", "lower[-1] outline", "outline lower[1]",
            "listword[-1..1] case[-1..1]", "listword case opens", "listword[-1] listword case",
        ]
    },
    "learner": {"rounds": 8, "dropout": 0.3, "min_count": 2},
}  # fmt: skip
MIN_SCORES = {"PER": 0.5, "ADDRESS": 0.1, "POSTCODE": 0.5, "ID": 0.5, "USERNAME": 0.6}
RECALL_BIAS = 1.0
"""What is subtracted from the score of the O tag, as a leak costs more than a false match."""
MAX_FEATURE_COUNT = 26_000
"""What keeps the saved model under 2 MB."""
CENSUS_NAME_COUNT = 10_000
"""How many of the commonest names of each census file count as names."""
LISTED_NAME_FRACTION = 0.6
"""The rest of Faker's names are left out of the list, so the model also learns unlisted names."""


def build_word_list(values: ValueGenerator, common_words: list[str]) -> ModelArtifact:
    """Build the gazetteer whose labels are features: given names, surnames and everyday words."""
    rows = [(word, "WORD") for word in common_words]
    english_names = values.list_names(["en_US", "en_GB"])
    for label, names, english in zip(
        ("GIVEN", "SURNAME"), values.list_names(), english_names, strict=True
    ):
        others = sorted(name for name in names - english if name.isalpha() and name[0] < "\u0250")
        sampled = values.random.sample(others, int(len(others) * LISTED_NAME_FRACTION))
        rows += [(name, label) for name in [*sorted(filter(str.isalpha, english)), *sampled]]
    words, labels = zip(*rows, strict=True)
    return build_gazetteer(words, labels, ignore_case=True, quiet=True)


def build_lexicon(data_directory: Path, values: ValueGenerator, common_words: list[str]) -> Lexicon:
    """Mark the everyday words that Faker or the 1990 US census lists as names."""
    names = set().union(*values.list_names())
    for path in (data_directory / "gazetteers/us-census-1990").glob("dist.*"):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
            names.update(line.split()[0] for line in islice(lines, CENSUS_NAME_COUNT))
    words = {word for name in names for word in name.lower().split()}
    return Lexicon(common_words, words.intersection(common_words) | {"mr", "mrs", "ms", "dr", "jr"})


def prune_features(artifact: ModelArtifact, max_count: int) -> ModelArtifact:
    """Keep the features of a linear model that have the largest weights."""
    keys, weights = artifact.arrays["keys"], artifact.arrays["weights"]
    norms = np.linalg.norm(weights.astype(np.float32), axis=1)
    # Row 0 of the weights stands for every unknown feature, and has no key.
    indices = np.sort(np.argsort(-norms[1:], kind="stable")[:max_count])
    arrays = {"keys": keys[indices], "weights": weights[np.append(0, indices + 1)]}
    return replace(artifact, arrays=artifact.arrays | arrays)


def build_model(
    data_directory: Path,
    output_directory: Path = CATALOG[PII_MODEL].directory,
    document_count: int = 40_000,
    seed: int = 0,
) -> None:
    """Build the PII model from the corpora in DATA_DIRECTORY."""
    texts = [*read_slate(data_directory)]
    for path in (QUERIES_PATH, *TECHNICAL_PATHS):
        texts += read_texts(data_directory, path)
    common_words, rare_words = split_vocabulary(texts)
    values = ValueGenerator(seed, common_words, rare_words)
    lexicon = build_lexicon(data_directory, values, common_words)
    docs = generate_corpus(data_directory, values, lexicon, document_count)
    dev_count = len(docs) // 20
    with tempfile.TemporaryDirectory() as list_directory:
        write_artifact(build_word_list(values, common_words), Path(list_directory, "words"))
        tagger = onoma.train(
            docs[dev_count:],
            RECIPE,
            dev=docs[:dev_count],
            lists=Path(list_directory, "words"),
            seed=seed,
        )
    model = prune_features(tagger.to_model(), MAX_FEATURE_COUNT)
    model.arrays["bias"][0] -= RECALL_BIAS
    print(tagger.dev_scores)
    write_artifact(build_pii_artifact(model, MIN_SCORES, lexicon), output_directory)


if __name__ == "__main__":
    typer.run(build_model)
