import pytest

import onoma
from onoma import Doc, Entity
from onoma.pretrained.base_model import select_base_model

ENGLISH, KOREAN = Doc("She has sold the house to her brother."), Doc("그는 어제 집을 팔았다.")


@pytest.mark.parametrize(
    ("docs", "expected"),
    [([], "bundled"), ([ENGLISH] * 9 + [KOREAN], "bundled"), ([KOREAN], "multilingual")],
)
def test_select_base_model_follows_language(docs, expected):
    assert select_base_model(docs) == expected


@pytest.mark.parametrize("recipe", ["default", pytest.param("convnet", marks=pytest.mark.slow)])
def test_train_builds_on_multilingual_model(recipe):
    names = ["김민수", "박지영", "이서준", "최유나", "정하늘"]
    docs = [Doc(f"어제 {name} 씨가 왔다.", [Entity(3, 6, "PER")]) for name in names] * 6
    settings = {"rounds": 1} if recipe == "convnet" else None
    tagger = onoma.train(docs, recipe, settings=settings)
    assert any(name.endswith("pieces.keys") for name in tagger.to_model().arrays)
    assert [entity.text for entity in tagger("어제 한지우 씨가 왔다.").entities] == ["한지우"]
