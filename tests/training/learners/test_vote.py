import onoma
from onoma import Doc, Entity


def train_gazetteer(*spans):
    return onoma.train([Doc("a b c", [Entity(*span) for span in spans])], "gazetteer")


def test_vote_keeps_majority_entities():
    voters = (
        train_gazetteer((0, 1, "X"), (2, 3, "X")),
        train_gazetteer((0, 1, "Y"), (4, 5, "X")),
        train_gazetteer((0, 1, "Y"), (4, 5, "X")),
    )

    entities = onoma.stack(*voters, vote=True)("a b c").entities

    assert [(entity.text, entity.label) for entity in entities] == [("a", "Y"), ("c", "X")]


def test_vote_learner_trains_nested_recipes(corpus):
    taggers = {"a": "recipe:hmm", "b": "recipe:tree", "c": "recipe:svm"}

    tagger = onoma.train(corpus(90), "ensemble", settings={"kind": "vote", "taggers": taggers})

    assert tagger.dev_scores.f1 > 0.9
