"""Continue the training of the bundled English model. An interrupted run resumes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import batched
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from model_building.en.augmentation import NameReplacer, split_into_segments
from model_building.en.distillation_batches import BatchSampler
from model_building.en.gold_corpora import read_dev_passages, read_training_passages
from model_building.en.label_mapping import LABELS, MISC_LABELS, NAME_LABELS
from model_building.en.raw_corpora import (
    compute_shingles,
    read_held_out_shingles,
    read_unlabeled_passages,
)
from model_building.en.spacy_transformer import SpacyTransformer
from model_building.en.teacher import CorrectionNetwork, build_document, label_passages
from model_building.en.validation import calibrate_student, format_dev_scores
from onoma import Tagger
from onoma.cli.progress import show_status
from onoma.core.artifact import ModelArtifact, read_artifact
from onoma.core.files import write_atomically
from onoma.core.progress import ProgressCallback, ProgressEvent
from onoma.modeling.nn.loop import train_steps
from onoma.modeling.scorers.convnet import ConvNetScorer
from onoma.pretrained.catalog import CATALOG, ENGLISH_MODEL
from onoma.taggers.registry import create_tagger
from onoma.text.tokenizer import tokenize
from onoma.training.neural.convnet.static_quantization import dequantize_model, quantize_model
from onoma.training.run_cache import RunCache

POOL_FRACTIONS, LEARNING_RATE, DROPOUT = (0.52, 0.25, 0.23), 1.2e-3, 0.05
"""The fractions are of the hard, the gold and the easy passages."""
SOURCE_WEIGHTS = {"wikipedia": 1, "wikinews": 1.5, "slate": 1.5}
"""The weight of each source in the uncertainty. Informal text, which is scarce, has 2."""


def run_transformer(
    passages: list[dict],
    load_transformer: Callable[[], SpacyTransformer],
    run_cache: RunCache,
    progress: ProgressCallback,
) -> Iterator:
    """Yield the passages with the transformer's spans and states, cached by shard."""
    for shard_index, shard in enumerate(batched(passages, 300, strict=False)):
        texts = [passage["text"] for passage in shard]
        if not (path := run_cache.get_checkpoint_path(texts)).exists():
            run_cache.directory.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as temporary_path:
                torch.save(
                    [(spans, torch.tensor(x)) for spans, x in load_transformer()(texts)],
                    temporary_path,
                )
        for passage, (spans, states) in zip(shard, torch.load(path), strict=True):
            yield passage | {"teacher_spans": spans, "states": states.numpy()}
        progress(ProgressEvent("passage", 300 * shard_index + len(shard), len(passages)))


def sort_by_uncertainty(passages: list[dict], artifact: ModelArtifact) -> list[dict]:
    """Sort passages by the model's uncertainty about names per character, highest first."""
    tagger = create_tagger(replace(artifact, settings=artifact.settings | {"least": 0.0}))
    labels, uncertainties = (*NAME_LABELS, "PRODUCT", "WORK"), []
    for passage, doc in zip(
        passages, tagger.pipe(passage["text"] for passage in passages), strict=True
    ):
        uncertainty = sum(max(0.9 - e.score, 0) for e in doc.entities if e.label in labels)
        uncertainties.append(
            uncertainty / (len(doc.text) + 200) * SOURCE_WEIGHTS.get(passage["source"], 2)
        )
    return [passages[i] for i in np.argsort(uncertainties)[::-1]]


def finalize_student(student: torch.nn.Module, sample: list[dict], dev: list) -> Tagger:
    """Quantize the student with scales from `sample`, and calibrate it on `dev`."""
    broader = dict.fromkeys(MISC_LABELS, "MISC")
    settings = {"labels": [*LABELS], "broader": broader}
    artifact = quantize_model(student, tokenize([passage["text"] for passage in sample]), settings)
    return calibrate_student(create_tagger(artifact), dev)


def main(
    data_directory: Annotated[Path, typer.Argument(help="The directory of corpora.")],
    test_set_directory: Annotated[Path, typer.Argument(help="JSONL files whose text is excluded.")],
    transformer_directory: Annotated[
        Path, typer.Option("--trf", help="The directory of en_core_web_trf.")
    ],
    work_directory: Annotated[
        Path, typer.Option(help="Where intermediate results are cached.")
    ] = Path("build"),
    output_directory: Path = CATALOG[ENGLISH_MODEL].directory,
    passage_count: Annotated[
        int, typer.Option(help="The size of the hard and of the easy pool.")
    ] = 16_500,
    step_count: int = 7_000,
) -> None:
    """Label passages with the teacher, train the student on them, and save it."""
    held_out_shingles, run_cache, artifact = (
        read_held_out_shingles(test_set_directory),
        RunCache(work_directory),
        read_artifact(CATALOG[ENGLISH_MODEL].directory),
    )
    raw_passages, gold_passages, dev = (
        [
            passage
            for passage in read_passages(data_directory)
            if held_out_shingles.isdisjoint(compute_shingles(passage["text"]))
        ]
        for read_passages in (read_unlabeled_passages, read_training_passages, read_dev_passages)
    )
    raw_passages, scorer, load_transformer = (
        sort_by_uncertainty(raw_passages, artifact),
        ConvNetScorer(artifact),
        cache(SpacyTransformer),
    )
    with show_status() as progress:
        hard_passages, gold_passages, dev = (
            [
                *run_transformer(
                    passages, partial(load_transformer, transformer_directory), run_cache, progress
                )
            ]
            for passages in (raw_passages[:passage_count], gold_passages, dev)
        )
        gold_passages += [
            passage for passage in gold_passages if passage["source"] == "ewt"
        ]  # the model follows its guidelines
        torch.manual_seed(0)
        (corrector := CorrectionNetwork(scorer, gold_passages)).fit(
            gold_passages, hard_passages, progress
        )

        easy_passages = raw_passages[2 * passage_count :]
        pools = [
            label_passages(passages, scorer, corrector)
            for passages in (hard_passages, gold_passages)
        ]
        pools.append(
            label_passages(easy_passages[:: len(easy_passages) // passage_count], scorer, None)
        )
        segmented_passages = (
            split_into_segments(passage["text"], passage["spans"])
            for passages in pools
            for passage in passages
        )
        sampler = BatchSampler(
            [*zip(POOL_FRACTIONS, pools, strict=True)],
            NameReplacer(segmented_passages, data_directory / "gazetteers"),
        )
        student = dequantize_model(artifact, dropout=DROPOUT)
        checkpoint = run_cache.get_checkpoint_path(
            (artifact.compute_fingerprint(), passage_count, step_count)
        )
        train_steps(
            student,
            partial(sampler.compute_loss, student),
            step_count,
            LEARNING_RATE,
            progress,
            checkpoint=checkpoint,
        )
    sample, dev = (
        [passage for x in pools for passage in x[:: len(x) // 60 + 1]],
        [*map(build_document, dev)],
    )
    tagger = finalize_student(student, sample, dev)
    print("dev F1:", format_dev_scores(tagger, dev))
    tagger.save(output_directory)


if __name__ == "__main__":
    typer.run(main)
