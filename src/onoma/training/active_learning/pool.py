"""Creation of an annotation project's pool of sentences and of its labels."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from onoma.core.batching import batch_documents
from onoma.core.document import Span
from onoma.core.errors import ConfigError, InputError
from onoma.core.files import PathLike
from onoma.formats.annotation_project import PROJECT_SUFFIX, AnnotationProject
from onoma.text.sentence_splitter import SentenceBoundaries
from onoma.text.tokenizer import tokenize
from onoma.text.word_hashing import hash_words
from onoma.training.data.encoded_corpus import UNKNOWN_LABEL
from onoma.training.data.preprocessing import MAX_LABELS

MAX_LABEL_LENGTH = 200


def _split_documents(texts: Iterable[str]) -> Iterator[tuple[str, list[Span]]]:
    """Yield each text with the spans of its sentences."""
    for docs in batch_documents(texts):
        tokens = tokenize([doc.text for doc in docs])
        if not len(tokens):
            continue
        boundaries = SentenceBoundaries(tokens, hash_words(tokens)[0])
        (first_tokens,) = boundaries.mark_prose_sentences_and_lines().nonzero()
        last_tokens = np.append(first_tokens[1:], len(tokens)) - 1
        sentence_offsets = first_tokens.searchsorted(tokens.token_offsets)
        text_starts = tokens.text_offsets[:-1].repeat(np.diff(sentence_offsets))
        starts = (tokens.starts[first_tokens] - text_starts).tolist()
        ends = (tokens.ends[last_tokens] - text_starts).tolist()
        spans = list(zip(starts, ends, strict=True))
        for doc, (start, end) in zip(docs, pairwise(sentence_offsets.tolist()), strict=True):
            yield doc.text, spans[start:end]


def validate_label_name(name: str) -> None:
    """Check that `name` can be the name of a label.

    Raises:
        ConfigError: `name` is blank, reserved or too long, or has a tab or a line break.
    """
    if name == UNKNOWN_LABEL:
        raise ConfigError(f"The label {name!r} is reserved. Choose another name.")
    is_one_line = name.splitlines() == [name] and "\t" not in name
    if not name.strip() or not is_one_line or len(name) > MAX_LABEL_LENGTH:
        raise ConfigError(
            f"The label {name[:40]!r} is invalid. Use 1 to {MAX_LABEL_LENGTH} characters, "
            "without tabs or line breaks."
        )


def add_validated_labels(project: AnnotationProject, names: Sequence[str]) -> None:
    """Add labels to `project`.

    Raises:
        ConfigError: A name is invalid, or the project would exceed `MAX_LABELS`.
    """
    for name in names:
        validate_label_name(name)
    if len({*project.get_labels().values(), *names}) > MAX_LABELS:
        raise ConfigError(f"A project may have at most {MAX_LABELS} labels. Use fewer.")
    project.add_labels(names)


def open_project(
    path: PathLike,
    texts: Iterable[str] | None,
    labels: Sequence[str],
    default_labels: Sequence[str] = (),
) -> AnnotationProject:
    """Open or create a project, migrate its schema, and add texts and labels to it.

    Args:
        path: The project file.
        texts: Documents to add to the pool. If None, the project must exist.
        labels: Labels to add.
        default_labels: The labels to use if neither `labels` nor the project has any.

    Raises:
        ConfigError: `path` has the wrong suffix, or the labels are invalid.
        InputError: The project is missing or unusable, or has no sentence.
    """
    if not str(path).lower().endswith(PROJECT_SUFFIX):
        raise ConfigError(
            f"{path}: a project's name must end in {PROJECT_SUFFIX}. Choose another `output`."
        )
    if texts is None and not os.path.exists(path):
        raise InputError(f"{path}: no such project. To create it, name the text to label.")
    project = AnnotationProject(path, create=texts is not None)
    project.migrate_schema()
    add_validated_labels(project, labels if labels or project.get_labels() else default_labels)
    project.add_documents(_split_documents(texts or ()))
    if not project.count_sentences()["total"]:
        raise InputError("The text has no sentence. Name other files.")
    return project
