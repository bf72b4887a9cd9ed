"""The default tagger in other languages, and the cost of choosing a model by language."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Annotated

import typer

import onoma
from common import DataDirectory, publish_table, read_news, take_words
from onoma.text.language_detection import find_non_english_spans, load_detector_weights
from tagging import NAME_LABELS, extract_cores

LANGUAGE_GROUPS = {
    "The seven Indian ones": ("bn", "hi", "kn", "mr", "ta", "te", "ur"),
    "da, de, es, it, nl, pt, sv": ("da", "de", "es", "it", "nl", "pt", "sv"),
}
SEEN_LANGUAGES = ("bn", "da", "fi", "hi", "hr", "id", "kn", "ko", "ta", "tr", "ur")
"""Another part of the test set's own corpus was trained on."""
TEXTS_PER_LANGUAGE = 300


def score_names(tagger: onoma.Tagger, gold: list[onoma.Doc]) -> float:
    """Return the F1 on PER, ORG and LOC."""
    sides = (
        [extract_cores(doc, NAME_LABELS) for doc in docs] for docs in (gold, tagger.pipe(gold))
    )
    return 100 * onoma.evaluate(*sides).f1


def benchmark_accuracy(test_sets: dict[str, list[onoma.Doc]]) -> None:
    """Publish each language's F1, with the automatic choice and with the language given."""
    taggers = onoma.load(), onoma.load("multilingual")
    scores = {
        language: [score_names(tagger, gold) for tagger in taggers]
        for language, gold in test_sets.items()
    }
    rows = [["Language", "Default", "With `--language`", "Corpus seen"]]
    for language, values in scores.items():
        is_seen = language in SEEN_LANGUAGES
        rows.append([language, *map("{:.1f}".format, values), "yes" if is_seen else ""])
    for name, languages in {f"All {len(scores)}": tuple(scores), **LANGUAGE_GROUPS}.items():
        columns = zip(*(scores[language] for language in languages), strict=True)
        rows.append([f"**{name}**", *(f"**{mean(column):.1f}**" for column in columns), ""])
    publish_table("multilingual-model.md", "accuracy", rows, is_timed=False)


def measure_cpu_seconds(pipe: Callable[[list[str]], Iterable[object]], texts: list[str]) -> float:
    """Return the CPU time that `pipe` takes for `texts`."""
    start_time = time.process_time()
    for _ in pipe(texts):
        pass
    return time.process_time() - start_time


def measure_cold_tagger(model: str, texts: list[str], warm_up_text: str) -> float:
    """Return the least CPU time of three newly loaded taggers, whose word caches are empty."""
    seconds = []
    for _ in range(3):
        tagger = onoma.load(model)
        tagger(warm_up_text)
        seconds.append(measure_cpu_seconds(partial(tagger.pipe, jobs=1), texts))
    return min(seconds)


def benchmark_speed(texts: list[str], english_texts: list[str], spacy_directory: Path) -> None:
    """Publish the speed beside spaCy, and the fraction of English time that detection takes."""
    from baselines.spacy_ner import load_ner

    spacy_seconds = measure_cpu_seconds(load_ner(spacy_directory).pipe, texts)
    speedup = spacy_seconds / measure_cold_tagger("auto", texts, "Ask Mira.\n\n서울에 갔다.")
    detect = partial(find_non_english_spans, weights=load_detector_weights())
    detection_seconds = min(measure_cpu_seconds(detect, english_texts) for _ in range(3))
    cost = detection_seconds / measure_cold_tagger("bundled", english_texts, "Ask Mira.")
    rows = [
        ["One core, CPU time", "Result"],
        ["Speed, as a multiple of spaCy's `xx_ent_wiki_sm`", f"{speedup:.1f}x"],
        ["Language detection, as a fraction of the time to tag English news", f"{cost:.1%}"],
    ]
    publish_table("multilingual-model.md", "speed", rows)


def main(
    data_directory: DataDirectory,
    test_directory: Annotated[Path, typer.Argument(help="A JSONL test set for each language.")],
    spacy: Annotated[Path | None, typer.Option(help="The directory of xx_ent_wiki_sm.")] = None,
) -> None:
    """Measure accuracy, and speed if --spacy is given."""
    test_sets = {path.stem: onoma.read(path) for path in sorted(test_directory.glob("*.jsonl"))}
    benchmark_accuracy(test_sets)
    if spacy:
        texts = [doc.text for docs in test_sets.values() for doc in docs[:TEXTS_PER_LANGUAGE]]
        benchmark_speed(texts, take_words(read_news(data_directory), 300_000), spacy)


if __name__ == "__main__":
    typer.run(main)
