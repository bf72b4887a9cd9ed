import numpy as np

from onoma.modeling.features.byte_encoding import (
    FIRST_LABEL_SYMBOL,
    FIRST_LENGTH_SYMBOL,
    FIRST_START_SYMBOL,
    STOP_SYMBOL,
    ByteEncoding,
)
from onoma.text.tokenizer import tokenize
from onoma.training.neural.byte_to_span import encode_target_symbols


def encode_span(start, length, label):
    return [
        FIRST_START_SYMBOL + start,
        FIRST_LENGTH_SYMBOL + length - 1,
        FIRST_LABEL_SYMBOL + label,
    ]


def test_encode_target_symbols_uses_byte_offsets_within_segment():
    encoding = ByteEncoding(tokenize(["é", "Åsa 😀 Li"]))
    starts, ends = encoding.starts, encoding.ends
    assert bytes(encoding.values[starts[2] : ends[3]].tolist()).decode() == "😀 Li"
    expected = [
        [*encode_span(0, 4, 1), *encode_span(10, 2, 0), STOP_SYMBOL],
        [*encode_span(5, 2, 0), *[STOP_SYMBOL] * 4],
    ]

    actual = encode_target_symbols(starts[[1, 3]], ends[[1, 3]], np.array([1, 0]), starts[1:3])

    assert actual.tolist() == expected
