"""Coreference, linking, the joint recipes, and a large knowledge base."""

import json
import lzma
import random
import re
import sys
import time
import warnings
from collections import defaultdict
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer

import onoma
from common import (
    ONOMA_COMMAND,
    ROOT,
    DataDirectory,
    measure_process,
    publish_table,
    read_news,
    take_words,
    time_call,
)
from name_pairs import NamePair, build_name_pairs
from onoma import Doc, Entity
from onoma.core.artifact import read_artifact, write_artifact
from onoma.linking.coreference import CoreferenceResolver
from onoma.linking.kb_index import EXACT, build_index
from onoma.linking.kb_reader import KnowledgeBaseEntry
from onoma.linking.linker import NIL_ENTRY, EntityLinker
from onoma.linking.mentions import UNTYPED_LABEL
from onoma.linking.name_matching import group_name_variants
from onoma.pretrained.catalog import COREFERENCE_MODEL_DIRECTORY
from onoma.taggers.composite.linked import link_documents

sys.path.append(str(ROOT))
from model_building.linking.coreference import read_docred, read_gap


def read_gum(data_directory: Path, split: str) -> list[Doc]:
    """Return a split of GUM, with every mention and without the mentions' types."""
    listed = (
        (data_directory / "gum/splits.md").read_text().split(f"## {split}\n")[1].partition("##")[0]
    )
    docs = []
    for path in filter(
        Path.exists,
        (data_directory / f"gum/conll/{x}.conll" for x in re.findall(r"\* (\S+)", listed)),
    ):
        text, open_starts, spans = "", defaultdict(list), {}
        for row in (
            line.split("\t") for line in path.read_text("utf-8").splitlines() if "\t" in line
        ):
            start, text = len(text), f"{text}{row[1]} "
            for opening_bracket, cluster, closing_bracket in re.findall(
                r"(\(?)[a-z]+-(\d+)[^()]*?(\)|(?=\(|$))", row[2]
            ):
                open_starts[cluster] += [start] * len(opening_bracket)
                if closing_bracket:
                    spans[open_starts[cluster].pop(), len(text) - 1] = {"cluster": int(cluster)}
        order = sorted(spans, key=lambda span: (span[0], -span[1]))
        docs.append(Doc(text, [Entity(*span, UNTYPED_LABEL, meta=spans[span]) for span in order]))
    return docs


def benchmark_coreference(data_directory: Path, split: str, spacy_model: str) -> None:
    """Score coreference on GUM, Re-DocRED and GAP."""

    def format_scores(docs: list[Doc], numbers: list[list]) -> list[str]:
        predicted = [
            doc.with_entities(
                [
                    entity.with_fields(cluster=n)
                    for entity, n in zip(doc.entities, cluster_ids, strict=True)
                ]
            )
            for doc, cluster_ids in zip(docs, numbers, strict=True)
        ]
        return [f"{100 * score.f1:.1f}" for score in onoma.evaluate_coref(docs, predicted).values()]

    bundled, rows = CoreferenceResolver(read_artifact(COREFERENCE_MODEL_DIRECTORY)), []
    with TemporaryDirectory() as directory:
        onoma.train_coref(read_gum(data_directory, "train"), directory)
        trained_resolver = CoreferenceResolver(read_artifact(directory))
    for corpus, docs, name, resolver in (
        ("GUM", read_gum(data_directory, split), "A ranker trained on GUM", trained_resolver),
        (
            "Re-DocRED",
            [*read_docred(data_directory / f"docred/{split}_revised.json")],
            "The bundled ranker",
            bundled,
        ),
    ):
        rows.append(
            [
                corpus,
                "Exact string match",
                *format_scores(docs, [[entity.text for entity in doc.entities] for doc in docs]),
            ]
        )
        rows.append(
            [
                corpus,
                "The rules alone",
                *format_scores(docs, [group_name_variants(doc.text, doc.entities) for doc in docs]),
            ]
        )
        rows.append([corpus, name, *format_scores(docs, resolver.predict_clusters(docs))])
    publish_table(
        "linking.md",
        "coreference",
        [["Corpus", "System", "MUC", "B-cubed", "CEAF", "Mean"], *rows],
        False,
    )

    cases, counts = (
        list(
            read_gap(data_directory / f"gap/gap-{'test' if split == 'test' else 'validation'}.tsv")
        ),
        defaultdict(lambda: np.zeros(2)),
    )
    for (doc, pronoun, antecedent_labels), predicted in zip(
        cases, bundled.predict_clusters([x[0] for x in cases]), strict=True
    ):
        for name, is_antecedent in antecedent_labels:
            is_predicted = predicted[name] == predicted[pronoun]
            for key in ("all", doc.entities[pronoun].text.lower() in ("he", "him", "his")):
                counts[key] += 2 * (is_predicted and is_antecedent), is_predicted + is_antecedent
    figures = [f"{100 * counts[key][0] / counts[key][1]:.1f}" for key in (True, False, "all")]
    rows = [
        ["GAP, F1", "Masculine", "Feminine", "All"],
        ["The bundled ranker", *figures],
        *PUBLISHED_GAP_ROWS,
    ]
    publish_table("linking.md", "gap", rows, False)


