"""Learning with few labels or none."""

import csv
import gzip
import json
import random
import subprocess
import sys
import time
import urllib.request
import warnings
from collections import Counter, defaultdict
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import mean, median, quantiles
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import onoma
from common import (
    BASELINES_DIRECTORY,
    ONOMA_COMMAND,
    DataDirectory,
    measure_process,
    publish_table,
    read_news,
    read_wikipedia,
    split_into_sentences,
    time_call,
    write_texts,
)
from onoma import Doc
from onoma.taggers.gazetteer import build_gazetteer
from onoma.taggers.registry import create_tagger
from onoma.text.tokenizer import tokenize
from onoma.training.active_learning.selection import select_uncertain_texts
from onoma.training.weak_supervision.bootstrap import EXPANSION_METHODS
from onoma.training.weak_supervision.candidates import CandidateMentions
from onoma.training.weak_supervision.knowitall import extract_class_instances
from onoma.training.weak_supervision.label_model import aggregate_votes
from onoma.training.weak_supervision.wordnet import classify_by_topic_signatures
from onoma.vectors.corpus import TextCorpus
from recipes import read_gazetteer_entries

NAME_LABELS = ["PER", "ORG", "LOC"]
NEW_TYPES = {
    "ncbi-disease": "Disease",
    "crossner/politics": "politicalparty",
    "crossner/music": "musicgenre",
    "crossner/science": "astronomicalobject",
    "crossner/ai": "algorithm",
}


def read_split(
    data_directory: Path, corpus: str, split: str, labels: list[str] | None = None
) -> list[Doc]:
    """Read a split of a corpus, keeping only `labels` if given."""
    docs = onoma.read(next((data_directory / corpus).glob(f"{split}.*")))
    return [
        doc.with_entities(
            [entity for entity in doc.entities if entity.label in (labels or [entity.label])]
        )
        for doc in docs
    ]


def format_f1(gold: list[Doc], predicted: object) -> str:
    """Return the F1 of a tagger or its predictions, in percent."""
    return f"{100 * onoma.evaluate(gold, predicted).f1:.1f}"


def select_seeds(docs: list[Doc], includes_acronyms: bool) -> dict[str, str]:
    """Return each type's ten most frequent names that nearly always have that type."""
    counts = Counter((entity.text, entity.label) for doc in docs for entity in doc.entities)
    uses, seeds = (
        Counter(entity.text.lower() for doc in docs for entity in doc.entities),
        defaultdict(list),
    )
    for (name, label), count in counts.most_common():
        if count > 0.8 * uses[name.lower()] and (includes_acronyms or not name.isupper()):
            seeds[label].append(name)
    return {name: label for label, names in seeds.items() for name in names[:10]}


def build_seed_tagger(seeds: dict[str, str]) -> onoma.Tagger:
    """Return a tagger that only looks up the seeds."""
    return create_tagger(build_gazetteer([*seeds], [*seeds.values()], ignore_case=True))


def benchmark_seeds(data_directory: Path, split: str, python: str) -> None:
    """Score each bootstrapping method on CoNLL-2003."""
    train, test = (
        read_split(data_directory, "conll2003-en", "train"),
        read_split(data_directory, "conll2003-en", split, NAME_LABELS),
    )
    seeds = {
        name: label for name, label in select_seeds(train, True).items() if label in NAME_LABELS
    }
    texts, rows = (
        [Doc(doc.text) for doc in train],
        [["`--method`", "F1", "`--no-pretrained`", "Seconds"]],
    )
    rows.append(["Looking the seeds up", *[format_f1(test, build_seed_tagger(seeds))] * 2, ""])
    for method in EXPANSION_METHODS:
        start_time, options = time.process_time(), {"method": method}
        taggers = [
            onoma.bootstrap(texts, seeds, pretrained=x, **options).tagger for x in (True, False)
        ]
        seconds = (time.process_time() - start_time) / 2
        rows.append(
            [f"`{method}`", *(format_f1(test, tagger) for tagger in taggers), f"{seconds:.0f}"]
        )
    publish_table("no-labels.md", "seeds", rows)


