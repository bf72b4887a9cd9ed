import numpy as np
import pytest

import onoma
from onoma import Doc, Entity, OnomaError
from onoma.taggers.joint.decoders import enumerate_disjoint_subsets


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["rerank", "jerl", "joint-coref"])
def test_joint_model_takes_label_from_knowledge_base(recipe, tmp_path):
    rng = np.random.default_rng(0)
    names = {
        "".join(rng.choice([*"abcdefghijklmnop"], 8)).title(): ("PER", "LOC")[i % 2]
        for i in range(260)
    }
    (kb := tmp_path / "kb.csv").write_text(
        "id,name,label\n" + "".join(f"{name},{name},{label}\n" for name, label in names.items())
    )
    docs = [
        Doc(f"we saw {name} there", [Entity(7, 15, label, meta={"kb_id": name})])
        for name, label in names.items()
    ]
    onoma.train(docs[:200], recipe, kb=kb).save(tmp_path / "model")
    actual = list(onoma.load(tmp_path / "model").pipe([*docs[200:], "", "it rained"]))[:-2]
    assert (
        onoma.evaluate(docs[200:], actual).f1
        > 0.95
        > onoma.evaluate(docs[200:], onoma.train(docs[:200], "crf")).f1
    )
    assert all(entity.meta["kb_id"] == entity.text for doc in actual for entity in doc.entities)
    with pytest.raises(OnomaError, match="`kb`"):
        onoma.train(docs, recipe)


def test_joint_decoder_enumerates_all_disjoint_span_subsets():
    actual = enumerate_disjoint_subsets([0, 1, 2], np.array([0, 0, 1]), np.array([1, 2, 2]))
    assert sorted(actual) == [(), (0,), (0, 2), (1,), (2,)]
