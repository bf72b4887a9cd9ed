"""The table of file formats.

To support a format, write a reader or a writer and add it to a row of `FORMAT_SPECS`. Format
detection, directory listing, output checks and the command line's help derive from the table.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from onoma.core.document import Doc
from onoma.core.errors import make_unknown_name_error
from onoma.core.files import PathLike
from onoma.core.registry import Registry, RegistryEntry
from onoma.formats.base import InputFile, OutputFile, get_suffix

DocumentReader = Callable[[InputFile], Iterator[Doc]]
DocumentWriter = Callable[[Iterable[Doc], OutputFile], None]
SignatureKind = Literal["strong", "weak", "refining"]


class FormatSpec(NamedTuple):
    """How to recognize, read and write one file format.

    Attributes:
        reader: A `DocumentReader`, as "module:function" relative to `onoma.formats`.
        writer: A `DocumentWriter`, in the same notation.
        suffixes: Space-separated file suffixes that imply the format.
        input_suffixes: Further suffixes of input files, which imply nothing about an output.
        signature: A multiline regular expression that identifies the first lines of a file.
        signature_kind: A "strong" signature decides. A "weak" one yields to a delimited table,
            whose cells can contain it. A "refining" one is tested only on a file that would
            otherwise be read as csv, conll or text.
        extra: The extra that installs the libraries of the reader and the writer.
        aliases: Other accepted names of the format.
        is_binary: Whether the files are binary, so that no text format may use `suffixes`.
        refusal: For a format without a reader, the message that rejects an input file.
        redactor: The function that redacts a file in place, as "module:function" relative to
            `onoma.privacy.documents`, which loads it. These formats can also be attachments.
        media_types: Space-separated MIME types, for attachments whose names have no suffix.
    """

    reader: str | None = None
    writer: str | None = None
    suffixes: str = ""
    input_suffixes: str = ""
    signature: str | None = None
    signature_kind: SignatureKind = "strong"
    extra: str | None = None
    aliases: tuple[str, ...] = ()
    is_binary: bool = False
    refusal: str | None = None
    redactor: str | None = None
    media_types: str = ""


# The fields of a JSON record identify its tool, so all JSON formats share one reader.
_JSON_READER = "corpus.records:read_jsonl"
_OFFICE_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument"
FORMAT_SPECS = {
    "text": FormatSpec(
        "documents.plain_text:read_plain_text",
        "documents.plain_text:write_plain_text",
        input_suffixes=".txt .text .rst .log",
        aliases=("txt",),
        redactor="plain_text:prepare_plain_text",
        media_types="text/plain",
    ),
    "jsonl": FormatSpec(
        _JSON_READER,
        "corpus.span_records:write_jsonl",
        ".jsonl .ndjson .jsonlines .json .manifest",
        signature=r'\A\s*(?:\[\s*){0,2}\{\s*"|\A\s*\[\s*\[\s*"',
        aliases=("json",),
    ),
    "doccano": FormatSpec(_JSON_READER, "corpus.span_records:write_doccano"),
    "prodigy": FormatSpec(_JSON_READER, "corpus.span_records:write_prodigy"),
    "labelstudio": FormatSpec(
        _JSON_READER, "corpus.label_studio:write_label_studio", aliases=("label-studio",)
    ),
    "hf": FormatSpec(
        _JSON_READER, "corpus.token_records:write_token_records", aliases=("huggingface",)
    ),
    "conll": FormatSpec(
        "corpus.conll:read_conll", "corpus.conll:write_conll", ".conll .iob .iob2 .bio .bmes"
    ),
    "conllu": FormatSpec(
        "corpus.conllu:read_conllu",
        "corpus.conllu:write_conllu",
        ".conllu",
        signature=r"^1\t(?:[^\t\n]+\t){5}(?:\d+|_)(?:\t[^\t\n]+){2}\t(?:_|[^\t\n]+=[^\t\n]*?)\s*$",
        signature_kind="weak",
    ),
    "spacy": FormatSpec(
        "corpus.docbin:read_docbin",
        "corpus.docbin:write_docbin",
        ".spacy",
        extra="spacy",
        aliases=("docbin",),
        is_binary=True,
    ),
    "brat": FormatSpec("corpus.brat:read_brat", "corpus.brat:write_brat", ".ann"),
    "webanno": FormatSpec(
        "corpus.webanno:read_webanno",
        "corpus.webanno:write_webanno",
        signature=r"\A\s*#FORMAT=WebAnno",
    ),
    "pubtator": FormatSpec(
        "corpus.pubtator:read_pubtator",
        "corpus.pubtator:write_pubtator",
        ".pubtator",
        signature=r"\A\s*[^\s|]+\|t\|",
    ),
    "muc": FormatSpec(
        "corpus.muc:read_muc",
        "corpus.muc:write_muc",
        ".sgml .sgm .muc",
        signature=r"(?i)<(?:b_)?(?:enamex|timex|numex) [^<>]{0,99}type=|\A\s*<DOC>",
        signature_kind="weak",
        aliases=("sgml",),
    ),
    "csv": FormatSpec(
        "corpus.delimited:read_csv",
        "corpus.delimited:write_csv",
        ".csv .tsv",
        redactor="plain_text:prepare_csv",
        media_types="text/csv text/tab-separated-values",
    ),
    "csv-tokens": FormatSpec("corpus.delimited:read_csv", "corpus.delimited:write_csv_tokens"),
    "parquet": FormatSpec(
        "corpus.parquet:read_parquet",
        "corpus.parquet:write_parquet",
        ".parquet",
        extra="parquet",
        is_binary=True,
    ),
    "parquet-tokens": FormatSpec(
        "corpus.parquet:read_parquet",
        "corpus.parquet:write_parquet_tokens",
        extra="parquet",
        is_binary=True,
    ),
    # Documents. The HTML writer highlights entities, and does not reproduce an input page.
    "html": FormatSpec(
        "documents.html_page:read_html",
        "render:write_html",
        ".html .htm .xhtml",
        redactor="html_page:prepare_html",
        media_types="text/html application/xhtml+xml",
    ),
    "markdown": FormatSpec(
        "documents.markdown:read_markdown",
        input_suffixes=".md .markdown",
        aliases=("md",),
        redactor="markdown:prepare_markdown",
        media_types="text/markdown",
    ),
    "eml": FormatSpec(
        "documents.mail:read_message",
        suffixes=".eml",
        aliases=("email",),
        redactor="mail:prepare_message",
        media_types="message/rfc822",
    ),
    "mbox": FormatSpec(
        "documents.mail:read_mailbox",
        suffixes=".mbox .mbx",
        redactor="mail:prepare_mailbox",
        media_types="application/mbox",
    ),
    "pdf": FormatSpec(
        "documents.pdf:read_pdf",
        suffixes=".pdf",
        extra="documents",
        is_binary=True,
        redactor="pdf:prepare_pdf",
        media_types="application/pdf",
    ),
    "docx": FormatSpec(
        "documents.docx:read_docx",
        suffixes=".docx .docm .dotx",
        extra="documents",
        is_binary=True,
        redactor="docx:prepare_docx",
        media_types=f"{_OFFICE_MEDIA_TYPE}.wordprocessingml.document",
    ),
    "pptx": FormatSpec(
        "documents.pptx:read_pptx",
        suffixes=".pptx .pptm .ppsx",
        extra="documents",
        is_binary=True,
        redactor="pptx:prepare_pptx",
        media_types=f"{_OFFICE_MEDIA_TYPE}.presentationml.presentation",
    ),
    "xlsx": FormatSpec(
        "documents.xlsx:read_xlsx",
        suffixes=".xlsx .xlsm",
        extra="documents",
        is_binary=True,
        redactor="xlsx:prepare_xlsx",
        media_types=f"{_OFFICE_MEDIA_TYPE}.spreadsheetml.sheet",
    ),
    "xls": FormatSpec(
        "documents.xlsx:read_xlsx", suffixes=".xls .xlsb .ods", extra="documents", is_binary=True
    ),
    # Write-only formats.
    "terminal": FormatSpec(writer="render:write_terminal"),
    # Read-only formats.
    "comprehend": FormatSpec(
        "corpus.standoff:read_comprehend",
        signature=r"(?i)\A\W*File\W+(?:Line\W+)?Begin Offset\W+End Offset\W+Type\W*$",
        signature_kind="refining",
    ),
    "rasa": FormatSpec(
        "corpus.rasa:read_rasa",
        signature=r"^nlu:\s*(?:#.*\s+)*- +(?:intent|synonym|regex|lookup):",
        signature_kind="refining",
    ),
    "xmi": FormatSpec(
        "corpus.standoff:read_xmi",
        signature=r"\A\s*(?:<\?xml[^>]*>\s*)?<xmi:XMI\b",
        signature_kind="refining",
    ),
    # Formats that are only recognized, so that their suffixes are not misread or misused.
    "zip": FormatSpec(
        suffixes=".zip", is_binary=True, refusal="this is an archive. Unpack it first."
    ),
    "office": FormatSpec(
        suffixes=".doc .odt .rtf .pages .numbers .ppt .odp .msg",
        is_binary=True,
        refusal="onoma cannot read this format. Save it as .docx, .pptx, .xlsx, .eml or PDF.",
    ),
    "archive": FormatSpec(suffixes=".tar .tgz .7z .bz2 .xz .zst", is_binary=True),
    "image": FormatSpec(suffixes=".png .jpg .jpeg", is_binary=True),
    "database": FormatSpec(suffixes=".sqlite .sqlite3 .db .duckdb", is_binary=True),
    "dataframe": FormatSpec(suffixes=".arrow .feather .orc .avro .sav .dta .rds", is_binary=True),
    "weights": FormatSpec(
        suffixes=".pkl .pickle .npy .npz .h5 .onnx .pt .safetensors", is_binary=True
    ),
    "vectors": FormatSpec(suffixes=".vec"),
    "markup": FormatSpec(suffixes=".xml .xmi .tei .svg .ttl .nt .rdf .yml .yaml .toml"),
}

READERS = Registry[DocumentReader](
    "input format",
    {
        name: RegistryEntry(f"onoma.formats.{spec.reader}", spec.extra)
        for name, spec in FORMAT_SPECS.items()
        if spec.reader
    },
)
WRITERS = Registry[DocumentWriter](
    "output format",
    {
        name: RegistryEntry(f"onoma.formats.{spec.writer}", spec.extra)
        for name, spec in FORMAT_SPECS.items()
        if spec.writer
    },
)
KNOWN_SUFFIXES = {
    suffix: name for name, spec in FORMAT_SPECS.items() for suffix in spec.suffixes.split()
}
"""The name of the format that each suffix implies, whether or not it is supported."""
FORMATS_BY_SUFFIX = {suffix: name for suffix, name in KNOWN_SUFFIXES.items() if name in WRITERS}
"""The name of the output format that each suffix selects."""
DOCUMENT_FORMATS = ("html", "markdown", "eml", "mbox", "pdf", "docx", "pptx", "xlsx", "xls")
"""The formats whose text is extracted from markup or from a container."""
INPUT_FORMATS_BY_SUFFIX = {
    suffix: name
    for name in READERS
    for suffix in f"{FORMAT_SPECS[name].suffixes} {FORMAT_SPECS[name].input_suffixes}".split()
}
"""The name of the format that an input with each suffix usually has."""
_ALIASES = {alias: name for name, spec in FORMAT_SPECS.items() for alias in spec.aliases}


def find_format_spec(path: PathLike) -> FormatSpec | None:
    """Return the row of the format that the suffix of `path` implies, if there is one."""
    name = KNOWN_SUFFIXES.get(get_suffix(path))
    return FORMAT_SPECS[name] if name else None


def resolve_format_name(name: str, direction: str, choices: Iterable[str]) -> str:
    """Return the canonical name of a format.

    Args:
        name: A format's name or alias, in any letter case.
        direction: "input" or "output", for the error message.
        choices: The accepted canonical names, such as `READERS` or `WRITERS`.

    Raises:
        ConfigError: `name` is not among `choices`.
    """
    canonical_name = _ALIASES.get(name.lower(), name.lower())
    if canonical_name not in choices:
        raise make_unknown_name_error(f"{direction} format", name, choices)
    return canonical_name
