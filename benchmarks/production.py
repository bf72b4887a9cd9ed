"""The server beside spaCy behind the same server; two cores; Ray. Load tests need `wrk`."""

import filecmp
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated

import httpx
import psutil
import typer

from common import (
    BASELINES_DIRECTORY,
    ONOMA_COMMAND,
    DataDirectory,
    measure_fastest_run,
    measure_process,
    publish_table,
    read_news,
    take_words,
    time_call,
    write_texts,
)
from onoma.text.sentence_splitter import split_sentences

WRK_SCRIPT = """
bodies, count = {}, 0
for line in io.lines("%s") do bodies[#bodies + 1] = line end
function request()
  count = count + 1
  local body = bodies[count %% #bodies + 1]:gsub("NEW", "Zq" .. math.random(1e12))
  return wrk.format("POST", "/tag", {["Content-Type"] = "application/json"}, body)
end
"""


@contextmanager
def start_server(*command: object) -> Iterator[tuple[str, psutil.Process]]:
    """Start a server on loopback, and yield its URL and process."""
    with subprocess.Popen([*map(str, command)], stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if line.startswith("Serving")).split()[-1]
            yield url, psutil.Process(process.pid)
        finally:
            process.kill()


def generate_load(
    url: str, bodies: list[str], seconds: int, work_directory: Path
) -> tuple[float, str]:
    """Return the requests per second and the 99th-percentile latency with 32 clients."""
    (work_directory / "bodies").write_text("\n".join(bodies))
    (work_directory / "load.lua").write_text(WRK_SCRIPT % (work_directory / "bodies"))
    command = [
        "wrk",
        "-t1",
        "-c32",
        f"-d{seconds}s",
        "--latency",
        "-s",
        work_directory / "load.lua",
        url,
    ]
    report = subprocess.check_output(command, text=True)
    return float(re.search(r"Requests/sec:\s*(\S+)", report)[1]), re.search(r"99%\s+(\S+)", report)[
        1
    ]


def benchmark_server(texts: list[str], spacy: Path, work_directory: Path) -> None:
    """Measure the throughput and latency of single-sentence requests."""
    sentence_texts = [
        text[s[0][0] : s[-1][1]] for text in texts[:900] for s in split_sentences(text)
    ]
    bodies = [json.dumps({"text": text}) for text in sentence_texts]
    commands = {
        "onoma": [*ONOMA_COMMAND, "serve", "--port", 0],
        "spaCy sm": [sys.executable, BASELINES_DIRECTORY / "spacy_server.py", spacy],
    }
    rows = [["Behind `onoma serve`", "Requests/s", "99th percentile"]]
    for name, command in commands.items():
        with start_server(*command) as (url, _):
            rate, p99_latency = generate_load(url, bodies, 10, work_directory)
            rows.append([name, f"{rate:,.0f}", p99_latency])
    publish_table("speed.md", "server", rows)


def benchmark_soak(texts: list[str], spacy: Path, work_directory: Path) -> None:
    """Track memory and errors over 200,000 requests with unseen words."""
    bodies = ['{"text": "NEW met NEWson of NEW Ltd in NEWville."}'] * 96
    bodies += ['{"text": "NEW', '{"text": 1}', "[[[[", json.dumps({"text": "a" * 30_000})]
    rows, request_count = [["Requests", "MB", "Refused, 4xx", "Failed, 5xx"]], 0
    with start_server(*ONOMA_COMMAND, "serve", "--port", 0, "--max-bytes", 20_000) as (
        url,
        process,
    ):
        while request_count < 200_000:
            generate_load(url, bodies, 8, work_directory)
            metrics = httpx.get(f"{url}/metrics", trust_env=False).text
            counts = re.findall(r'onoma_requests_total.*status="(\d)\d\d"} (\S+)', metrics)
            request_count, *error_counts = (
                sum(float(n) for kind, n in counts if kind in x) for x in ("2345", "4", "5")
            )
            rows.append(
                [
                    f"{x:,.0f}"
                    for x in (request_count, process.memory_info().rss / 1e6, *error_counts)
                ]
            )
    publish_table("speed.md", "soak", rows)


def benchmark_cores(texts: list[str], spacy: Path, work_directory: Path) -> None:
    """Compare one core, two cores and two separate processes."""
    path = write_texts(islice(cycle(texts), 4 * len(texts)), work_directory / "a.jsonl")
    seconds = [
        measure_fastest_run(
            2, *ONOMA_COMMAND, "tag", path, "-o", work_directory / f"{n}.jsonl", cores=n
        ).seconds
        for n in (1, 2)
    ]
    assert filecmp.cmp(work_directory / "1.jsonl", work_directory / "2.jsonl", shallow=False)
    separate_commands = [
        [
            "taskset",
            "-c",
            core,
            *ONOMA_COMMAND,
            "tag",
            path,
            "-o",
            work_directory / f"apart{core}.jsonl",
        ]
        for core in sorted(os.sched_getaffinity(0))[:2]
    ]
    separate_seconds = time_call(
        lambda: [p.wait() for p in [subprocess.Popen(map(str, c)) for c in separate_commands]], 2
    )
    seconds.append(separate_seconds / 2)
    names = "One core", "Two cores", "Two separate processes, for each copy of the job"
    rows = [[x, f"{s:.1f}", f"{seconds[0] / s:.2f}"] for x, s in zip(names, seconds, strict=True)]
    publish_table("speed.md", "cores", [["", "Seconds", "Ratio"], *rows])


def benchmark_ray(texts: list[str], spacy: Path, work_directory: Path) -> None:
    """Compare `onoma tag` with and without Ray."""
    (directory := work_directory / "in").mkdir()
    for i in range(10):
        write_texts(texts * 6, directory / f"{i}.jsonl")
    runs = {
        "`onoma tag`": measure_process(
            *ONOMA_COMMAND, "tag", directory, "-o", work_directory / "out.jsonl", cores=2
        ),
        "`onoma tag --ray`": measure_process(
            *ONOMA_COMMAND, "tag", "--ray", directory, "-o", work_directory / "out", cores=2
        ),
    }
    assert (
        b"".join(p.read_bytes() for p in sorted(work_directory.glob("out/0*")))
        == (work_directory / "out.jsonl").read_bytes()
    )
    rows = [
        [name, f"{measurement.seconds:.0f}", f"{6e7 / measurement.seconds:,.0f}"]
        for name, measurement in runs.items()
    ]
    publish_table("speed.md", "ray", [["60M words on two cores", "Seconds", "Words/s"], *rows])


SECTIONS = {
    "serving": benchmark_server,
    "soak": benchmark_soak,
    "cores": benchmark_cores,
    "ray": benchmark_ray,
}


def main(
    data_directory: DataDirectory,
    spacy: Annotated[Path, typer.Option(help="The directory of en_core_web_sm.")],
    only: Annotated[str, typer.Option(help="The sections to run, separated by commas.")] = ",".join(
        SECTIONS
    ),
) -> None:
    """Run the selected sections."""
    texts = take_words(read_news(data_directory), 1_000_000)
    with tempfile.TemporaryDirectory() as work_directory:
        for name in only.split(","):
            SECTIONS[name](texts, spacy, Path(work_directory))


if __name__ == "__main__":
    typer.run(main)
