"""`onoma.bootstrap` and its command."""

import re
import shlex
from pathlib import Path

import pytest

import onoma
from onoma import ConfigError, Doc, InputError

pytestmark = pytest.mark.filterwarnings("ignore::onoma.Notice")
SEED_DRUGS = ["aspirin", "ibuprofen", "metformin", "warfarin"]
OTHER_DRUGS = ["insulin", "naproxen", "atorvastatin", "omeprazole"]
NOUNS = ["window", "garden", "office", "station", "kitchen"]
TEMPLATES = [
    "She was given {DRUG} for the pain.",
    "He takes {DRUG} each day.",
    "The {NOUN} was shut.",
    "We sat by the {NOUN}.",
]


def test_bootstrap_rejects_label_without_seed_in_text():
    with pytest.raises(InputError, match="no known name of type LOC"):
        onoma.bootstrap([Doc("We met Holt.")], {"Holt": "PER", "Velm": "LOC"})


def test_bootstrap_requires_seeds_or_classes():
    with pytest.raises(ConfigError, match="nothing to start from"):
        onoma.bootstrap([Doc("We met Holt.")])


@pytest.mark.slow
def test_bootstrap_command_runs_manual_example(cli, corpus, tmp_path):
    page = (Path(__file__).parents[3] / "docs/no-labels.md").read_text("utf-8")
    docs = corpus(200, 0, TEMPLATES, DRUG=SEED_DRUGS + OTHER_DRUGS, NOUN=NOUNS)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.txt").write_text("\n".join(doc.text for doc in docs))
    (tmp_path / "seeds.tsv").write_text(re.search(r"```tsv\n(.*?)```", page, re.S)[1])
    for line in re.search(r"```sh\n(.*?)```", page, re.S)[1].splitlines():
        result = cli(*shlex.split(line)[1:])
        assert result.returncode == 0, result.stderr
    assert '"text": "lisinopril"' in result.stdout
    assert re.search(r"naproxen\tDRUG\t\d+\tlike ", (tmp_path / "model.names.tsv").read_text())
    assert onoma.load(lists=tmp_path / "model.names.tsv")("naproxen").entities[0].label == "DRUG"
