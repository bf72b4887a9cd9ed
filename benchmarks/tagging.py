"""The bundled model beside spaCy's: accuracy, speed, start-up, memory and calibration."""

import json
import re
import sys
import tempfile
import warnings
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated

import matplotlib.pyplot as plt
import numpy as np
import typer

import onoma
from common import (
    BASELINES_DIRECTORY,
    ONOMA_COMMAND,
    ROOT,
    DataDirectory,
    measure_fastest_run,
    measure_process,
    publish_table,
    read_news,
    take_words,
    write_texts,
)
from onoma import Doc, Entity
from onoma.text.sentence_splitter import split_sentences

TEST_SETS = ("news", "wiki", "web", "social")
LABEL_MAP = {"PERSON": "PER", "GPE": "LOC", "FAC": "LOC", "DURATION": "DATE", "MEASURE": "QUANTITY"}
NAME_LABELS, NUMERIC_LABELS = (
    ("PER", "ORG", "LOC"),
    ("DATE", "TIME", "MONEY", "PERCENT", "QUANTITY"),
)
NAME_CORE = re.compile(r"(?:[Tt]he\s+)?(.+?)(?:\s?['’]s?|\.)?", re.DOTALL)
SENTENCE = "Ngozi Okafor joined Siemens in Munich on 3 May."


def extract_cores(doc: Doc, labels: tuple[str, ...]) -> Doc:
    """Keep these labels, without the article, possessive or period on which corpora differ."""
    spans = {
        (*NAME_CORE.fullmatch(doc.text, entity.start, entity.end).span(1), label): entity.score
        for entity in doc.entities
        if (label := LABEL_MAP.get(entity.label, entity.label)) in labels
    }
    return Doc(doc.text, [Entity(*span, score=score) for span, score in spans.items()])


class TaggerProcess:
    """A tagger that is measured in a process of its own."""

    def __init__(self, name: str, model: object, python: object, work_directory: Path) -> None:
        self.name, self.model, self.python, self._work_directory = (
            name,
            model,
            python,
            work_directory,
        )

    def time_tagging(self, texts: list[str], mode: str = "pipe") -> float:
        """Return the seconds that tagging takes, in batches ("pipe") or singly ("each")."""
        paths = (
            write_texts(texts, self._work_directory / "texts.jsonl"),
            self._work_directory / "found.json",
        )
        return float(
            measure_process(
                self.python, BASELINES_DIRECTORY / "timing.py", self.model, mode, *paths
            ).output
        )

    def measure_speed(self, texts: list[str]) -> float:
        """Return the words per second."""
        return sum(len(text.split()) for text in texts) / self.time_tagging(texts)

    def compute_f1(self, gold: list[Doc], labels: tuple[str, ...]) -> float:
        """Return the F1 on these labels, in percent."""
        self.time_tagging([doc.text for doc in gold])
        predicted = json.loads((self._work_directory / "found.json").read_text())
        docs = (
            Doc(doc.text, [Entity(*entity) for entity in spans])
            for doc, spans in zip(gold, predicted, strict=True)
        )
        return (
            100
            * onoma.evaluate(
                [extract_cores(doc, labels) for doc in gold],
                [extract_cores(doc, labels) for doc in docs],
            ).f1
        )


def benchmark_accuracy(
    peers: list[TaggerProcess], data_directory: Path, test_set_directory: Path
) -> list[float]:
    """Publish the accuracy tables, and return each tagger's mean F1."""
    sets = [onoma.read(test_set_directory / f"{name}.jsonl") for name in TEST_SETS]
    lowercase_news = [
        Doc(doc.text.lower(), [Entity(*entity[:3]) for entity in doc.entities]) for doc in sets[0]
    ]
    ieer = [doc for path in sorted(data_directory.glob("ieer/*_*")) for doc in onoma.read(path)]
    table, means = [["Tagger", *TEST_SETS, "Mean", "news, lower-cased", "Dates and amounts"]], []
    for peer in peers:
        scores = [peer.compute_f1(gold, NAME_LABELS) for gold in sets]
        means.append(np.mean(scores))
        other_scores = (
            peer.compute_f1(lowercase_news, NAME_LABELS),
            peer.compute_f1(ieer, NUMERIC_LABELS),
        )
        table.append([peer.name, *(f"{f1:.1f}" for f1 in (*scores, means[-1], *other_scores))])
    predicted = onoma.train([], "muc-numbers").pipe(ieer)
    rules = onoma.evaluate(
        *([extract_cores(doc, NUMERIC_LABELS) for doc in side] for side in (ieer, predicted))
    ).f1
    publish_table(
        "lists.md", "numbers", [["", "F1"], ["`muc-numbers`", f"{100 * rules:.1f}"]], False
    )
    publish_table("model.md", "accuracy", table, is_timed=False)
    return means


