"""Reading and scoring beside spaCy and seqeval."""

import tempfile
import warnings
from pathlib import Path

import spacy
import typer
from seqeval.metrics import classification_report, f1_score
from spacy.tokens import DocBin
from spacy.training.converters import conll_ner_to_docs

import onoma
from common import DataDirectory, publish_table, time_call


def benchmark_files(data_directory: Path, work_directory: Path) -> None:
    """Time reading and scoring beside the peers."""
    path = data_directory / "conll2003-en/train.txt"
    docs, docbin_path = onoma.read(path), work_directory / "a.spacy"
    DocBin(docs=conll_ner_to_docs(path.read_text(), n_sents=0, no_print=True)).to_disk(docbin_path)
    gold = onoma.read(data_directory / "conll2003-en/dev.txt") + docs
    predicted = list(onoma.train(docs[:100], "crf").pipe(gold))
    tags = [[tags for doc in side for tags in _encode_tags(doc)] for side in (gold, predicted)]
    cases = {
        "Read CoNLL; spaCy's converter": (
            lambda: onoma.read(path),
            lambda: list(conll_ner_to_docs(path.read_text(), n_sents=0, no_print=True)),
        ),
        "Read DocBin; spaCy's `get_docs`": (
            lambda: onoma.read(docbin_path),
            lambda: list(DocBin().from_disk(docbin_path).get_docs(spacy.blank("en").vocab)),
        ),
        "Score; seqeval's `f1_score`": (
            lambda: onoma.evaluate(gold, predicted),
            lambda: f1_score(*tags),
        ),
        "Score; seqeval's report by type": (
            lambda: onoma.evaluate(gold, predicted),
            lambda: classification_report(*tags),
        ),
    }
    rows = [["Job; peer", "onoma, s", "Peer, s", "Ratio"]]
    for name, pair in cases.items():
        onoma_seconds, peer_seconds = map(time_call, pair)
        rows.append(
            [
                name,
                f"{onoma_seconds:.3f}",
                f"{peer_seconds:.3f}",
                f"{peer_seconds / onoma_seconds:.1f}",
            ]
        )
    publish_table("speed.md", "files", rows)


def _encode_tags(doc: onoma.Doc) -> list[list[str]]:
    tags_by_offset = {
        i: ("I-", "B-")[i == entity.start] + entity.label
        for entity in doc.entities
        for i in range(*entity[:2])
    }
    return [[tags_by_offset.get(start, "O") for start, _ in sentence] for sentence in doc.sentences]


def main(data_directory: DataDirectory) -> None:
    """Run the benchmark."""
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as work_directory:
        benchmark_files(data_directory, Path(work_directory))


if __name__ == "__main__":
    typer.run(main)
