"""Redaction in one call."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import TypedDict, Unpack, overload

from onoma.core.document import Doc
from onoma.core.files import PathLike
from onoma.privacy.redactor import Redactor
from onoma.taggers.base import Tagger

LABEL_LOOKAHEAD_DOCUMENTS = 100
"""How many documents are searched for the input's own labels, which `labels` may name."""


class RedactOptions(TypedDict, total=False):
    """The keyword arguments of `redact`."""

    style: str | None
    labels: str | Collection[str] | None
    policy: str
    keep: str | Collection[str]
    mapping: PathLike | None


@overload
def redact(texts: str, tagger: Tagger | None = None, **options: Unpack[RedactOptions]) -> str: ...  # type: ignore[overload-overlap]
@overload
def redact(texts: Doc, tagger: Tagger | None = None, **options: Unpack[RedactOptions]) -> Doc: ...
@overload
def redact(
    texts: Iterable[str | Doc], tagger: Tagger | None = None, **options: Unpack[RedactOptions]
) -> Iterator[Doc]: ...
def redact(
    texts: str | Doc | Iterable[str | Doc],
    tagger: Tagger | None = None,
    *,
    style: str | None = None,
    labels: str | Collection[str] | None = None,
    policy: str = "all",
    keep: str | Collection[str] = (),
    mapping: PathLike | None = None,
) -> str | Doc | Iterator[Doc]:
    """Hide names, identifiers, addresses and secrets, and the entities that a document has already.

    Args:
        texts: A text, a document, or many of either.
        tagger: The tagger, to which the PII recognizers are added. Default: the bundled one.
        style: `label` gives `[PER]`, `pseudonym` `[PER-1]`, `fake` a realistic stand-in, and `mask`
            a block for each character. Default: `pseudonym` with a `mapping`, and else `label`.
        labels: The type or types to hide. Default: those of `policy`.
        policy: `all` hides every type, and `identifiers` only people and direct identifiers.
        keep: The fields to pass on unchanged. All others are redacted too.
        mapping: A file in which to record the stand-ins, so that a `Redactor` can restore them.

    Returns:
        A string for a string, a `Doc` for a `Doc`, and a lazy iterator of `Doc` for many.

    Raises:
        ConfigError: `style`, `policy` or a label is unknown, or the arguments conflict.
        InputError: `mapping` is not a valid mapping.
        OutputError: `mapping` cannot be written.
    """
    first_texts: list[str | Doc] = []
    if isinstance(texts, str | Doc):
        first_texts = [texts]
    elif labels is not None:
        remaining_texts = iter(texts)
        first_texts = list(islice(remaining_texts, LABEL_LOOKAHEAD_DOCUMENTS))
        texts = chain(first_texts, remaining_texts)
    redactor = Redactor(
        tagger,
        style=choose_style(style, mapping),
        labels=labels,
        policy=policy,
        keep=keep,
        mapping=mapping,
        reversible=False,
        input_labels=list_input_labels(first_texts),
    )
    return redactor.redact(texts)


def choose_style(style: str | None, mapping: PathLike | None) -> str:
    """Return `style`, whose default is `pseudonym` with a `mapping`, and else `label`."""
    if style is not None:
        return style
    return "label" if mapping is None else "pseudonym"


def list_input_labels(texts: Iterable[str | Doc]) -> list[str]:
    """Return the label of each entity that the documents among `texts` have."""
    return [entity.label for doc in texts if isinstance(doc, Doc) for entity in doc.entities]