def benchmark_speed(
    peers: list[TaggerProcess], texts: list[str], work_directory: Path
) -> list[float]:
    """Publish the speed table, and return each tagger's words per second."""
    onoma_peer, spacy_small, *others = peers
    sentence_texts = [
        text[s[0][0] : s[-1][1]] for text in texts[:200] for s in split_sentences(text)
    ][:2000]
    rates = [
        max(onoma_peer.measure_speed(texts) for _ in range(3)),
        spacy_small.measure_speed(take_words(texts, 150_000)),
    ]
    rates += [peer.measure_speed(take_words(texts, 50_000)) for peer in others]
    milliseconds = [
        1000 * peer.time_tagging(sentence_texts, "each") / len(sentence_texts)
        for peer in (onoma_peer, spacy_small)
    ]

    start_seconds = measure_fastest_run(5, *ONOMA_COMMAND, "tag", "-t", SENTENCE).seconds
    first_run_seconds = measure_process(
        *ONOMA_COMMAND, "tag", "-t", SENTENCE, env={"XDG_CACHE_HOME": str(work_directory / "cache")}
    ).seconds
    sentence_path = write_texts([SENTENCE], work_directory / "one.jsonl")
    spacy_start_seconds = measure_fastest_run(
        3,
        spacy_small.python,
        BASELINES_DIRECTORY / "timing.py",
        spacy_small.model,
        "each",
        sentence_path,
    ).seconds
    command_measurement = measure_fastest_run(
        3,
        *ONOMA_COMMAND,
        "tag",
        write_texts(texts, work_directory / "all.jsonl"),
        "-o",
        work_directory / "out.jsonl",
    )
    command_rate = sum(len(text.split()) for text in texts) / (
        command_measurement.seconds - start_seconds
    )
    rows = [
        ["", "onoma", spacy_small.name, "Ratio"],
        [
            "Words a second, Python",
            f"{rates[0]:,.0f}",
            f"{rates[1]:,.0f}",
            f"{rates[0] / rates[1]:.1f}",
        ],
        [
            "Words a second, `onoma tag`, start-up aside",
            f"{command_rate:,.0f}",
            "",
            f"{command_rate / rates[1]:.1f}",
        ],
        [
            "One sentence, ms",
            f"{milliseconds[0]:.2f}",
            f"{milliseconds[1]:.2f}",
            f"{milliseconds[1] / milliseconds[0]:.1f}",
        ],
        [
            "Start to first result, s",
            f"{start_seconds:.2f}",
            f"{spacy_start_seconds:.2f}",
            f"{spacy_start_seconds / start_seconds:.1f}",
        ],
        [
            "The same, first run after install, s",
            f"{first_run_seconds:.2f}",
            "",
            f"{spacy_start_seconds / first_run_seconds:.1f}",
        ],
    ]
    publish_table("speed.md", "tagging", rows)
    return rates


