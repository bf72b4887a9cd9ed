"""In-place redaction of Markdown, which edits the source and leaves its markup."""

import re
from typing import IO

from onoma.core.files import join_lines
from onoma.formats.base import InputFile
from onoma.privacy.documents.plain_text import remove_encoded_data
from onoma.privacy.documents.plan import FileWriter, RedactionPlan, report_removal

_LINK_TARGET = r"\((?:[^()\n]|\([^()\n]{0,200}\)){0,4000}+\)"
_IMAGE = re.compile(
    rf"!\[([^\[\]\n]*+)\](?:{_LINK_TARGET}|\[[^\[\]\n]*+\])?|<(?i:img|embed|object|iframe)\b[^<>]*+>"
)
_MARKUP = re.compile(
    rf"(\]{_LINK_TARGET}|[*`~]++|[\[\]]|(?<!\w)_++|(?<!_)_++(?!\w)|\\(?=[!-/:-@_]))"
)
_TARGET_OR_ANCHOR = re.compile(r"(?<=\]\()[^\s)]++|(?<=\]: )\S++|\{#[^\s{}]++\}|<[^\s<>][^<>]*+>")


def prepare_markdown(source: InputFile, plan: RedactionPlan) -> FileWriter:
    """Prepare a file. Names are found across emphasis and links, and images are removed."""

    def remove_image(match: re.Match[str]) -> str:
        report_removal(source, "an image or embedded object")
        return match[1] or ""

    text = join_lines(source.iterate_lines(), source.name)
    text = remove_encoded_data(_IMAGE.sub(remove_image, text), source)
    pieces = _MARKUP.split(text)
    runs, markers = pieces[::2], [*pieces[1::2], ""]
    prose = plan.add_runs(runs)
    targets = {marker: plan.add_text(marker[2:-1]) for marker in markers if marker[:2] == "]("}

    def write_markdown(stream: IO[bytes]) -> None:
        output: list[str] = []
        for run, redacted_run, marker in zip(runs, prose.redact_runs(), markers, strict=True):
            if marker in targets:
                output += (redacted_run, f"]({targets[marker].redact_text()})")
            elif run and not redacted_run and output and output[-1] == marker:
                output[-1] = ""  # `Mira **Holt**` would leave an empty emphasis.
            else:
                output += (redacted_run, marker)
        hide_names = plan.known_names.hide_names
        stream.write(
            _TARGET_OR_ANCHOR.sub(lambda match: hide_names(match[0]), "".join(output)).encode()
        )

    return write_markdown
