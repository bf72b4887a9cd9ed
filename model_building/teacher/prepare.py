"""Writing the teacher's training data, its dev data and the text that it labels."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import batched
from pathlib import Path
from random import Random

from model_building.passages import Passage, write_passages
from model_building.teacher import english_corpora, multilingual_corpora
from model_building.teacher.multilingual_corpora import join_sentences
from model_building.teacher.overlap import OverlapFilter

SHARD_SIZE = 4000
DEV_SIZE = 1000
SILVER_SIZE = 4000


def _write_shards(directory: Path, passages: Iterable[Passage]) -> None:
    by_source = defaultdict(list)
    for passage in passages:
        if passage.text.strip():
            by_source[passage.source].append(passage)
    for source, group in by_source.items():
        for index, shard in enumerate(batched(group, SHARD_SIZE, strict=False)):
            write_passages(directory / f"{source}.{index:02}.jsonl.bz2", shard)


def prepare_multilingual(data: Path, overlap: OverlapFilter, output_directory: Path) -> None:
    """Write the `train`, `dev` and `raw` shards of the languages other than English."""
    for name, train, dev in multilingual_corpora.read_labeled_corpora(data):
        passages = join_sentences(overlap.remove_overlapping(train), Random(name))
        _write_shards(output_directory / "train", passages)
        _write_shards(output_directory / "dev", overlap.remove_overlapping(dev)[:DEV_SIZE])
    for language, lines in multilingual_corpora.read_raw_text(data):
        passages = join_sentences(overlap.remove_overlapping(lines), Random(language))
        _write_shards(output_directory / "raw", passages)


def prepare_english(data: Path, overlap: OverlapFilter, output_directory: Path) -> None:
    """Write the English `train`, `dev` and `raw` shards."""
    labeled, few_nerd, dev, raw = (
        overlap.remove_overlapping([*read(data)])
        for read in (
            english_corpora.read_labeled_corpora,
            english_corpora.read_few_nerd,
            english_corpora.read_dev_corpora,
            english_corpora.read_raw_text,
        )
    )
    labeled += join_sentences(few_nerd, Random(0))
    labeled += english_corpora.add_silver_labels(Random(0).sample(raw, SILVER_SIZE))
    for split, passages in {"train": labeled, "dev": dev, "raw": raw}.items():
        _write_shards(output_directory / split, passages)
