import re

import pytest

import onoma
from onoma import Doc, Entity
from onoma.core.errors import InputError
from onoma.modeling.nn import loop

SPANISH_TEMPLATES = [
    "ayer {PER} llegó a {LOC} con sus hermanos .",
    "nadie quiere que {PER} vuelva pronto .",
]


class CountingTeacher(onoma.Tagger):
    """Finds four names, and counts the documents that it tags."""

    labels = "PER", "LOC"
    document_count = 0

    def find(self, docs):
        self.document_count += len(docs)
        pattern = re.compile("(?P<PER>Ruiz|Tomas)|(?P<LOC>Oslo|Lagos)")
        return [
            [Entity(*match.span(), match.lastgroup) for match in pattern.finditer(doc.text)]
            for doc in docs
        ]


@pytest.mark.slow
def test_distill_resumes_student_for_another_language(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0.5)
    docs = [Doc(doc.text) for doc in corpus(300, 0, SPANISH_TEMPLATES)]
    teacher = CountingTeacher()

    def interrupt_after_checkpoint(event):
        if event.stage == "step" and any(tmp_path.glob("*checkpoint")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        onoma.distill(teacher, docs, steps=100, work=tmp_path, progress=interrupt_after_checkpoint)
    monkeypatch.undo()  # A checkpoint of the multilingual network is large.
    events = []
    student = onoma.distill(teacher, docs, steps=100, work=tmp_path, progress=events.append)

    assert teacher.document_count == len(docs)
    assert min(event.step for event in events if event.stage == "step") > 1
    assert student.fingerprint() == onoma.distill(teacher, docs, steps=100).fingerprint()
    assert student.dev_scores.f1 > 0.95
    assert student.to_model().kind == "network"
    assert student.scorer.pieces


@pytest.mark.slow
def test_distill_command_fine_tunes_base_model_for_english(cli, corpus, tmp_path):
    onoma.write(corpus(200), tmp_path / "text.jsonl")

    result = cli("distill", "bundled", "text.jsonl", "--steps", 30, "-o", "model")

    assert "Agreement" in result.stdout
    assert not (tmp_path / "model.work").exists()
    assert len(onoma.load(tmp_path / "model").scorer.vectors.keys) > 100_000


def test_distill_rejects_text_with_too_few_entities():
    with pytest.raises(InputError, match="finds 1 entities"):
        onoma.distill("bundled", [Doc("It rained in Oslo.")])
