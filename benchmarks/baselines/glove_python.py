"""Train glove-python on one thread, from lines of words.

glove_python.py LINES SIZE ROUNDS OUT
"""

import sys

from glove import Corpus, Glove

path, size, rounds, output_path = sys.argv[1:]
corpus = Corpus()
with open(path, encoding="utf-8") as lines:
    corpus.fit(map(str.split, lines), window=10)
model = Glove(int(size), max_count=10, random_state=0)
model.fit(corpus.matrix, int(rounds), no_threads=1)
with open(output_path, "w", encoding="utf-8") as stream:
    for word, row in corpus.dictionary.items():
        print(word, *model.word_vectors[row].round(5), file=stream)
