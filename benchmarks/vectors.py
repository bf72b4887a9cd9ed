"""Measure how much each word representation helps NER, and what it costs to train."""

import json
import random
import time
import warnings
from functools import cache, partial
from pathlib import Path
from statistics import mean
from typing import Annotated, NamedTuple

import typer

import onoma
from common import (
    BASELINES_DIRECTORY,
    ONOMA_COMMAND,
    DataDirectory,
    get_or_compute,
    measure_process,
    publish_table,
    read_news,
    split_into_sentences,
    take_words,
    write_texts,
)
from onoma.core.config import create_from_registry
from onoma.core.progress import ignore_progress
from onoma.vectors.corpus import TextCorpus, WordIdCorpus
from onoma.vectors.phrases import merge_phrases
from onoma.vectors.registry import VECTOR_METHODS

CORPORA = {"English": "conll2003-en", "Spanish": "conll2002-es"}
SAMPLE_COUNT = 3
MIN_COUNT = 3
TRAIN_COMMAND = [*ONOMA_COMMAND, "vectors", "train"]
GENSIM_CASES = [
    *((method, {}) for method in ("skipgram", "cbow", "fasttext", "lsa", "lda")),
    *((method, {"hierarchical": True}) for method in ("skipgram", "cbow", "fasttext")),
]


class BenchmarkOptions(NamedTuple):
    """The command's options, which every table receives."""

    data_directory: Path
    work_directory: Path
    split: str
    glove_python: str
    gensim_python: str


@cache
def read_split(data_directory: Path, language: str, split: str) -> list[onoma.Doc]:
    """Read one split of a language's labeled corpus."""
    return onoma.read(data_directory / CORPORA[language] / f"{split}.txt")


@cache
def sample_training_sets(data_directory: Path, language: str) -> list[list[onoma.Doc]]:
    """Return `SAMPLE_COUNT` seeded samples of 1,000 training sentences."""
    sentences = split_into_sentences(read_split(data_directory, language, "train"))
    return [random.Random(seed).sample(sentences, 1000) for seed in range(SAMPLE_COUNT)]


@cache
def read_unlabeled_docs(data_directory: Path, language: str) -> list[onoma.Doc]:
    """Read a language's unlabeled text."""
    if language == "English":
        texts = take_words(read_news(data_directory), 3_000_000)
    else:
        texts = [path.read_text("utf-8") for path in sorted(data_directory.glob("text-es/*.txt"))]
        texts += [doc.text for doc in read_split(data_directory, language, "train")]
    return [*map(onoma.Doc, texts)]


def compute_mean_f1(docs: list[onoma.Doc], taggers: list[onoma.Tagger]) -> float:
    """Return the mean F1 of `taggers` on `docs`, in percent."""
    return mean(100 * onoma.evaluate(docs, tagger).f1 for tagger in taggers)


def measure_method(data_directory: Path, language: str, method: str) -> dict[str, float]:
    """Return the dev and test F1 of `crf` with a method, and the CPU seconds for one tagger."""
    docs = read_unlabeled_docs(data_directory, language)
    training_sets = sample_training_sets(data_directory, language)
    start_time, inputs = time.process_time(), {}
    if method in VECTOR_METHODS:
        table = onoma.train_vectors(docs, method)
        inputs = {"vectors" if isinstance(table, onoma.Vectors) else "clusters": table}
    elif method != "none":
        inputs = {"unlabelled": docs}
    vectors_end_time = time.process_time()
    taggers = [onoma.train(training_set, "crf", **inputs) for training_set in training_sets]
    tagger_seconds = (time.process_time() - vectors_end_time) / SAMPLE_COUNT
    scores = {
        split: compute_mean_f1(read_split(data_directory, language, split), taggers)
        for split in ("dev", "test")
    }
    return {"seconds": vectors_end_time - start_time + tagger_seconds, **scores}


def benchmark_ner_gain(options: BenchmarkOptions) -> None:
    """Tabulate the F1 that each method adds to `crf`."""
    rows = [["Input", *(f"{name}, {column}" for name in CORPORA for column in ("F1", "gain", "s"))]]
    for method in ("none", "--unlabelled", *VECTOR_METHODS):
        row = [f"`{method}`" if method != "none" else "None"]
        for language in CORPORA:
            baseline, result = (
                get_or_compute(
                    options.work_directory / f"{name} {language}.json",
                    partial(measure_method, options.data_directory, language, name),
                )
                for name in ("none", method)
            )
            f1 = result[options.split]
            gain = f"{f1 - baseline[options.split]:+.1f}" if method != "none" else ""
            row += [f"{f1:.1f}", gain, f"{result['seconds']:.0f}"]
        rows.append(row)
        print(*row, flush=True)
    if options.split == "test":
        publish_table("vectors.md", "helps", rows)


