"""Training beside CRFsuite and spaCy; adding a type; large lists; ten times the data."""

import random
import re
import sys
import tempfile
import warnings
from pathlib import Path
from statistics import mean
from typing import Annotated

import typer

import onoma
from common import (
    BASELINES_DIRECTORY,
    ONOMA_COMMAND,
    DataDirectory,
    measure_fastest_run,
    measure_process,
    publish_table,
    read_news,
    split_into_sentences,
    take_words,
    time_call,
)
from onoma import Doc, Entity

CRFSUITE, SPACY = (
    [sys.executable, BASELINES_DIRECTORY / "crfsuite.py"],
    [sys.executable, "-m", "spacy"],
)
WORD = re.compile(r"\S+")
CROSSNER_DOMAINS = ("ai", "literature", "music", "politics", "science")


def evaluate_recipe(
    train: Path, test: Path, recipe: str, work_directory: Path
) -> tuple[float, float]:
    """Return a recipe's test F1, and the seconds of the whole training process."""
    measurement = measure_process(
        *ONOMA_COMMAND, "train", train, "--recipe", recipe, "-o", work_directory / recipe
    )
    return 100 * onoma.evaluate(
        onoma.read(test), onoma.load(work_directory / recipe)
    ).f1, measurement.seconds


def evaluate_crfsuite(train: Path, test: Path, work_directory: Path) -> tuple[float, float]:
    """Return CRFsuite's test F1, and the seconds of the whole training process."""
    measurement = measure_process(*CRFSUITE, "train", train, work_directory / "crfsuite")
    measure_process(
        *CRFSUITE, "tag", test, work_directory / "crfsuite", work_directory / "out.conll"
    )
    return 100 * onoma.evaluate(
        onoma.read(test), onoma.read(work_directory / "out.conll")
    ).f1, measurement.seconds


def benchmark_conll(data_directory: Path, work_directory: Path) -> None:
    """Compare accuracy, training time and tagging speed on CoNLL-2003."""
    train, test = (
        data_directory / "conll2003-en/train.txt",
        data_directory / "conll2003-en/test.txt",
    )
    held_out_text = (data_directory / "conll2003-en/dev.txt").read_text() + test.read_text()
    (large := work_directory / "large.conll").write_text(held_out_text * 10)
    tokens = sum(len(s) for doc in onoma.read(large) for s in doc.sentences)
    results = {"CRFsuite": evaluate_crfsuite(train, test, work_directory)}
    tagging = {
        "CRFsuite": measure_process(
            *CRFSUITE, "tag", large, work_directory / "crfsuite", work_directory / "out.conll"
        )
    }
    for recipe in ("crf", "default"):
        results[f"`{recipe}`"] = evaluate_recipe(train, test, recipe, work_directory)
        tagging[f"`{recipe}`"] = measure_fastest_run(
            2,
            *ONOMA_COMMAND,
            "tag",
            large,
            "-m",
            work_directory / recipe,
            "-o",
            work_directory / "out.jsonl",
        )
    rows = [
        [name, f"{f1:.2f}", f"{s:.1f}", f"{tokens / tagging[name].seconds:,.0f}"]
        for name, (f1, s) in results.items()
    ]
    publish_table(
        "training.md", "conll", [["CoNLL-2003", "Test F1", "Training, s", "Tokens/s"], *rows]
    )


