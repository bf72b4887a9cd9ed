from itertools import product

import onoma
from onoma import Doc, Entity


def test_feature_induction_learns_exclusive_or():
    docs = 15 * [
        Doc(f"{left} x {right}", [Entity(2, 3, "X")] if left == right else [])
        for left, right in product("pq", repeat=2)
    ]
    settings = {"features": ["bias", "lower[-1]", "lower", "lower[1]"], "dropout": 0}

    baseline = onoma.train(docs, "crf", settings=settings)
    induced = onoma.train(docs, "crf-induced", settings=settings | {"inductions": 3})

    assert onoma.evaluate(docs, baseline).f1 < 1
    assert onoma.evaluate(docs, induced).f1 == 1
