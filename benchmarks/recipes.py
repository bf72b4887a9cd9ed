"""The results table: each recipe beside its paper. Finished rows are in results.jsonl."""

import csv
import gzip
import json
import os
import re
import time
import tomllib
import warnings
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

import onoma
from common import (
    DataDirectory,
    describe_machine,
    publish_table,
    read_news,
    read_wikipedia,
    take_words,
)
from derived_rows import iterate_derived_rows
from linking import read_aida
from onoma.core.artifact import write_artifact
from onoma.core.files import read_lines
from onoma.linking.kb_index import build_index
from onoma.training.recipes.schema import SCORES_PATH, load_recipe, read_recipe_text

RESULTS_PATH = Path(__file__).with_name("results.jsonl")
EN, ES, NL = "conll2003-en", "conll2002-es", "conll2002-nl"
ROWS = [
    ("default", EN, ""),
    ("crf", EN, ""),
    ("gazetteer", EN, ""),
    ("hmm", EN, ""),
    ("mi-hmm", EN, "lists"),
    ("tree", EN, "lists pos"),
    ("mene", EN, "lists"),
    ("maxent", EN, "lists pos"),
    ("maxent-global", EN, "lists pos"),
    ("svm", ES, ""),
    ("svm", NL, ""),
    ("adaboost", ES, "pos"),
    ("adaboost", ES, "lists pos text"),
    ("adaboost", NL, "pos"),
    ("crf-induced", EN, "lists pos"),
    ("semi-crf", EN, "lists"),
    ("crf-gibbs", EN, "pos"),
    ("perceptron-local", EN, "lists clusters"),
    ("perceptron", EN, ""),
    ("perceptron", EN, "lists"),
    ("perceptron", EN, "lists clusters"),
    ("perceptron", EN, "lists clusters vectors"),
    ("ensemble", EN, "lists"),
    ("tokens", "conll2000-chunking", "pos"),
    ("crf", EN, "text"),
    ("phrase-clusters", EN, "text"),
    ("lexicon-infused", EN, "lists"),
    ("lexicon-infused", EN, "lists text"),
    ("aso", EN, "text"),
    ("aso", EN, "alltext"),
    ("jess", EN, "text"),
    ("condensed", EN, "text"),
    ("condensed", EN, "alltext"),
    ("wcdl", EN, "text"),
    ("wcdl", EN, "alltext"),
    ("feedforward", EN, "lists pos"),
    ("senna", EN, "lists"),
    ("senna-sentence", EN, "lists"),
    ("charwnn", EN, ""),
    ("elman", EN, ""),
    ("lstm", EN, ""),
    ("bilstm-crf", EN, "lists pos"),
    ("bilstm-cnn", EN, "lists"),
    ("bilstm-cnn-crf", EN, ""),
    ("lample", EN, ""),
    ("lample", EN, "whole"),
    ("lample", EN, "longer"),
    ("lample", EN, "states"),
    ("lample", ES, ""),
    ("lample", NL, ""),
    ("stack-lstm", EN, ""),
    ("gru-crf", EN, "lists"),
    ("logic-rules", EN, ""),
    ("lm-cotrain", EN, ""),
    ("taglm", EN, "text"),
    ("idcnn", EN, ""),
    ("bytes", ES, ""),
    ("transformer", EN, ""),
    ("convnet", EN, ""),
    ("rerank", EN, "kb"),
    ("jerl", EN, "kb"),
    ("joint-coref", EN, "kb"),
    ("default", "litbank", ""),
    ("spans", "litbank", ""),
]
"""A recipe, a corpus, and the outside resources that it uses."""


def read_gazetteer_entries(directory: Path) -> Iterator[tuple[str, str]]:
    """Yield the name and label of every entry of the public gazetteers."""
    for path in sorted(directory.glob("freebase/*.gz")):
        with gzip.open(path, "rt", encoding="utf-8", errors="replace") as lines:
            yield from ((line, path.name.removesuffix(".txt.gz")) for line in lines)
    for path in sorted(directory.glob("us-census-1990/dist.*")):
        kind = "given" if "first" in path.name else "family"
        yield from ((line.split()[0], kind) for line in islice(read_lines(path), 20_000))
    with gzip.open(directory / "world-cities.csv.gz", "rt", encoding="utf-8") as lines:
        for row in csv.DictReader(lines):
            yield from ((row[column], column) for column in ("name", "country", "subcountry"))
    for country in json.loads(gzip.decompress((directory / "countries.json.gz").read_bytes())):
        yield from ((name, "country") for name in country["altSpellings"] if len(name) > 3)
        yield country["demonyms"]["eng"]["m"], "nationality"
    for name in ("nationalities", "fortune500", "englishHonorifics", "occupations"):
        *_, names = json.loads((directory / f"corpora/{name}.json").read_bytes()).values()
        yield from ((each, "nationality" if name == "nationalities" else name) for each in names)


