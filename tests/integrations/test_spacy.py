"""The spaCy component's effect on its host program, and its serialization."""

import shutil
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Span
from spacy.tokens.underscore import Underscore

import onoma

TEXT = "Ngozi Okafor joined Siemens."


@pytest.fixture(autouse=True)
def isolate_extensions(monkeypatch):
    monkeypatch.setattr(Underscore, "span_extensions", {})


def create_pipeline():
    nlp = spacy.blank("en")
    nlp.add_pipe("onoma")
    return nlp


@pytest.mark.slow
def test_entry_point_import_has_no_side_effects():
    program = """
import sys, spacy
from spacy.tokens.underscore import Underscore
spacy.blank("en")
modules = sorted(name for name in sys.modules if name.startswith(("onoma", "numba")))
print(any(Underscore.get_state()), *modules)
"""
    actual = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert actual == ["False", "onoma", "onoma.integrations", "onoma.integrations.spacy"]


@pytest.mark.parametrize("definition", [{"getter": lambda span: 7}, {"default": 7}])
def test_component_keeps_existing_score_extension(definition, bundled):
    Span.set_extension("score", **definition)
    doc = create_pipeline()(TEXT)
    assert [span._.score for span in doc.ents] == [7, 7]
    assert doc.spans["onoma"].attrs["scores"] == [entity.score for entity in bundled(TEXT).entities]


def test_component_keeps_score_of_retained_entity():
    nlp = create_pipeline()
    doc = nlp.make_doc(TEXT)
    doc.ents = [Span(doc, 0, 2, "CLIENT")]
    doc.ents[0]._.score = 7
    retained, added = nlp(doc).ents
    assert retained._.score == 7 and 0 < added._.score <= 1


def test_to_bytes_preserves_assigned_tagger(tmp_path):
    (tmp_path / "VERB.txt").write_text("joined")
    nlp = create_pipeline()
    nlp.get_pipe("onoma").tagger = onoma.load(lists=tmp_path / "VERB.txt")
    actual = create_pipeline().from_bytes(nlp.to_bytes())(TEXT)
    assert [span.label_ for span in actual.ents] == ["PER", "VERB", "ORG"]


def test_to_bytes_rejects_unserializable_tagger():
    class UnsaveableTagger(onoma.Tagger):
        def find(self, docs):
            return [[] for _ in docs]

    nlp = create_pipeline()
    nlp.get_pipe("onoma").tagger = UnsaveableTagger()
    with pytest.raises(NotImplementedError, match="UnsaveableTagger"):
        nlp.to_bytes()


@pytest.mark.slow
def test_to_disk_preserves_model_for_worker_processes(tmp_path, corpus):
    onoma.train(corpus(60), "crf").save(tmp_path / "model")
    nlp = spacy.blank("en")
    nlp.add_pipe("onoma", config={"model": str(tmp_path / "model")})
    nlp.to_disk(tmp_path / "nlp")
    shutil.rmtree(tmp_path / "model")
    gold_docs = corpus(30, seed=1)
    texts = (doc.text for doc in gold_docs)
    docs = spacy.load(tmp_path / "nlp").pipe(texts, n_process=2, batch_size=4)
    for gold_doc, doc in zip(gold_docs, docs, strict=True):
        actual = [(span.start_char, span.end_char, span.label_) for span in doc.ents]
        assert actual == [entity.key for entity in gold_doc.entities]
        assert 0 < doc.ents[0]._.score <= 1


def test_component_keeps_earlier_entities():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "CLIENT", "pattern": "Siemens"}])
    nlp.add_pipe("onoma")
    doc = nlp("Ngozi Okafor joined Siemens in Munich on 3 May.")
    assert [span.label_ for span in doc.ents] == ["PER", "CLIENT", "LOC", "DATE"]
    actual = [span.text for span in doc.spans["onoma"]]
    assert actual == ["Ngozi Okafor", "Siemens", "Munich", "3 May"]
