import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from onoma.core.tag_schemes import TAG_SCHEMES, decode_tags
from onoma.core.tagset import TagSet


@st.composite
def flat_spans(draw):
    spans, position = [], 0
    for gap, size, label in draw(
        st.lists(st.tuples(st.integers(0, 2), st.integers(1, 4), st.sampled_from("AB")))
    ):
        spans.append((position + gap, position := position + gap + size, label))
    return spans, position + draw(st.integers(0, 2))


@pytest.mark.parametrize(
    ("name", "prefixes"),
    [
        ("io", "IIIIOI"),
        ("iob1", "IIIBOI"),
        ("iob2", "BIIBOB"),
        ("bioes", "BIESOS"),
        ("bilou", "BILUOU"),
        ("bmes", "BMESOS"),
    ],
)
def test_encode_spans_uses_scheme_prefixes(name, prefixes):
    tags = TAG_SCHEMES[name].encode_spans([(0, 3, "X"), (3, 4, "X"), (5, 6, "X")], 6)
    assert tags == [prefix if prefix == "O" else f"{prefix}-X" for prefix in prefixes]


@given(flat_spans(), st.sampled_from(sorted(set(TAG_SCHEMES) - {"io"})))
def test_decode_tags_inverts_encode_spans(case, name):
    spans, length = case
    assert decode_tags(TAG_SCHEMES[name].encode_spans(spans, length)) == spans


@given(
    st.lists(st.sampled_from(["O", *(f"{prefix}-{label}" for prefix in "BIES" for label in "AB")]))
)
def test_decode_tags_matches_seqeval_on_ill_formed_tags(tags):
    assert decode_tags(tags) == [
        (start, end + 1, label) for label, start, end in get_entities(tags)
    ]


@given(flat_spans())
def test_tagset_encodes_legal_tags_that_round_trip(case):
    spans, length = case
    tagset = TagSet("AB")
    columns = (
        np.array([(start, end, "AB".index(label)) for start, end, label in spans], int)
        .reshape(-1, 3)
        .T
    )
    tags = tagset.encode(*columns, length)
    assert np.array_equal(tagset.decode(tags), columns)
    path = [len(tagset), *tags, len(tagset)]
    assert tagset.build_constraints()[path[:-1], path[1:]].sum() == 0
