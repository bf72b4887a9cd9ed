"""Rebuild the teacher and the multilingual model. The default durations are for one H100 GPU.

python -m model_building.multilingual.build DATA TEST_SETS OUTPUT
"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from model_building.distillation.batches import Sampler
from model_building.distillation.student import (
    load_checkpoint,
    quantize_student,
    save_checkpoint,
    train_student,
)
from model_building.en.validation import calibrate_student, format_dev_scores
from model_building.multilingual.dev_data import read_dev_docs
from model_building.multilingual.scripts import SCRIPTS
from model_building.multilingual.train import create_network, create_sampler
from model_building.teacher.build import ENCODER, build_teacher_labels
from onoma.taggers.registry import create_tagger

logger = logging.getLogger(__name__)


def export_model(checkpoint: Path, sampler: Sampler, dev_directory: Path, output: Path) -> None:
    """Quantize `checkpoint`, calibrate its scores on the dev data, and save it to `output`."""
    model = quantize_student(load_checkpoint(checkpoint), sampler)
    model.settings |= {"split_hangul": True, "scripts": SCRIPTS}
    dev_docs = read_dev_docs(dev_directory)
    model = calibrate_student(create_tagger(model), dev_docs).to_model()
    del model.settings["match_expressions"]  # Those rules are for English dates and amounts.
    tagger = create_tagger(model)
    logger.info("dev F1: %s", format_dev_scores(tagger, dev_docs))
    tagger.save(output)


def build_model(
    data_directory: Annotated[Path, typer.Argument(help="The corpora.")],
    test_directory: Annotated[Path, typer.Argument(help="JSONL files whose text is excluded.")],
    output_directory: Annotated[Path, typer.Argument(help="Where the model is saved.")],
    work_directory: Annotated[
        Path, typer.Option(help="Finished stages, which a rerun skips.")
    ] = Path("build/multilingual"),
    encoder: Annotated[str, typer.Option(help="An XLM-R model's name or directory.")] = ENCODER,
    teacher_seconds: float = 290,
    student_seconds: float = 670,
) -> None:
    """Train the teacher, label text with it, and distill, quantize and calibrate the student."""
    build_teacher_labels(data_directory, test_directory, work_directory, encoder, teacher_seconds)
    shard_paths = sorted(work_directory.glob("labeled/*.bz2"))
    # The silver shards repeat passages of the raw text.
    sampler = create_sampler([x for x in shard_paths if not x.name.startswith("en-silver")])
    if not (checkpoint := work_directory / "student.safetensors").exists():
        network = create_network(work_directory / "piece_features.safetensors")
        train_student(network, sampler, student_seconds)
        save_checkpoint(network, checkpoint)
    export_model(checkpoint, sampler, work_directory / "dev", output_directory)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    typer.run(build_model)
