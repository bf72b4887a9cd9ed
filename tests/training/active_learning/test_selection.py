"""Selection of the sentences to annotate next."""

import pytest

import onoma
from onoma.training.active_learning.selection import select_uncertain_texts


@pytest.mark.filterwarnings("ignore::onoma.Notice")
def test_select_uncertain_texts_prefers_uncertain_and_diverse_texts(corpus):
    texts = [*(doc.text for doc in corpus(20, 1)), "Quib , Quib", "Quib , Quib ,", "Zorn ; Wex"]
    actual = select_uncertain_texts(onoma.train(corpus(80), "crf"), texts, 2)
    assert sorted(actual) in ([20, 22], [21, 22])