def benchmark_new_types(data_directory: Path, split: str, python: str) -> None:
    """Score bootstrapping on types outside the bundled model."""
    rows = [["Corpus", "Type", "Looking the seeds up", "`onoma bootstrap`"]]
    for corpus, label in NEW_TYPES.items():
        docs = read_split(data_directory, corpus, "train") + read_split(
            data_directory, corpus, "dev"
        ) * ("/" in corpus)
        seeds = {
            name: seed_label
            for name, seed_label in select_seeds(docs, False).items()
            if seed_label == label
        }
        tagger = onoma.bootstrap([Doc(doc.text) for doc in docs], seeds).tagger
        test = read_split(data_directory, corpus, split, [label])
        rows.append(
            [corpus, label, format_f1(test, build_seed_tagger(seeds)), format_f1(test, tagger)]
        )
    publish_table("no-labels.md", "new types", rows, is_timed=False)


def benchmark_classes(data_directory: Path, split: str, python: str) -> None:
    """Measure the precision of seeds that are found from a class name."""
    known, rows = (
        defaultdict(set),
        [["Method", "Class", "Right, of the first 15", "Of the first 100"]],
    )
    with gzip.open(
        data_directory / "gazetteers/world-cities.csv.gz", "rt", encoding="utf-8"
    ) as lines:
        for row in csv.DictReader(lines):
            known["city"].add(row["name"])
            known["country"].add(row["country"])
    known["country"] |= {
        name
        for name, kind in read_gazetteer_entries(data_directory / "gazetteers")
        if kind == "country"
    }
    predicted = extract_class_instances(
        TextCorpus(chain(read_news(data_directory), read_wikipedia(data_directory))),
        {x: x for x in known},
    )
    ranked = {
        ("KnowItAll", x): [y.name in known[x] for y in predicted if y.label == x] for x in known
    }

    train, labels = read_split(data_directory, "conll2003-en", "train"), defaultdict(Counter)
    for entity in (entity for doc in train for entity in doc.entities):
        labels[entity.text.lower()][entity.label] += 1
    nouns, texts = (
        {"person": "PER", "organization": "ORG", "location": "LOC"},
        [doc.text for doc in train],
    )
    predicted = classify_by_topic_signatures(
        CandidateMentions(texts, []), nouns, "/usr/share/wordnet"
    )
    for noun, label in nouns.items():
        label_counts = (labels[x.name.lower()] for x in predicted if x.label == label)
        ranked["WordNet", noun] = [2 * counts[label] > counts.total() for counts in label_counts]
    rows += [
        [*key, *(f"{mean(is_correct[:n]):.0%}" for n in (15, 100))]
        for key, is_correct in ranked.items()
    ]
    publish_table("no-labels.md", "classes", rows, is_timed=False)


def benchmark_translations(data_directory: Path, split: str, python: str) -> None:
    """Score taggers that are learned from parallel text."""

    def read_articles(language_code: str) -> list[Doc]:
        directory, texts = data_directory / "ntrex-parallel", defaultdict(list)
        lines = (directory / f"newstest2019-{language_code}.txt").read_text("utf-8").splitlines()
        for article, line in zip(
            (directory / "DOCUMENT_IDS.tsv").read_text().splitlines(), lines, strict=True
        ):
            texts[article].append(line)
        return [Doc("\n".join(article_lines)) for article_lines in texts.values()]

    rows = [["Corpus", "Translations", "Precision", "Recall", "F1"]]
    pairs = {"conll2003-en": ("src.eng", "ref.spa"), "conll2002-es": ("ref.spa", "src.eng")}
    for corpus, sides in (pairs | {"conll2002-nl": ("ref.nld", "ref.swa")}).items():
        tagger = onoma.bootstrap_parallel(*map(read_articles, sides)).tagger
        names = dict.fromkeys([*NAME_LABELS, "MISC"], "NAME")
        scores = onoma.evaluate(read_split(data_directory, corpus, split), tagger, label_map=names)
        figures = (f"{100 * x:.1f}" for x in (scores.precision, scores.recall, scores.f1))
        rows.append([corpus, " and ".join(side[4:] for side in sides), *figures])
    publish_table("no-labels.md", "translations", rows, is_timed=False)


