"""The time and memory of a summary, at one size and at ten times that size."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import typer

import onoma
from common import DataDirectory, publish_table, read_wikipedia, take_words
from onoma import Doc, Entity
from onoma.linking.name_matching import normalize_name_cached
from onoma.taggers.summary.writers import write_summary


def build_name_list(name_count: int) -> Doc:
    """Return one paragraph of distinct names, which has the most pairs that a text can have."""
    names = [f"Name{i:06}" for i in range(name_count)]
    stride = len(names[0]) + len(", ")
    entities = [Entity(i * stride, i * stride + len(name), "PER") for i, name in enumerate(names)]
    return Doc(", ".join(names), entities)


def measure_summary(name: str, docs: list[Doc]) -> list[str]:
    """Return a table row with the CPU time and peak allocation of summarizing `docs`."""
    normalize_name_cached.cache_clear()
    start_time = time.process_time()
    clusters = onoma.summarise(docs)
    summary_time = time.process_time()
    with tempfile.TemporaryDirectory() as directory:
        write_summary(clusters, Path(directory, "summary.html"))
    page_seconds = time.process_time() - summary_time
    normalize_name_cached.cache_clear()
    tracemalloc.start()
    onoma.summarise(docs)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [
        name,
        f"{sum(cluster.mentions for cluster in clusters):,}",
        f"{summary_time - start_time:.2f} s",
        f"{peak_bytes / 1e6:.0f} MB",
        f"{page_seconds:.2f} s",
    ]


def main(data_directory: DataDirectory) -> None:
    """Measure summaries of many documents, of one long document, and of a list of names."""
    tagger = onoma.load()
    rows = [["Input", "Mentions", "`summarise`", "Its memory", "Writing the page"]]
    for word_count in (100_000, 1_000_000):
        texts = take_words(read_wikipedia(data_directory), word_count)
        rows.append(measure_summary(f"Wikipedia, {word_count:,} words", list(tagger.pipe(texts))))
        rows.append(measure_summary("The same as one document", [tagger("".join(texts))]))
    for name_count in (5_000, 50_000):
        rows.append(measure_summary("One list of distinct names", [build_name_list(name_count)]))
    publish_table("summary.md", "scale", rows)


if __name__ == "__main__":
    typer.run(main)
