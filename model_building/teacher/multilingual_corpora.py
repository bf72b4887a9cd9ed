"""The openly licensed corpora and raw text in languages other than English."""

import lzma
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from opencc import OpenCC

from model_building.passages import LABELS, NAME_LABELS, Passage
from model_building.teacher.column_corpora import read_column_corpus

FULLY_ANNOTATED_SOURCES = ("tr-wikiner", "ja-stockmark")
"""These annotate every label that occurs in them. The others annotate `NAME_LABELS`."""
HOLDOUT_SIZE = 300
"""The sentences taken for development from the end of a corpus that has no usable dev file."""
_TAMIL_TEST_SIZE = 500
_SENTENCE_ENDS = '.!?।۔؟"”»'


def _read_splits(data: Path) -> Iterator[tuple[str, list[Passage], list[Passage]]]:
    """Yield each corpus's name, training sentences and dev sentences."""

    def hold_out(sentences: list[Passage]) -> tuple[list[Passage], list[Passage]]:
        return sentences[:-HOLDOUT_SIZE], sentences[-HOLDOUT_SIZE:]

    for path in sorted(data.glob("multilingual-ner/*/train.txt.xz")):
        name, dev_path = path.parent.name, path.with_name("dev.txt.xz")
        if name in ("ko-klue", "ja-stockmark", "th-thainer", "ru-factrueval"):
            yield name, *hold_out(read_column_corpus(path))  # KLUE's dev file is a test set
        else:
            dev = read_column_corpus(dev_path) if dev_path.exists() else []
            yield name, read_column_corpus(path), dev
    for name in ("kn-naamapadam", "ro-ronec"):
        yield name, *hold_out(read_column_corpus(data / f"multilingual-ner/{name}/dev.txt.xz"))
    for name, pattern, token_column in (
        *((f"{code}-ilner", f"ilner-{code}/{{}}.txt", 0) for code in ("hi", "ur", "or")),
        ("de-germeval", "germeval2014/{}.iob2", 0),
        ("zh-uner", "uner-zh-gsdsimp/{}.iob2", 1),
    ):
        paths = (data / pattern.format(split) for split in ("train", "dev"))
        yield name, *(read_column_corpus(path, token_column) for path in paths)
    yield "hi-hiner", *hold_out(read_column_corpus(data / "hiner-dev/dev-collapsed.conll"))
    for name, language in (("ta-multiner", "Tamil"), ("si-multiner", "Sinhala")):
        sentences = read_column_corpus(data / f"multiner-en-ta-si/Final_{language}.txt")
        sentences = [  # its MISC includes dates and numbers
            sentence._replace(spans=[span for span in sentence.spans if span[2] in NAME_LABELS])
            for sentence in sentences[:-_TAMIL_TEST_SIZE]
        ]
        yield name, *hold_out(sentences)


def read_labeled_corpora(data: Path) -> Iterator[tuple[str, list[Passage], list[Passage]]]:
    """Yield each corpus's name, its distinct training sentences, and its dev sentences."""
    for name, train, dev in _read_splits(data):
        labels = NAME_LABELS
        if name in FULLY_ANNOTATED_SOURCES:
            present = {span[2] for sentence in train for span in sentence.spans}
            labels = tuple(label for label in LABELS if label in present)
        distinct = {sentence.text: sentence for sentence in train}
        dev = [sentence for sentence in dev if sentence.text not in distinct]
        fields = {"language": name[:2], "source": name, "annotated_labels": labels}
        yield name, *([x._replace(**fields) for x in split] for split in (distinct.values(), dev))


def read_raw_text(data: Path) -> Iterator[tuple[str, list[Passage]]]:
    """Yield each language's code and its lines of unlabeled text."""
    for path in sorted(data.glob("text-multilingual/*.txt.xz")):
        language, lines = path.name[:2], lzma.decompress(path.read_bytes()).decode().split("\n")
        if language == "zh":  # most of the text is in simplified characters
            lines = [*dict.fromkeys([*lines, *map(OpenCC("s2tw").convert, lines)])]
        yield language, [Passage(line, [], language, f"{language}-text") for line in lines if line]


def join_sentences(sentences: Sequence[Passage], random: Random) -> list[Passage]:
    """Join consecutive sentences into passages with a random length limit."""
    passages: list[Passage] = []
    limit = 0
    for sentence in sentences:
        if not passages or len(passages[-1].text) + len(sentence.text) > limit:
            passages.append(sentence)
            limit = random.choice([0, 250, 500, 800])
            continue
        text, spans = passages[-1][:2]
        text += "" if text[-1] == "。" else " " if text[-1] in _SENTENCE_ENDS else "\n"
        shifted = [(a + len(text), b + len(text), *rest) for a, b, *rest in sentence.spans]
        passages[-1] = sentence._replace(text=text + sentence.text, spans=spans + shifted)
    return passages
