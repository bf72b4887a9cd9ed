import pytest

from onoma import Doc
from onoma.training.data.preprocessing import FOLD_COUNT, split_folds


@pytest.mark.parametrize("document_count", range(9))
def test_split_folds_tests_each_document_once_in_order(document_count):
    docs = [Doc(str(index)) for index in range(document_count)]

    folds = list(split_folds(docs))

    assert len(folds) == min(document_count, FOLD_COUNT)
    assert [doc for _, test_docs in folds for doc in test_docs] == docs
    for train_docs, test_docs in folds:
        assert train_docs == [doc for doc in docs if doc not in test_docs]
