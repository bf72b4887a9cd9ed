"""Train with gensim on one thread, and print the CPU seconds that it took.

Usage: gensim_vectors.py SEQUENCES METHOD SETTINGS OUTPUT

SEQUENCES is a JSON file of word lists, and SETTINGS is a JSON object of onoma's settings. OUTPUT
receives the vectors in word2vec's binary format or, for the method "phrases", JSON word lists.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from gensim import models

SIZE, MIN_COUNT = 64, 3


def train_word2vec(sequences: list[list[str]], method: str, hierarchical: bool = False) -> tuple:
    """Return the words and vectors of skip-gram, CBOW or fastText."""
    options = {
        "vector_size": SIZE,
        "min_count": MIN_COUNT,
        "sample": 1e-4,
        "alpha": 0.025 if method == "skipgram" else 0.05,
        "sg": int(method != "cbow"),
        "hs": int(hierarchical),
        "negative": 0 if hierarchical else 5,
        "seed": 0,
        "workers": 1,
    }
    if method != "fasttext":
        vectors = models.Word2Vec(sequences, **options).wv
        return vectors.index_to_key, vectors.vectors
    vectors = models.FastText(sequences, bucket=500_000, **options).wv
    words = [word for word, _ in count_words(sequences).most_common()]
    return words, vectors[words]


def count_words(sequences: list[list[str]]) -> Counter:
    """Count each word's occurrences."""
    return Counter(word for sequence in sequences for word in sequence)


def train_topic_model(documents: list[list[str]], method: str) -> tuple:
    """Return the words and vectors of LSA or LDA, trained without the 100 most frequent words."""
    words = [word for word, count in count_words(documents).most_common() if count >= MIN_COUNT]
    word_ids = {word: index for index, word in enumerate(words) if index >= 100}
    bags = [
        sorted(Counter(word_ids[word] for word in document if word in word_ids).items())
        for document in documents
    ]
    options = {"num_topics": SIZE, "id2word": dict(enumerate(words)), "dtype": np.float32}
    if method == "lsa":
        weighted = models.TfidfModel(bags, smartirs="ltc")[bags]
        projection = models.LsiModel(weighted, random_seed=0, **options).projection
        return words, (projection.u * projection.s)[:, :SIZE]
    model = models.LdaModel(
        bags, chunksize=1000, passes=3, eval_every=None, random_state=0, **options
    )
    return words, np.sqrt(model.state.sstats.T)


def main(input_path: str, method: str, settings: str, output_path: str) -> None:
    """Run one method."""
    sequences = json.loads(Path(input_path).read_text("utf-8"))
    start_time = time.process_time()
    if method == "phrases":
        phrases = models.Phrases(sequences, min_count=MIN_COUNT - 1).freeze()
        merged = [phrases[sequence] for sequence in sequences]
        print(time.process_time() - start_time)
        Path(output_path).write_text(json.dumps(merged))
        return
    train = train_topic_model if method in ("lsa", "lda") else train_word2vec
    words, array = train(sequences, method, **json.loads(settings))
    print(time.process_time() - start_time)
    vectors = models.KeyedVectors(SIZE)
    vectors.add_vectors(words, array)
    vectors.save_word2vec_format(output_path, binary=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
