"""Records of annotation tools: their spans are read, or the record is refused."""

import json

import pytest

import onoma
from onoma.core.errors import Notice, OnomaError
from onoma.formats.io import stream_documents

pytestmark = pytest.mark.filterwarnings("ignore::onoma.core.errors.Notice")
TEXT = "Ilse Brandvold visited Kyoto"
TOKENS = TEXT.split()
PERSON = {"start": 0, "end": 14, "label": "PER"}
CITY = {"start": 23, "end": 28, "label": "LOC"}
EXPECTED = [("Ilse Brandvold", "PER"), ("Kyoto", "LOC")]


@pytest.fixture
def read_entities(tmp_path):
    def read(*records, **options):
        path = tmp_path / "export.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return [
            [(entity.text, entity.label) for entity in doc.entities]
            for doc in onoma.read(path, **options)
        ]

    return read


READABLE_FIELDS = {
    "unknown field": {"gold": [PERSON, CITY]},
    "nested field": {"result": {"found": [PERSON, CITY]}},
    "synonyms": {
        "m": [{"begin": 0, "End": 14, "tag": "PER"}, {"from": 23, "to": 28, "class": "LOC"}]
    },
    "label first": {"annotation": [["PER", 0, 14], ["LOC", 23, 28]]},
    "parallel arrays": {"ner": {"start": [0, 23], "end": [14, 28], "label": ["PER", "LOC"]}},
    "JSON in a string": {"ner": json.dumps([PERSON, CITY])},
    "Python in a string": {"ner": "[(0, 14, 'PER'), (23, 28, 'LOC')]"},
    "beside predictions": {"prediction": [CITY], "annotation": [PERSON, CITY]},
    "beside unlabeled tokens": {"tokens": [{"start": 0, "end": 4}], "gold": [PERSON, CITY]},
    "two Label Studio tags": {"who": [PERSON], "where": [CITY], "annotation_id": 4},
    "rejected span": {"spans": [PERSON, {**CITY, "label": "ORG", "answer": "reject"}, CITY]},
    "quoted inclusive end": {
        "entities": [
            {**PERSON, "end": 13, "text": "Ilse Brandvold"},
            {**CITY, "end": 27, "text": "Kyoto"},
        ]
    },
    "normalized value": {"entities": [{**PERSON, "value": "ilse"}, {**CITY, "value": "KYO"}]},
    "leading space": {"entities": [PERSON, {**CITY, "start": 22, "text": "Kyoto"}]},
    "pipeline": {
        "entities": [
            {"start": 0, "end": 14, "entity_group": "PER"},
            {"start": 22, "end": 28, "entity_group": "LOC"},
        ]
    },
    "tags in an unknown field": {"tokens": TOKENS, "bio": ["B-PER", "I-PER", "O", "B-LOC"]},
    "GLiNER with a text": {"tokenized_text": TOKENS, "ner": [[0, 1, "PER"], [3, 3, "LOC"]]},
}


@pytest.mark.parametrize("fields", READABLE_FIELDS.values(), ids=READABLE_FIELDS)
def test_read_finds_spans_by_shape(read_entities, fields):
    assert read_entities({"text": TEXT, **fields}) == [EXPECTED]


def test_read_merges_a_label_with_nested_offsets(read_entities):
    points = [{"start": 23, "end": 27, "text": "Kyoto"}]
    dataturks = {"content": TEXT, "annotation": [{"label": ["LOC"], "points": points}]}
    segment = {"text_segment": {"end_offset": "14"}}
    automl = {
        "text_snippet": {"content": TEXT},
        "annotations": [{"display_name": "PER", "text_extraction": segment}],
    }
    assert read_entities(automl, dataturks) == [EXPECTED[:1], EXPECTED[1:]]


def test_read_accepts_an_inclusive_vertex_end(read_entities):
    spans = [{"startOffset": 23, "endOffset": 27, "displayName": "LOC"}]
    assert read_entities({"textContent": TEXT, "textSegmentAnnotations": spans}) == [EXPECTED[1:]]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"gold": [{"start": 0, "end": 4, "sort": "PER"}]}, "not an entity"),
        ({"gold": [{"mentionBegin": 0, "mentionEnd": 4, "label": "PER"}]}, "not an entity"),
        ({"gold": [PERSON, {"label": "LOC"}]}, "not an entity"),
        ({"ner": [{"text": "Kyoto", "label": "LOC"}]}, "not an entity"),
        ({"ner": {"LOC": [[23, 28]]}}, "not an entity"),
        ({"first": [PERSON], "second": [CITY]}, "`column=first`"),
        ({"runs": {"first": [PERSON], "second": [CITY]}}, "several paths"),
        ({"entities": [[0, 13, "PER"], [23, 27, "LOC"]]}, "include the end"),
        ({"entities": [[1, 5, "PER"], [6, 15, "PER"]]}, "count from 1"),
        ({"entities": [{"start": 0, "end": 4, "entity": "B-PER"}]}, "tags of tokens"),
        ({"tokens": TOKENS, "ner_tags": ["B-PER"]}, "as many tags"),
        (PERSON, "single span"),
    ],
)
def test_read_refuses_unreadable_spans(read_entities, fields, message):
    with pytest.raises(OnomaError, match=f"line 1: .*{message}"):
        read_entities({"text": TEXT, **fields})