def benchmark_label_model(data_directory: Path, split: str, python: str) -> None:
    """Compare the label model with skweak's."""
    train, test = (
        read_split(data_directory, "conll2003-en", x, NAME_LABELS) for x in ("train", split)
    )
    kinds = {"country": "LOC", "name": "LOC", "fortune500": "ORG", "family": "PER", "given": "PER"}
    lists, texts = defaultdict(list), [doc.text for doc in test]
    for name, kind in read_gazetteer_entries(data_directory / "gazetteers"):
        lists[kind].append(name.title() if kinds.get(kind) == "PER" else name)
    sources = [
        create_tagger(build_gazetteer(lists[x], [y] * len(lists[x]))) for x, y in kinds.items()
    ]
    seeds = select_seeds(train, True)
    sources += [onoma.bootstrap(train, seeds, pretrained=False).tagger, onoma.load()]
    sources += [onoma.train(train[:15], "crf"), onoma.train(train[15:100], "gazetteer")]
    predicted = [
        [
            [entity for entity in doc.entities if entity.label in NAME_LABELS]
            for doc in x.pipe(texts)
        ]
        for x in sources
    ]

    def build_documents(entities: list) -> list[Doc]:
        return [
            Doc(a, [onoma.Entity(*entity[:3]) for entity in b])
            for a, b in zip(texts, entities, strict=True)
        ]

    rows = [["Labels from", "F1", "Seconds"]]
    rows.append(
        [
            "The best source alone",
            max((format_f1(test, build_documents(spans)) for spans in predicted), key=float),
            "",
        ]
    )
    with TemporaryDirectory() as directory:
        spans = [
            [[entity[:3] for entity in spans] for spans in document_spans]
            for document_spans in zip(*predicted, strict=True)
        ]
        words = [tokenize([text]) for text in texts]
        edges = [[*zip(x.starts.tolist(), x.ends.tolist(), strict=True)] for x in words]
        (path := Path(directory, "votes.json")).write_text(
            json.dumps([*zip(texts, edges, spans, strict=True)])
        )
        peer_results = json.loads(
            measure_process(
                python, BASELINES_DIRECTORY / "skweak_hmm.py", path
            ).output.splitlines()[-1]
        )
    rows += [
        [name, format_f1(test, build_documents(spans)), f"{seconds:.2f}"]
        for name, (spans, seconds) in peer_results.items()
    ]
    seconds = time_call(lambda: aggregate_votes(texts, predicted, NAME_LABELS))
    rows.append(
        [
            "`onoma label`",
            format_f1(test, build_documents(aggregate_votes(texts, predicted, NAME_LABELS))),
            f"{seconds:.2f}",
        ]
    )
    publish_table("no-labels.md", "label model", rows)


def benchmark_active_learning(data_directory: Path, split: str, python: str) -> None:
    """Compare selected sentences with twice as many random ones."""
    reported_budgets, budgets = (
        (4000, 10_000),
        (400, 800, 1400, 2000, 3000, 4000, 5500, 7000, 8500, 10_000),
    )
    rows = [
        [
            "Corpus",
            *(
                f"{x}, {n * k:,}"
                for n in reported_budgets
                for x, k in (("Chosen", 1), ("Random", 2))
            ),
        ]
    ]
    for corpus in ("conll2003-en", "conll2002-es", "ncbi-disease"):
        sentences, test = (
            split_into_sentences(onoma.read(next((data_directory / corpus).glob("train.*")))),
            read_split(data_directory, corpus, split),
        )

        def fill_to_budget(docs: list[Doc], candidates: list[Doc], tokens: int) -> list[Doc]:
            remaining = tokens - sum(len(doc.text.split()) for doc in docs)
            sizes = (remaining := remaining - len(doc.text.split()) for doc in candidates)
            return docs + [
                doc for doc, remainder in zip(candidates, sizes, strict=True) if remainder >= 0
            ]

        scores = []
        for seed in range(5):
            generator = random.Random(seed)
            pool = generator.sample(sentences, len(sentences))
            docs, training_sets = fill_to_budget([], pool, budgets[0]), []
            for tokens in budgets[1:]:
                selected_texts = {doc.text for doc in docs}
                sample = [
                    doc for doc in generator.sample(pool, 5000) if doc.text not in selected_texts
                ]
                selected_indices = select_uncertain_texts(
                    onoma.train(docs), [doc.text for doc in sample], 200
                )
                docs = fill_to_budget(docs, [sample[i] for i in selected_indices], tokens)
                training_sets += [docs, fill_to_budget([], pool, 2 * tokens)] * (
                    tokens in reported_budgets
                )
            scores.append(
                [100 * onoma.evaluate(test, onoma.train(each)).f1 for each in training_sets]
            )
        rows.append([corpus, *(f"{mean(column):.1f}" for column in zip(*scores, strict=True))])
        print(*rows[-1], flush=True)
    publish_table("annotation.md", "active", rows, is_timed=False)