@cache
def split_into_words(data_directory: Path, by_document: bool) -> list[list[str]]:
    """Return the lower-case words of each sentence or document in a million words of news."""
    corpus = TextCorpus(take_words(read_news(data_directory), 1_000_000))
    return list(corpus.iterate_word_sequences(True, by_document))


def score_vectors(options: BenchmarkOptions, vectors: onoma.Vectors) -> float:
    """Return the mean English dev F1 of `crf` with `vectors`."""
    training_sets = sample_training_sets(options.data_directory, "English")
    taggers = [onoma.train(docs, "crf", vectors=vectors) for docs in training_sets]
    return compute_mean_f1(read_split(options.data_directory, "English", "dev"), taggers)


def run_gensim(options: BenchmarkOptions, method: str, settings: dict) -> tuple[float, Path]:
    """Return gensim's CPU seconds for a method, and the path of its output."""
    name = " ".join(["gensim", method, *settings])
    output_path = options.work_directory / f"{name}.bin"

    def train() -> float:
        input_path = options.work_directory / "sequences.json"
        sequences = split_into_words(options.data_directory, method in ("lsa", "lda"))
        input_path.write_text(json.dumps(sequences))
        arguments = input_path, method, json.dumps(settings), output_path
        return float(
            measure_process(
                options.gensim_python, BASELINES_DIRECTORY / "gensim_vectors.py", *arguments
            ).output
        )

    return get_or_compute(options.work_directory / f"{name} seconds.json", train), output_path


def measure_gensim(options: BenchmarkOptions, method: str, settings: dict) -> list[float]:
    """Return gensim's CPU seconds for a method, and the dev F1 with its vectors."""
    seconds, path = run_gensim(options, method, settings)
    return [seconds, score_vectors(options, onoma.read_vectors(path))]


def measure_onoma(options: BenchmarkOptions, method: str, settings: dict) -> list[float]:
    """Return onoma's CPU seconds for a method, and the dev F1 with its vectors."""
    sequences = split_into_words(options.data_directory, method in ("lsa", "lda"))
    algorithm = create_from_registry(VECTOR_METHODS, method, settings)
    algorithm.fit(WordIdCorpus(sequences[:10], 1), 0, ignore_progress)  # loads the kernels
    start_time = time.process_time()
    vectors = algorithm.fit(WordIdCorpus(sequences, MIN_COUNT), 0, ignore_progress)
    return [time.process_time() - start_time, score_vectors(options, vectors)]


def benchmark_against_gensim(options: BenchmarkOptions) -> None:
    """Tabulate CPU time and dev F1 beside gensim's, from the same lists of words."""
    if not options.gensim_python:
        print("Skipping the comparison with gensim, which needs --gensim-python.")
        return
    rows = [["Method", "Seconds", "gensim, seconds", "Dev F1", "gensim, dev F1"]]
    for method, settings in GENSIM_CASES:
        (seconds, f1), (gensim_seconds, gensim_f1) = (
            get_or_compute(
                options.work_directory / f"{' '.join([library, method, *settings])}.json",
                partial(measure, options, method, settings),
            )
            for library, measure in (("onoma", measure_onoma), ("gensim", measure_gensim))
        )
        label = ", ".join(f"`{name}`" for name in (method, *settings))
        rows.append([label, *(f"{x:.1f}" for x in (seconds, gensim_seconds, f1, gensim_f1))])
        print(*rows[-1], flush=True)

    gensim_seconds, path = run_gensim(options, "phrases", {})
    sequences = split_into_words(options.data_directory, False)
    start_time = time.process_time()
    merged = merge_phrases(WordIdCorpus(sequences, MIN_COUNT), MIN_COUNT)
    seconds = time.process_time() - start_time
    print("The phrases equal gensim's:", list(merged) == json.loads(path.read_text()))
    rows.append(["`phrases`", f"{seconds:.1f}", f"{gensim_seconds:.1f}", "", ""])
    publish_table("vectors.md", "gensim", rows)


