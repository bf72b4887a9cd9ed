"""The default recipe in other languages: beside CRFsuite, and with 200 sentences."""

import lzma
import random
import warnings
from functools import partial
from pathlib import Path
from statistics import mean

import typer

import onoma
from common import DataDirectory, get_or_compute, publish_table, split_into_sentences
from onoma.pretrained.catalog import ENGLISH_MODEL
from onoma.training.recipes.schema import load_recipe
from onoma.training.resources import TrainingResources
from onoma.training.trainer import Trainer
from training import evaluate_crfsuite

CORPORA = {
    "Spanish": "conll2002-es",
    "Dutch": "conll2002-nl",
    "German": "germeval2014",
    "Chinese": "weibo-zh",
    "Hindi": "ilner-hi",
    "Urdu": "ilner-ur",
    "Odia": "ilner-or",
    "Marathi": "mahaner-mr",
    "Tamil": "multiner-en-ta-si",
    "Sinhala": "multiner-en-ta-si",
}
PUBLISHED = {"Spanish": "85.77", "Dutch": "85.19"}
UNSEEN_LANGUAGES = ("Spanish", "Dutch", "Chinese", "Marathi", "Telugu")
"""The multilingual model was trained on no part of their corpora."""
FEW_SHOT_SENTENCE_COUNT = 200


def read_splits(data_directory: Path, language: str) -> list[list[onoma.Doc]]:
    """Return a language's train, dev and test documents."""
    directory = data_directory / CORPORA[language]
    read = partial(onoma.read, lenient=True, column=2 if language == "German" else None)
    if language in ("Tamil", "Sinhala"):
        docs = read(directory / f"Final_{language}.txt")
        random.Random(0).shuffle(docs)
        tenth = len(docs) // 10
        return [docs[3 * tenth :], docs[2 * tenth : 3 * tenth], docs[: 2 * tenth]]
    if language == "Marathi":
        docs = read(directory / "dev.txt")
        return [docs[150:], docs[:150], read(directory / "test.txt")]
    return [read(next(directory.glob(f"{part}.*"))) for part in ("train", "dev", "test")]


def score_crfsuite(data_directory: Path, language: str, work_directory: Path) -> dict[str, float]:
    """Return CRFsuite's test F1."""
    train, *sets = read_splits(data_directory, language)
    onoma.write(train, work_directory / "train.conll")
    onoma.write(sets[1], work_directory / "test.conll")
    return {
        "test": evaluate_crfsuite(
            work_directory / "train.conll", work_directory / "test.conll", work_directory
        )[0]
    }


def score_default(data_directory: Path, language: str) -> dict[str, float]:
    """Return the default recipe's test F1."""
    train, _, test = read_splits(data_directory, language)
    return {"test": 100 * onoma.evaluate(test, onoma.train(train)).f1}


def score_few_shot(data_directory: Path, language: str, work_directory: Path) -> list[float]:
    """Return the test F1 after a few sentences, on the English network and by default."""
    if (
        language == "Telugu"
    ):  # It has one part, so the sentences that are not trained on are tested.
        path = work_directory / "telugu.conll"
        source = data_directory / "multilingual-ner/te-reddy/test.txt.xz"
        path.write_bytes(lzma.decompress(source.read_bytes()))
        train, test = onoma.read(path, lenient=True), []
    else:
        train, _, test = read_splits(data_directory, language)
    sentences = split_into_sentences(train)
    random.Random(0).shuffle(sentences)
    train, test = sentences[:FEW_SHOT_SENTENCE_COUNT], test or sentences[FEW_SHOT_SENTENCE_COUNT:]
    english_trainer = Trainer(TrainingResources(base_model=ENGLISH_MODEL))
    taggers = english_trainer.train(load_recipe("default"), train, None), onoma.train(train)
    return [100 * onoma.evaluate(test, tagger).f1 for tagger in taggers]


def benchmark_few_shot(data_directory: Path, work_directory: Path) -> None:
    """Publish the gain of the multilingual network over the English one."""
    scores = {
        language: score_few_shot(data_directory, language, work_directory)
        for language in UNSEEN_LANGUAGES
    }
    scores["Mean"] = [mean(column) for column in zip(*scores.values(), strict=True)]
    rows = [["Language", "On the English network", "`default`", "Gain"]]
    for name, (english_f1, f1) in scores.items():
        rows.append([name, f"{english_f1:.1f}", f"{f1:.1f}", f"{f1 - english_f1:+.1f}"])
    publish_table("languages.md", "few-shot", rows, is_timed=False)


def benchmark_corpora(data_directory: Path, work_directory: Path) -> None:
    """Publish the F1 of the default recipe and of CRFsuite on each whole corpus."""
    rows, gains = [["Language", "CRFsuite", "`default`", "Gain", "Corpus seen", "Published"]], []
    for language in CORPORA:
        peer_f1 = get_or_compute(
            work_directory / f"{language}.json",
            partial(score_crfsuite, data_directory, language, work_directory),
        )["test"]
        f1 = get_or_compute(
            work_directory / f"{language} default.json",
            partial(score_default, data_directory, language),
        )["test"]
        gains.append(f1 - peer_f1)
        rows.append([language, f"{peer_f1:.1f}", f"{f1:.1f}", f"{gains[-1]:+.1f}"])
        rows[-1] += ["" if language in UNSEEN_LANGUAGES else "yes", PUBLISHED.get(language, "")]
    rows.append(["Mean", "", "", f"{mean(gains):+.1f}", "", ""])
    publish_table("languages.md", "languages", rows, is_timed=False)


def main(data_directory: DataDirectory, work_directory: Path = Path("build/languages")) -> None:
    """Score each language, caching the results on whole corpora in `work_directory`."""
    warnings.simplefilter("ignore", onoma.Notice)
    work_directory.mkdir(parents=True, exist_ok=True)
    benchmark_few_shot(data_directory, work_directory)
    benchmark_corpora(data_directory, work_directory)


if __name__ == "__main__":
    typer.run(main)
