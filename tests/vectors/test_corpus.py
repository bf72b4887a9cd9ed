"""Streamed training corpora."""

from onoma.vectors.corpus import BOUNDARY_ID, TextCorpus, WordIdCorpus


def test_text_corpus_keeps_every_word_of_long_line():
    expected = [f"w{i}" for i in range(20_000)]
    sequences = TextCorpus([" ".join(expected), "", " "]).iterate_word_sequences(False)
    assert [word for sequence in sequences for word in sequence] == expected


def test_word_id_corpus_restores_sequences_across_chunks(sample_markov_sequences, monkeypatch):
    monkeypatch.setattr("onoma.vectors.corpus.CHUNK_SIZE", 40)
    expected = sample_markov_sequences(1)
    corpus = WordIdCorpus(expected, 1)
    assert list(corpus) == expected
    assert corpus.counts[BOUNDARY_ID] > len(expected)