@cache
def build_list_model(data_directory: Path, work_directory: Path) -> Path:
    """Return the directory of a gazetteer model of all public lists, building it once."""
    if not (work_directory / "lists").exists():
        rows = (
            (" ".join(name.split()), label)
            for name, label in read_gazetteer_entries(data_directory / "gazetteers")
        )
        (work_directory / "lists.tsv").write_text(
            "".join(f"{a}\t{b}\n" for a, b in rows if a), "utf-8"
        )
        tagger = onoma.train(
            work_directory / "lists.tsv", "gazetteer", settings={"ignore_case": True}
        )
        tagger.save(work_directory / "lists")
    return work_directory / "lists"


def train_pos_tagger(train: Path, work_directory: Path) -> Path:
    """Return the directory of a part-of-speech tagger, training it once."""
    if not (directory := work_directory / f"pos-{train.parent.name}").exists():
        onoma.train(onoma.read(train, column=2), "tokens").save(directory)
    return directory


def read_all_text(data_directory: Path) -> Iterator[onoma.Doc]:
    """Return all unlabeled news and Wikipedia text."""
    return map(onoma.Doc, chain(read_news(data_directory), read_wikipedia(data_directory)))


def train_clusters(data_directory: Path, work_directory: Path) -> Path:
    """Return the path of Brown clusters of all the text, training them once."""
    if not (path := work_directory / "brown.paths").exists():
        onoma.train_vectors(read_all_text(data_directory), "brown", settings={"min_count": 2}).save(
            path
        )
    return path


def get_training_gpu(recipe: str) -> str:
    """Return the name of the GPU that the recipe trains on, or an empty string."""
    if not type(load_recipe(recipe).learner).__module__.startswith("onoma.training.neural"):
        return ""
    import torch

    return torch.cuda.get_device_name() if torch.cuda.is_available() else ""


def read_splits(data_directory: Path, corpus: str) -> list[list[onoma.Doc] | None]:
    """Return train, dev and test. Of every ten LitBank books, one is dev and one is test."""
    if corpus == "litbank":
        books = onoma.read(data_directory / "litbank/entities/brat")
        return [[b for i, b in enumerate(books) if i % 10 < 8], books[8::10], books[9::10]]
    paths = (data_directory / corpus / f"{split}.txt" for split in ("train", "dev", "test"))
    return [onoma.read(path) if path.exists() else None for path in paths]