PUBLISHED_GAP_ROWS = [
    ["The best baseline of Webster and others (2018), with a parser", "", "", "66.9"]
]


@cache
def read_aida(data_directory: Path) -> tuple[dict[str, KnowledgeBaseEntry], dict[str, list[Doc]]]:
    """Return all candidate entries, and CoNLL-2003's documents by split.

    Entities that the candidate lists cover get a `kb_id` and shuffled `candidates`.
    """
    rows_by_title, links, splits, number, generator = {}, defaultdict(set), {}, 0, random.Random(0)
    for split in ("train", "dev", "test"):
        mentions_by_document = defaultdict(list)
        with lzma.open(
            data_directory / f"entity-linking/pprforned/aida-{split}.candidates.tsv.xz", "rt"
        ) as lines:
            for kind, *cells in (line.rstrip("\n").split("\t") for line in lines):
                row = dict(cell.split(":", 1) for cell in cells if ":" in cell)
                title = row.get("url", "").rpartition("/wiki/")[2]
                if kind == "ENTITY":
                    mention = {"kb_id": None if title == "NIL" else title, "candidates": []}
                    mentions_by_document[int(row["docId"])].append((row["origText"], mention))
                elif kind == "CANDIDATE":
                    mention["candidates"].insert(
                        generator.randint(0, len(mention["candidates"])), title
                    )
                    rows_by_title[title] = row
                    links[title].update(row["links"].split(";"))
        splits[split] = onoma.read(data_directory / f"conll2003-en/{split}.txt")
        for number, doc in enumerate(splits[split], number + 1):  # noqa: B020
            index, names = 0, ["".join(entity.text.split()) for entity in doc.entities]
            for text, mention in mentions_by_document[number]:
                if (name := "".join(text.split())) in names[index:]:
                    index = names.index(name, index) + 1
                    doc.entities[index - 1] = doc.entities[index - 1]._replace(meta=mention)
                elif mention["kb_id"]:
                    doc.meta["lost"] = doc.meta.get("lost", 0) + 1
    titles = {row["id"]: title for title, row in rows_by_title.items()}
    entries = {
        title: KnowledgeBaseEntry(
            title,
            row["name"] or title,
            {},
            row["predictedType"].replace("UNK", ""),
            title.replace("_", " "),
            float(row["inCount"]),
            tuple(titles[x] for x in sorted(links[title]) if x in titles),
        )
        for title, row in sorted(rows_by_title.items())
    }
    return entries, splits


def attach_candidates(
    docs: list[Doc], linker: EntityLinker, only_linked: bool
) -> tuple[list[Doc], list, np.ndarray]:
    """Return the untyped mentions that have candidates, the candidates, and the gold entries."""
    indices_by_id = linker.index.indices_by_id
    docs = [
        Doc(
            doc.text,
            [
                entity._replace(label="NAME")
                for entity in doc.entities
                if entity.meta and (entity.meta["kb_id"] or not only_linked)
            ],
        )
        for doc in docs
    ]
    entities = [entity for doc in docs for entity in doc.entities]
    candidate_titles = (dict.fromkeys(entity.meta["candidates"]) for entity in entities)
    candidates = [
        [(indices_by_id[x], EXACT, 0) for x in titles if x in indices_by_id]
        for titles in candidate_titles
    ]
    return (
        docs,
        candidates,
        np.array([indices_by_id.get(entity.meta["kb_id"], NIL_ENTRY) for entity in entities]),
    )