def benchmark_clustering(options: BenchmarkOptions) -> None:
    """Tabulate the time and memory of the clustering methods."""
    path = write_texts(read_news(options.data_directory), options.work_directory / "all.jsonl")
    rows = [["Method", "Seconds", "Peak MB"]]
    for method in ("brown", "exchange"):
        output_path = options.work_directory / f"{method}.paths"
        result = measure_process(*TRAIN_COMMAND, path, "--method", method, "-o", output_path)
        rows.append([f"`{method}`", f"{result.seconds:.0f}", f"{result.megabytes:.0f}"])
    publish_table("vectors.md", "clusters", rows)


def benchmark_word_similarity(options: BenchmarkOptions) -> None:
    """Tabulate time and intrinsic scores of GloVe and skip-gram, beside glove-python's."""
    texts = take_words(read_news(options.data_directory), 3_000_000)
    input_path = write_texts(texts, options.work_directory / "subset.jsonl")
    output_path = options.work_directory / "vectors.txt"
    commands = {
        f"`{method}`": [*TRAIN_COMMAND, input_path, "--method", method, "-o", output_path]
        for method in ("glove", "skipgram")
    }
    if options.glove_python:
        corpus = WordIdCorpus(TextCorpus(texts).iterate_word_sequences(lower=True), MIN_COUNT)
        vocabulary = set(corpus.words)
        lines = (" ".join(filter(vocabulary.__contains__, words)) + "\n" for words in corpus)
        lines_path = options.work_directory / "lines"
        lines_path.write_text("".join(lines), "utf-8")
        script = BASELINES_DIRECTORY / "glove_python.py"
        commands["glove-python"] = [options.glove_python, script, lines_path, 64, 15, output_path]
    test_sets = {
        "WordSim-353": "EN-WS-353-ALL",
        "SimLex": "EN-SIMLEX-999",
        "Analogies": "questions-words",
    }
    rows = [["Method", "Seconds", *test_sets]]
    for name, command in commands.items():
        seconds = measure_process(*command).seconds
        vectors = onoma.read_vectors(output_path)
        paths = (options.data_directory / f"word-eval/{stem}.txt" for stem in test_sets.values())
        rows.append([name, f"{seconds:.0f}", *(f"{vectors.evaluate(x).score:.3f}" for x in paths)])
    publish_table("vectors.md", "glove", rows)


def benchmark_memory(options: BenchmarkOptions) -> None:
    """Tabulate peak memory by corpus size."""
    texts = take_words(read_news(options.data_directory), 1_000_000)
    inputs = {
        "1M words": (texts, MIN_COUNT),
        "Ten copies": (texts * 10, 10 * MIN_COUNT),  # keeps the vocabulary the same
        "10M words": (read_news(options.data_directory), MIN_COUNT),
    }
    rows = {method: [f"`{method}`"] for method in ("spectral", "glove", "exchange")}
    for input_texts, min_count in inputs.values():
        path = write_texts(input_texts, options.work_directory / "subset.jsonl")
        for method, row in rows.items():
            arguments = ["--method", method, "--set", f"min_count={min_count}"]
            if method != "spectral":
                arguments += ["--set", "rounds=1"]
            result = measure_process(
                *TRAIN_COMMAND, path, *arguments, "-o", options.work_directory / "output"
            )
            row.append(f"{result.megabytes:,.0f}")
    publish_table("vectors.md", "memory", [["Peak MB", *inputs], *rows.values()])


TABLES = {
    "helps": benchmark_ner_gain,
    "gensim": benchmark_against_gensim,
    "clusters": benchmark_clustering,
    "glove": benchmark_word_similarity,
    "memory": benchmark_memory,
}
DEFAULT_WORK_DIRECTORY = Path("build/vectors")


def main(
    data: DataDirectory,
    work: Annotated[Path, typer.Option(help="Caches finished rows.")] = DEFAULT_WORK_DIRECTORY,
    only: Annotated[str, typer.Option(help="Comma-separated tables.")] = ",".join(TABLES),
    part: Annotated[str, typer.Option(help="The split that `helps` shows: dev or test.")] = "test",
    python: Annotated[str, typer.Option(help="A Python with glove-python-binary.")] = "",
    gensim_python: Annotated[str, typer.Option(help="A Python with gensim.")] = "",
) -> None:
    """Write the tables of docs/vectors.md."""
    warnings.simplefilter("ignore", onoma.Notice)
    work.mkdir(parents=True, exist_ok=True)
    for name in only.split(","):
        TABLES[name](BenchmarkOptions(data, work, part, python, gensim_python))


if __name__ == "__main__":
    typer.run(main)