def measure_recipe(
    recipe: str, corpus: str, resources: str, data_directory: Path, work_directory: Path
) -> dict:
    """Train and score one row, and return its scores and costs."""
    train, (docs, dev, test) = (
        data_directory / corpus / "train.txt",
        read_splits(data_directory, corpus),
    )
    options: dict = {"dev": dev, "work": work_directory, "settings": {}}
    if "lists" in resources:
        options["lists"] = build_list_model(data_directory, work_directory)
    if "pos" in resources:
        options["taggers"] = {"pos": train_pos_tagger(train, work_directory)}
    if "vectors" in resources:
        options["settings"]["pretrained"] = ["vectors"]
    if "kb" in resources:
        entries, linked = read_aida(data_directory)
        write_artifact(build_index(entries.values()), work_directory / "kb")
        docs, options["kb"] = linked["train"], work_directory / "kb"
    if "whole" in resources:
        options["vectors"] = os.environ["ONOMA_VECTORS"]
    if "longer" in resources:
        options["settings"] |= {"rounds": 45, "patience": 45, "dropout": 0.5}
    if "states" in resources:
        options["settings"]["pretrained"] = ["vectors", "states", "tags"]
    if "clusters" in resources:
        options["clusters"] = train_clusters(data_directory, work_directory)
    recipe_spec = tomllib.loads(read_recipe_text(recipe))
    if "text" not in resources:
        recipe_spec.pop("unlabelled", None)
    elif "alltext" in resources:
        options["unlabelled"] = read_all_text(data_directory)
    elif corpus == ES:
        options["unlabelled"] = sorted(data_directory.glob("text-es/*.txt"))
    else:
        options["unlabelled"] = [*map(onoma.Doc, take_words(read_news(data_directory), 3_000_000))]
    start_time, gpu_name = time.process_time(), get_training_gpu(recipe)
    wall_start_time = time.perf_counter()
    tagger = onoma.train(docs, recipe_spec, **options)
    training_end_time = time.process_time()
    seconds = time.perf_counter() - wall_start_time if gpu_name else training_end_time - start_time
    tagged = list(tagger.pipe(test))
    speed = sum(len(doc.text.split()) for doc in test) / (time.process_time() - training_end_time)
    scores = {"test": onoma.evaluate(test, tagged), "dev": tagger.dev_scores}
    costs = {"seconds": round(seconds), "speed": float(f"{speed:.3g}")}
    costs |= {"machine": ", ".join(filter(None, [gpu_name, describe_machine()]))}
    costs |= {"curve": tagger.to_model().settings.get("curve")}
    return {name: round(100 * each.f1, 2) for name, each in scores.items()} | costs


def read_results() -> dict[tuple, dict]:
    """Return the latest result of each row that has one."""
    results_by_row = {
        tuple(result["row"]): result
        for result in map(json.loads, RESULTS_PATH.read_text().splitlines())
    }
    return {row: results_by_row[row] for row in ROWS if row in results_by_row}


def write_table() -> None:
    """Publish the results, and update the package's scores.json."""
    table = [["System", "Corpus", "Given", "F1", "Published", "Training, s", "Tokens/s", "On"]]
    scores: dict[str, dict[str, float]] = {}
    machines = dict(
        zip(
            dict.fromkeys(result["machine"] for result in read_results().values()),
            "ABCDEFGH",
            strict=False,
        )
    )
    for (recipe, corpus, resources), result in read_results().items():
        published_f1 = (
            tomllib.loads(read_recipe_text(recipe))["about"].get("published", {}).get(corpus, "")
        )
        figures = (
            f"{result['test']:.2f}",
            published_f1,
            f"{result['seconds']:,.0f}",
            f"{result['speed']:,.0f}",
        )
        resource_list = resources.replace(" ", ", ")
        table.append([f"`{recipe}`", corpus, resource_list, *figures, machines[result["machine"]]])
        if not {"vectors", "states", "whole"} & {*resources.split()} and (recipe, resources) != (
            "crf",
            "text",
        ):
            scores.setdefault(recipe, {})[corpus] = round(result["test"], 2)
    table += [[*row, "", "", ""] for row in iterate_derived_rows()]
    legend = " ".join(f"{letter}: {name}." for name, letter in machines.items())
    publish_table("recipes.md", "results", table, legend)
    SCORES_PATH.write_text(json.dumps(scores, indent=1) + "\n")
    RESULTS_PATH.write_text(
        "".join(json.dumps(result) + "\n" for result in read_results().values())
    )


def main(
    data_directory: DataDirectory,
    work_directory: Path = Path("build/recipes"),
    only: Annotated[
        str, typer.Option(help="Run the rows that match this pattern. Default: those not done.")
    ] = "",
    table: Annotated[bool, typer.Option(help="Write the table afterwards.")] = True,
) -> None:
    """Measure the selected rows."""
    warnings.simplefilter("ignore", onoma.Notice)
    work_directory.mkdir(parents=True, exist_ok=True)
    for row in ROWS:
        if re.fullmatch(only, " ".join(row).strip()) if only else row not in read_results():
            result = {"row": row, **measure_recipe(*row, data_directory, work_directory), "seed": 0}
            with RESULTS_PATH.open("a") as lines:
                print(json.dumps(result), file=lines)
            print(*row, f"dev F1 {result['dev']:.2f}, {result['seconds']:.0f} s", flush=True)
    if table:
        write_table()


if __name__ == "__main__":
    typer.run(main)
