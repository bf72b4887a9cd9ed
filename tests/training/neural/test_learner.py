from functools import partial

import numpy as np
import pytest

import onoma
from onoma.core.errors import ConfigError
from onoma.modeling.features.batch_inputs import SequenceBatch
from onoma.modeling.nn.onnx_export import export_onnx, run_module
from onoma.modeling.onnx_session import OnnxGraph
from onoma.text.tokenizer import tokenize
from onoma.training.neural import learner


@pytest.mark.parametrize("characters", ["cnn", "lstm", "gru"])
def test_character_encoder_labels_unseen_words_by_suffix(corpus, fast_settings, characters):
    def generate_docs(stems, seed):
        names = {"PER": [f"{stem}sen" for stem in stems], "LOC": [f"{stem}vik" for stem in stems]}
        return corpus(120, seed, ["it is {PER} .", "it is {LOC} ."], **names)

    train_docs = generate_docs(["Ol", "Han", "Lar", "Nil", "Ped"], 0)
    settings = fast_settings | {"characters": characters, "min_count": 50, "rounds": 3}

    tagger = onoma.train(train_docs, "charwnn", settings=settings)

    assert onoma.evaluate(generate_docs(["Tor", "Ib"], 1), tagger).f1 == 1


@pytest.mark.parametrize(
    "recipe", ["senna-sentence", "elman", "lstm", "stack-lstm", "gru-crf", "idcnn", "spans"]
)
def test_exported_graph_matches_torch_network(recipe, corpus, monkeypatch):
    exported_modules = []

    def record_export(module, *arguments):
        exported_modules.append(module)
        return export_onnx(module, *arguments)

    monkeypatch.setattr(learner, "export_onnx", record_export)
    tagger = onoma.train(corpus(20), recipe, settings={"rounds": 1})
    texts = ["a", "Oslo " * 70, "Ruiz left. We saw Åsa."]
    batch = tagger.featurizer(texts, tokenize(texts))
    features = tagger.compute_features(batch)
    sequences = SequenceBatch(batch.context, batch.context.opens, features, batch.dense)
    expected = sequences.run_network(partial(run_module, exported_modules[0]))

    actual = sequences.run_network(OnnxGraph(tagger.to_model(), "network"))

    assert np.allclose(actual, expected, atol=1e-4)


@pytest.mark.slow
def test_auxiliary_corpus_and_initial_model_transfer_unseen_words(corpus, fast_settings):
    def generate_docs(**names):
        templates = [f"it is {{{label}}} ." for label in names]
        return corpus(80, 0, templates, **{label: text.split() for label, text in names.items()})

    train_docs = generate_docs(PER="aa bb", LOC="cc dd")
    test_docs = generate_docs(PER="ee", LOC="ff")
    auxiliary_docs = generate_docs(X="aa bb ee", Y="cc dd ff")
    settings = fast_settings | {"word_dropout": 0, "others": 1, "rounds": 4}
    train = partial(onoma.train, recipe="senna", settings=settings)

    multitask_tagger = train(train_docs, also=[auxiliary_docs])
    fine_tuned_tagger = train(train_docs, start_from=train(auxiliary_docs))

    assert onoma.evaluate(test_docs, train(train_docs)).f1 < 1
    assert onoma.evaluate(test_docs, multitask_tagger).f1 == 1
    assert multitask_tagger.labels == ("LOC", "PER")
    assert onoma.evaluate(test_docs, fine_tuned_tagger).f1 == 1
    with pytest.raises(ConfigError, match="differs in"):
        onoma.train(train_docs, "lample", start_from=multitask_tagger)
    with pytest.raises(ConfigError, match="neural blocks"):
        onoma.train(train_docs, "crf", also=[auxiliary_docs])


@pytest.mark.slow
def test_train_command_also_learns_another_column(cli, tmp_path):
    (tmp_path / "a.conll").write_text("Bo B-NP B-PER\nleft B-VP O\nOslo B-NP B-LOC\n\n" * 40)

    result = cli(
        "train", "a.conll", "--recipe", "elman", "--also", 2, "--set", "rounds=2", "-o", "m"
    )

    assert "Dev F1 after each round" in result.stdout
    assert not (tmp_path / "m.work").exists()
