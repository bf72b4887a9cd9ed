"""Phrase detection."""

import pytest

from onoma.vectors.corpus import WordIdCorpus
from onoma.vectors.phrases import merge_phrases


@pytest.mark.parametrize("chunk_size", [40, 1 << 19])
def test_merge_phrases_matches_gensim(reference_results, monkeypatch, chunk_size):
    monkeypatch.setattr("onoma.vectors.corpus.CHUNK_SIZE", chunk_size)
    expected = [sentence.split() for sentence in reference_results["phrases"]]
    sentences = [sentence.replace("_", " ").split() for sentence in reference_results["phrases"]]
    assert sentences != expected
    assert list(merge_phrases(WordIdCorpus(sentences, 3), 3)) == expected
