"""Loading of knowledge bases and coreference models."""

import os

from onoma.core.artifact import ModelArtifact, read_artifact
from onoma.core.files import PathLike
from onoma.linking.coreference import CoreferenceResolver
from onoma.linking.kb_index import build_index
from onoma.linking.kb_reader import read_entries
from onoma.linking.linker import EntityLinker
from onoma.linking.wikipedia import is_dump, read_dump
from onoma.pretrained.catalog import COREFERENCE_MODEL_DIRECTORY
from onoma.taggers.base import Tagger
from onoma.taggers.composite.linked import LinkingTagger


def load_knowledge_base(source: PathLike, encoding: str = "utf-8") -> ModelArtifact:
    """Read a saved knowledge base index, or build one from a file.

    Args:
        source: An index directory, a file of entries, or a Wikipedia dump.
        encoding: The encoding of a file of entries.

    Raises:
        InputError: The file is missing or malformed.
        CorruptModelError: The saved index fails validation.
    """
    if os.path.isdir(source):
        return read_artifact(source)
    return build_index(read_dump(source) if is_dump(source) else read_entries(source, encoding))


def add_linking(
    tagger: Tagger, coref: bool | PathLike, kb: PathLike | None, encoding: str = "utf-8"
) -> Tagger:
    """Wrap a tagger so that it resolves coreference, links entities, or both.

    Args:
        tagger: The tagger that predicts the entities.
        coref: A coreference model's directory, True for the bundled one, or False for none.
        kb: The knowledge base, as for `load_knowledge_base`, or None for no linking.
        encoding: The encoding of the knowledge base file.
    """
    resolver = None
    if coref:
        directory = COREFERENCE_MODEL_DIRECTORY if coref is True else coref
        resolver = CoreferenceResolver(read_artifact(directory))
    linker = None if kb is None else EntityLinker(load_knowledge_base(kb, encoding))
    return LinkingTagger(tagger, resolver, linker)
