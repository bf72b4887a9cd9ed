"""The bundled model's recall of people and cities from each region of the world."""

import csv
import gzip
import json
from collections import defaultdict
from pathlib import Path
from random import Random

import typer

import onoma
from common import DataDirectory, publish_table, split_into_sentences
from onoma import Doc, Entity
from onoma.core.files import read_lines

TRIAL_COUNT = 2000


def read_names_by_region(gazetteer_directory: Path) -> dict[str, dict[str, list[str]]]:
    """Return names by label and region, without the cities that training swapped in."""
    regions = {}
    for country in json.loads(
        gzip.decompress((gazetteer_directory / "countries.json.gz").read_bytes())
    ):
        region = country["subregion" if country["region"] == "Asia" else "region"]
        regions |= dict.fromkeys((country["cca2"], country["name"]["common"]), region)
    given_names, surnames, people, cities = (defaultdict(list) for _ in range(4))
    for kind, names in ("fore", given_names), ("sur", surnames):
        for row in csv.DictReader(
            read_lines(gazetteer_directory / f"names-by-country/common-{kind}names-by-country.csv")
        ):
            names[row["Country"]] += filter(None, [row["Romanized Name"].strip()])
    for country in sorted(given_names.keys() & surnames.keys() & regions.keys()):
        people[regions[country]] += (
            f"{given_name} {surname}"
            for given_name in given_names[country]
            for surname in surnames[country]
        )
    rows = [*csv.DictReader(read_lines(gazetteer_directory / "world-cities.csv.gz"))]
    unseen = set(sorted({row["name"] for row in rows})[1::2])
    for row in rows:
        if row["name"] in unseen and row["country"] in regions:
            cities[regions[row["country"]]].append(row["name"])
    return {"PER": people, "LOC": cities}


def measure_recall(
    templates: list[tuple[Doc, Entity]], names: list[str], tagger: onoma.Tagger
) -> str:
    """Insert random names into sentence templates, and return the percentage found."""
    random, docs = Random(0), []
    for doc, entity in random.choices(templates, k=TRIAL_COUNT):
        name = random.choice(names)
        text = doc.text[: entity.start] + name + doc.text[entity.end :]
        docs.append(Doc(text, [Entity(entity.start, entity.start + len(name), entity.label)]))
    pairs = zip(docs, tagger.pipe(docs), strict=True)
    found_count = sum(
        gold.entities[0].key in {entity.key for entity in predicted.entities}
        for gold, predicted in pairs
    )
    return f"{found_count / TRIAL_COUNT:.0%}"


def main(data_directory: DataDirectory) -> None:
    """Publish the recall for each region."""
    docs = split_into_sentences(onoma.read(data_directory / "conll2003-en/dev.txt"))
    prose = [(doc, entity) for doc in docs if doc.text.count(" ") > 14 for entity in doc.entities]
    templates = {
        "PER": [
            (doc, entity) for doc, entity in prose if entity.label == "PER" and " " in entity.text
        ],
        "LOC": [
            (doc, entity)
            for doc, entity in prose
            if entity.label == "LOC" and doc.text[: entity.start].endswith(" in ")
        ],
    }
    names, tagger = read_names_by_region(data_directory / "gazetteers"), onoma.load()
    rows = [
        [
            region,
            *(
                measure_recall(templates[label], region_names, tagger)
                if (region_names := names[label][region])
                else ""
                for label in names
            ),
        ]
        for region in sorted(names["LOC"].keys() - {"Antarctic"})
    ]
    publish_table("model.md", "regions", [["Region", "People", "Cities"], *rows], is_timed=False)


if __name__ == "__main__":
    typer.run(main)
