"""Readers of the open, unlabeled text that the teacher labels, as short passages."""

import csv
import gzip
import html
import json
import random
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

_MARKUP_RESIDUE = re.compile(r" [,.;)]|  |\(\s*[,;)]|[<>{}|]|\[\[|\"\"|^ |^[a-z,]")
"""What the removal of a link or template leaves in wiki text."""
SHINGLE_LENGTH = 8


def join_paragraphs(
    paragraphs: Iterable[str], min_words: int, max_count: int, separator: str = "\n"
) -> list[str]:
    """Join paragraphs into at most `max_count` passages, each of at least `min_words` words."""
    passages: list[list[str]] = [[]]
    word_count = 0
    for paragraph in filter(None, map(str.strip, paragraphs)):
        if word_count >= min_words:
            if len(passages) == max_count:
                break
            passages.append([])
            word_count = 0
        passages[-1].append(paragraph)
        word_count += paragraph.count(" ") + 1
    return [separator.join(passage) for passage in passages if passage]


def read_json_lines(paths: Iterable[Path]) -> Iterator[dict]:
    """Yield the records of gzipped JSON Lines files, in order of file name."""
    for path in sorted(paths):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            yield from map(json.loads, lines)


def select_intact_lines(text: str) -> list[str]:
    """Return the lines from which no link or template was removed."""
    return [
        line
        for line in html.unescape(text).split("\n")
        if line and not _MARKUP_RESIDUE.search(line)
    ]


def read_wikinews(data_directory: Path) -> Iterator[str]:
    """Yield passages of Wikinews articles, the first with its title."""
    for page in read_json_lines(data_directory.glob("text-news-en/wikinews-*")):
        if lines := select_intact_lines(page["text"]):
            yield from join_paragraphs([html.unescape(page["title"]), *lines], 170, 3)


def read_slate(data_directory: Path) -> Iterator[str]:
    """Yield passages of the Slate articles in the Open American National Corpus."""
    for page in read_json_lines(data_directory.glob("text-news-en/oanc-slate-*")):
        paragraphs = (
            " ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", page["text"])
        )
        yield from join_paragraphs(paragraphs, 150, 5, "\n\n")


def read_wikipedia(data_directory: Path) -> Iterator[str]:
    """Yield passages from the start of each Wikipedia article."""
    for path in sorted(data_directory.glob("text-wikipedia-en/*.gz")):
        dump = gzip.decompress(path.read_bytes()).decode()
        for body in re.findall(r"<doc .*?>\n.*?\n(.*?)</doc>", dump, re.DOTALL):
            yield from (
                paragraph
                for paragraph in join_paragraphs(select_intact_lines(body), 130, 3)
                if len(paragraph) > 150
            )


def read_chat(data_directory: Path) -> Iterator[str]:
    """Yield passages of Topical-Chat conversations."""
    for path in sorted(data_directory.glob("text-web-en/topical-chat/*.gz")):
        for conversation in json.loads(gzip.decompress(path.read_bytes())).values():
            yield from join_paragraphs(
                (turn["message"] for turn in conversation["content"][2:]), 100, 3
            )


def read_forum(data_directory: Path) -> Iterator[str]:
    """Yield passages of Stack Exchange posts."""
    with gzip.open(data_directory / "text-web-en/beer-stackexchange-Posts.xml.gz") as posts:
        for row in ElementTree.parse(posts).getroot():
            body = html.unescape(re.sub(r"<[^>]*>", "", row.get("Body", "")))
            yield from join_paragraphs(body.split("\n"), 60, 4)


def _join_words(words: Iterable[str]) -> str:
    text = " ".join(words).replace("``", '"').replace("''", '"')
    text = re.sub(r" (?=[.,;:!?%)\]]|n't\b|'(?:s|re|ve|ll|d|m)\b)", "", text)
    return re.sub(r"(?<=[(\[$#]) ", "", text)


def read_masc(data_directory: Path) -> Iterator[str]:
    """Yield passages of MASC's written texts."""
    with zipfile.ZipFile(data_directory / "text-web-en/masc_tagged.zip") as archive:
        for name in archive.namelist():
            if "/written/" in name and name.endswith(".txt"):
                lines = archive.read(name).decode("utf-8", "replace").split("\n")
                rows = (
                    _join_words(word.rpartition("_")[0] for word in line.split()) for line in lines
                )
                yield from join_paragraphs(rows, 110, 300)


def read_ntrex(data_directory: Path) -> Iterator[str]:
    """Yield passages of NTREX's English news."""
    text = (data_directory / "ntrex-parallel/newstest2019-src.eng.txt").read_text("utf-8")
    yield from join_paragraphs(text.split("\n"), 200, 1000, " ")


def read_gap(data_directory: Path) -> Iterator[str]:
    """Yield the Wikipedia snippets of GAP's development set."""
    with open(data_directory / "gap/gap-development.tsv", encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            if "*" not in row["Text"]:  # replaces a lost accented letter
                yield row["Text"].replace("``", '"').replace("''", '"')


_READERS = (
    read_wikinews,
    read_slate,
    read_wikipedia,
    read_chat,
    read_forum,
    read_masc,
    read_ntrex,
    read_gap,
)


def compute_shingles(text: str) -> set[tuple[str, ...]]:
    """Return every sequence of `SHINGLE_LENGTH` words in `text`, in lower case."""
    words = re.findall(r"[^\W_]+", text.lower())
    return {
        tuple(words[i : i + SHINGLE_LENGTH]) for i in range(max(len(words) - SHINGLE_LENGTH + 1, 1))
    }


def read_held_out_shingles(test_set_directory: Path) -> set[tuple[str, ...]]:
    """Return the shingles of the test sets. Text that shares one is never trained on."""
    return {
        shingle
        for path in test_set_directory.glob("*.jsonl")
        for line in path.read_bytes().splitlines()
        for shingle in compute_shingles(json.loads(line)["text"])
    }


def read_unlabeled_passages(data_directory: Path) -> list[dict[str, str]]:
    """Return all passages in a fixed random order, so that any prefix is a fair sample."""
    passages = [
        {"source": read_source.__name__.removeprefix("read_"), "text": text}
        for read_source in _READERS
        for text in dict.fromkeys(read_source(data_directory))
        if len(text) < 6000
    ]
    random.Random(0).shuffle(passages)
    return passages
