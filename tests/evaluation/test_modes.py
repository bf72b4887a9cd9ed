"""The scoring modes, against conlleval, seqeval and nervaluate."""

import random
from itertools import permutations

import conlleval
import pytest
from nervaluate import Evaluator
from seqeval import metrics, scheme

import onoma
from onoma import Doc, Entity
from onoma.core.document import Origin
from onoma.core.tag_schemes import TAG_SCHEMES, decode_tags
from onoma.formats.corpus.token_alignment import (
    TaggedSentence,
    assemble_document,
    decode_tag_entities,
)


def build_tagged_documents(sentences):
    return [
        assemble_document(
            [
                TaggedSentence(
                    ["w" * (1 + i % 5) for i in range(len(tags))], decode_tag_entities(tags), tags
                )
            ],
            Origin("a"),
        )
        for tags in sentences
    ]


def generate_tags(seed, prefixes="BI"):
    rng = random.Random(seed)
    tags = ["O"] * 3 + [f"{prefix}-{label}" for prefix in prefixes for label in "XY"]
    gold = [rng.choices(tags, k=rng.randint(1, 12)) for _ in range(150)]
    return gold, [[tag if rng.random() < 0.7 else rng.choice(tags) for tag in row] for row in gold]


def build_corpus(*spans, text="Mira Holt Bank of Velm"):
    return [Doc(text, [Entity(*span) for span in spans])]


def approximate_scores(scores):
    return pytest.approx((scores.precision, scores.recall, scores.f1))


@pytest.mark.parametrize("seed", range(5))
def test_conlleval_mode_matches_conlleval_and_seqeval(seed):
    gold, predicted = generate_tags(seed)
    actual = onoma.evaluate(
        build_tagged_documents(gold), build_tagged_documents(predicted), "conlleval"
    )
    lines = [
        line
        for gold_tags, predicted_tags in zip(gold, predicted, strict=True)
        for line in (*map("w {} {}".format, gold_tags, predicted_tags, strict=True), "")
    ]
    expected = conlleval.evaluate(lines)
    assert tuple(
        expected["overall"]["chunks"]["evals"][name] for name in ("prec", "rec", "f1")
    ) == approximate_scores(actual)
    assert actual.accuracy == pytest.approx(metrics.accuracy_score(gold, predicted))
    report = metrics.classification_report(gold, predicted, output_dict=True)
    for label, counts in actual.labels.items():
        assert tuple(report[label].values())[:3] == approximate_scores(counts)


@pytest.mark.parametrize(
    ("name", "prefixes"), [("IOB2", "BI"), ("IOBES", "BIES"), ("BILOU", "BILU")]
)
@pytest.mark.parametrize("seed", range(3))
def test_strict_mode_matches_seqeval(seed, name, prefixes):
    gold, predicted = generate_tags(seed, prefixes)
    actual = onoma.evaluate(
        build_tagged_documents(gold),
        build_tagged_documents(predicted),
        "strict",
        scheme=name.replace("IOBES", "bioes"),
    )
    options = {"mode": "strict", "scheme": getattr(scheme, name)}
    scores = metrics.precision_score, metrics.recall_score, metrics.f1_score
    assert tuple(score(gold, predicted, **options) for score in scores) == approximate_scores(
        actual
    )


@pytest.mark.parametrize("seed", range(5))
def test_semeval_modes_match_nervaluate(seed):
    gold, predicted = (
        [TAG_SCHEMES["iob2"].encode_spans(decode_tags(tags), len(tags)) for tags in side]
        for side in generate_tags(seed)
    )
    expected = Evaluator(gold, predicted, tags=["X", "Y"], loader="list").evaluate()
    for name in ("strict", "exact", "partial", "ent_type"):
        actual = onoma.evaluate(
            build_tagged_documents(gold),
            build_tagged_documents(predicted),
            f"semeval-{name.removeprefix('ent_')}",
        )
        for results, scores in (
            (expected["overall"], actual),
            (expected["entities"]["X"], actual.labels["X"]),
        ):
            assert (
                results[name].precision,
                results[name].recall,
                results[name].f1,
            ) == approximate_scores(scores)


def test_semeval_strict_ignores_prediction_order_unlike_nervaluate():
    spans = [(0, 4, "PER"), (0, 9, "PER")]
    near, exact = ({"start": start, "end": end - 1, "label": label} for start, end, label in spans)
    results = [
        Evaluator([[exact]], [order], tags=["PER"], loader="dict").evaluate()
        for order in ([near, exact], [exact, near])
    ]
    assert [result["overall"]["strict"].correct for result in results] == [0, 1]
    assert (
        onoma.evaluate(build_corpus(spans[1]), build_corpus(*spans), "semeval-strict").correct == 1
    )


def test_strict_mode_discards_ill_formed_tags():
    gold, predicted = (
        build_tagged_documents([["O", "B-LOC", "I-LOC"]]),
        build_tagged_documents([["O", "I-LOC", "I-LOC"]]),
    )
    lenient, strict = (onoma.evaluate(gold, predicted, mode) for mode in ("conlleval", "strict"))
    assert (lenient.f1, strict.f1) == (1, 0)
    assert str(lenient).startswith("conlleval match") and str(strict).startswith(
        "strict iob2 match"
    )


@pytest.mark.parametrize("mode", ["semeval-partial", "semeval-type"])
def test_semeval_modes_match_one_to_one_in_any_order(mode):
    full_span, credit = build_corpus((0, 9, "PER")), 0.5 if "partial" in mode else 1
    for parts in permutations([(0, 4, "PER"), (5, 9, "PER")]):
        split, merged = (
            onoma.evaluate(full_span, build_corpus(*parts), mode),
            onoma.evaluate(build_corpus(*parts), full_span, mode),
        )
        assert (
            split.gold,
            split.predicted,
            split.correct,
            merged.gold,
            merged.predicted,
            merged.correct,
        ) == (
            1,
            2,
            credit,
            2,
            1,
            credit,
        )


def test_muc_mode_accepts_optional_entities_and_alternatives():
    gold = build_corpus(
        (0, 9, "PER|ORG", "", None, {"alt": "Holt"}),
        (10, 14, "ORG", "", None, {"status": "OPT"}),
        (18, 22, "LOC"),
    )
    scores = onoma.evaluate(gold, build_corpus((5, 9, "ORG"), (18, 22, "ORG")), "muc")
    assert (scores.gold, scores.predicted, scores.correct) == (4, 4, 3)
    assert [counts.correct for counts in scores.groups.values()] == [1, 2]


def test_token_mode_counts_tokens():
    scores = onoma.evaluate(
        build_corpus((0, 9, "PER")), build_corpus((5, 14, "PER"), (18, 20, "LOC")), "token"
    )
    assert (scores.gold, scores.predicted, scores.correct) == (2, 3, 1)
