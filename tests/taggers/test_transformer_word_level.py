"""Word and line boundaries, on a transformer whose tag for each piece is fixed."""

import numpy as np
import pytest
import transformers

from onoma.core.artifact import ModelArtifact
from onoma.modeling.features.segmentation import extend_over_hyphen_suffixes
from onoma.taggers.transformer import TransformerTagger
from onoma.text.tokenizer import tokenize

TAGS = ["O", "B-PER", "I-PER", "B-ORG", "B-LOC", "B-MISC"]
PIECE_TAGS = {
    **dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"], "O"),
    **dict.fromkeys(["Eva", "Lena", "J"], "B-PER"),
    **dict.fromkeys(["Sandell", "min"], "I-PER"),
    **dict.fromkeys(["Bergen", "Turku"], "B-LOC"),
    "Roos": "B-ORG",
    "Oslo": "B-MISC",
}
LONG_LINE = "the results of the second day of the regional finals were announced late by Eva"


def make_tagger(**settings):
    vocabulary = {piece: index for index, piece in enumerate(PIECE_TAGS)}
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False)
    serialized = np.frombuffer(tokenizer.backend_tokenizer.to_str().encode(), np.uint8)
    scores = 10 * np.eye(len(TAGS))[[TAGS.index(tag) for tag in PIECE_TAGS.values()]]
    settings |= {"tags": TAGS, "labels": ["PER", "ORG", "LOC", "MISC"], "window": 64}
    settings |= {"opens_inside": False, "respaced": False}
    return TransformerTagger(
        ModelArtifact("transformer", settings, {"tokenizer": serialized}),
        lambda windows: np.concatenate(
            [scores[window.ids[window.piece_positions]] for window in windows]
        ),
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ask Eva-Lena Sandell-Roos.", [("Eva-Lena Sandell-Roos", "PER")]),
        ("Eva-min", [("Eva-min", "PER")]),
        ("by J. Sandell", [("J. Sandell", "PER")]),
        ("a Bergen-based firm", [("Bergen", "LOC")]),
        ("ex-Roos staff", [("Roos", "ORG")]),
        ("Eva's desk", [("Eva", "PER")]),
        ("Bergen/Turku - Roos", [("Bergen", "LOC"), ("Turku", "LOC"), ("Roos", "ORG")]),
        ("Bergen. Eva", [("Bergen", "LOC"), ("Eva", "PER")]),
        ("\x07", []),
    ],
)
def test_transformer_tags_compound_name_by_first_piece(text, expected):
    actual = make_tagger(word_level=True)(text).entities
    assert [(entity.text, entity.label) for entity in actual] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("an Oslo-based firm", ["Oslo-based"]),
        ("Oslo\u2010född, Bergen-based and Oslo-led", ["Oslo\u2010född", "Bergen", "Oslo-led"]),
        ("Oslo-Based", ["Oslo"]),
        ("Oslo-2", ["Oslo"]),
        ("Oslo- based", ["Oslo"]),
        ("Oslo -based", ["Oslo"]),
        ("Oslo/based", ["Oslo"]),
        ("Oslo-", ["Oslo"]),
    ],
)
def test_transformer_extends_only_misc_over_lowercase_suffix(text, expected):
    actual = make_tagger(word_level=True)(text).entities
    assert [entity.text for entity in actual] == expected


def test_extend_over_hyphen_suffixes_stops_at_next_span():
    starts, ends = np.array([0, 2]), np.array([1, 3])
    actual = extend_over_hyphen_suffixes(tokenize(["Oslo-min"]), starts, ends, np.ones(2, bool))
    assert actual.tolist() == [1, 3]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{LONG_LINE}\nSandell", ["Eva\nSandell"]),
        ("Eva\nSandell", ["Eva", "Sandell"]),
        ("Round 2 , Group 4 , Table 11 , Lane 7 : 20.15 Eva\nSandell", ["Eva", "Sandell"]),
    ],
)
def test_transformer_joins_only_wrapped_lines(text, expected):
    actual = make_tagger(word_level=True)(text).entities
    assert [entity.text for entity in actual] == expected


def test_transformer_keeps_batch_texts_independent():
    tagger = make_tagger(word_level=True)
    texts = ["Eva-", "Roos", "-Lena", "J.", " Sandell", "Oslo-", "based", "Oslo", "-based"]
    assert list(tagger.pipe(texts)) == [tagger(text) for text in texts]


def test_transformer_without_word_level_setting_tags_each_token():
    actual = make_tagger()("Eva Sandell-Roos is Oslo-based").entities
    assert [entity.text for entity in actual] == ["Eva Sandell", "Roos", "Oslo"]