def post_json(url: str, body: dict) -> dict:
    """Send `body` as JSON, and return the parsed response."""
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def benchmark_annotation_page(data_directory: Path, split: str, python: str) -> None:
    """Measure the annotation page's latency on a million sentences."""
    sentences = [
        doc.text
        for doc in split_into_sentences(onoma.read(data_directory / "conll2003-en/train.txt"))
    ]
    texts = islice((f"{text[:-2]} {i}" for i, text in enumerate(cycle(sentences))), 1_000_000)
    with TemporaryDirectory() as directory:
        path, start_time = write_texts(texts, Path(directory, "pool.jsonl")), time.perf_counter()
        command = [*ONOMA_COMMAND, "annotate", path, "--labels", "PER,ORG,LOC", "--port", "0"]
        with subprocess.Popen(command, cwd=directory, stderr=subprocess.PIPE, text=True) as server:
            address = next(line for line in server.stderr if "Serving" in line).split()[-1]
            startup_seconds, latencies = time.perf_counter() - start_time, []
            with urllib.request.urlopen(f"{address}/project") as response:
                project = json.load(response)
            project_url = f"{address}/projects/{project['id']}"
            sentence = post_json(f"{project_url}/next", {})
            for index in range(1000):
                time.sleep(0.05)
                decision = {
                    "request_id": str(index),
                    "text_key": sentence["text_key"],
                    "base_revision": sentence["revision"],
                    "action": "label",
                    "marks": sentence["suggestions"],
                }
                start_time = time.perf_counter()
                post_json(f"{project_url}/sentences/{sentence['id']}/decisions", decision)
                sentence = post_json(f"{project_url}/next", {})
                latencies.append(1000 * (time.perf_counter() - start_time))
            server.terminate()
    header = [
        "Sentences",
        "To fill the pool, s",
        "Next sentence: median, ms",
        "99th percentile, ms",
    ]
    figures = (
        f"{x:.0f}" for x in (startup_seconds, median(latencies), quantiles(latencies, n=100)[-1])
    )
    publish_table("annotation.md", "page", [header, [f"{project['counts']['total']:,}", *figures]])


SECTIONS = {
    "seeds": benchmark_seeds,
    "new_types": benchmark_new_types,
    "classes": benchmark_classes,
    "translations": benchmark_translations,
    "label_model": benchmark_label_model,
    "active": benchmark_active_learning,
    "page": benchmark_annotation_page,
}


def main(
    data_directory: DataDirectory,
    only: Annotated[str, typer.Option(help="The sections to run, separated by commas.")] = ",".join(
        SECTIONS
    ),
    split: Annotated[str, typer.Option(help="The split to score: dev while tuning.")] = "test",
    python: Annotated[str, typer.Option(help="A Python with skweak.")] = sys.executable,
) -> None:
    """Run the selected sections."""
    warnings.simplefilter("ignore")
    for name in only.split(","):
        SECTIONS[name](data_directory, split, python)


if __name__ == "__main__":
    typer.run(main)
