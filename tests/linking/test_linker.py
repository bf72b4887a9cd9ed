from dataclasses import replace

import numpy as np
import pytest

import onoma
from helpers import parse_marked_text
from onoma import Doc, Entity, OnomaError
from onoma.core.artifact import read_artifact
from onoma.linking.linker import EntityLinker
from onoma.pretrained.linking import load_knowledge_base
from onoma.taggers.composite.linked import link_documents


@pytest.mark.parametrize(
    ("text", "names", "expected_ids"),
    [
        ("Mira Holt joined the orchestra. Holt is good.", ["Mira Holt", "Holt"], ["2", "2"]),
        ("Mira Holt purified enzymes.", ["Mira Holt"], ["1"]),
        ("WELM, Velm, Tomas", ["WELM/LOC", "Velm/ORG", "Tomas"], ["3", "4", None]),
        ("Arden", ["Arden/LOC"], ["5"]),
        ("Arden has Quillmore Rail.", ["Arden/LOC", "Quillmore Rail/ORG"], ["6", "7"]),
        ("Quilmore Rail at Depot 13", ["Quilmore Rail/ORG", "Depot 13/LOC"], ["7", None]),
        ("Tomas Holt", ["Tomas Holt"], [None]),
    ],
)
def test_linker_uses_context_label_prior_coherence_and_spelling(kb, text, names, expected_ids):
    (doc,) = link_documents(
        [parse_marked_text(text, *names)], EntityLinker(load_knowledge_base(kb))
    )
    assert [entity.meta["kb_id"] for entity in doc.entities] == expected_ids
    assert all(0 < entity.meta["kb_score"] <= 1 for entity in doc.entities)


def test_linker_rejects_corrupt_index(kb):
    artifact = load_knowledge_base(kb)
    for name, array in artifact.arrays.items():
        with pytest.raises(OnomaError, match="damaged"):
            EntityLinker(
                replace(artifact, arrays=artifact.arrays | {name: np.append(array, array[:1])})
            )


def test_build_kb_learns_names_and_ranking_from_examples(kb, tmp_path):
    def make_example(name, kb_id):
        return Doc(f"so {name} won", [Entity(3, 3 + len(name), "LOC", meta={"kb_id": kb_id})])

    examples = [
        make_example("Arden", "6"),
        make_example("the Old Port", "3"),
        make_example("Depot 12", None),
    ]
    onoma.build_kb(kb, tmp_path / "index", examples=examples * 8)
    actual = link_documents(examples, EntityLinker(read_artifact(tmp_path / "index")))
    assert [doc.entities[0].meta["kb_id"] for doc in actual] == ["6", "3", None]