def benchmark_ranking(data_directory: Path, split: str, spacy_model: str) -> None:
    """Score candidate ranking and NIL detection on AIDA."""
    entries, splits = read_aida(data_directory)
    untrained = EntityLinker(build_index(entries.values()))
    learned = EntityLinker(
        untrained.fit_ranking(*attach_candidates(splits["train"], untrained, True)[:2])
    )
    docs, candidates, gold = attach_candidates(splits[split], untrained, True)
    total = len(gold) + sum(doc.meta.get("lost", 0) for doc in splits[split])
    predictions = {
        "The most-linked candidate": [
            max(entry_indices, key=lambda x: untrained.index.priors[x[0]])[0]
            for entry_indices in candidates
        ]
    }
    for name, linker in (
        ("With no examples", untrained),
        ("Learned from AIDA's training set", learned),
    ):
        ranked = linker.rank_candidates(docs, candidates)
        predictions[name] = ranked.entries[
            ranked._replace(
                probabilities=ranked.probabilities - (ranked.entries == NIL_ENTRY)
            ).select_best()
        ]
    rows = [
        [name, f"{100 * (gold == entry_indices).sum() / total:.1f}"]
        for name, entry_indices in predictions.items()
    ]
    publish_table("linking.md", "aida", [[f"{total:,} linked mentions", "Accuracy"], *rows], False)

    retained_titles = random.Random(0).sample(sorted(entries), len(entries) * 4 // 5)
    untrained, rows = (
        EntityLinker(build_index(entries[x] for x in retained_titles)),
        [["No match", "Precision", "Recall", "Links that are right"]],
    )
    learned = EntityLinker(
        untrained.fit_ranking(*attach_candidates(splits["train"], untrained, False)[:2])
    )
    docs, candidates, gold = attach_candidates(splits[split], untrained, False)
    for name, linker in (("With no examples", untrained), ("Learned", learned)):
        ranked = linker.rank_candidates(docs, candidates)
        is_correct, is_nil = (
            (entry_indices := ranked.entries[ranked.select_best()]) == gold,
            entry_indices == NIL_ENTRY,
        )
        rows.append(
            [
                name,
                *(
                    f"{100 * is_correct[x].mean():.1f}"
                    for x in (is_nil, gold == NIL_ENTRY, ~is_nil)
                ),
            ]
        )
    publish_table("linking.md", "no match", rows, False)


def benchmark_joint(data_directory: Path, split: str, spacy_model: str) -> None:
    """Compare the joint recipes with a pipeline of tagger and linker."""
    entries, splits = read_aida(data_directory)
    train, test = (
        [
            doc.with_entities(
                [
                    entity._replace(meta={"kb_id": (entity.meta or {}).get("kb_id")})
                    for entity in doc.entities
                ]
            )
            for doc in splits[x]
        ]
        for x in ("train", split)
    )

    def convert_links_to_labels(docs: list[Doc]) -> list[Doc]:
        return [
            doc.with_entities(
                [
                    entity._replace(label=entity.meta["kb_id"])
                    for entity in doc.entities
                    if entity.meta["kb_id"]
                ]
            )
            for doc in docs
        ]

    with TemporaryDirectory() as directory:
        write_artifact(kb := build_index(entries.values()), directory)
        taggers = {
            x: onoma.train(train, x, dev=splits["dev"], kb=directory)
            for x in ("rerank", "jerl", "joint-coref")
        }
    tagged = list(onoma.train(train, "crf", dev=splits["dev"]).pipe(test))
    pipeline = link_documents(tagged, EntityLinker(EntityLinker(kb).fit_ranking(train)))
    link_scores = onoma.evaluate(convert_links_to_labels(test), convert_links_to_labels(pipeline))
    rows = [["System", "Entities, F1", "Gain", "Links, F1", "Gain"]]
    rows.append(
        [
            "`crf`, then the linker",
            f"{100 * onoma.evaluate(test, pipeline).f1:.2f}",
            "",
            f"{100 * link_scores.f1:.2f}",
            "",
        ]
    )
    for name, tagger in taggers.items():
        rows.append([f"`{name}`"])
        for view in (list, convert_links_to_labels):
            scores = onoma.evaluate(
                view(test), view(list(tagger.pipe(test))), against=view(pipeline)
            )
            gain, (low, high) = scores.difference.gain, scores.difference.interval
            rows[-1] += [
                f"{100 * scores.f1:.2f}",
                f"{100 * gain:+.2f} ({100 * low:+.2f} to {100 * high:+.2f})",
            ]
    publish_table("linking.md", "joint", rows, False)


def benchmark_scale(data_directory: Path, split: str, spacy_model: str) -> None:
    """Measure building and using a knowledge base of a million entries."""
    import spacy

    texts, generator = take_words(read_news(data_directory), 300_000), random.Random(0)
    names = sorted(
        {
            entity.text
            for doc in onoma.load().pipe(texts)
            for entity in doc.entities
            if entity.text.istitle()
        }
    )
    words = sorted(
        {
            w
            for text in take_words(read_news(data_directory), 3_000_000)
            for w in text.split()
            if w.isalpha()
        }
    )
    with TemporaryDirectory() as directory:
        with open(path := Path(directory, "kb.jsonl"), "w") as lines:
            for i in range(1_000_000):
                name, alias = (" ".join(generator.choices(words, k=n)).title() for n in (2, 3))
                entry = {
                    "id": f"Q{i}",
                    "name": names[2 * i] if 2 * i < len(names) else name,
                    "aliases": [alias],
                }
                entry |= {
                    "description": " ".join(generator.choices(words, k=10)),
                    "prior": generator.randrange(1000),
                }
                print(json.dumps(entry), file=lines)
        build_measurement = measure_process(
            *ONOMA_COMMAND, "kb", "build", path, "-o", kb := Path(directory, "kb")
        )
        tag_measurement = measure_process(
            *ONOMA_COMMAND, "tag", "--coref", "--kb", kb, "-t", texts[0]
        )
        load_seconds = time_call(lambda: EntityLinker(read_artifact(kb)))
        size = sum(file.stat().st_size for file in kb.iterdir()) / 1e6
        taggers = [onoma.load(coref=True, kb=kb) for _ in range(3)]

    def measure_words_per_second(pipe, input_texts: list[str]) -> float:
        start_time = time.process_time()
        list(pipe(input_texts))
        return sum(len(text.split()) for text in input_texts) / (time.process_time() - start_time)

    nlp = spacy.load(spacy_model, enable=["ner"])
    spacy_rate, inputs = (
        measure_words_per_second(nlp.pipe, texts[: len(texts) // 6]),
        {"articles": texts},
    )
    inputs |= {
        f"one text of {n:,} words": ["\n\n".join(take_words(texts, n))] for n in (30_000, 300_000)
    }
    rows = [
        ["A million entries", ""],
        [
            "`onoma kb build`",
            f"{build_measurement.seconds:.0f} s, {build_measurement.megabytes:.0f} MB of memory",
        ],
    ]
    rows += [
        ["The index", f"{size:.0f} MB, opens in {load_seconds:.2f} s"],
        ["`onoma tag --coref --kb`", f"{tag_measurement.megabytes:.0f} MB of memory"],
    ]
    for (name, input_texts), tagger in zip(inputs.items(), taggers, strict=True):
        onoma_rate = measure_words_per_second(
            lambda x, tagger=tagger: tagger.pipe(x, 1), input_texts
        )
        rows.append(
            [
                f"The same on {name}",
                f"{onoma_rate:,.0f} words/s, {onoma_rate / spacy_rate:.1f}x spaCy's small NER",
            ]
        )
    publish_table("linking.md", "scale", rows)


def measure_link_rate(pairs: list[NamePair], is_strict: bool) -> float:
    """Return the fraction of mentions that are linked to a knowledge base of their one entry."""
    link_count = 0
    for mention, name, label in pairs:
        model = build_index([KnowledgeBaseEntry("1", name, label=label)])
        model.settings["strict"] = is_strict
        (doc,) = link_documents(
            [Doc(mention, [Entity(0, len(mention), label)])], EntityLinker(model)
        )
        link_count += doc.entities[0].meta["kb_id"] is not None
    return link_count / len(pairs)


def benchmark_matching(data_directory: Path, split: str, spacy_model: str) -> None:
    """Measure how often name variants and different names are linked."""
    rows = [["Mention", "Should link", "Pairs", "Edit distance, % linked", "Default, % linked"]]
    for description, should_link, pairs in build_name_pairs(data_directory, split):
        rates = (f"{100 * measure_link_rate(pairs, x):.1f}" for x in (False, True))
        rows.append([description, "Yes" if should_link else "No", len(pairs), *rates])
    publish_table("linking.md", "matching", rows, False)


SECTIONS = {
    "coref": benchmark_coreference,
    "ranking": benchmark_ranking,
    "joint": benchmark_joint,
    "scale": benchmark_scale,
    "matching": benchmark_matching,
}


def main(
    data_directory: DataDirectory,
    only: Annotated[str, typer.Option(help="The sections to run, separated by commas.")] = ",".join(
        SECTIONS
    ),
    split: Annotated[str, typer.Option(help="The split to score: dev while tuning.")] = "test",
    spacy_model: Annotated[
        str, typer.Option(help="spaCy's small English model.")
    ] = "en_core_web_sm",
) -> None:
    """Run the selected sections."""
    warnings.simplefilter("ignore")
    for name in only.split(","):
        SECTIONS[name](data_directory, split, spacy_model)


if __name__ == "__main__":
    typer.run(main)
