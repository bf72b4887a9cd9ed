"""Accuracy, reading time and memory of the document formats."""

import email
import email.policy
import html
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from email.message import EmailMessage
from itertools import accumulate, batched, islice
from pathlib import Path
from typing import Annotated

import docx
import pypdfium2
import typer
from markdown_it import MarkdownIt
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph
from selectolax.lexbor import LexborHTMLParser

import onoma
from common import ONOMA_COMMAND, DataDirectory, measure_process, publish_table, read_news

ARTICLE_COUNT = 50
SENTENCES_PER_PARAGRAPH = 3
LABELS = ("PER", "ORG", "LOC")
MIN_ARTICLE_WORDS = 250


def split_paragraphs(doc: onoma.Doc) -> list[str]:
    """Return the headline, and then paragraphs of a few sentences."""
    headline, *sentences = (doc.text[tokens[0][0] : tokens[-1][1]] for tokens in doc.sentences)
    groups = batched(sentences, SENTENCES_PER_PARAGRAPH, strict=False)
    return [headline, *map(" ".join, groups)]


def format_page(paragraphs: list[str]) -> str:
    """Return a page with a style sheet, wrapped source lines, and links on capitalized words."""
    body = "\n".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs)
    body = re.sub(r"(?<= )[A-Z][a-z]{7,}", r'<a href="/topic">\g<0></a>', body)
    body = re.sub(r"([^<>\n]{70}) ", "\\1\n  ", body)
    return f"<!doctype html><html><head><style>p {{color: #222}}</style></head><body>{body}</html>"


def write_two_column_pdf(paragraphs: list[str], path: Path) -> None:
    """Write narrow columns, in which any word of seven letters can be hyphenated."""
    frames = [Frame(left, 300, 220, 450) for left in (70, 310)]
    style = ParagraphStyle("body", fontSize=11, leading=14, spaceAfter=8)
    BaseDocTemplate(str(path), pageTemplates=[PageTemplate(frames=frames)]).build(
        [
            Paragraph(
                html.escape(re.sub(r"\b([A-Za-z][a-z]{3})(?=[a-z]{3})", "\\1\xad", text)), style
            )
            for text in paragraphs
        ]
    )


def write_articles(articles: list[list[str]], directory: Path) -> dict[str, str]:
    """Write each article in each format, and return the file name pattern of each format."""
    for index, paragraphs in enumerate(articles):
        for suffix in ("txt", "md"):
            (directory / f"{index}.{suffix}").write_text("\n\n".join(paragraphs))
        (directory / f"{index}.html").write_text(format_page(paragraphs))
        document = docx.Document()
        document.core_properties.author = document.core_properties.comments = ""
        for paragraph in paragraphs:
            document.add_paragraph(paragraph)
        document.save(directory / f"{index}.docx")
        write_two_column_pdf(paragraphs, directory / f"{index}-columns.pdf")
    profile = f"-env:UserInstallation={(directory / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "pdf", *directory.glob("*.docx")],
        cwd=directory,
        check=True,
        capture_output=True,
    )
    return {
        "Text": "{}.txt",
        "HTML": "{}.html",
        "Markdown": "{}.md",
        "DOCX": "{}.docx",
        "PDF from LibreOffice": "{}.pdf",
        "PDF in two hyphenated columns": "{}-columns.pdf",
    }


def collect_entity_keys(doc: onoma.Doc) -> set[tuple[int, str, str]]:
    """Identify entities by text, label, and the number of letters before them."""
    counts = [0, *accumulate(map(str.isalpha, doc.text))]
    return {
        (counts[entity.start], " ".join(entity.text.split()), entity.label)
        for entity in doc.entities
        if entity.label in LABELS and "part" not in (entity.meta or {}).get("location", ())
    }


def benchmark_accuracy(corpus_path: Path, directory: Path) -> None:
    """Score the bundled model on the same articles in each format."""
    docs = [doc for doc in onoma.read(corpus_path) if len(doc.text.split()) >= MIN_ARTICLE_WORDS]
    docs = docs[:ARTICLE_COUNT]
    patterns = write_articles(list(map(split_paragraphs, docs)), directory)
    tagger = onoma.load()
    rows = [[f"{len(docs)} articles as", "F1"]]
    for name, pattern in patterns.items():
        match_count = total_count = 0
        for index, gold_doc in enumerate(docs):
            (doc,) = onoma.read(
                directory / pattern.format(index), "text" if name == "Text" else None
            )
            gold, predicted = collect_entity_keys(gold_doc), collect_entity_keys(tagger(doc))
            match_count += len(gold & predicted)
            total_count += len(gold) + len(predicted)
        rows.append([name, f"{200 * match_count / total_count:.1f}"])
    publish_table("documents.md", "accuracy", rows, is_timed=False)


def write_long_pdf(words: Iterator[str], page_count: int, path: Path) -> Path:
    """Write pages of 45 lines of 12 words."""
    canvas = Canvas(str(path))
    for _ in range(page_count):
        for line_index in range(45):
            canvas.drawString(50, 790 - 16 * line_index, " ".join(islice(words, 12)))
        canvas.showPage()
    canvas.save()
    return path