def evaluate_spacy(sample: list[Doc], test: list[Doc], work_directory: Path) -> tuple[float, float]:
    """Score `spacy train` with its CPU defaults, stopping on a tenth of the sample."""
    import spacy

    onoma.write(sample[20:], work_directory / "train.spacy")
    onoma.write(sample[:20], work_directory / "dev.spacy")
    measure_process(
        *SPACY, "init", "config", work_directory / "c.cfg", "--pipeline", "ner", "--force"
    )
    paths = (
        "--paths.train",
        work_directory / "train.spacy",
        "--paths.dev",
        work_directory / "dev.spacy",
    )
    measurement = measure_process(
        *SPACY,
        "train",
        work_directory / "c.cfg",
        "-o",
        work_directory / "spacy",
        *paths,
        "--training.max_steps",
        600,
    )
    tagged = spacy.load(work_directory / "spacy/model-best").pipe(doc.text for doc in test)
    docs = [
        Doc(
            doc.text,
            [Entity(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents],
        )
        for doc in tagged
    ]
    return 100 * onoma.evaluate(test, docs).f1, measurement.seconds


def benchmark_few_shot(data_directory: Path, work_directory: Path) -> None:
    """Compare training on 200 sentences, over five samples."""
    sentences, test = (
        split_into_sentences(onoma.read(data_directory / "conll2003-en/train.txt")),
        data_directory / "conll2003-en/test.txt",
    )
    results: dict[str, list] = {"`default`": [], "`crf`": [], "CRFsuite": [], "`spacy train`": []}
    for seed in range(5):
        sample = random.Random(seed).sample(sentences, 200)
        tokenized_sample = [
            Doc(doc.text, doc.entities, sentences=[[m.span() for m in WORD.finditer(doc.text)]])
            for doc in sample
        ]
        onoma.write(tokenized_sample, path := work_directory / "few.conll")
        seed_results = (
            *(evaluate_recipe(path, test, name, work_directory) for name in ("default", "crf")),
            evaluate_crfsuite(path, test, work_directory),
        )
        for system_results, result in zip(
            results.values(),
            (
                *seed_results,
                evaluate_spacy(sample, split_into_sentences(onoma.read(test)), work_directory),
            ),
            strict=True,
        ):
            system_results.append(result)
    rows = [
        [name, *(f"{mean(column):.1f}" for column in zip(*system_results, strict=True))]
        for name, system_results in results.items()
    ]
    publish_table("training.md", "few", [["200 sentences", "Test F1", "Training, s"], *rows])


def benchmark_domains(data_directory: Path, work_directory: Path) -> None:
    """Compare the default recipe with CRFsuite on other domains."""
    rows = [["Corpus", "`default`", "CRFsuite"]]
    for name in (
        "ncbi-disease",
        "conll2002-es",
        "weibo-zh",
        *(f"crossner/{x}" for x in CROSSNER_DOMAINS),
    ):
        train, test = (
            next((data_directory / name).glob(f"{split}.*")) for split in ("train", "test")
        )
        if name == "weibo-zh":  # CRFsuite too gets the characters without their positions
            for path in (train, test):
                onoma.write(onoma.read(path), work_directory / f"{path.stem}.conll")
        crfsuite_paths = (
            (work_directory / "train.conll", work_directory / "test.conll")
            if name == "weibo-zh"
            else (train, test)
        )
        scores = (
            evaluate_recipe(train, test, "default", work_directory)[0],
            evaluate_crfsuite(*crfsuite_paths, work_directory)[0],
        )
        rows.append([name, *(f"{f1:.1f}" for f1 in scores)])
    publish_table("training.md", "domains", rows, is_timed=False)


def benchmark_added_type(data_directory: Path, work_directory: Path, split: str = "test") -> None:
    """Score the new type, and the old types before and after it is added."""
    news_train, news_test = (
        onoma.read(data_directory / f"conll2003-en/{x}.txt") for x in ("train", split)
    )
    cases = [
        (
            "Disease, to the bundled model",
            onoma.load(),
            onoma.read(data_directory / "ncbi-disease/train.tsv")[:1000],
            onoma.read(data_directory / f"ncbi-disease/{split}.tsv"),
            None,
        )
    ]
    for new in ("MISC", "ORG"):
        old = onoma.train(
            [
                doc.with_entities([entity for entity in doc.entities if entity.label != new])
                for doc in news_train[:600]
            ]
        )
        new_type_docs = [
            doc.with_entities([entity for entity in doc.entities if entity.label == new])
            for doc in news_train[600:]
        ]
        cases.append(
            (f"{new}, to a model of CoNLL's other types", old, new_type_docs, news_test, new)
        )
    rows = [["Added", "New type's F1", "Old types before", "Old types after"]]
    for name, old, docs, test, new in cases:
        tagger = onoma.train(docs, add_to=old)
        excluded_label = {"label_map": {new or "MISC": None}}
        old_type_scores = (onoma.evaluate(news_test, t, **excluded_label).f1 for t in (old, tagger))
        new_type_f1 = onoma.evaluate(test, tagger).labels[new or "Disease"].f1
        rows.append([name, *(f"{100 * f1:.1f}" for f1 in (new_type_f1, *old_type_scores))])
    publish_table("training.md", "adding", rows, is_timed=False)


def benchmark_large_list(data_directory: Path, work_directory: Path) -> None:
    """Measure building, loading and matching a list of a million names."""
    (work_directory / "names.tsv").write_text(
        "".join(f"Firm {i}\tORG\n" for i in range(1, 1_000_001))
    )
    build_measurement = measure_process(
        *ONOMA_COMMAND,
        "train",
        work_directory / "names.tsv",
        "--recipe",
        "gazetteer",
        "-o",
        work_directory / "names",
    )
    texts = [
        f"{text} Firm {7 * i}"
        for i, text in enumerate(take_words(read_news(data_directory), 1_000_000))
    ]
    load_seconds = time_call(lambda: onoma.load(work_directory / "names"))
    tagger = onoma.load(work_directory / "names")
    speed = 1e6 / time_call(lambda: list(tagger.pipe(texts, 1)), 1)
    row = [
        f"{build_measurement.seconds:.1f}",
        f"{build_measurement.megabytes:.0f}",
        f"{load_seconds:.2f}",
        f"{speed:,.0f}",
    ]
    publish_table("lists.md", "million", [["Building, s", "Peak MB", "Loading, s", "Words/s"], row])


def benchmark_growth(data_directory: Path, work_directory: Path) -> None:
    """Train on ten copies of CoNLL-2003, each respelled so that the vocabulary grows too."""
    lines = (data_directory / "conll2003-en/train.txt").read_text().splitlines(keepends=True)
    rows = [["Recipe", "Copies of CoNLL-2003", "Seconds", "Peak MB"]]
    for recipe, copies in (("crf", 1), ("crf", 10), ("default", 1), ("default", 10)):
        with open(work_directory / "copies.conll", "w") as stream:
            for letter in "abcdefghij"[:copies]:
                stream.writelines(s[0] + letter + s[1:] if s[0].isupper() else s for s in lines)
        measurement = measure_process(
            *ONOMA_COMMAND,
            "train",
            work_directory / "copies.conll",
            "--recipe",
            recipe,
            "-o",
            work_directory / "grown",
        )
        rows.append(
            [f"`{recipe}`", copies, f"{measurement.seconds:.0f}", f"{measurement.megabytes:,.0f}"]
        )
    publish_table("training.md", "growth", rows)


SECTIONS = {
    "conll": benchmark_conll,
    "few": benchmark_few_shot,
    "domains": benchmark_domains,
    "adding": benchmark_added_type,
    "lists": benchmark_large_list,
    "growth": benchmark_growth,
}


def main(
    data_directory: DataDirectory,
    only: Annotated[str, typer.Option(help="The sections to run, separated by commas.")] = ",".join(
        SECTIONS
    ),
) -> None:
    """Run the selected sections."""
    warnings.simplefilter("ignore", onoma.Notice)
    with tempfile.TemporaryDirectory() as work_directory:
        for name in only.split(","):
            SECTIONS[name](data_directory, Path(work_directory))


if __name__ == "__main__":
    typer.run(main)
