from dataclasses import asdict
from random import Random

import numpy as np
import pytest

from onoma import OnomaError
from onoma.modeling.features.piece_embeddings import (
    MAX_PIECES,
    PieceVocabulary,
    hash_pieces,
    pool_pieces,
)
from onoma.modeling.features.quantized_vectors import QuantizedVectors
from onoma.modeling.scorers.convnet import ConvNetScorer
from onoma.text.tokenizer import tokenize

PIECES = ["▁Paris", "▁päris", "▁bush", "▁Bush", "▁भार", "त", "ian", "i", "東", "▁東", "x"]


def split_word(pieces, word):
    ids = PieceVocabulary(hash_pieces(pieces)).split_words(tokenize([word]), np.array([0]))
    return [pieces[i - 1] for i in ids[0] if i]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Parisian", ["▁Paris", "ian"]),
        ("PARIS", ["▁Paris"]),
        ("paris", ["▁Paris"]),
        ("Päris", ["▁päris"]),
        ("bush", ["▁bush"]),
        ("Bush", ["▁Bush"]),
        ("Pa\u00adris", ["▁Paris"]),
        ("भारत", ["▁भार", "त"]),
        ("東", ["東"]),
        ("xqi", ["x", "i"]),
        ("qqq", []),
    ],
)
def test_split_words_finds_longest_pieces(word, expected):
    assert split_word(PIECES, word) == expected


def test_split_words_matches_brute_force():
    rng = Random(0)
    bodies = sorted({"".join(rng.choices("abc", k=rng.randint(1, 4))) for _ in range(40)})
    bodies = sorted({*bodies, *"abc"})
    pieces = [*bodies, *("▁" + body for body in bodies)]
    for _ in range(100):
        word = "".join(rng.choices("abc", k=rng.randint(1, 40)))
        expected, rest = [], "▁" + word
        while rest:
            expected.append(max((x for x in pieces if rest.startswith(x)), key=len))
            rest = rest.removeprefix(expected[-1])
        assert split_word(pieces, word) == expected[:-1][: MAX_PIECES - 1] + expected[-1:]


def test_pool_pieces_gives_first_mean_and_last():
    ids = np.zeros((2, MAX_PIECES), np.int32)
    ids[0, :3] = 1, 2, 3
    embeddings = np.array([[0], [127], [100], [-17]], np.int8)
    assert pool_pieces(ids, embeddings).tolist() == [[127, 70, -17], [0, 0, 0]]


def test_network_with_pieces_matches_float_network():
    torch = pytest.importorskip("torch")
    from onoma.training.neural.convnet.model import ConvNet, ConvNetConfig, build_convnet_inputs
    from onoma.training.neural.convnet.static_quantization import dequantize_model, quantize_model

    torch.manual_seed(0)
    shape, pieces = (
        ConvNetConfig(spelling_rows=64, piece_width=16),
        PieceVocabulary(hash_pieces(PIECES)),
    )
    network = ConvNet(QuantizedVectors.create_empty(), 5, shape, pieces=pieces).eval()
    network.piece_embeddings.weight.data *= 30
    tokens = tokenize(["Parisian Bush भारत 東 qqq", "bush in Paris"])
    inputs = build_convnet_inputs(tokens, network.vectors, shape, pieces=pieces)
    expected = network(inputs)[1].detach().numpy()

    model = quantize_model(network, tokens, {"shape": asdict(shape)})
    np.testing.assert_allclose(ConvNetScorer(model).compute_scores(tokens), expected, atol=0.03)
    np.testing.assert_allclose(
        dequantize_model(model).eval()(inputs)[1].detach(), expected, atol=0.03
    )

    model.arrays["pieces.embeddings"] = model.arrays["pieces.embeddings"][:-1]
    with pytest.raises(OnomaError, match=r"pieces\.embeddings"):
        ConvNetScorer(model)


def test_stack_neighbors_matches_convolution():
    torch = pytest.importorskip("torch")
    from onoma.training.neural.convnet.model import ResidualBlock, stack_neighbors

    block, states = ResidualBlock(8, 8, 4), torch.randn(30, 8)
    actual = states + block.write(block.read(stack_neighbors(states, 4)).relu())
    torch.testing.assert_close(actual, block(states))
