"""The lookup tables that hold word representations."""

import numpy as np

from onoma.modeling.features.context_attributes import TokenContext
from onoma.modeling.features.lookup_tables import LookupTable, build_word_table
from onoma.text.tokenizer import tokenize


def test_word_table_prefers_longer_match_then_exact_case():
    words = ["Bush", "bush", "New_York", "York", "e-mail", "new"]
    row_numbers = np.arange(1, 7)[:, None]
    table = LookupTable(build_word_table(words, 1, row_numbers, row_numbers))
    classes, dense = table(TokenContext(tokenize(["Bush BUSH york NEW YORK e-mail new\n\nYork"])))
    assert dense[:, 1].tolist() == [1, 2, 4, 3, 3, 0, 0, 0, 6, 4]
    assert dense[[1, -1]].tolist() == [[1, 2, 4], [0, 4, 0]]
    assert len(set(classes[:5, 0])) == 5
    assert not classes[5:8].any()
