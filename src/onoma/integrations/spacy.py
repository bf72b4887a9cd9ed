"""The spaCy component: `nlp.add_pipe("onoma")`.

Every spaCy program imports this module through the `spacy_factories` entry point. At import it
must therefore define the factory only: no extension attribute, and no further onoma module.
"""

from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import srsly
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

import onoma

SPAN_GROUP = "onoma"


def _register_score_extension() -> bool:
    """Register `Span._.score` if it is undefined, and return whether onoma may write to it."""
    if not Span.has_extension("score"):
        Span.set_extension("score", default=None)
    return all(option is None for option in Span.get_extension("score"))


class OnomaComponent:
    """Adds entities to `doc.ents`, each with a score in `span._.score`.

    An entity is expanded to spaCy's token boundaries. `doc.spans["onoma"]` has every entity,
    including overlapping ones, and its `attrs` have the exact offsets and the scores.

    Args:
        model: The argument for `onoma.load`.
        overwrite: Replace existing entities. By default they take precedence.
    """

    def __init__(self, model: str | None = None, overwrite: bool = False) -> None:
        self._model, self._overwrite = model, overwrite
        self._tagger: onoma.Tagger | None = None
        _register_score_extension()

    @property
    def tagger(self) -> onoma.Tagger:
        """The tagger. It is loaded on first use, since a saved pipeline supplies its own."""
        self._tagger = self._tagger or onoma.load(self._model)
        return self._tagger

    @tagger.setter
    def tagger(self, tagger: onoma.Tagger) -> None:
        self._tagger = tagger

    @property
    def labels(self) -> tuple[str, ...]:
        """The tagger's labels, or none until it is loaded."""
        return self._tagger.labels if self._tagger else ()

    def __call__(self, doc: Doc) -> Doc:
        """Annotate one document."""
        return self._set_annotations(doc, self.tagger(doc.text).entities)

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        """Annotate a stream of documents. The tagger sizes its own batches."""
        docs, lookahead_docs = tee(docs)
        predictions = self.tagger.pipe(doc.text for doc in lookahead_docs)
        for doc, predicted in zip(docs, predictions, strict=True):
            yield self._set_annotations(doc, predicted.entities)

    def _set_annotations(self, doc: Doc, entities: list[onoma.Entity]) -> Doc:
        spans: list[Any] = [
            doc.char_span(entity.start, entity.end, entity.label, alignment_mode="expand")
            for entity in entities
        ]
        retained_spans = () if self._overwrite else doc.ents
        retained_ranges = {(span.start, span.end) for span in retained_spans}
        is_writable = _register_score_extension()
        for span, entity in zip(spans, entities, strict=True):
            # spaCy keys extension values by offsets, so a retained entity shares this value.
            is_retained = (span.start, span.end) in retained_ranges
            if is_writable and (not is_retained or span._.score is None):
                span._.score = entity.score
            span.kb_id_ = str((entity.meta or {}).get("kb_id") or "")
        doc.spans[SPAN_GROUP] = spans
        attributes = doc.spans[SPAN_GROUP].attrs
        attributes["offsets"] = [[entity.start, entity.end] for entity in entities]
        attributes["scores"] = [entity.score for entity in entities]
        occupied_tokens = {
            index for span in retained_spans for index in range(span.start, span.end)
        }
        new_spans = [
            span for span in spans if occupied_tokens.isdisjoint(range(span.start, span.end))
        ]
        doc.ents = (*retained_spans, *filter_spans(new_spans))
        return doc

    def to_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> None:
        """Save the tagger to the directory `path`."""
        self.tagger.save(path)

    def from_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> OnomaComponent:
        """Load the tagger from the directory `path`."""
        self._tagger = onoma.load(path)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialize the tagger as a msgpack map of its model files."""
        with TemporaryDirectory() as directory:
            path = Path(directory, "model")
            self.to_disk(path)
            files = {file.name: file.read_bytes() for file in sorted(path.iterdir())}
        return srsly.msgpack_dumps(files)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> OnomaComponent:
        """Load the tagger from the output of `to_bytes`."""
        with TemporaryDirectory() as directory:
            for name, content in srsly.msgpack_loads(data).items():
                Path(directory, Path(name).name).write_bytes(content)
            return self.from_disk(directory)


@Language.factory(
    "onoma", default_config={"model": None, "overwrite": False}, assigns=["doc.ents", "doc.spans"]
)
def create_component(
    nlp: Language, name: str, model: str | None, overwrite: bool
) -> OnomaComponent:
    """Create the component. spaCy calls this with the pipe's config."""
    return OnomaComponent(model, overwrite)