def test_read_options_resolve_ambiguity(read_entities):
    record = {"text": TEXT, "first": [PERSON], "second": [CITY]}
    assert read_entities(record, column="second") == [EXPECTED[1:]]
    record = {"text": TEXT, "entities": [[0, 3, "A"], [23, 27, "B"]]}
    assert read_entities(record, format="jsonl") == [[("Ils", "A"), ("Kyot", "B")]]


def test_read_ignores_arrays_that_are_not_spans(read_entities):
    record = {
        "text": TEXT,
        "boxes": [[1, 2, 3, 4]],
        "sentences": [{"start": 0, "end": 28}],
        "jobs": [{"start_year": 2001, "end_year": 2004}],
        "labels": ["travel"],
    }
    assert read_entities(record) == [[]]


def test_read_skips_a_record_with_predictions_only(read_entities):
    with pytest.warns(Notice, match="not annotated"):
        assert read_entities({"text": TEXT, "prediction": [CITY], "annotation": None}) == []


def test_read_compares_argilla_responses(read_entities):
    responses = [{"value": [CITY], "user_id": "ada"}, {"value": [], "user_id": "bo"}]
    record = {"fields": {"text": TEXT}, "responses": {"ner": responses}}
    with pytest.raises(OnomaError, match="ada, bo disagree"):
        read_entities(record)
    assert read_entities(record, annotator="ada") == [EXPECTED[1:]]


def test_read_refuses_a_url_instead_of_the_text(read_entities):
    value = {"start": 0, "end": 5, "labels": ["PER"]}
    data = {"text": "s3://corpus/letters/first.txt"}
    task = {"data": data, "annotations": [{"result": [{"type": "labels", "value": value}]}]}
    for record in (task, {**data, "label": [value]}):
        with pytest.raises(OnomaError, match="address"):
            read_entities(record)


def test_read_merges_prodigy_records_by_input_hash(read_entities):
    first, last = ({"text": TEXT, "_input_hash": 5, "spans": [span]} for span in (CITY, PERSON))
    other = {"text": "Nothing here", "_input_hash": 6, "spans": []}
    assert read_entities(first, other, last, last) == [EXPECTED, []]


def test_read_compares_json_min_rows_of_one_task(read_entities):
    rows = [
        {"text": TEXT, "id": 9, "annotation_id": number, "annotator": number, "ner": spans}
        for number, spans in ((1, [CITY]), (2, [PERSON, CITY]))
    ]
    with pytest.raises(OnomaError, match="`annotator="):
        read_entities(*rows)
    assert read_entities(*rows, annotator="2") == [EXPECTED]


def test_stream_keeps_every_record_for_tagging(tmp_path):
    record = {"text": TEXT, "_input_hash": 5, "gold": [{"start": 0, "end": 4}]}
    (tmp_path / "texts.jsonl").write_text(f"{json.dumps(record)}\n" * 2)
    actual = list(stream_documents([tmp_path / "texts.jsonl"], text_only=True))
    assert [doc.meta["gold"] for doc in actual] == [record["gold"]] * 2


def test_read_keeps_spans_that_end_before_a_korean_particle(read_entities):
    record = {"text": "민수는 부산에 간다", "entities": [[0, 2, "PER"], [4, 6, "LOC"]]}
    assert read_entities(record) == [[("민수", "PER"), ("부산", "LOC")]]


def test_read_reports_a_span_that_looks_shifted(read_entities):
    with pytest.warns(Notice, match="shifted"):
        read_entities({"text": TEXT, "entities": [[22, 26, "LOC"]]})


def test_read_merges_label_studio_csv_rows(tmp_path):
    cell = json.dumps([{"start": 23, "end": 28, "labels": ["LOC"]}]).replace('"', '""')
    rows = "".join(f'{number},{number},9,"{cell}",{TEXT}\n' for number in (1, 2))
    (tmp_path / "export.csv").write_text(f"annotation_id,annotator,id,ner,text\n{rows}")
    [doc] = onoma.read(tmp_path / "export.csv")
    assert [entity.text for entity in doc.entities] == ["Kyoto"]


def test_read_pairs_flat_argilla_responses_with_their_users(read_entities):
    record = {
        "text": TEXT,
        "ner.responses": [[PERSON], [CITY]],
        "ner.responses.users": ["ada", "bo"],
        "ner.responses.status": ["draft", "submitted"],
        "ner.suggestion": [PERSON],
    }
    assert read_entities(record) == read_entities(record, annotator="bo") == [EXPECTED[1:]]


def test_read_keeps_a_survey_record_with_responses(read_entities):
    assert read_entities({"text": TEXT, "status": "closed", "responses": ["yes"]}) == [[]]
