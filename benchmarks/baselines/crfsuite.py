"""python-crfsuite with L-BFGS, on the word features that onoma's crf recipe has.

crfsuite.py train CONLL MODEL
crfsuite.py tag CONLL MODEL OUT
"""

import re
import sys
from functools import cache

import pycrfsuite


def read_sentences(path):
    """Yield the words and tags of each sentence of a CoNLL file."""
    rows = []
    with open(path, encoding="utf-8") as lines:
        for line in (*lines, ""):
            cells = line.rstrip("\n").split("\t" if "\t" in line else " ")
            if line.strip() and cells[0] != "-DOCSTART-":
                rows.append((cells[0], cells[-1]))
            elif rows:
                yield tuple(zip(*rows, strict=True))
                rows = []


@cache
def compute_word_forms(word):
    """Return a word's lower-case form, shape and collapsed shape."""
    shape = "".join(
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return word.lower(), re.sub(r"(.)\1{4,}", r"\1\1\1\1", shape), re.sub(r"(.)\1+", r"\1", shape)


def extract_features(words):
    """Return each word's feature strings."""
    lower, shape, outline = zip(*map(compute_word_forms, ("", "", *words, "", "")), strict=True)
    return [
        [
            "bias",
            f"w={word}",
            *(f"l{k}={lower[i + k]}" for k in (-2, -1, 0, 1, 2)),
            *(f"o{k}={outline[i + k]}" for k in (-2, -1, 0, 1, 2)),
            *(f"h{k}={shape[i + k]}" for k in (-1, 0, 1)),
            *(f"p{n}={lower[i][:n]}" for n in (2, 3, 4)),
            *(f"s{n}={lower[i][-n:]}" for n in (1, 2, 3, 4)),
            *(f"e{k}={lower[i + k][-3:]}" for k in (-1, 1)),
            *(f"b{k}={lower[i + k]}|{lower[i + k + 1]}" for k in (-1, 0)),
            *(f"t={lower[i][k : k + 3]}" for k in range(1, min(len(word) - 3, 12))),
            f"ooo={outline[i - 1]}|{outline[i]}|{outline[i + 1]}",
        ]
        for i, word in enumerate(words, 2)
    ]


def convert_to_iob2(tags):
    """Convert IOB1 tags to IOB2."""
    pairs = zip(("O", *tags), tags, strict=False)
    return [f"B{tag[1:]}" if tag[0] == "I" and last[1:] != tag[1:] else tag for last, tag in pairs]


def train_model(path, model):
    """Train on a CoNLL file, and save the model."""
    trainer = pycrfsuite.Trainer("lbfgs", verbose=False)
    trainer.set_params(
        {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}
    )
    for words, tags in read_sentences(path):
        trainer.append(extract_features(words), convert_to_iob2(tags))
    trainer.train(model)


def tag_file(path, model, output_path):
    """Tag a CoNLL file into `output_path`."""
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    with open(output_path, "w", encoding="utf-8") as lines:
        for words, _ in read_sentences(path):
            pairs = zip(words, tagger.tag(extract_features(words)), strict=True)
            lines.write("".join(f"{word}\t{tag}\n" for word, tag in pairs) + "\n")


if __name__ == "__main__":
    {"train": train_model, "tag": tag_file}[sys.argv[1]](*sys.argv[2:])
