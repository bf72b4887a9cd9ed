"""Rebuild the bundled mention ranker from GAP, DocRED and raw text labeled by rules."""

import csv
import gzip
import json
from collections.abc import Iterator
from itertools import batched, islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import onoma
from model_building.en.raw_corpora import compute_shingles, read_held_out_shingles
from onoma import Doc, Entity
from onoma.core.artifact import write_artifact
from onoma.linking.coreference import (
    build_antecedent_options,
    build_coreference_examples,
    fit_coreference_ranker,
)
from onoma.linking.mentions import NOUNS, UNTYPED_LABEL, detect_mentions, extract_mention_features
from onoma.linking.softmax_ranker import hash_word_list
from onoma.pretrained.catalog import COREFERENCE_MODEL_DIRECTORY

RAW_PASSAGE_COUNT = 2500


def read_name_genders(gazetteer_directory: Path) -> dict[str, str]:
    """Return the gender of given names that are nine times as frequent for one gender."""
    frequencies = {"m": {}, "f": {}}
    for gender, name in (("m", "male"), ("f", "female")):
        for line in (
            (gazetteer_directory / f"us-census-1990/dist.{name}.first").read_text().splitlines()
        ):
            frequencies[gender][line.split()[0].lower()] = float(line.split()[1])
    with open(
        gazetteer_directory / "names-by-country/common-forenames-by-country.csv",
        encoding="utf-8-sig",
    ) as table:
        for row in csv.DictReader(table):
            if row["Romanized Name"].isalpha() and row["Gender"] in ("M", "F"):
                frequencies[row["Gender"].lower()].setdefault(row["Romanized Name"].lower(), 0.01)
    return {
        name: gender
        for gender, other in ("mf", "fm")
        for name, frequency in frequencies[gender].items()
        if frequency > 9 * frequencies[other].get(name, 0)
    }


