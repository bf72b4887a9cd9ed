"""Each feature through each interface, on inputs of three sizes, beside its peer."""

import csv
import json
import re
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Annotated, NamedTuple

import httpx
import typer

import onoma
from common import (
    BASELINES_DIRECTORY,
    ONOMA_COMMAND,
    DataDirectory,
    ProcessMeasurement,
    measure_fastest_run,
    measure_process,
    publish_table,
    read_wikipedia,
    take_words,
    time_call,
    write_texts,
)
from onoma import Doc, Entity
from onoma.core.parallel import limit_threads
from production import start_server

WORD_COUNTS = 200, 20_000, 200_000
RULES = [
    {"label": "ORG", "pattern": [{"IS_TITLE": True, "OP": "+"}, {"LOWER": "university"}]},
    {"label": "PER", "pattern": [{"LOWER": {"IN": ["mr", "dr", "sir"]}}, {"IS_TITLE": True}]},
    {"label": "SIZE", "pattern": [{"LIKE_NUM": True}, {"LOWER": {"IN": ["km", "miles"]}}]},
]
NAME_LABELS = "PER", "ORG", "LOC"


class BenchmarkJob(NamedTuple):
    """One feature, as a command line and as a Python call."""

    command: str
    prepare: Callable[[], Callable[[], object]]
    """Loads what the job needs, and returns the job as a function."""
    peer: str = ""
    """A function of `baselines/jobs.py`."""
    min_word_count: int = 0
    """The smallest input that the job accepts."""


def prepare_with_tagger(
    function: Callable, model: str | None = None, **options: object
) -> Callable:
    """Return a `prepare` function that loads a tagger and runs `function` on the texts."""

    def prepare() -> Callable:
        tagger = onoma.load(model, **options)
        return lambda: function(tagger, onoma.read("text.jsonl"))

    return prepare


def prepare_tagging(
    output_path: str = "out.jsonl", model: str | None = None, **options: object
) -> Callable:
    """Return a `prepare` function that tags the texts into `output_path`."""
    return prepare_with_tagger(
        lambda tagger, docs: onoma.write(tagger.pipe(docs), output_path), model, **options
    )


def prepare_with_documents(
    function: Callable[[list[Doc]], object], file: str = "gold.conll"
) -> Callable:
    """Return a `prepare` function that runs `function` on the documents of `file`."""
    return lambda: lambda: function(onoma.read(file))


TAG_COMMAND = "tag text.jsonl -o out.jsonl"
JOBS = {
    "Tag; spaCy sm": BenchmarkJob(TAG_COMMAND, prepare_tagging(), "tag"),
    "A list of 16,000 names; EntityRuler": BenchmarkJob(
        f"{TAG_COMMAND} -m list", prepare_tagging(model="list"), "lists"
    ),
    "Rules; EntityRuler": BenchmarkJob(
        f"{TAG_COMMAND} -m rules", prepare_tagging(model="rules"), "rules"
    ),
    "A web page; displaCy": BenchmarkJob(
        "tag text.jsonl -o out.html", prepare_tagging("out.html"), "page"
    ),
    "Coreference; spaCy sm's NER alone": BenchmarkJob(
        f"{TAG_COMMAND} --coref", prepare_tagging(coref=True), "tag"
    ),
    "Linking; spaCy sm's NER alone": BenchmarkJob(
        f"{TAG_COMMAND} --kb kb", prepare_tagging(kb="kb"), "tag"
    ),
    "Summary; spaCy sm and a count": BenchmarkJob(
        "summary text.jsonl -o out.csv",
        prepare_with_tagger(lambda tagger, docs: onoma.summarise(tagger.pipe(docs))),
        "summary",
    ),
    "Redact; Presidio's analyser": BenchmarkJob(
        "redact text.jsonl --keep id -o out.jsonl",
        prepare_with_tagger(
            lambda tagger, docs: onoma.write(onoma.redact(docs, tagger), "out.jsonl")
        ),
        "redact",
    ),
    "CoNLL to DocBin; spaCy": BenchmarkJob(
        "convert gold.conll -o out.spacy",
        prepare_with_documents(lambda doc: onoma.write(doc, "out.spacy")),
        "convert",
    ),
    "Score two files; seqeval": BenchmarkJob(
        "eval gold.conll --pred predicted.conll",
        prepare_with_documents(lambda docs: onoma.evaluate(docs, onoma.read("predicted.conll"))),
        "score",
    ),
    "Train `crf`; CRFsuite": BenchmarkJob(
        "train gold.conll --recipe crf -o out",
        prepare_with_documents(lambda docs: onoma.train(docs, "crf")),
        "train",
        WORD_COUNTS[1],
    ),
    "Train `default`; CRFsuite": BenchmarkJob(
        "train gold.conll -o out", prepare_with_documents(onoma.train), "train", WORD_COUNTS[1]
    ),
    "Check": BenchmarkJob("check gold.conll", prepare_with_documents(onoma.check)),
    "Explain": BenchmarkJob(
        "explain text.jsonl -m crf",
        prepare_with_tagger(
            lambda tagger, docs: [onoma.explain(tagger, doc.text) for doc in docs], "crf"
        ),
    ),
    "Label by votes": BenchmarkJob(
        "label text.jsonl -m bundled -m list -m rules -o out.jsonl",
        prepare_with_documents(
            lambda doc: onoma.label(doc, [*map(onoma.load, ("bundled", "list", "rules"))]),
            "text.jsonl",
        ),
    ),
    "Bootstrap": BenchmarkJob(
        "bootstrap text.jsonl --seeds seeds.tsv -o out",
        lambda: lambda: onoma.bootstrap("text.jsonl", "seeds.tsv"),
        min_word_count=WORD_COUNTS[1],
    ),
    "Word vectors": BenchmarkJob(
        "vectors train text.jsonl -o out.vec",
        lambda: lambda: onoma.train_vectors("text.jsonl"),
        min_word_count=WORD_COUNTS[1],
    ),
}


