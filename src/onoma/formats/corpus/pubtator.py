"""PubTator: a title, an abstract, and a row for each mention."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from onoma.core.document import Doc, Entity
from onoma.core.errors import InputError
from onoma.core.files import open_text_output
from onoma.formats.base import InputFile, OutputFile, check_unicode
from onoma.formats.corpus.offset_units import align_quoted_entities

_PASSAGE_LINE = re.compile(r"([^\s|]+)\|([ta])\|(.*)", re.DOTALL)
_UNLINKED_CONCEPTS = ("", "-1", "-")
_LINE_BREAK = re.compile(r"[\r\n]")


@dataclass
class _PubTatorArticle:
    line: int = 0
    """The line of the title, or 0 before the first article."""
    id: str = ""
    title: str = ""
    abstract: str = ""
    entities: list[Entity] = field(default_factory=list)

    def build_document(self, source: InputFile) -> Doc:
        text, meta = self.title, {"id": self.id}
        if self.abstract:
            text += f" {self.abstract}"
            meta["title"] = self.title
        add_notice = partial(source.add_notice, self.line)
        try:
            entities = align_quoted_entities(text, self.entities, add_notice)
        except InputError as error:
            raise source.make_error(self.line, error) from None
        entities = source.deduplicate_entities(self.line, entities)
        return Doc(text, entities, meta, origin=source.get_origin(self.line))


def _parse_mention(cells: list[str], source: InputFile) -> Entity:
    concept = cells[5].strip() if len(cells) > 5 else ""
    meta = None if concept in _UNLINKED_CONCEPTS else {"kb_id": concept}
    source.unread_counts["mentions' extra columns"] += any(map(str.strip, cells[6:]))
    return Entity(int(cells[1][:11]), int(cells[2]), cells[4], cells[3], None, meta)


def read_pubtator(source: InputFile) -> Iterator[Doc]:
    """Read a document for each article, whose text is the title, a space and the abstract."""
    article = _PubTatorArticle()
    for number, line in enumerate(source.iterate_lines(), 1):
        line = line.rstrip("\r\n")
        passage = _PASSAGE_LINE.fullmatch(line)
        cells = line.split("\t")
        has_article_id = cells[0] == article.id
        if passage and passage[2] == "t":
            if article.line:
                yield article.build_document(source)
            article = _PubTatorArticle(number, passage[1], passage[3])
        elif passage and passage[1] == article.id:
            article.abstract += f" {passage[3]}" if article.abstract else passage[3]
        elif has_article_id and len(cells) > 3 and not cells[1].isdecimal():
            source.unread_counts["relations"] += 1
        elif has_article_id and len(cells) > 4 and re.fullmatch(r"\d{1,10}", cells[2]) and cells[4]:
            article.entities.append(_parse_mention(cells, source))
        elif line.strip():
            raise source.make_error(
                number,
                f"{line[:60]!r} is not a title, an abstract, or a mention with the id above it. "
                "Write a mention as id, start, end, text and type, with tabs between.",
            )
    if article.line:
        yield article.build_document(source)


def write_pubtator(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write an article for each document. The text is all title unless `meta` names one."""
    with open_text_output(target.path) as stream:
        for number, doc in enumerate(target.track_metadata_losses(docs, "id", "title", "kb_id"), 1):
            check_unicode(doc)
            article_id = re.sub(r"[\s|]", "_", str(doc.meta.get("id", ""))) or number
            text, line_break_count = _LINE_BREAK.subn(" ", doc.text)
            target.loss_counts["line ends, which became spaces"] += line_break_count
            title = str(doc.meta.get("title", text))
            if not text[:-1].startswith(f"{title} "):
                title = text
            stream.write(f"{article_id}|t|{title}\n{article_id}|a|{text[len(title) + 1 :]}\n")
            for entity in doc.entities:
                concept = (entity.meta or {}).get("kb_id") or ""
                values = article_id, entity.start, entity.end, entity.text, entity.label, concept
                cells = (re.sub(r"[\t\r\n]", " ", str(value)) for value in values)
                stream.write("\t".join(cells) + "\n")
            stream.write("\n")
