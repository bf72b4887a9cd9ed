"""The annotated dev data on which the student is calibrated."""

from pathlib import Path

from model_building.passages import read_passages
from model_building.teacher.sources import has_private_output
from onoma import Doc, Entity


def read_dev_docs(dev_directory: Path) -> list[Doc]:
    """Read the dev sentences of the non-English corpora that follow the model's conventions."""
    return [
        Doc(passage.text, [Entity(*span[:3]) for span in passage.spans], {"source": passage.source})
        for path in sorted(dev_directory.glob("*.bz2"))
        for passage in read_passages(path)
        if passage.language != "en" and not has_private_output(passage.source)
    ]
