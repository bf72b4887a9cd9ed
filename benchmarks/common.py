"""Shared benchmark code: corpora, process measurement, and tables in the manual."""

import gzip
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from onoma import Doc, Entity

ROOT = Path(__file__).parents[1]
BASELINES_DIRECTORY = Path(__file__).with_name("baselines")
ONOMA_COMMAND = [sys.executable, "-m", "onoma"]
DataDirectory = Annotated[Path, typer.Argument(help="The directory of corpora.")]


class ProcessMeasurement(NamedTuple):
    """The wall-clock time, peak memory and standard output of a process."""

    seconds: float
    megabytes: float
    output: str


def measure_process(
    *command: object, cores: int = 1, env: dict[str, str] | None = None
) -> ProcessMeasurement:
    """Run a command, pinned to the given number of cores."""
    cpu_list = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    thread_variables = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(cores))
    with tempfile.NamedTemporaryFile("r") as usage:
        wrapper_command = [
            sys.executable,
            "-S",
            Path(__file__).with_name("measure_process.py"),
            usage.name,
        ]
        result = subprocess.run(
            [*map(str, ["taskset", "-c", cpu_list, *wrapper_command, *command])],
            env=os.environ | thread_variables | (env or {}),
            capture_output=True,
            text=True,
        )
        if result.returncode:
            raise RuntimeError(result.stderr[-2000:])
        return ProcessMeasurement(*map(float, usage.read().split()), result.stdout)


def measure_fastest_run(
    repetitions: int, *command: object, **options: object
) -> ProcessMeasurement:
    """Run a command repeatedly, and return its fastest measurement."""
    return min(measure_process(*command, **options) for _ in range(repetitions))


def time_call(function: object, repetitions: int = 3) -> float:
    """Return the minimum wall-clock seconds of repeated calls."""
    seconds = []
    for _ in range(repetitions):
        start_time = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - start_time)
    return min(seconds)


def read_news(data_directory: Path) -> Iterator[str]:
    """Yield magazine and news articles alternately: ten million words."""
    for part in (1, 0):
        paths = [
            data_directory / f"text-news-en/{name}-{part}.jsonl.gz"
            for name in ("oanc-slate", "wikinews")
        ]
        with gzip.open(paths[0]) as first, gzip.open(paths[1]) as second:
            for pair in zip_longest(first, second):
                yield from (json.loads(line)["text"] for line in pair if line)


def read_wikipedia(data_directory: Path) -> Iterator[str]:
    """Yield nine million words of Wikipedia, in passages of a hundred lines."""
    for path in sorted(data_directory.glob("text-wikipedia-en/*.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            while passage := "".join(islice(lines, 100)):
                yield passage


def split_into_sentences(docs: list[Doc]) -> list[Doc]:
    """Return a document for each sentence of documents that were read with sentences."""
    return [
        Doc(
            doc.text[start:end],
            [
                Entity(entity.start - start, entity.end - start, entity.label)
                for entity in doc.entities
                if start <= entity.start < end
            ],
        )
        for doc in docs
        for start, end in ((sentence[0][0], sentence[-1][1]) for sentence in doc.sentences)
    ]


def get_or_compute(path: Path, compute: Callable[[], object]) -> object:
    """Return the JSON value in `path`, computing and saving it if the file does not exist."""
    if not path.exists():
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def take_words(texts: Iterable[str], word_count: int) -> list[str]:
    """Return the first texts that together have at least `word_count` words."""
    selected = []
    for text in texts:
        selected.append(text)
        if (word_count := word_count - len(text.split())) <= 0:
            break
    return selected


def write_texts(texts: Iterable[str], path: Path) -> Path:
    """Write texts as JSON Lines, and return `path`."""
    with open(path, "w", encoding="utf-8") as lines:
        lines.writelines(json.dumps({"id": i, "text": text}) + "\n" for i, text in enumerate(texts))
    return path


def describe_machine() -> str:
    """Return the processor, core count and Python version."""
    cpu_info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", cpu_info)
    cores = os.cpu_count()
    processor = name[1] if name else platform.machine()
    processor += " without AVX-512" * ("avx2" in cpu_info and "avx512f" not in cpu_info)
    return f"{processor}, {cores} cores, Python {platform.python_version()}"


def publish_table(
    page: str, name: str, rows: Sequence[Sequence[object]], is_timed: bool | str = True
) -> None:
    """Print a table, and write it between the markers of this name on a page of the manual.

    `is_timed` adds the machine below the table; a string replaces that line.
    """
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    lines.insert(1, "|" + "---|" * len(rows[0]))
    footer = is_timed if isinstance(is_timed, str) else f"Measured on {describe_machine()}."
    table = "\n".join(lines) + f"\n\n{footer}" * bool(is_timed)
    print(f"\n{table}\n", flush=True)
    path = ROOT / "docs" / page
    before, marker, rest = path.read_text("utf-8").partition(f"<!-- {name} -->\n")
    if marker:
        path.write_text(
            f"{before}{marker}{table}\n<!-- end -->{rest.partition('<!-- end -->')[2]}", "utf-8"
        )


def read_published_table(page: str, name: str) -> dict[str, list[str]]:
    """Return the rows of a published table by first cell, keeping the first of duplicates."""
    text = (ROOT / "docs" / page).read_text("utf-8").partition(f"<!-- {name} -->\n")[2]
    lines = text.partition("<!-- end -->")[0].splitlines()
    rows = [[*map(str.strip, line.split("|")[1:-1])] for line in lines if line.startswith("|")]
    return {first: rest for first, *rest in reversed(rows)}
