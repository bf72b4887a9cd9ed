"""Tagging on several cores, and in other processes."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

import onoma
from onoma.taggers.windowing import SECTION_CHARACTERS

TEXT = "Ngozi Okafor joined Siemens in Munich on 3 May."
ENTITY_TEXTS = ["Ngozi Okafor", "Siemens", "Munich", "3 May"]


class FailingTagger(onoma.Tagger):
    """Raises on the text "invalid"."""

    labels = ()

    def find(self, docs):
        if any(doc.text == "invalid" for doc in docs):
            raise LookupError("invalid")
        return [[] for _ in docs]


def test_pipe_output_is_independent_of_job_count(bundled):
    repeat_count = 3 * SECTION_CHARACTERS // len(TEXT)
    texts = [f"{TEXT} She paid ${i}.\n" * (i % 40) for i in range(300)]
    texts[100] = f"{TEXT}\n\n" * repeat_count
    expected = list(bundled.pipe(texts, 1))
    assert list(bundled.pipe(texts, 3)) == expected
    assert [entity.text for entity in expected[100].entities] == ENTITY_TEXTS * repeat_count


@pytest.mark.parametrize("jobs", [1, 2])
def test_pipe_yields_earlier_results_before_raising(jobs):
    valid_texts = ["a" * 30_000] * 9

    def generate_then_fail():
        yield from valid_texts
        raise LookupError("input")

    for texts in (generate_then_fail(), [*valid_texts, "invalid", *valid_texts]):
        docs = []
        with pytest.raises(LookupError):
            docs.extend(FailingTagger().pipe(texts, jobs))
        assert len(docs) == 9


def test_tagger_runs_in_spawned_processes(bundled, monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath)  # workers import this module by name
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(bundled, [TEXT, "Oslo"])) == [bundled(TEXT), bundled("Oslo")]
        with pytest.raises(LookupError):
            list(pool.map(FailingTagger(), ["a", "invalid"]))