def benchmark_memory(texts: list[str], work_directory: Path) -> None:
    """Publish the peak memory on large inputs."""
    count = round(len(texts) * 1e7 / sum(map(len, texts)))
    (work_directory / "long.txt").write_text("\n".join(islice(cycle(texts), count)), "utf-8")
    inputs = {
        "10 MB of JSONL": write_texts(islice(cycle(texts), count), work_directory / "10.jsonl"),
        "100 MB of JSONL": write_texts(
            islice(cycle(texts), 10 * count), work_directory / "100.jsonl"
        ),
        "One document of 10 MB": work_directory / "long.txt",
    }
    runs = {
        name: measure_process(
            *ONOMA_COMMAND, "tag", path, "-o", work_directory / "out.jsonl", cores=2
        )
        for name, path in inputs.items()
    }
    rows = [
        [name, f"{measurement.megabytes:.0f}", f"{measurement.seconds:.1f}"]
        for name, measurement in runs.items()
    ]
    publish_table("speed.md", "memory", [["`onoma tag` on two cores", "Peak MB", "Seconds"], *rows])


def benchmark_calibration(data_directory: Path) -> None:
    """Publish the calibration on dev sets that annotate PER, ORG and LOC."""
    names = {"person": "PER", "location": "LOC", "corporation": "ORG", "group": "ORG"}
    files = "conll2003-en/dev.txt", "uner-en-ewt/dev.iob2", "wnut17/dev.conll"
    gold, cases = (
        [doc for file in files for doc in onoma.read(data_directory / file, label_map=names)],
        [],
    )
    for gold_doc, doc in zip(gold, onoma.load().pipe(gold), strict=True):
        spans = {entity[:3] for entity in extract_cores(gold_doc, NAME_LABELS).entities}
        cases += [
            (entity.score, entity[:3] in spans)
            for entity in extract_cores(doc, NAME_LABELS).entities
        ]
    scores, is_correct = np.array(cases).T
    edges, rows = (
        [round(scores.min(), 2), 0.55, 0.75, 0.85, 0.95, 1],
        [["Score", "Entities", "Mean score", "Right"]],
    )
    for i in range(1, len(edges)):
        is_in_band = np.digitize(scores, edges, right=True).clip(1) == i
        means = (f"{values[is_in_band].mean():.2f}" for values in (scores, is_correct))
        rows.append([f"{edges[i - 1]} to {edges[i]}", f"{is_in_band.sum():,}", *means])
    publish_table("model.md", "calibration", rows, is_timed=False)


def plot_accuracy_and_speed(
    peers: list[TaggerProcess], rates: list[float], means: list[float]
) -> None:
    """Write the README's plot."""
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "onoma", "font.size": 11}
    figure, axes = plt.subplots(figsize=(6.5, 3), layout="constrained")
    for peer, rate, mean in zip(peers, rates, means, strict=True):
        color = "#c2410c" if peer is peers[0] else "#555"
        axes.scatter(rate, mean, 70, color)
        axes.annotate(
            peer.name, (rate, mean), (0, 8), textcoords="offset points", ha="center", color=color
        )
    axes.set(xscale="log", xlabel="Words a second on one core", ylabel="Mean F1")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.15, 0.2)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs/accuracy-speed.svg", metadata={"Date": None})


def main(
    data_directory: DataDirectory,
    test_set_directory: Annotated[
        Path, typer.Argument(help="The directory of the four raw-text test sets.")
    ],
    spacy: Annotated[
        list[Path], typer.Option(help="A spaCy model's directory. Give the small one first.")
    ],
    python: Annotated[
        str, typer.Option(help="A Python with spaCy and no torch, which slows its start.")
    ] = sys.executable,
) -> None:
    """Run every benchmark of the bundled model."""
    warnings.simplefilter("ignore", onoma.Notice)
    with tempfile.TemporaryDirectory() as directory:
        work_directory, texts = Path(directory), take_words(read_news(data_directory), 1_000_000)
        peers = [TaggerProcess("onoma", "onoma", sys.executable, work_directory)]
        for path in spacy:
            name = re.sub(r"en_core_web_(\w+).*", r"spaCy \1", path.name)
            peers.append(TaggerProcess(name, path, python, work_directory))
        rates = benchmark_speed(peers, texts, work_directory)
        benchmark_memory(texts, work_directory)
        benchmark_calibration(data_directory)
        plot_accuracy_and_speed(
            peers, rates, benchmark_accuracy(peers, data_directory, test_set_directory)
        )


if __name__ == "__main__":
    typer.run(main)
