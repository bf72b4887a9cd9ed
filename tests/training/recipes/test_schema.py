import json
import tomllib

import pytest

import onoma
from onoma import OnomaError


def test_edited_recipe_file_trains_and_is_stored_in_manifest(cli, corpus, tmp_path):
    onoma.write(corpus(60), tmp_path / "a.conll")
    text = cli("recipes", "crf").stdout.replace("dropout = 0.3", 'optimiser = "lbfgs"\nl1 = 0.1')
    (tmp_path / "mine.toml").write_text("\ufeff" + text, "utf-8", newline="\r\n")

    result = cli("train", "a.conll", "--recipe", "mine.toml", "--set", "rounds=20", "-o", "model")

    assert result.returncode == 0
    assert "PER" in result.stdout
    assert "precision" in result.stdout
    manifest = json.loads((tmp_path / "model/manifest.json").read_text())
    expected = tomllib.loads(text)["learner"] | {"rounds": 20}
    assert manifest["settings"]["recipe"]["learner"] == expected
    assert '"Ruiz"' in cli("tag", "-m", "model", "-t", "Ruiz said that it rained.").stdout


@pytest.mark.parametrize(
    ("recipe", "settings", "message"),
    [
        ("percepton", {}, "Did you mean 'perceptron'"),
        ("crf", {"droput": 0.1}, "Did you mean 'dropout'"),
        ("crf", {"optimiser": "lbgfs"}, "Did you mean 'lbfgs'"),
        ("crf", {"features": ["sufix3"]}, "Did you mean 'suffix3'"),
        ("crf", {"features": ["lower[x]"]}, "cannot be read"),
        ("crf", {"rounds": "many"}, "an integer"),
        ("crf", {"rounds": 0}, "rounds cannot be 0"),
        ("crf", {"dropout": 1}, "below 1"),
        ("crf", {"l1": 1}, "needs optimiser"),
        ("lample", {"word_dropout": 1}, "below 1"),
        ("spans", {"rules": 0.5}, "rules needs head"),
        ("idcnn", {"layers": 2}, "Set iterations"),
        ({"lerner": {}}, {}, "Did you mean 'learner'"),
    ],
)
def test_invalid_recipe_error_names_cause(corpus, recipe, settings, message):
    with pytest.raises(OnomaError, match=message):
        onoma.train(corpus(5), recipe, settings=settings)
