import pytest

import onoma
from onoma.core.errors import ConfigError
from onoma.core.nested_artifacts import get_nested_artifact
from onoma.taggers.featurizer import NETWORK_PART
from onoma.training.recipes.schema import load_recipe
from onoma.training.resources import TrainingResources
from onoma.training.trainer import Trainer


def test_trainer_takes_pretrained_features_from_base_model(corpus, tmp_path):
    base_tagger = onoma.train(corpus(2), "convnet", settings={"rounds": 1})
    base_tagger.save(tmp_path / "base")
    trainer = Trainer(TrainingResources(base_model=tmp_path / "base"))

    tagger = trainer.train(load_recipe("default"), corpus(10), None)

    actual = get_nested_artifact(tagger.to_model(), NETWORK_PART)
    assert actual.graphs == base_tagger.to_model().graphs


def test_trainer_reports_nested_recipes_as_substages(corpus):
    events = []

    Trainer(progress=events.append).train(load_recipe("perceptron"), corpus(10), None)

    assert {"first: round", "first: fold 3: round", "round"} <= {event.stage for event in events}


def test_trainer_rejects_recursive_recipe(corpus, tmp_path):
    path = tmp_path / "recursive.toml"
    path.write_text(f"base = 'crf'\n[inputs]\ntaggers = {{ inner = 'recipe:{path}' }}\n")

    with pytest.raises(ConfigError, match="nested more than 3 deep"):
        Trainer().train(load_recipe(path), corpus(5), None)
