"""Pairs of similar names that do, or do not, denote the same entity."""

import gzip
import json
import lzma
import random
import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations
from pathlib import Path
from urllib.parse import unquote

from rapidfuzz.distance import OSA

from onoma.linking.name_matching import normalize_name
from onoma.linking.softmax_ranker import hash_word

NamePair = tuple[str, str, str]
"""A mention, the name of an entry, and their label."""
MAX_PAIR_COUNT = 300


def compute_name_key(name: str) -> str:
    """Return a name's normalized words, joined by spaces."""
    return " ".join(normalize_name(name))


def find_neighbors(names: Iterable[str]) -> list[tuple[str, str]]:
    """Return the ordered pairs of names whose normalized forms are one edit apart."""
    originals, buckets = {compute_name_key(name): name for name in names}, defaultdict(set)
    for name in originals:
        for index in range(len(name) + 1):
            buckets[name[:index] + name[index + 1 :]].add(name)
    pairs = {pair for bucket in buckets.values() for pair in permutations(bucket, 2)}
    return sorted((originals[a], originals[b]) for a, b in pairs if OSA.distance(a, b) == 1)


def read_titles(data: Path) -> dict[str, str]:
    """Return the predicted label of each Wikipedia title among AIDA's candidates."""
    labels = {}
    for path in sorted((data / "entity-linking/pprforned").glob("*.tsv.xz")):
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            for line in lines:
                if line.startswith("CANDIDATE"):
                    title = line.partition("/wiki/")[2].partition("\t")[0]
                    label = line.partition("predictedType:")[2][:3]
                    labels[unquote(title).replace("_", " ")] = label.replace("GPE", "LOC")
    return {title: label for title, label in labels.items() if not re.search(r"[(,\d\\]", title)}


def add_typo(name: str, edit: str, rng: random.Random) -> str:
    """Apply one edit at a random letter of `name`, other than the first of a word."""
    index = rng.choice([match.start() for match in re.finditer(r"(?<=\w)\w", name)])
    before, letter, after = name[:index], name[index], name[index + 1 :]
    other = rng.choice(string.ascii_lowercase.replace(letter, ""))
    return {
        "transposed": before[:-1] + letter + before[-1] + after,
        "doubled": before + letter * 2 + after,
        "missing": before + after,
        "replaced at random": before + other + after,
    }[edit]


def build_name_pairs(data: Path, part: str) -> Iterator[tuple[str, bool, list[NamePair]]]:
    """Yield each kind's description, whether it should link, and a sample of its pairs.

    A hash of the entry's name assigns each pair to "dev" or "test".
    """
    rng, labels = random.Random(0), read_titles(data)

    def sample_pairs(pairs: Iterable[NamePair]) -> list[NamePair]:
        kept = [pair for pair in pairs if hash_word(pair[1]) % 2 == (part == "test")]
        return rng.sample(kept, min(len(kept), MAX_PAIR_COUNT))

    def read_text(path: str) -> str:
        return gzip.decompress((data / path).read_bytes()).decode("utf-8", "replace")

    people = [x.split() for x in labels if labels[x] == "PER" and re.fullmatch(r"\w{3,} \w{3,}", x)]
    given_names = json.loads(read_text("gazetteers/skweak/first_names.json.gz"))
    surnames = read_text("gazetteers/freebase/people.person.lastnames.txt.gz").title().split("\n")
    surnames = [x for x in rng.sample(surnames, 60_000) if x.isalpha()]
    different = {
        "Another given name, one edit away": [
            (f"{a} {(last := rng.choice(people)[1])}", f"{b} {last}", "PER")
            for a, b in find_neighbors(given_names)
        ],
        "Another surname, one edit away": [
            (f"{(first := rng.choice(people)[0])} {a}", f"{first} {b}", "PER")
            for a, b in find_neighbors(surnames)
        ],
        "Jr. for Sr.": [(f"{a} {b} Jr.", f"{a} {b} Sr.", "PER") for a, b in people],
        "Another middle initial": [(f"{a} K. {b}", f"{a} L. {b}", "PER") for a, b in people],
    }
    for label in ("PER", "LOC", "ORG"):
        neighbors = find_neighbors(x for x in labels if labels[x] == label)
        different[f"Another article's title, {label}"] = [(a, b, label) for a, b in neighbors]
    for description, pairs in different.items():
        yield description, False, sample_pairs(pairs)

    names = [x for x in labels if labels[x] in ("PER", "LOC", "ORG") and re.search(r"\w{3}", x)]
    redirects = json.loads(read_text("entity-linking/spel/aida_canonical_redirects.json.gz"))
    redirects = {a.replace("_", " "): b.replace("_", " ") for a, b in redirects.items()}
    same = {
        f"A letter {edit}": [(add_typo(x, edit, rng), x, labels[x]) for x in names]
        for edit in ("transposed", "doubled", "missing", "replaced at random")
    }
    same["No accents"] = [
        (re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", x)), x, labels[x])
        for x in names
        if not unicodedata.is_normalized("NFD", x)
    ]
    same["An initial"] = [(f"{a[0]}. {b}", f"{a} {b}", "PER") for a, b in people]
    same["Surname first"] = [(f"{b}, {a}", f"{a} {b}", "PER") for a, b in people]
    same["A Wikipedia redirect, one edit away"] = [
        (a, b, labels[b])
        for a, b in redirects.items()
        if labels.get(b) in ("PER", "LOC", "ORG")
        and OSA.distance(compute_name_key(a), compute_name_key(b)) == 1
    ]
    for description, pairs in same.items():
        yield description, True, sample_pairs(pairs)
