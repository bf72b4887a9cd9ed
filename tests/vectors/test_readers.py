"""Reading files of vectors and clusters."""

import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onoma
from onoma import Vectors
from onoma.core.errors import InputError, OnomaError


@pytest.mark.parametrize("name", ["gensim.vec", "gensim.bin", "gensim.txt"])
def test_read_vectors_reads_gensim_files(vectors, reference_directory, tmp_path, name):
    gzipped_path = tmp_path / f"{name}.gz"
    gzipped_path.write_bytes(gzip.compress((reference_directory / name).read_bytes()))
    for path in (reference_directory / name, gzipped_path):
        actual = onoma.read_vectors(path)
        assert actual.words == vectors.words
        assert actual.array == pytest.approx(vectors.array, rel=1e-6)


@pytest.mark.slow
def test_read_vectors_reads_spacy_model(vectors, tmp_path):
    import spacy

    nlp = spacy.blank("en")
    nlp.to_disk(tmp_path)
    with pytest.raises(InputError, match="no vectors"):
        onoma.read_vectors(tmp_path)
    for word in vectors.words:
        nlp.vocab.set_vector(word, vectors[word])
    nlp.to_disk(tmp_path)
    actual = onoma.read_vectors(tmp_path)
    assert actual.words == vectors.words
    assert np.array_equal(actual.array, vectors.array)


@pytest.mark.parametrize(
    "content",
    [
        "2 2\na\u00a0b 0.1 0.2 \n. . . 3 4\n",
        "a\u00a0b 0.1 0.2 \n. . . 3 4",
        "\ufeff2 2\r\n\r\na\u00a0b\t0.1\t0.2\r\n. . .  3  4e0\r\n\r\n",
    ],
)
def test_read_vectors_keeps_spaces_in_words(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content.encode())
    actual = onoma.read_vectors(tmp_path / "a.txt")
    assert actual.words == ["a\u00a0b", ". . ."]
    assert actual.array == pytest.approx(np.array([[0.1, 0.2], [3, 4]]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"3 2\na 1 2\nb 3 4\n", "has 2 rows, but its header declares 3"),
        (b"a 1 2\nb 3\n", "line 2: expected a word and 2 numbers"),
        (b"a 1 2\nb 3 4 5\n", "line 2"),
        (b"a 1 2\nb nan 4\n", "'b' is not finite"),
        (b"just some words\n", "line 1"),
        (b"999999999 2\na " + bytes(8) + b"\nb \0\0", "row 2 of 999,999,999 is incomplete"),
        (b"1 99999999999\na \0", "declares 99,999,999,999 dimensions"),
        (b"01\tthe\t5\n2\tof\t3\n", "line 2: no cluster"),
        (b"", "empty"),
    ],
)
def test_read_vectors_rejects_malformed_file(tmp_path, content, message):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=message):
        onoma.read_vectors(tmp_path / "a")


@pytest.mark.parametrize("name", ["a.vec", "a.bin", "a.txt", "a.safetensors", "a.bin.gz", "a.ft"])
@given(data=st.data())
def test_read_vectors_handles_corrupted_bytes(tmp_path_factory, reference_directory, name, data):
    path = tmp_path_factory.mktemp("corrupted") / name
    if name == "a.ft":
        content = (reference_directory / "fasttext-subwords.bin").read_bytes()
    else:
        Vectors(["a", "b"], np.eye(2)).save(path)
        content = path.read_bytes()
    start = data.draw(st.integers(0, len(content) - 1))
    replacement = data.draw(st.binary(max_size=4))
    end = data.draw(st.just(start + len(replacement)) | st.integers(start, len(content)))
    path.write_bytes(content[:start] + replacement + content[end:])
    try:
        actual = onoma.read_vectors(path)
    except OnomaError as error:
        assert name in str(error)
    else:
        assert len(actual) > 0
