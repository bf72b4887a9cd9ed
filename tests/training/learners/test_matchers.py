import pytest

import onoma
from onoma.core.errors import ConfigError, InputError


def test_gazetteer_learner_merges_data_files_and_lists(tmp_path):
    (tmp_path / "people.tsv").write_text("Ruiz\tPER\n")
    (tmp_path / "places.tsv").write_text("Velm\tLOC\n")

    tagger = onoma.train(tmp_path / "people.tsv", "gazetteer", lists=tmp_path / "places.tsv")

    assert [entity.label for entity in tagger("Ruiz left Velm").entities] == ["PER", "LOC"]


def test_gazetteer_learner_rejects_lists_beside_documents(corpus, tmp_path):
    (tmp_path / "places.tsv").write_text("Velm\tLOC\n")

    with pytest.raises(ConfigError, match="`lists`"):
        onoma.train(corpus(5), "gazetteer", lists=tmp_path / "places.tsv")


def test_rule_learner_supplies_features_as_nested_recipe(corpus):
    settings = {"taggers": {"numbers": "recipe:muc-numbers"}}

    artifact = onoma.train(corpus(30), "crf", settings=settings).to_model()

    assert artifact.settings["parts"]["numbers"]["kind"] == "rules"


def test_rule_learner_requires_rules(corpus):
    with pytest.raises(InputError, match="no rules"):
        onoma.train(corpus(5), "rules")
