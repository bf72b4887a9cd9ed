"""Fixtures for the tests of word vectors and clusters."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

from onoma import Doc, Vectors


@pytest.fixture(scope="session")
def reference_directory():
    """Files that gensim and fastText wrote. See generate.py in it."""
    return Path(__file__).with_name("data")


@pytest.fixture(scope="session")
def reference_results(reference_directory):
    """The results of gensim and fastText on the reference files."""
    return json.loads((reference_directory / "expected.json").read_text())


@pytest.fixture
def vectors():
    """The vectors in the reference files gensim.vec, gensim.bin and gensim.txt."""
    words = ["the", "Oslo", "a\u00a0b", "né", "10", "New_York", *(f"w{i}" for i in range(40))]
    return Vectors(words, np.random.default_rng(0).normal(size=(len(words), 5)))


@pytest.fixture(scope="session")
def words_by_template():
    return {
        "they flew to {} by plane .": ["oslo", "lagos", "lima", "quito", "riga"],
        "we ate some {} with salt .": ["bread", "rice", "beans", "fish", "eggs"],
        "a loud {} woke him up .": ["bang", "bell", "shout", "horn", "crash"],
    }


@pytest.fixture(scope="session")
def template_docs(words_by_template):
    """Documents in which the words of one template have the same contexts."""
    rng = random.Random(0)
    return [
        Doc("\n".join(template.format(rng.choice(words)) for _ in range(4)))
        for template, words in [*words_by_template.items()] * 150
    ]


@pytest.fixture(scope="session")
def sample_markov_sequences():
    """A function from a seed to 120 word sequences of a random Markov chain."""

    def sample(seed, word_count=18):
        rng = np.random.default_rng(seed)
        transitions = rng.dirichlet(np.full(word_count, 0.3), word_count)
        sequences = []
        for _ in range(120):
            states = [rng.integers(word_count)]
            while rng.random() < 0.85:
                states.append(rng.choice(word_count, p=transitions[states[-1]]))
            sequences.append([f"w{state}" for state in states])
        return sequences

    return sample
