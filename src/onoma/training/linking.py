"""Training of knowledge base indexes and coreference models."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import batched

from onoma.core.artifact import read_artifact, validate_output_directory, write_artifact
from onoma.core.document import Doc, Entity
from onoma.core.errors import InputError
from onoma.core.files import PathLike
from onoma.evaluation.coreference import extract_clusters
from onoma.linking.coreference import (
    build_coreference_examples,
    fit_coreference_ranker,
    get_name_genders,
)
from onoma.linking.linker import EntityLinker
from onoma.linking.mentions import UNTYPED_LABEL
from onoma.pretrained.catalog import COREFERENCE_MODEL_DIRECTORY
from onoma.pretrained.linking import load_knowledge_base

_DOCUMENTS_PER_BATCH = 50


def build_kb(
    source: PathLike, path: PathLike, *, examples: Iterable[Doc] = (), encoding: str = "utf-8"
) -> int:
    """Build a knowledge base index and save it.

    Args:
        source: JSON Lines or a table of entries, a Wikipedia XML dump, or an index.
        path: The output directory.
        examples: Documents whose entities have a `kb_id`, on which the ranker is trained.
        encoding: The encoding of `source`.

    Returns:
        The number of entries.

    Raises:
        InputError: `source` cannot be read.
        OutputError: `path` cannot be written, or holds something other than a model.
    """
    validate_output_directory(path)
    artifact = load_knowledge_base(source, encoding)
    linker = EntityLinker(artifact)
    docs = list(examples)
    if docs:
        strict_artifact = replace(artifact, settings=artifact.settings | {"strict": True})
        artifact = EntityLinker(strict_artifact).fit_ranking(docs)
    write_artifact(artifact, path)
    return len(linker.index)


def _merge_mentions(doc: Doc) -> Doc:
    """Return `doc` with its untyped `mentions` among the entities, sorted by position."""
    mentions = [
        Entity(
            mention["start"], mention["end"], UNTYPED_LABEL, meta={"cluster": mention["cluster"]}
        )
        for mention in doc.meta.get("mentions") or ()
    ]
    entities = sorted([*doc.entities, *mentions], key=lambda entity: (entity.start, -entity.end))
    return Doc(doc.text, entities)


def train_coref(docs: Iterable[Doc], path: PathLike) -> None:
    """Train a mention ranker and save it.

    Args:
        docs: Documents whose entities, and other `mentions`, have a `cluster`.
        path: The output directory.

    Raises:
        InputError: No two mentions of a document share a cluster.
        OutputError: `path` cannot be written, or holds something other than a model.
    """
    validate_output_directory(path)
    docs = list(docs)
    if not any(map(extract_clusters, docs)):
        raise InputError('No two mentions of a text share a cluster. Give each a field "cluster".')
    genders = get_name_genders(read_artifact(COREFERENCE_MODEL_DIRECTORY))
    examples = [
        build_coreference_examples([_merge_mentions(doc) for doc in batch], genders)
        for batch in batched(docs, _DOCUMENTS_PER_BATCH, strict=False)
    ]
    write_artifact(fit_coreference_ranker(examples, genders, 1.0), path)
