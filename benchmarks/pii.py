"""Leaks and damage of redaction on the PII test sets, and its speed beside Presidio's analyzer."""

import json
import lzma
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import onoma
from common import DataDirectory, publish_table, read_news, read_wikipedia, take_words

TEST_SETS = "templates", "forms", "court"
POLICIES = "all", "identifiers"
QUERIES_PATH = "text-informal-en/support-banking77.jsonl.xz"
JUDGMENTS_PATH = "tab/echr_dev.json.xz"
WORD_COUNT = 40_000


def read_records(path: Path) -> list[dict]:
    """Return the records of a test set: `text`, and `sensitive` and `neutral` spans."""
    with open(path, encoding="utf-8") as lines:
        return [*map(json.loads, lines)]


def score_masked_texts(records: list[dict], masked_texts: list[str]) -> tuple[float, float]:
    """Return the fractions of sensitive spans that leak and of other words that are masked."""
    is_leaked, is_damaged = [], []
    for record, masked in zip(records, masked_texts, strict=True):
        is_annotated = bytearray(len(masked))
        for start, end, _ in record["sensitive"] + record["neutral"]:
            is_annotated[start:end] = b"\1" * (end - start)
        is_leaked += [
            any(map(str.isalnum, masked[start:end])) for start, end, _ in record["sensitive"]
        ]
        word_spans = (word.span() for word in re.finditer(r"\w+", record["text"]))
        is_damaged += [
            "█" in masked[start:end]
            for start, end in word_spans
            if not any(is_annotated[start:end])
        ]
    return sum(is_leaked) / len(is_leaked), sum(is_damaged) / len(is_damaged)


def benchmark_accuracy(test_set_directory: Path) -> None:
    """Measure leaks and damage under each policy."""
    rows = [["Set", "Leaked", "Damaged", "Leaked, `identifiers`", "Damaged, `identifiers`"]]
    tagger = onoma.load("pii")
    for name in TEST_SETS:
        records = read_records(test_set_directory / f"{name}.jsonl")
        rows.append([name])
        for policy in POLICIES:
            docs = onoma.redact(
                [record["text"] for record in records], tagger, style="mask", policy=policy
            )
            rows[-1] += map(
                "{:.1%}".format, score_masked_texts(records, [doc.text for doc in docs])
            )
    publish_table("pii.md", "accuracy", rows, is_timed=False)


def load_presidio(model_directory: Path) -> Callable[[list[str]], object]:
    """Return a function that runs Presidio's analyzer with only the NER of a spaCy model."""
    from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
    from presidio_analyzer.nlp_engine import SpacyNlpEngine

    from baselines.spacy_ner import load_ner

    engine = SpacyNlpEngine([{"lang_code": "en", "model_name": str(model_directory)}])
    engine.nlp = {"en": load_ner(model_directory)}
    analyzer = AnalyzerEngine(nlp_engine=engine)
    analyzer.registry.remove_recognizer("EmailRecognizer")  # It would download a list of domains.
    return lambda texts: BatchAnalyzerEngine(analyzer).analyze_iterator(texts, "en", batch_size=32)


def measure_words_per_second(function: Callable[[list[str]], object], texts: list[str]) -> float:
    """Warm up on every other text, and return the rate on the rest, by CPU time."""
    function(texts[::2])
    start_time = time.process_time()
    function(texts[1::2])
    return sum(len(text.split()) for text in texts[1::2]) / (time.process_time() - start_time)


def benchmark_speed(data_directory: Path, spacy_model_directory: Path) -> None:
    """Time the PII tagger, redaction and Presidio's analyzer on the same texts."""
    queries = lzma.decompress((data_directory / QUERIES_PATH).read_bytes()).splitlines()
    judgments = json.loads(lzma.decompress((data_directory / JUDGMENTS_PATH).read_bytes()))
    corpora = {
        "Bank queries": [json.loads(line)["text"] for line in queries],
        "Court judgments": [record["text"] for record in judgments],
        "News": read_news(data_directory),
        "Wikipedia": read_wikipedia(data_directory),
    }
    tagger = onoma.load("pii")
    functions = [
        lambda texts: list(tagger.pipe(texts, jobs=1)),
        lambda texts: list(onoma.redact(texts, tagger)),
        load_presidio(spacy_model_directory),
    ]
    rows = [["Words a second", "`pii` tagger", "`redact`", "Presidio", "`redact` / Presidio"]]
    for name, corpus in corpora.items():
        texts = take_words(corpus, 2 * WORD_COUNT)
        rates = [measure_words_per_second(function, texts) for function in functions]
        ratio = f"{rates[1] / rates[2]:.1f}x"
        rows.append([name, *(f"{round(rate, -2):,.0f}" for rate in rates), ratio])
    publish_table("pii.md", "speed", rows)


def main(
    data_directory: DataDirectory,
    test_sets: Annotated[
        Path | None, typer.Option(help="The directory of the PII test sets.")
    ] = None,
    spacy: Annotated[Path | None, typer.Option(help="The directory of en_core_web_sm.")] = None,
) -> None:
    """Measure accuracy if --test-sets is given, and speed if --spacy is."""
    if test_sets:
        benchmark_accuracy(test_sets)
    if spacy:
        benchmark_speed(data_directory, spacy)


if __name__ == "__main__":
    typer.run(main)
