"""Conversion of other tools' offsets, such as UTF-16 units or inclusive ends, to code points."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate

from onoma.core.document import Entity, Span
from onoma.core.errors import InputError
from onoma.formats.base import InputFile
from onoma.formats.corpus.dialects import Dialect

OffsetConverter = Callable[[int], int]
"""Converts an offset into one text from one unit to another."""
QuotedSpan = tuple[Sequence[Span], str]
"""The fragments of a span, and the text that the file quotes for it, which may be empty."""
NoticeCallback = Callable[[str], None]
_ASTRAL_CHARACTER = "[\U00010000-\U0010ffff]"
_BARE_LINE_FEED = "(?<!\r)\n"


def _find_offsets(pattern: str, text: str) -> list[int]:
    return [match.start() for match in re.finditer(pattern, text)]


def _build_double_width_converter(pattern: str, text: str) -> OffsetConverter:
    """Return a converter from offsets in which each match of `pattern` counts as two units."""
    ends = [offset + i + 2 for i, offset in enumerate(_find_offsets(pattern, text))]
    return lambda offset: offset - bisect_right(ends, offset)


def build_utf16_decoder(text: str) -> OffsetConverter:
    """Return a converter from UTF-16 offsets in `text` to code points."""
    return _build_double_width_converter(_ASTRAL_CHARACTER, text)


def build_utf16_encoder(text: str) -> OffsetConverter:
    """Return a converter from code point offsets in `text` to UTF-16 units."""
    astral_offsets = _find_offsets(_ASTRAL_CHARACTER, text)
    return lambda offset: offset + bisect_left(astral_offsets, offset)


def _build_utf8_decoder(text: str) -> OffsetConverter:
    """Return a converter from byte offsets to code points. It gives -1 inside a character."""
    sizes = (len(character.encode(errors="surrogatepass")) for character in text)
    indices = {offset: index for index, offset in enumerate(accumulate(sizes, initial=0))}
    return lambda offset: indices.get(offset, -1)


def _generate_converters(text: str) -> Iterator[tuple[OffsetConverter, str]]:
    """Yield a converter for each known unit, with a notice if the unit implies a changed file."""
    yield int, ""
    yield build_utf16_decoder(text), ""
    line_end_notice = "corrected offsets that count other line ends than the text has"
    crlf_offsets = [offset - i for i, offset in enumerate(_find_offsets("\r\n", text))]
    yield lambda offset: offset + bisect_left(crlf_offsets, offset), line_end_notice
    yield _build_double_width_converter(_BARE_LINE_FEED, text), line_end_notice
    yield lambda offset: offset - 1, "corrected offsets that are too high by one, as after a BOM"
    yield _build_utf8_decoder(text), "read offsets as UTF-8 bytes, which fit the quoted text"


def _matches_quote(text: str, convert: OffsetConverter, span: QuotedSpan) -> bool:
    """Return whether the converted span is in range and covers its quote, up to white space."""
    fragments = [(convert(start), convert(end)) for start, end in span[0]]
    if not all(0 <= start <= end <= len(text) for start, end in fragments):
        return False
    quote, covered = span[1], "".join(text[start:end] for start, end in fragments)
    variants = covered, covered.replace("\n", "\\n")  # Label Studio escapes line ends in quotes.
    return not quote or "".join(quote.split()) in ("".join(variant.split()) for variant in variants)


def detect_offset_unit(
    text: str, spans: Sequence[QuotedSpan], add_notice: NoticeCallback
) -> OffsetConverter:
    """Return the converter to code points under which every span covers its quote.

    Raises:
        InputError: No known unit fits. The message has no file location.
    """
    for convert, notice in _generate_converters(text):
        if all(_matches_quote(text, convert, span) for span in spans):
            if notice:
                add_notice(notice)
            return convert
        if not any(quote for _, quote in spans):
            break
    fragments, quote = next(span for span in spans if not _matches_quote(text, int, span))
    start, end = fragments[0][0], fragments[-1][1]
    if not 0 <= start <= end <= len(text):
        cause = f"does not lie within the text of {len(text)} characters"
    else:
        cause = f"says {quote[:60]!r}, but the text there is {text[start:end][:60]!r}"
    raise InputError(
        f"the span {start}-{end} {cause}. Offsets count from 0, with the end excluded. "
        "Check that the text was not edited after it was annotated."
    )


def convert_offsets(entities: Sequence[Entity], convert: OffsetConverter) -> list[Entity]:
    """Return `entities` with converted offsets and without their quoted text."""
    return [
        Entity(convert(start), convert(end), label, "", score, meta)
        for start, end, label, _, score, meta in entities
    ]


def _are_exactly_quoted(text: str, entities: Sequence[Entity]) -> bool:
    return all(
        0 <= start < end <= len(text) and quote == text[start:end]
        for start, end, _, quote, _, _ in entities
    )


def align_quoted_entities(
    text: str, entities: list[Entity], add_notice: NoticeCallback
) -> list[Entity]:
    """Convert `entities` to code points from the unit that their quoted text implies."""
    if _are_exactly_quoted(text, entities):
        return entities
    spans = [([entity.span], entity.text) for entity in entities]
    return convert_offsets(entities, detect_offset_unit(text, spans, add_notice))


def _are_on_word_boundaries(text: str, entities: Sequence[Entity]) -> bool:
    """Return whether no entity starts or ends with white space, or inside a word."""
    return all(
        0 <= start < end <= len(text)
        and not (text[start].isspace() or text[end - 1].isspace())
        and not any(0 < i < len(text) and text[i - 1 : i + 1].isalnum() for i in (start, end))
        for start, end, _, _, _, _ in entities
    )


def _shift_ends(entities: Sequence[Entity], shift: int) -> list[Entity]:
    return [entity._replace(end=entity.end + shift) for entity in entities]


def trim_whitespace(text: str, entity: Entity) -> Entity:
    """Return `entity` without leading and trailing white space, unless it has nothing else."""
    covered = text[entity.start : entity.end]
    trimmed = covered.strip()
    if not trimmed or entity.start < 0 or entity.end > len(text):
        return entity
    start = entity.start + len(covered) - len(covered.lstrip())
    return entity._replace(start=start, end=start + len(trimmed), text=trimmed)


def _align_to_quotes(text: str, entities: list[Entity], add_notice: NoticeCallback) -> list[Entity]:
    """Apply the unit and the end convention under which every span covers its quote."""
    if _are_exactly_quoted(text, entities):
        return entities
    try:
        aligned = align_quoted_entities(text, entities, add_notice)
    except InputError as error:
        for shift in (1, -1):
            with suppress(InputError):
                aligned = align_quoted_entities(text, _shift_ends(entities, shift), add_notice)
                add_notice(f"moved end offsets by {shift:+} to fit the quoted text")
                break
        else:
            raise error from None
    return [
        trim_whitespace(text, entity)
        if original.text and original.text == original.text.strip()
        else entity
        for entity, original in zip(aligned, entities, strict=True)
    ]


def _is_misaligned(text: str, entity: Entity) -> bool:
    """Return whether `entity` is out of range, has outer white space or splits a cased word.

    In scripts without case, such as Chinese and Korean, entities often end inside a run of letters.
    """
    start, end = entity.span
    if not 0 <= start < end <= len(text) or text[start].isspace() or text[end - 1].isspace():
        return True
    pairs = (text[index - 1 : index + 1] for index in (start, end) if 0 < index < len(text))
    return any(
        all(character.islower() or character.isupper() or character.isdigit() for character in pair)
        for pair in pairs
    )


def _check_systematic_shift(
    text: str, original: list[Entity], declared: list[Entity], example: str
) -> None:
    """Raise `InputError` if an unsupported convention would put all spans on word boundaries."""
    candidates = {
        "include the end": _shift_ends(declared, 1),
        "count from 1": convert_offsets(declared, lambda offset: offset - 1),
        "count UTF-8 bytes": convert_offsets(original, _build_utf8_decoder(text)),
        "count a line end as two characters": convert_offsets(
            declared, _build_double_width_converter(_BARE_LINE_FEED, text)
        ),
    }
    for cause, candidate in candidates.items():
        if _are_on_word_boundaries(text, candidate):
            raise InputError(
                f"spans such as {example[:40]!r} split words, and would fit if the offsets were to "
                f'{cause}. Correct them, give each span its "text", or use `format=jsonl` to read '
                "them as written."
            )


def _align_to_words(
    text: str, entities: list[Entity], dialect: Dialect, add_notice: NoticeCallback
) -> list[Entity]:
    """Apply the dialect's unit and end convention, unless only another fits the words."""
    candidates = {"code point": entities}
    if not text.isascii():
        candidates["UTF-16"] = convert_offsets(entities, build_utf16_decoder(text))
    declared = candidates.get(dialect.unit, entities)
    if _are_on_word_boundaries(text, declared):
        return declared
    misaligned_texts = {
        text[entity.start : entity.end] for entity in declared if _is_misaligned(text, entity)
    }
    if not misaligned_texts and dialect.unit != "UTF-16":
        return declared
    for unit, candidate in candidates.items():
        if _are_on_word_boundaries(text, candidate):
            add_notice(
                f"read offsets as {'code points' if unit == 'code point' else 'UTF-16 units'}, "
                "which fit the words. `format=doccano` forces UTF-16, "
                "and `format=jsonl` code points"
            )
            return candidate
    inclusive = _shift_ends(declared, 1)
    is_inclusive = _are_on_word_boundaries(text, inclusive)
    if is_inclusive and dialect.end == "either":
        add_notice("read end offsets as inclusive, which fits the words")
        return inclusive
    if len(misaligned_texts) > 1:  # One span may be a deliberate part of a word.
        _check_systematic_shift(text, entities, declared, min(misaligned_texts))
    if is_inclusive and misaligned_texts:
        add_notice(
            "a span ends one character before the end of a word. End offsets must be exclusive"
        )
    elif any(
        _is_misaligned(text, trimmed) and trimmed.span != entity.span
        for entity in declared
        for trimmed in [trim_whitespace(text, entity)]
    ):
        add_notice(
            "a span has white space at one edge and splits a word. Check whether it is shifted"
        )
    return declared


def align_entities(
    text: str, entities: list[Entity], dialect: Dialect, source: InputFile, line: int
) -> list[Entity]:
    """Convert offsets to code points with an exclusive end, and verify them against `text`.

    Quoted text decides. Without any, word boundaries do, unless `source.format` is set.

    Returns:
        The distinct entities, in order.

    Raises:
        InputError: No convention fits the quotes, or the offsets are evidently shifted.
    """
    add_notice = partial(source.add_notice, line)
    if dialect.end == "inclusive":
        entities = _shift_ends(entities, 1)
    if any(entity.text for entity in entities):
        return source.deduplicate_entities(line, _align_to_quotes(text, entities, add_notice))
    if source.format == "doccano" or (source.format and dialect.is_text_external):
        entities = convert_offsets(entities, build_utf16_decoder(text))
    elif not source.format or dialect.end == "either":
        entities = _align_to_words(text, entities, dialect, add_notice)
    return source.deduplicate_entities(line, align_quoted_entities(text, entities, add_notice))
