"""Export of an annotation project as one downloadable file."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from onoma.core.errors import OutputError
from onoma.core.tag_schemes import get_tag_scheme
from onoma.formats.annotation_project import AnnotationProject, describe_conflicts
from onoma.formats.base import OutputFile, format_counts
from onoma.formats.registry import FORMAT_SPECS, WRITERS, resolve_format_name

EXPORT_FORMATS = [name for name in WRITERS if name != "terminal"]
_SUFFIX_OVERRIDES = {
    "brat": "",  # a directory
    "csv-tokens": ".csv",
    "doccano": ".jsonl",
    "hf": ".jsonl",
    "labelstudio": ".json",
    "parquet-tokens": ".parquet",
    "prodigy": ".jsonl",
    "text": ".txt",
    "webanno": "",  # a directory
}


class ProjectExport(NamedTuple):
    """An exported file, with messages about the data that it omits."""

    filename: str
    content: bytes
    notices: list[str]


def export_project(project: AnnotationProject, format: str) -> ProjectExport:
    """Export the labeled sentences. A format with a file per document gives a ZIP archive.

    Raises:
        ConfigError: `format` is not in `EXPORT_FORMATS`.
        OutputError: No sentence is labeled, or `format` cannot store one.
    """
    format = resolve_format_name(format, "output", EXPORT_FORMATS)
    docs = project.read_documents(report_conflicts=False)
    if not docs:
        raise OutputError("No sentence is labeled yet. Accept one first.")
    suffix = _SUFFIX_OVERRIDES.get(format, FORMAT_SPECS[format].suffixes.partition(" ")[0])
    with TemporaryDirectory() as directory:
        path = Path(directory, f"labeled{suffix}")
        target = OutputFile(path, get_tag_scheme("iob2"))
        WRITERS.load(format)(docs, target)
        if path.is_dir():
            path = Path(shutil.make_archive(str(path), "zip", path))
        content = path.read_bytes()
    notices = []
    if target.loss_counts.total():
        losses = format_counts(target.loss_counts)
        notices.append(f"The {format} format cannot keep: {losses}. JSONL keeps all.")
    if conflict_count := project.count_sentences()["conflict"]:
        notices.append(describe_conflicts(conflict_count))
    return ProjectExport(path.name, content, notices)