def iterate_words(data_directory: Path) -> Iterator[str]:
    """Yield the words of news articles that a standard PDF font can show."""
    for text in read_news(data_directory):
        yield from filter(str.isascii, text.split())


def compare_cpu_times(*functions: Callable[[], object]) -> list[float]:
    """Return the least CPU time of each function over alternating runs."""
    seconds = [float("inf")] * len(functions)
    for _ in range(7):
        for index, function in enumerate(functions):
            start_time = time.process_time()
            function()
            seconds[index] = min(seconds[index], time.process_time() - start_time)
    return seconds


def _extract_pdf(path: Path) -> list[str]:
    with pypdfium2.PdfDocument(path) as pdf:
        return [page.get_textpage().get_text_range() for page in pdf]


def _extract_html(markup: str | bytes) -> str:
    tree = LexborHTMLParser(markup)
    tree.strip_tags(["script", "style"])
    return tree.text(separator=" ")


def _extract_message(path: Path) -> list[str]:
    message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    return [message["From"], message["To"], message["Subject"], message.get_body().get_content()]


def benchmark_reading(data_directory: Path, directory: Path) -> None:
    """Time each reader beside its library's plain extraction of the text."""
    articles = list(islice(read_news(data_directory), 200))
    paragraphs = [line for text in articles for line in text.splitlines() if line.strip()]
    page_path, markdown_path = directory / "long.html", directory / "long.md"
    page_path.write_text(format_page(paragraphs))
    markdown_path.write_text("\n\n".join(map(str.strip, paragraphs)))
    pdf_path = write_long_pdf(iterate_words(data_directory), 200, directory / "long.pdf")
    (mail_directory := directory / "mail").mkdir()
    for index, text in enumerate(articles):
        message = EmailMessage()
        message["From"], message["To"] = "José Muñoz <jm@example.org>", "desk@example.org"
        message["Subject"] = f"Article {index}"
        message.set_content(text)
        (mail_directory / f"{index}.eml").write_bytes(message.as_bytes())
    cases = {
        "PDF; pypdfium2": (pdf_path, lambda: _extract_pdf(pdf_path)),
        "HTML; selectolax": (page_path, lambda: _extract_html(page_path.read_bytes())),
        "Markdown; markdown-it-py, selectolax": (
            markdown_path,
            lambda: _extract_html(MarkdownIt("js-default").render(markdown_path.read_text())),
        ),
        "E-mail; `email`": (
            mail_directory,
            lambda: list(map(_extract_message, mail_directory.iterdir())),
        ),
    }
    rows = [["Format; library", "Words", "onoma, ms", "Library, ms", "Ratio"]]
    for name, (path, extract_text) in cases.items():
        word_count = sum(len(doc.text.split()) for doc in onoma.read(path))
        seconds = compare_cpu_times(lambda path=path: onoma.read(path), extract_text)
        times = [f"{1000 * value:.1f}" for value in seconds]
        rows.append([name, f"{word_count:,}", *times, f"{seconds[0] / seconds[1]:.2f}"])
    publish_table("documents.md", "reading", rows)


def benchmark_memory(data_directory: Path, directory: Path) -> None:
    """Measure the peak memory of tagging and of redacting long PDFs."""
    rows = [["PDF pages", "File, MB", "`tag`, peak MB", "`redact`, peak MB", "Redacted file, MB"]]
    for page_count in (100, 1000):
        path = write_long_pdf(iterate_words(data_directory), page_count, directory / "pages.pdf")
        copy_path = directory / "copy.pdf"
        peaks = [
            measure_process(*ONOMA_COMMAND, command, path, "-o", output).megabytes
            for command, output in (("tag", directory / "tags.jsonl"), ("redact", copy_path))
        ]
        size, copy_size = (f"{item.stat().st_size / 1e6:.1f}" for item in (path, copy_path))
        rows.append([f"{page_count:,}", size, *(f"{peak:.0f}" for peak in peaks), copy_size])
    publish_table("documents.md", "memory", rows)


def run_benchmarks(
    data_directory: DataDirectory,
    only: Annotated[str | None, typer.Option(help="accuracy, reading or memory.")] = None,
    split: Annotated[str, typer.Option(help="The CoNLL-2003 file of the articles.")] = "test",
) -> None:
    """Write the tables of docs/documents.md. The accuracy table needs LibreOffice."""
    with tempfile.TemporaryDirectory() as directory:
        if only in (None, "accuracy") and shutil.which("soffice"):
            benchmark_accuracy(data_directory / f"conll2003-en/{split}.txt", Path(directory))
        if only in (None, "reading"):
            benchmark_reading(data_directory, Path(directory))
        if only in (None, "memory"):
            benchmark_memory(data_directory, Path(directory))


if __name__ == "__main__":
    typer.run(run_benchmarks)
