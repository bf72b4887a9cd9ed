"""The teacher's stages: prepare the corpora, train, and label text for the students."""

from pathlib import Path

from huggingface_hub import snapshot_download

from model_building.teacher.label import label_shards
from model_building.teacher.overlap import OverlapFilter
from model_building.teacher.piece_features import save_piece_features
from model_building.teacher.prepare import prepare_english, prepare_multilingual
from model_building.teacher.train import train_teacher

ENCODER = "FacebookAI/xlm-roberta-large"


def build_teacher_labels(
    data_directory: Path, test_directory: Path, work_directory: Path, encoder: str, seconds: float
) -> None:
    """Write `dev/`, `labeled/` and `piece_features.safetensors`, unless an earlier run has.

    Args:
        data_directory: The corpora.
        test_directory: JSON Lines test sets, whose text is excluded from everything.
        work_directory: Where the outputs and the intermediate shards go.
        encoder: An XLM-R model, as a directory or a Hugging Face name.
        seconds: How long to train the teacher.
    """
    if (marker := work_directory / "teacher.done").exists():
        return
    overlap = OverlapFilter.from_directory(test_directory)
    prepare_multilingual(data_directory, overlap, work_directory)
    prepare_english(data_directory, overlap, work_directory)

    if not (encoder_directory := Path(encoder)).is_dir():
        files = ["config.json", "tokenizer.json", "model.safetensors"]
        encoder_directory = Path(snapshot_download(encoder, allow_patterns=files))
    teacher = train_teacher(encoder_directory, work_directory / "train", seconds)
    save_piece_features(teacher, encoder_directory, work_directory / "piece_features.safetensors")
    paths = [x for split in ("train", "raw") for x in sorted(work_directory.glob(f"{split}/*.bz2"))]
    label_shards(
        teacher, encoder_directory, {x: work_directory / "labeled" / x.name for x in paths}
    )
    marker.touch()