def read_gap(path: Path) -> Iterator[tuple[Doc, int, list[tuple[int, bool]]]]:
    """Yield each passage, its pronoun's index, and its two names' indices with their labels."""
    with open(path, encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row, doc in zip(rows, onoma.load("bundled").pipe(row["Text"] for row in rows), strict=True):
        pronoun, *names = (
            Entity(offset := int(row[f"{x}-offset"]), offset + len(row[x]), label, row[x])
            for x, label in (("Pronoun", UNTYPED_LABEL), ("A", "PER"), ("B", "PER"))
        )
        annotated = [pronoun, *names]
        other_mentions = [
            entity
            for entity in detect_mentions(doc)
            if all(entity.end <= x.start or x.end <= entity.start for x in annotated)
        ]
        mentions = sorted([*other_mentions, *annotated], key=lambda entity: entity.start)
        antecedent_labels = [
            (mentions.index(entity), row[f"{x}-coref"] == "TRUE")
            for entity, x in zip(names, "AB", strict=True)
        ]
        yield Doc(doc.text, mentions), mentions.index(pronoun), antecedent_labels


def build_gap_examples(path: Path, genders: dict[str, str], is_not_held_out):
    """Yield the antecedent options of each GAP pronoun, and which of them are correct."""
    for doc, pronoun, antecedent_labels in (
        case for case in read_gap(path) if is_not_held_out(case[0].text)
    ):
        options, antecedents = build_antecedent_options(
            [doc], features := extract_mention_features([doc], genders)
        )
        correct_leaders, incorrect_leaders = (
            [features.leader[i] for i, is_antecedent in antecedent_labels if is_antecedent == x]
            for x in (True, False)
        )
        is_person = (features.label[antecedents] == hash_word_list(["PER"])) & ~np.isin(
            features.leader[antecedents], incorrect_leaders
        )
        is_correct = (
            np.isin(features.leader[antecedents], correct_leaders) if correct_leaders else is_person
        )
        is_other_pronoun = (features.category[antecedents] == features.category[pronoun]) & (
            antecedents != pronoun
        )
        is_kept = (options.groups == pronoun) & ~is_other_pronoun
        yield (
            options._replace(
                groups=options.groups[is_kept] * 0,
                sparse_features=options.sparse_features[is_kept],
                dense_features=options.dense_features[is_kept],
            ),
            is_correct[is_kept],
        )


def read_docred(path: Path) -> Iterator[Doc]:
    """Yield DocRED documents whose entities carry their `cluster`."""
    for document in json.loads(path.read_bytes()):
        words = [word for sentence in document["sents"] for word in sentence]
        starts = np.cumsum([0, *(len(word) + 1 for word in words)]).tolist()
        sentence_offsets, spans = np.cumsum([0, *map(len, document["sents"])]), {}
        for cluster, mentions in enumerate(document["vertexSet"]):
            for x in mentions:
                start, end = sentence_offsets[x["sent_id"]] + x["pos"]
                spans[starts[start], starts[end] - 1] = x["type"], "", None, {"cluster": cluster}
        yield Doc(" ".join(words), [Entity(*span, *spans[span]) for span in sorted(spans)])


def build_rule_examples(docs: list[Doc], genders: dict[str, str]):
    """Label the options of pronouns and noun phrases with at most one compatible referent."""
    docs = [Doc(doc.text, detect_mentions(doc)) for doc in docs]
    options, j = build_antecedent_options(docs, features := extract_mention_features(docs, genders))
    i, is_compatible = options.groups, np.zeros(len(j), bool)
    for pronoun, other in (("he", "f"), ("she", "m")):
        is_compatible_person = (features.label[j] == hash_word_list(["PER"])) & (
            features.gender[j] != hash_word_list([other])
        )
        is_compatible |= (features.category[i] == hash_word_list([pronoun])) & is_compatible_person
    is_near = features.sentence_index[i] - features.sentence_index[j] <= 2
    is_organization = (features.label == hash_word_list(["ORG"])) | np.isin(
        features.head, hash_word_list(NOUNS["ORG"].split())
    )
    follows_said = (features.first_word == hash_word_list(["it"])) & (
        features.previous_word == hash_word_list(["said"])
    )
    is_same_sentence_it = (follows_said | (features.first_word == hash_word_list(["its"])))[i] & (
        features.sentence_index[i] == features.sentence_index[j]
    )
    is_compatible |= is_same_sentence_it & is_organization[j]
    for label, nouns in NOUNS.items():
        is_compatible |= (
            np.isin(features.head[i], hash_word_list(nouns.split()))
            & (features.label[j] == hash_word_list([label]))
            & is_near
        )
    is_compatible &= features.is_name[i] == 0
    referent_counts = np.bincount(
        np.unique(np.column_stack([i, features.leader[j]])[is_compatible], axis=0)[:, 0],
        minlength=len(features.doc_index),
    )[i]
    is_personal = np.isin(features.category[i], hash_word_list(["he", "she"]))
    repeats = (features.category[i] == features.category[j]) & is_personal & (i != j)
    is_correct = np.where(
        referent_counts == 0, (i == j) | repeats, (referent_counts == 1) & (is_compatible | repeats)
    )
    return options, is_correct & (features.is_name[i] == 0)


def main(
    data_directory: Annotated[Path, typer.Argument(help="The directory of corpora.")],
    test_set_directory: Annotated[Path, typer.Argument(help="JSONL files whose text is excluded.")],
) -> None:
    """Train the ranker, and save it in the package."""
    genders, held_out_shingles = (
        read_name_genders(data_directory / "gazetteers"),
        read_held_out_shingles(test_set_directory),
    )

    def is_not_held_out(text: str) -> bool:
        return held_out_shingles.isdisjoint(compute_shingles(text))

    examples = [
        *build_gap_examples(data_directory / "gap/gap-development.tsv", genders, is_not_held_out)
    ]
    docred_docs = (
        doc
        for doc in read_docred(data_directory / "docred/docred_test.json")
        if is_not_held_out(doc.text)
    )
    examples += [
        build_coreference_examples(batch, genders)
        for batch in batched(docred_docs, 100, strict=False)
    ]
    with (
        gzip.open(data_directory / "text-news-en/oanc-slate-0.jsonl.gz") as slate,
        gzip.open(data_directory / "text-news-en/wikinews-0.jsonl.gz") as news,
    ):
        raw = (
            json.loads(line)["text"][:1500]
            for pair in zip(slate, news, strict=False)
            for line in pair
        )
        tagged = onoma.load("bundled").pipe(islice(filter(is_not_held_out, raw), RAW_PASSAGE_COUNT))
        examples += [
            build_rule_examples(list(batch), genders)
            for batch in batched(tagged, 100, strict=False)
        ]
    write_artifact(fit_coreference_ranker(examples, genders, 1.5), COREFERENCE_MODEL_DIRECTORY)


if __name__ == "__main__":
    typer.run(main)
