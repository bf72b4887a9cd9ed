"""Writing files of vectors and clusters."""

import gzip
import os

import numpy as np
import pytest

import onoma
from onoma import Clusters, OnomaError


@pytest.mark.parametrize(
    "name", ["a.vec", "a.bin", "a.txt", "a.vec.gz", "a.bin.gz", "a.safetensors"]
)
def test_save_round_trips(vectors, tmp_path, name):
    vectors.save(tmp_path / name)
    actual = onoma.read_vectors(tmp_path / name)
    assert actual.words == vectors.words
    assert isinstance(actual.array, np.memmap)
    assert actual.array == pytest.approx(vectors.array, rel=1e-6)


def save_and_read_bytes(vectors, path):
    vectors.save(path)
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


@pytest.mark.parametrize("name", ["gensim.vec", "gensim.txt", "gensim.vec.gz"])
def test_save_text_matches_gensim(vectors, reference_directory, tmp_path, name):
    actual_lines = save_and_read_bytes(vectors, tmp_path / name).splitlines()
    expected_lines = (reference_directory / name.removesuffix(".gz")).read_bytes().splitlines()
    for actual_line, expected_line in zip(actual_lines, expected_lines, strict=True):
        actual, expected = actual_line.split(b" "), expected_line.split(b" ")
        assert actual[0] == expected[0]
        assert [*map(float, actual[1:])] == pytest.approx([*map(float, expected[1:])], rel=1e-6)


@pytest.mark.parametrize("name", ["a.bin", "a.bin.gz"])
def test_save_binary_matches_gensim(vectors, reference_directory, tmp_path, name):
    expected = (reference_directory / "gensim.bin").read_bytes()
    for row in vectors.array:  # word2vec ends each row with a newline, which gensim omits
        expected = expected.replace(row.tobytes(), row.tobytes() + b"\n")
    assert save_and_read_bytes(vectors, tmp_path / name) == expected


def test_save_clusters_round_trips(tmp_path):
    expected = Clusters(["a b", "7", "c"], ["001", "001", "1"], [5, 4, 9])
    path = tmp_path / "a.gz"
    assert save_and_read_bytes(expected, path) == b"001\ta b\t5\n001\t7\t4\n1\tc\t9\n"
    assert vars(onoma.read_vectors(path)) == vars(expected)


def test_save_does_not_replace_pipe(vectors, tmp_path):
    os.mkfifo(tmp_path / "a.vec")
    with pytest.raises(OnomaError, match="a device or a pipe"):
        vectors.save(tmp_path / "a.vec")
    assert (tmp_path / "a.vec").is_fifo()
