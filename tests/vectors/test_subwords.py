"""fastText models, against files that fastText and gensim wrote."""

import struct

import pytest

import onoma
from onoma import Doc
from onoma.core.errors import InputError

MODEL_NAMES = ["fasttext-subwords.bin", "gensim-subwords.bin"]


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_fasttext_model_gives_reference_vectors(reference_directory, reference_results, name):
    actual = onoma.read_vectors(reference_directory / name)
    assert "breadless" not in actual
    for word, expected in reference_results[name].items():
        assert actual[word] == pytest.approx(expected, abs=1e-6), word


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_fasttext_model_writes_reference_bytes(reference_directory, tmp_path, name):
    onoma.read_vectors(reference_directory / name).save(tmp_path / name, "fasttext")
    assert (tmp_path / name).read_bytes() == (reference_directory / name).read_bytes()


@pytest.mark.parametrize("name", ["a.bin", "a.bin.gz"])
@pytest.mark.parametrize("hierarchical", [False, True])
def test_fasttext_model_round_trips_after_training(template_docs, tmp_path, name, hierarchical):
    settings = {"buckets": 500, "sample": 0, "hierarchical": hierarchical}
    expected = onoma.train_vectors([*template_docs, Doc("\0 " * 3)], "fasttext", settings=settings)
    path = tmp_path / name
    expected.save(path, "fasttext")
    actual = onoma.read_vectors(path)
    for word in ("bread", "breadless"):
        assert actual[word] == pytest.approx(expected[word])
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(InputError, match="truncated"):
        onoma.read_vectors(path)


def test_fasttext_model_rejects_word_without_ngrams(reference_directory):
    with pytest.raises(InputError, match="not among"):
        onoma.read_vectors(reference_directory / "gensim-subwords.bin")[""]


@pytest.mark.parametrize(
    ("offset", "value", "message"),
    [
        (4, 13, "format version is 13"),
        (8, 4, "do not match its header"),  # the size
        (40, 62, "do not match its header"),  # the number of buckets
        (48, 2**31 - 1, "invalid n-gram settings"),  # the maximum length
        (72, 2, "supervised"),  # the number of labels
    ],
)
def test_parse_fasttext_model_rejects_header(reference_directory, tmp_path, offset, value, message):
    content = bytearray((reference_directory / "fasttext-subwords.bin").read_bytes())
    struct.pack_into("<i", content, offset, value)
    (tmp_path / "a.bin").write_bytes(content)
    with pytest.raises(InputError, match=message):
        onoma.read_vectors(tmp_path / "a.bin")
