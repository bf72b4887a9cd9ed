"""The open-type tagger, on a graph whose entities are known: a type's word and the next two."""

import pickle
import random
import subprocess
import sys

import numpy as np
import onnx.parser
import pytest
from tokenizers import BertWordPieceTokenizer

import onoma
from onoma.core.artifact import ModelArtifact
from onoma.core.errors import ConfigError
from onoma.modeling.features.context_attributes import TokenContext
from onoma.modeling.scorers.open_type import OpenTypeScorer
from onoma.taggers.open_type import OPEN_TYPE_KIND, OpenTypeTagger, replace_types
from onoma.text.tokenizer import tokenize

pytestmark = pytest.mark.filterwarnings("ignore:The open-type model is for English")
MANY_TYPES = [f"type{number}" for number in range(100)]
WORDS = ["drug", "dose", "side", "effect", "x", "##x", ".", "-", *MANY_TYPES]
# The term of `type_indexes` makes the scores depend on the order and length of the prompt.
GRAPH = """
<ir_version: 9, opset_import: ["" : 20]>
encoder (int64[1, P] piece_ids, int64[1, T] type_indexes, int64[1, W] word_indexes)
    => (float[1, W, 12, T] logits, float[1, W, 1] states)
<int64 one = {1}, int64[2] axes = {2, 3}, int64[1] last = {2}, float base = {-9},
 float step = {100}, float[12, 1] by_width = {10, 11, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0}>
{
    words = GatherElements<axis = 1>(piece_ids, word_indexes)
    name_indexes = Add(type_indexes, one)
    types = GatherElements<axis = 1>(piece_ids, name_indexes)
    column = Unsqueeze(words, axes)
    is_match = Equal(column, types)
    match = Cast<to = 1>(is_match)
    gains = Mul(match, by_width)
    positions = Cast<to = 1>(type_indexes)
    shifts = Div(positions, step)
    offsets = Add(shifts, base)
    logits = Add(gains, offsets)
    word_floats = Cast<to = 1>(words)
    states = Unsqueeze(word_floats, last)
}
"""
VOCABULARY = {word: i for i, word in enumerate(["[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])}


def make_tagger(types, **settings):
    tokenizer_json = BertWordPieceTokenizer(VOCABULARY).to_str().encode()
    model = ModelArtifact(
        OPEN_TYPE_KIND,
        {"labels": ["drug"], "threshold": 0.5} | settings,
        {"tokenizer": np.frombuffer(tokenizer_json, np.uint8)},
        {"encoder": onnx.parser.parse_model(GRAPH).SerializeToString()},
    )
    return OpenTypeTagger(replace_types(model, types))


def find_pairs(tagger, text):
    return [(text[entity.start : entity.end], entity.label) for entity in tagger(text).entities]


def test_open_type_tagger_labels_entities_as_the_types_are_written():
    tagger = make_tagger(["DRUG", "Side_Effect"])
    actual = find_pairs(tagger, "x drug x xx x side x x x")
    assert actual == [("drug x xx", "DRUG"), ("side x x", "Side_Effect")]
    assert tagger.labels == ("DRUG", "Side_Effect")


@pytest.mark.parametrize("type_count", [2, 26, 100])
def test_open_type_tagger_ignores_the_order_of_types(type_count):
    types = MANY_TYPES[:type_count]
    text = " x x ".join(types) + " x x"
    expected = make_tagger(types)(text).entities
    actual = make_tagger(random.Random(0).sample(types[::-1], type_count))(text).entities
    assert actual == expected == make_tagger(types[::-1])(text).entities
    assert [entity.label for entity in actual] == types


def test_open_type_tagger_result_is_independent_of_the_batch():
    generator, tagger = random.Random(0), make_tagger(["drug", "dose"])
    parts = ["drug ", "Dose ", "x ", "X ", ". ", "\n", "\n\n", "\ud800", "日本", "[SEP] "]
    texts = ["".join(generator.choices(parts, k=generator.randrange(150))) for _ in range(40)]
    expected = [tagger(text).entities for text in texts]
    assert [doc.entities for doc in tagger.pipe(texts)] == expected
    assert any(expected)


@pytest.mark.parametrize("filler", ["x ", "xxxxxxxxxxxx ", "X . ", "x\n\n"])
def test_open_type_tagger_finds_every_entity_of_a_long_text(filler):
    generator = random.Random(0)
    text = "".join(filler * generator.randrange(40) + "drug x x " for _ in range(600))
    assert find_pairs(make_tagger(["drug"]), text) == [("drug x x", "drug")] * 600


@pytest.mark.parametrize("text", ["x drug x\n\nx x", "x drug x\nx x", "x drug x"])
def test_open_type_tagger_ends_entities_with_their_line(text):
    assert find_pairs(make_tagger(["drug"]), text) == [("drug x", "drug")]


def test_open_type_tagger_selects_spans_that_do_not_overlap():
    assert find_pairs(make_tagger(["drug", "dose"]), "drug dose x") == [("drug dose x", "drug")]


@pytest.mark.parametrize("text", ["", " \n "])
def test_open_type_tagger_accepts_a_text_without_tokens(text):
    assert make_tagger(["drug"])(text).entities == []


def test_open_type_tagger_calibrates_scores():
    [actual] = make_tagger(["drug"], calibration=[0.5, -1.0])("drug x x").entities
    assert actual.score == pytest.approx(1 / (1 + np.exp(1 - 0.5 * 3.01)), abs=1e-4)


def test_open_type_tagger_finds_more_when_eager():
    tagger = make_tagger(["drug"], threshold=0.9)
    assert find_pairs(tagger, "drug") == []
    assert find_pairs(tagger.eager(), "drug") == [("drug", "drug")]


@pytest.mark.parametrize(
    ("types", "expected"),
    [
        ([], "0 types"),
        ([*MANY_TYPES, "drug"], "101 types"),
        (["drug", ""], "is empty"),
        ([" \t"], "is empty"),
        (["drug", "drug"], "'drug' repeats 'drug'"),
        (["side effect", "SideEffect"], "'SideEffect' repeats 'side effect'"),
        (["effect " * 15], "too long"),
        (["x " * 21], "too long"),
        (["-"], "cannot read"),
        (["drug\tdose"], "control character"),
        (["दवा"], "cannot read"),
    ],
)
def test_open_type_tagger_rejects_invalid_names(types, expected):
    with pytest.raises(ConfigError, match=expected):
        make_tagger(types)


@pytest.mark.parametrize("types", ["drug", [None]])
def test_replace_types_rejects_anything_but_a_list_of_strings(types):
    with pytest.raises(TypeError, match="list of strings"):
        make_tagger(types)


def test_replace_types_rejects_another_kind_of_model():
    with pytest.raises(ConfigError, match="labels are fixed"):
        replace_types(ModelArtifact("linear", {}), ["drug"])


def test_open_type_tagger_keeps_its_types_when_saved_or_pickled(tmp_path):
    tagger = make_tagger(["Dose"])
    tagger.save(tmp_path / "model")
    for restored in (onoma.load(tmp_path / "model"), pickle.loads(pickle.dumps(tagger))):
        assert find_pairs(restored, "dose x x") == [("dose x x", "Dose")]
    assert tagger.fingerprint() != make_tagger(["drug"]).fingerprint()


@pytest.mark.slow
def test_open_type_tagger_runs_without_torch(tmp_path):
    make_tagger(["dose"]).save(tmp_path / "model")
    program = (
        "import sys, onoma; assert onoma.load(sys.argv[1])('dose').entities; "
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "model"], check=True)


def test_compute_token_features_returns_a_row_for_each_token():
    tagger, words = make_tagger(["side", "dose", "drug"]), ["x"] * 71 + ["drug", "x", "x", "x"]
    scorer = OpenTypeScorer(tagger.to_model(), tagger.labels)
    context = TokenContext(tokenize([" ".join(words), "side"]))
    states, probabilities = scorer.compute_token_features(context)
    assert states[:, 0].tolist() == [VOCABULARY[word] for word in [*words, "side"]]
    assert probabilities.sum(1) == pytest.approx(1, abs=1e-5)
    begin, end, single = 1 + 4 * 2, 3 + 4 * 2, 4
    assert probabilities.argmax(1)[[70, 71, 73, 74, 75]].tolist() == [0, begin, end, 0, single]


def test_with_types_leaves_the_original_tagger_unchanged():
    original = make_tagger(["drug"])
    changed = original.with_types(["Dose"])
    assert find_pairs(changed, "drug x x dose x x") == [("dose x x", "Dose")]
    assert find_pairs(original, "drug x x dose x x") == [("drug x x", "drug")]
