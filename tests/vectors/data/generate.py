"""Write the reference files in this directory with gensim 4.4.0 and fastText 0.9.2.

Neither has a wheel for the project's Python. Run this script with Python 3.12, after
`pip install gensim fasttext-wheel`.
"""

import json
import os
import random
import tempfile
from pathlib import Path

import fasttext
import numpy as np
from gensim.models import FastText, KeyedVectors, Phrases
from gensim.models.fasttext import save_facebook_model

WORDS = ["the", "Oslo", "a\u00a0b", "né", "10", "New_York", *(f"w{i}" for i in range(40))]
SUBWORD_VOCABULARY = ["bread", "né", "東京都", "a", "😀x"]
UNKNOWN_WORDS = ["breadless", "née", "京都", "q"]


def write_word2vec_files():
    vectors = KeyedVectors(5)
    vectors.add_vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 5)))
    vectors.save_word2vec_format("gensim.vec")
    vectors.save_word2vec_format("gensim.bin", binary=True)
    vectors.save_word2vec_format("gensim.txt", write_header=False)
    return vectors


def evaluate(vectors):
    rng, words = random.Random(0), WORDS[6:]
    pairs = ([*rng.sample([*words, "unknown"], 2), f"{rng.random():.4f}"] for _ in range(99))
    Path("pairs.tsv").write_text("".join("\t".join(pair) + "\n" for pair in pairs))
    lines = [": section"]
    for index in range(60):
        a, b, c = rng.sample(words, 3)
        lines.append(f"{a} {b} {c} {vectors.most_similar([b, c], [a])[index % 3][0]}")
    lines = [line.replace("a\u00a0b", "the") for line in lines]
    Path("analogies.txt").write_text("\n".join([*lines, "a b c d\n"]), "utf-8")
    return {
        "neighbors": dict(vectors.most_similar("Oslo")),
        "analogy": dict(vectors.most_similar(["w1", "w2"], ["w0"])),
        "correlation": float(vectors.evaluate_word_pairs("pairs.tsv")[1][0]),
        "accuracy": vectors.evaluate_word_analogies("analogies.txt")[0],
    }


def write_fasttext_models():
    rng = random.Random(0)
    sentences = [rng.choices(SUBWORD_VOCABULARY, k=8) for _ in range(50)]
    gensim_model = FastText(sentences, sg=1, vector_size=3, bucket=61, workers=1, sample=0)
    save_facebook_model(gensim_model, "gensim-subwords.bin")
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as text:
        text.writelines(" ".join(sentence) + "\n" for sentence in sentences)
        text.flush()
        model = fasttext.train_unsupervised(
            text.name, dim=3, bucket=61, minn=1, maxn=4, t=1, thread=12
        )
    model.save_model("fasttext-subwords.bin")
    return {
        "gensim-subwords.bin": {
            word: gensim_model.wv[word].tolist() for word in SUBWORD_VOCABULARY + UNKNOWN_WORDS
        },
        "fasttext-subwords.bin": {
            word: model[word].tolist() for word in model.words + UNKNOWN_WORDS
        },
    }


def merge_phrases():
    rng = random.Random(0)
    units = [*(f"w{i}" for i in range(150)), *["new york city", "york city", "ha ha ha"] * 2]
    sentences = [" ".join(rng.choices(units, k=rng.randint(1, 8))).split() for _ in range(120)]
    phrases = Phrases(sentences, min_count=2).freeze()
    return [" ".join(phrases[sentence]) for sentence in sentences]


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    expected = evaluate(write_word2vec_files()) | write_fasttext_models()
    expected["phrases"] = merge_phrases()
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
