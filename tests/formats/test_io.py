"""Reading and writing across all formats."""

import json
import random
import tempfile
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onoma
from formats.samples import (
    DOC,
    ENTITIES,
    TAGS,
    TEXT,
    WORDS,
    build_result,
    format_record,
    format_rows,
    format_task,
    list_entities,
    write_and_read,
)
from onoma import Doc, Entity, OnomaError
from onoma.core.document import filter_overlaps_by_length

SAMPLES = {
    "tabs.txt": format_rows("{word}\t{tag}"),
    "iob1.txt": "-DOCSTART- -X- O O\n\n"
    + format_rows("{word} NN I-NP {tag}", ["I-PER", "I-PER", "O", "I-LOC"]),
    "bilou.conll": format_rows("{word} {tag}", ["B-PER", "L-PER", "O", "U-LOC"]),
    "bmes.conll": format_rows("{word} {tag}", ["b-PER", "e-PER", "o", "s-LOC"]),
    "stanford.tsv": format_rows("{word}\t{tag}", ["PER", "PER", "O", "LOC", "O"], [*WORDS, "."]),
    "unhyphenated.txt": format_rows(
        "{word}\t{tag}", ["BPER", "IPER", "O", "BLOC", "O"], [*WORDS, "."]
    ),
    "tag-first.txt": format_rows("{tag}\t{word}"),
    "numbered.iob2": "# sent_id = 1\n" + format_rows("{i}\t{word}\t{tag}\t-"),
    "pos-first.txt": format_rows("NN {word} {tag}"),
    "piped.iob": "Mira|N|B-PER Holt|N|I-PER left|V|O Velm|N|B-LOC\n",
    "kaggle.csv": "Sentence #,Word,Tag\nSentence: 1" + format_rows(",{word},{tag}"),
    "semicolons.csv": "TAG;TOKEN\n" + format_rows("{tag};{word}") + ";\n",
    "ud.txt": format_rows("{i}\t{word}\t_\tX\t_\t_\t0\tdep\t_\tname={tag}"),
    "doccano.jsonl": format_record(text=TEXT, label=[[0, 9, "PER"], [15, 19, "LOC"]]),
    "relations.txt": format_record(
        text=TEXT,
        entities=[
            {"start_offset": 0, "end_offset": 9, "label": "PER"},
            {"start_offset": 15, "end_offset": 19, "label": "LOC"},
        ],
    ),
    "pairs.json": json.dumps([[TEXT, {"entities": [[0, 9, "PER"], [15, 19, "LOC"]]}]], indent=1),
    "hf.jsonl": format_record(tokens=WORDS, ner_tags=TAGS),
    "genia.jsonl": format_record(
        tokens=WORDS,
        entity_mentions=[
            {"start": 0, "end": 2, "entity_type": "PER"},
            {"start": 3, "end": 4, "entity_type": "LOC"},
        ],
    ),
    "studio.json": format_task(
        build_result(0, 9, "Mira Holt"), build_result(15, 19, "Velm", "LOC")
    ),
    "pubtator.txt": "7|t|Mira Holt\n7|a|left Velm\n"
    "7\t0\t9\tMira Holt\tPER\n7\t15\t19\tVelm\tLOC\tQ1\n",
    "muc": '<DOC>\n<DOCNO> 1 </DOCNO>\n<TEXT>\n<ENAMEX TYPE="PER">Mira Holt</ENAMEX> &amp; '
    "<b_enamex type=LOC>Velm<e_enamex>\n</TEXT>\n</DOC>\n",
    "webanno.tsv": "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Span|value\n\n\n"
    "#Text=Mira Holt Velm\n"
    "1-1\t0-4\tMira\tPER[1]\t\n1-2\t5-9\tHolt\tPER[1]\t\n1-3\t10-14\tVelm\tLOC\t\n",
}


VARIANTS = {
    "clean": str,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last line end": lambda text: text.rstrip("\n"),
    "blank lines around": lambda text: f"\n\n{text}\n\n",
}


UNUSUAL_WORDS = [
    "Mira",
    "Rene\u0301",
    "😀",
    "#",
    "O",
    "B-X",
    '"',
    "=1+1",
    "'=a",
    "<b>",
    "&amp;",
    "a|b_[1]",
    "\\n",
    "林",
    ".",
    "-",
]


SEPARATORS = [" ", " ", " ", "  ", "\n", "\r\n", "\t", "\n\n", "\u00a0"]


