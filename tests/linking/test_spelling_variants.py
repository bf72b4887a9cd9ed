"""Which similar names are linked without training."""

from pathlib import Path

import pytest

import onoma
from helpers import parse_marked_text
from onoma import Doc, Entity
from onoma.core.artifact import read_artifact
from onoma.linking.kb_index import build_index
from onoma.linking.kb_reader import KnowledgeBaseEntry
from onoma.linking.linker import EntityLinker
from onoma.taggers.composite.linked import link_documents


def link_mentions(doc, names, label="PER"):
    linker = EntityLinker(
        build_index(KnowledgeBaseEntry(name, name, label=label) for name in names)
    )
    return [entity.meta["kb_id"] for entity in link_documents([doc], linker)[0].entities]


@pytest.mark.parametrize("is_labeled", [True, False])
@pytest.mark.parametrize(
    ("mention", "name", "label"),
    [
        ("Gabriela Nwosu", "Gabriel Nwosu", "PER"),
        ("Maria Brandt", "Mario Brandt", "PER"),
        ("Jan Brandt", "Jon Brandt", "PER"),
        ("Carlo Brandt", "Carol Brandt", "PER"),
        ("Erik Hanson", "Erik Hansen", "PER"),
        ("Sasha Zvyagintseva", "Sasha Zvyagintsev", "PER"),
        ("Tomas Brandt Jr.", "Tomas Brandt Sr.", "PER"),
        ("Tomas Brandt III", "Tomas Brandt II", "PER"),
        ("Tomas Brandt", "Tomas Brandt Jr.", "PER"),
        ("Tomas K. Brandt", "Tomas L. Brandt", "PER"),
        ("Gabriel A. Nwosu", "Gabriela Nwosu", "PER"),
        ("R. Brandt", "Tomas Brandt", "PER"),
        ("James Thomas", "Thomas James", "PER"),
        ("Gambia", "Zambia", "LOC"),
        ("Homburg", "Hamburg", "LOC"),
        ("North Korea", "South Korea", "LOC"),
        ("Eastern Velmark University", "Western Velmark University", "ORG"),
        ("Bank of Ireland", "Bank of Iceland", "ORG"),
        ("ABC Holdings", "ABD Holdings", "ORG"),
    ],
)
def test_linker_rejects_another_name(mention, name, label, is_labeled):
    doc = parse_marked_text(f"{mention} and {name}", f"{mention}/{label}")
    assert link_mentions(doc, [name], label * is_labeled) == [None]


@pytest.mark.parametrize("is_labeled", [True, False])
@pytest.mark.parametrize(
    ("mention", "name", "label"),
    [
        ("Jose Nunez", "José Núñez", "PER"),
        ("Gabriel Nwsou", "Gabriel Nwosu", "PER"),
        ("Micheal Brandt", "Michael Brandt", "PER"),
        ("Gabriel Nwossu", "Gabriel Nwosu", "PER"),
        ("Chrisopher Nwsou", "Christopher Nwosu", "PER"),
        ("G. Nwosu", "Gabriel Nwosu", "PER"),
        ("G.K. Nwosu", "Gabriel Kene Nwosu", "PER"),
        ("Nwosu, Gabriel", "Gabriel Nwosu", "PER"),
        ("Nwosu, G.", "Gabriel Nwosu", "PER"),
        ("Tomas Brandt Junior", "Tomas Brandt Jr.", "PER"),
        ("Amsterdma", "Amsterdam", "LOC"),
        ("Microsft", "Microsoft", "ORG"),
    ],
)
def test_linker_accepts_typos_and_variants(mention, name, label, is_labeled):
    doc = parse_marked_text(mention, f"{mention}/{label}")
    assert link_mentions(doc, [name], label * is_labeled) == [name]


def test_linker_rejects_an_initial_that_fits_two_people():
    doc = parse_marked_text("G. Nwosu", "G. Nwosu")
    assert link_mentions(doc, ["Gabriel Nwosu", "Grace Nwosu"]) == [None]


def test_linker_reads_a_suffix_outside_the_entity():
    doc = parse_marked_text(
        "Tomas Brandt, Jr. succeeded Tomas Brandt.", "Tomas Brandt", "Tomas Brandt"
    )
    expected = ["Tomas Brandt Jr.", "Tomas Brandt"]
    assert link_mentions(doc, expected) == expected
    assert link_mentions(doc, ["Tomas Brandt"]) == [None, "Tomas Brandt"]


def test_linker_stays_strict_after_training(tmp_path):
    (path := tmp_path / "kb.csv").write_text("id,name\n1,Mario Brandt\n")
    example = Doc("Mario Brandt", [Entity(0, 12, "PER", meta={"kb_id": "1"})])
    onoma.build_kb(path, tmp_path / "index", examples=[example])
    linker = EntityLinker(read_artifact(tmp_path / "index"))
    (actual,) = link_documents([parse_marked_text("Maria Brandt", "Maria Brandt")], linker)
    assert actual.entities[0].meta["kb_id"] is None


def test_stored_joint_model_keeps_its_candidates():
    assert not onoma.load(Path(__file__).parents[1] / "stored/1/joint")._linker.is_strict
