"""Reading column corpora in many languages as untokenized text in the model's labels."""

import lzma
import re
from collections.abc import Iterator
from pathlib import Path

from model_building.passages import LABELS, UNKNOWN_LABEL, Passage

SOURCE_LABELS = {
    "PER": "person PERSON Person PS NEP 人名",
    "ORG": "organization ORGANIZATION ORGANISATION Org OG NEO GPE_ORG "
    "法人名 政治的組織名 その他の組織名",
    "LOC": "place LOCATION PLACE GPE FAC FACILITY GPE_LOC Location LocOrg LC NEL 地名 施設名",
    "PRODUCT": "製品名",
    "EVENT": "EVT EVE イベント名",
    "WORK": "WORK_OF_ART WOA LAW",
    "NORP": "LANGUAGE",
    "NORP|PRODUCT|EVENT|WORK|O": "MISC other OTH OTHderiv PRO PROD DUC ANG NAT_REL_POL "
    "LOCderiv PERderiv ORGderiv",
    UNKNOWN_LABEL: "UNK DRV NEAR OBJ LOCpart PERpart ORGpart OTHpart",
}
"""The corpus labels that map to each model label. "A|B" allows either label."""
_LABEL_MAP = {name: label for label, names in SOURCE_LABELS.items() for name in names.split()}
_LABEL_MAP |= {label: label for label in LABELS}
_COMMENTS = ("-DOCSTART-", "# newdoc", "# sent_id", "# text", "# english", "# parallel")
_NO_SPACE_BEFORE = re.compile(r"[.,;:!?%)\]”»।،۔؟]+|-")
_NO_SPACE_AFTER = re.compile(r"[(\[“«¿¡-]|\w{1,5}['’]")


def _read_sentences(path: Path, token_column: int) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield each sentence's "# text" comment, if any, and its [token, tag] pairs."""
    content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    text, pairs = "", []
    for line in [*content.decode("utf-8-sig").split("\n"), ""]:
        columns = line.split("\t") if "\t" in line else line.split()
        if line.startswith("# text = "):
            text = line.removeprefix("# text = ").rstrip()
        elif not line.strip():
            if pairs:
                yield text, pairs
            text, pairs = "", []
        elif len(columns) > token_column + 1 and not line.startswith(_COMMENTS):
            token, tag = map(str.strip, columns[token_column : token_column + 2])
            if token:
                pairs.append([token.replace("_", " ") if "ilner" in str(path) else token, tag])


def join_tokens(tokens: list[str]) -> str:
    """Join `tokens` with spaces, except around punctuation that is typed without them."""
    text, is_attached, is_quoted = "", True, False
    for token in tokens:
        is_attached = is_attached or (token == '"' and is_quoted)
        text += token if is_attached or _NO_SPACE_BEFORE.fullmatch(token) else " " + token
        is_quoted ^= token == '"'
        is_attached = (token == '"' and is_quoted) or bool(_NO_SPACE_AFTER.fullmatch(token))
    return text


def read_column_corpus(path: Path, token_column: int = 0) -> list[Passage]:
    """Read the sentences whose tokens align with their text. Tags follow `token_column`."""
    sentences = []
    for comment, pairs in _read_sentences(path, token_column):
        text = comment or join_tokens([token for token, _ in pairs])
        end, previous_name, spans = 0, "O", []
        for token, tag in pairs:
            if (start := text.find(token, end)) < 0:
                break
            end = start + len(token)
            prefix, name = (tag[0], tag[2:]) if tag[1:2] == "-" else ("I", tag.lstrip("-"))
            if name in _LABEL_MAP:
                if prefix == "I" and name == previous_name:
                    start = spans.pop()[0]
                spans.append((start, end, _LABEL_MAP[name], 1))
            previous_name = name
        else:
            sentences.append(Passage(text, spans))
    return sentences