LOSSLESS_FORMATS = ["jsonl", "doccano", "prodigy", "labelstudio", "spacy", "brat", "csv", "parquet"]


FLAT_FORMATS = ["hf", "conllu", "muc", "conll", "csv-tokens", "parquet-tokens"]


RESPACING_FORMATS = ["conll", "csv-tokens", "parquet-tokens", "webanno", "pubtator"]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", SAMPLES)
def test_read_detects_each_format(read_content, name, variant):
    assert list_entities(read_content(name, VARIANTS[variant](SAMPLES[name]))) == ENTITIES


def test_read_renames_and_drops_labels(read_content):
    (doc,) = read_content(
        "a.conll", format_rows("{word} {tag}"), label_map={"PER": "P", "LOC": None}
    )
    assert (list_entities([doc]), doc.tags) == ([("Mira Holt", "P")], [["B-P", "I-P", "O", "O"]])


@pytest.mark.filterwarnings("ignore::onoma.Notice")
@pytest.mark.parametrize("name", [*SAMPLES, "a.ann"])
def test_read_corrupt_file_gives_valid_result_or_located_error(read_content, name):
    rng, original = random.Random(name), SAMPLES.get(name, "T1\tPER 0 4;5 9\tMira Holt\nR1\tx\n")
    insertions = [
        *'\t\n\r ,;"|<>[](){}#-_=:\\09😀\u00b2',
        "null",
        "-1",
        "9" * 5000,
        "1e999",
        "[]",
        "{}",
        "B-",
        "true",
        '""',
    ]
    for _ in range(250):
        text = original
        for _ in range(rng.randint(1, 3)):
            index = rng.randrange(len(text) + 1)
            text = (
                text[:index]
                + rng.choice(["", *insertions])
                + text[index + rng.choice([0, 1, 1, 2, 9]) :]
            )
        try:
            docs = read_content(name, {"a.txt": TEXT, name: text})
        except OnomaError as error:
            assert name in str(error)
        else:
            assert all(
                entity.text == doc.text[entity.start : entity.end] != ""
                for doc in docs
                for entity in doc.entities
            )


@st.composite
def generate_documents(draw):
    text, tokens = "", []
    for word, separator in draw(
        st.lists(st.tuples(*map(st.sampled_from, (UNUSUAL_WORDS, SEPARATORS))), min_size=1)
    ):
        tokens.append((len(text), len(text) + len(word)))
        text += word + separator
    token_pairs = st.lists(st.sampled_from(tokens), min_size=2, max_size=2).map(sorted)
    spans = draw(
        st.lists(st.tuples(token_pairs, st.sampled_from(["PER", "a-b", "<&>"])), max_size=4)
    )
    return Doc(
        text.rstrip(),
        [Entity(*span) for span in {(first[0], last[1], label) for (first, last), label in spans}],
    )


def summarize_document(doc, ignores_spacing):
    if ignores_spacing:
        return "".join(doc.text.split()), sorted(
            ("".join(entity.text.split()), entity.label) for entity in doc.entities
        )
    return doc.text, sorted(entity.key for entity in doc.entities)


@pytest.mark.parametrize(
    "format", dict.fromkeys(LOSSLESS_FORMATS + FLAT_FORMATS + RESPACING_FORMATS)
)
@settings(max_examples=40)
@given(st.lists(generate_documents(), min_size=1, max_size=3))
def test_write_round_trips_text_and_spans(format, docs):
    if format in FLAT_FORMATS:
        docs = [doc.with_entities(filter_overlaps_by_length(doc.entities)) for doc in docs]
    with tempfile.TemporaryDirectory() as directory, warnings.catch_warnings(action="ignore"):
        actual = write_and_read(docs, format, directory)
    assert [summarize_document(doc, format in RESPACING_FORMATS) for doc in actual] == [
        summarize_document(doc, format in RESPACING_FORMATS) for doc in docs
    ]


def test_convert_reports_unread_annotations(cli, tmp_path):
    (tmp_path / "a.txt").write_text("Mira left")
    (tmp_path / "a.ann").write_text("T1\tPER 0 4\tMira\nA1\tNegation T1\n")
    assert "attributes and notes (1)" in cli("convert", "a.ann", "-o", "b.jsonl").stderr


@pytest.mark.parametrize("name", ["a.spacy", "a.parquet"])
def test_read_refuses_truncated_binary_file(tmp_path, name):
    onoma.write(DOC, tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-20])
    with pytest.raises(OnomaError, match="not a valid"):
        onoma.read(tmp_path / name)
