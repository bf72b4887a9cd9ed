import numpy as np
import pytest

import onoma
from onoma import Doc, Entity
from onoma.core.errors import ConfigError
from onoma.text.tokenizer import tokenize
from onoma.training.learners.linear import LinearLearner


def create_document_with_ambiguous_mention(name, label):
    cue = {"PER": "then Mr", "LOC": "far from"}[label]
    text = f"{cue} {name} . we like {name} ."
    starts = len(cue) + 1, text.rindex(name)
    return Doc(text, [Entity(start, start + len(name), label) for start in starts])


@pytest.mark.parametrize("recipe", ["crf-gibbs", "maxent-global", "perceptron"])
def test_non_local_recipe_labels_ambiguous_mention_from_other_mentions(recipe):
    rng = np.random.default_rng(0)
    names = ["Z" + "".join(rng.choice(list("abcdefgh"), 6)) for _ in range(140)]
    docs = [
        create_document_with_ambiguous_mention(name, ("PER", "LOC")[index % 2])
        for index, name in enumerate(names)
    ]

    f1 = onoma.evaluate(docs[100:], onoma.train(docs[:100], recipe)).f1
    local_f1 = onoma.evaluate(docs[100:], onoma.train(docs[:100], "crf")).f1

    assert f1 > 0.9
    assert f1 > local_f1 + 0.1


def test_linear_learner_rejects_beam_decoder_without_softmax():
    with pytest.raises(ConfigError, match="softmax"):
        LinearLearner(decoder="beam")


@pytest.mark.parametrize("features", [None, ["bias"], ["trigram[-2..1]", "lower[3] case[3]"]])
def test_linear_model_cached_scores_equal_sum_of_feature_weights(corpus, features):
    tagger = onoma.train(corpus(30), "crf", settings={"features": features} if features else {})
    texts = [doc.text + " Then Mira left." for doc in corpus(20, 1)]
    batch = tagger.featurizer(texts, tokenize(texts))
    feature_ids = tagger.compute_features(batch)
    is_known = feature_ids != 0
    expected = (tagger.weights[feature_ids] * is_known[..., None]).sum(1) + tagger.bias

    actual = tagger.compute_scores(batch)

    assert actual == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("recipe", ["default", "crf"])
def test_linear_model_explanation_sums_to_score_margin(corpus, recipe):
    tagger = onoma.train(corpus(15), recipe)
    emissions = tagger.compute_scores(tagger.featurizer(["Ruiz"], tokenize(["Ruiz"])))[0]
    path_scores = emissions + tagger.transitions[-1, :-1] + tagger.transitions[:-1, -1]
    second_best, best = np.sort(path_scores)[-2:]

    (explanation,) = onoma.explain(tagger, "Ruiz")

    actual = sum(weight for _, weight in explanation.features)
    assert actual == pytest.approx(best - second_best, abs=1e-3)
    assert dict(explanation.features)["word=Ruiz"] > 0


def test_explain_command_lists_features_of_linear_models_only(cli, corpus, tmp_path):
    onoma.train(corpus(40), "crf").save(tmp_path / "model")

    result = cli("explain", "-m", "model", "--top", "40", "-t", "we met Dr Zed near Velm")

    assert "lower[-1]=dr" in result.stdout
    assert "Only a linear" in cli("explain", "-t", "Oslo").stderr