def write_table(name: str, rows: list, delimiter: str = "\t") -> None:
    """Write rows to a delimited file."""
    with open(name, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def write_models(articles: list[str]) -> None:
    """Build the models that jobs use, from model-labelled text: only time is measured."""
    docs = list(onoma.load().pipe(articles))
    names = {
        entity.text: entity.label
        for doc in docs
        for entity in doc.entities
        if re.fullmatch(r"\w[\w ]+", entity.text)
    }
    write_table("names.tsv", rows := [*names.items()])
    write_table("kb.csv", [("id", "name"), *enumerate(name for name, _ in rows)], ",")
    Path("rules.jsonl").write_text("\n".join(map(json.dumps, RULES)))
    measure_process(*ONOMA_COMMAND, "train", "names.tsv", "--recipe", "gazetteer", "-o", "list")
    measure_process(*ONOMA_COMMAND, "train", "rules.jsonl", "--recipe", "rules", "-o", "rules")
    onoma.build_kb("kb.csv", "kb")
    onoma.train(docs[:100], "crf").save("crf")


def write_inputs(texts: list[str]) -> None:
    """Write the texts, seeds, gold tags and predictions that jobs read."""
    write_texts(texts, Path("text.jsonl"))
    tagged = list(onoma.load().pipe(texts))
    names = Counter(
        (entity.text, entity.label)
        for doc in tagged
        for entity in doc.entities
        if entity.label in NAME_LABELS
    )
    write_table("seeds.tsv", [*dict(name for name, _ in names.most_common(60)).items()])
    for name, mislabeled_offsets in ("gold", ()), ("predicted", range(0, 10**7, 7)):
        docs = []
        for doc in tagged:
            names = [entity for entity in doc.entities if entity.label in NAME_LABELS]
            spans = [
                Entity(*entity[:2], "ORG" if entity.start in mislabeled_offsets else entity.label)
                for entity in names
            ]
            docs.append(Doc(doc.text, spans))
        onoma.write(docs, f"{name}.conll")


def time_in_python(job: BenchmarkJob) -> float:
    """Time a job on one thread, with a new model whose cache is cold."""
    with limit_threads(1):
        return time_call(job.prepare(), 1)


def measure_command(job: BenchmarkJob) -> ProcessMeasurement:
    """Run a job on the command line."""
    Path("out.names.tsv").unlink(missing_ok=True)
    return measure_process(*ONOMA_COMMAND, *job.command.split())


def format_ratio(onoma_seconds: float, peer_seconds: float | None) -> str:
    """Format onoma's seconds, with its speed relative to the peer's."""
    return f"{onoma_seconds:.3g}" + (
        f" ({peer_seconds / onoma_seconds:.1f}x)" if peer_seconds else ""
    )


def benchmark_batches(jobs: dict[str, BenchmarkJob], articles: list[str], spacy: Path) -> None:
    """Time each job in Python and on the command line, on many short texts."""
    results = {interface: {name: [name] for name in jobs} for interface in ("python", "command")}
    for words in WORD_COUNTS:
        write_inputs(take_words(articles, words))
        repetitions, peers = 1 if words == WORD_COUNTS[-1] else 3, {}
        for name, job in jobs.items():
            if words < job.min_word_count:
                for rows in results.values():
                    rows[name].append("")
                continue
            if job.peer and job.peer not in peers:
                peers[job.peer] = measure_fastest_run(
                    min(repetitions, 2),
                    sys.executable,
                    BASELINES_DIRECTORY / "jobs.py",
                    job.peer,
                    spacy,
                )
            peer_result = peers.get(job.peer)
            onoma_seconds = min(time_in_python(job) for _ in range(repetitions))
            results["python"][name].append(
                format_ratio(onoma_seconds, peer_result and float(peer_result.output))
            )
            onoma_seconds = min(measure_command(job).seconds for _ in range(repetitions))
            results["command"][name].append(
                format_ratio(onoma_seconds, peer_result and peer_result.seconds)
            )
    for interface, rows in results.items():
        header = ["Job; peer", *(f"{words:,} words" for words in WORD_COUNTS)]
        publish_table("speed.md", interface, [header, *rows.values()])


def benchmark_long_text(jobs: dict[str, BenchmarkJob], articles: list[str], spacy: Path) -> None:
    """Measure the time and memory of each command on one long text."""
    jobs = {name: job for name, job in jobs.items() if name != "Explain"}  # it takes passages
    rows = {name: [name.partition(";")[0]] for name in jobs}
    for words in WORD_COUNTS[1:]:
        write_inputs(["\n".join(take_words(articles, words))])
        for name, job in jobs.items():
            measurement = measure_command(job)
            rows[name] += [f"{measurement.seconds:.1f}", f"{measurement.megabytes:.0f}"]
    header = [x for words in WORD_COUNTS[1:] for x in (f"{words:,} words, s", "Peak MB")]
    publish_table("speed.md", "one text", [["Command", *header], *rows.values()])


def benchmark_http(jobs: dict[str, BenchmarkJob], articles: list[str], spacy: Path) -> None:
    """Time single requests to onoma's server and to spaCy behind the same server."""
    routes = {
        "`/tag`": ("/tag", lambda texts: {"texts": texts}),
        "Hugging Face's protocol": ("/", lambda texts: {"inputs": texts}),
    }

    def seconds(*command: object) -> dict[str, list[float]]:
        results = {}
        for name, (path, body) in routes.items():
            with start_server("taskset", "-c", 0, *command) as (url, _):
                client = httpx.Client(base_url=url, trust_env=False, timeout=600)
                client.post(path, json=body(["Ready in Oslo."]))
                replies = (
                    client.post(path, json=body(take_words(articles, n))) for n in WORD_COUNTS
                )
                results[name] = [r.raise_for_status().elapsed.total_seconds() for r in replies]
        return results

    peer_result, rows = seconds(sys.executable, BASELINES_DIRECTORY / "spacy_server.py", spacy), []
    for options in ([], ["--coref", "--kb", "kb"]):
        for name, onoma_seconds in seconds(*ONOMA_COMMAND, "serve", "--port", 0, *options).items():
            description = name + ", with coreference and linking" * bool(options)
            rows.append(
                [description, *map(format_ratio, onoma_seconds, peer_result[name], strict=True)]
            )
    publish_table(
        "speed.md", "http", [["One request", *(f"{n:,} words" for n in WORD_COUNTS)], *rows]
    )


SECTIONS = {
    "batches": benchmark_batches,
    "long_text": benchmark_long_text,
    "http": benchmark_http,
}


def main(
    data_directory: DataDirectory,
    spacy: Annotated[Path, typer.Option(help="The directory of en_core_web_sm.")],
    only: Annotated[str, typer.Option(help="The sections to run, separated by commas.")] = ",".join(
        SECTIONS
    ),
    jobs: Annotated[str, typer.Option(help="A pattern that the jobs' names match.")] = "",
) -> None:
    """Run the selected sections."""
    warnings.simplefilter("ignore")
    texts = (
        text for piece in read_wikipedia(data_directory) for text in re.split(r"</?doc.*\n", piece)
    )
    articles = take_words((text[:3000] for text in texts if len(text) > 400), 2 * WORD_COUNTS[-1])
    selected_jobs = {name: job for name, job in JOBS.items() if re.search(jobs, name)}
    with tempfile.TemporaryDirectory() as work_directory, chdir(work_directory):
        write_models(articles[len(articles) // 3 :])
        for name in only.split(","):
            SECTIONS[name](selected_jobs, articles, spacy)


if __name__ == "__main__":
    typer.run(main)
