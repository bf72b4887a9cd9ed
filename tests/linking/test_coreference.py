import json
import random
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scorch import scores as scorch

import onoma
from helpers import parse_marked_text
from onoma import Doc, Entity
from onoma.core.artifact import read_artifact
from onoma.linking import coreference
from onoma.linking.coreference import CoreferenceResolver
from onoma.linking.mentions import detect_mentions
from onoma.pretrained.catalog import COREFERENCE_MODEL_DIRECTORY


@pytest.fixture(scope="module")
def resolver():
    return CoreferenceResolver(read_artifact(COREFERENCE_MODEL_DIRECTORY))


@pytest.fixture(scope="module")
def coreference_tagger():
    return onoma.load(coref=True)


def collect_clusters(doc):
    texts_by_cluster = {}
    for mention in sorted(
        [*(entity._asdict() | entity.meta for entity in doc.entities), *doc.meta["mentions"]],
        key=lambda mention: mention["start"],
    ):
        texts_by_cluster.setdefault(mention["cluster"], []).append(mention["text"])
    return [texts for texts in texts_by_cluster.values() if len(texts) > 1]


def make_clustered_document(cluster_ids):
    return Doc(
        "x" * len(cluster_ids),
        [
            Entity(i, i + 1, "X", meta={"cluster": cluster_id})
            for i, cluster_id in enumerate(cluster_ids)
        ],
    )


@pytest.mark.parametrize("batch_size", [1, 7, 50])
def test_clusters_do_not_depend_on_batch_size(resolver, monkeypatch, batch_size):
    rng, docs = random.Random(0), []
    choices = ["Anna Brandt", "Brandt", "Tomas Reyes", "Velm Rail/ORG", "Oslo/LOC", "May/DATE"]
    for sentence_count in (25, 0, 15):
        names = rng.choices(choices, k=sentence_count)
        objects = rng.choices(["her", "him", "it", "the company"], k=sentence_count)
        text = " ".join(
            f"{name.split('/')[0]} saw {anaphor}."
            for name, anaphor in zip(names, objects, strict=True)
        )
        docs.append(Doc(text, detect_mentions(parse_marked_text(text, *names))))
    expected = resolver.predict_clusters(docs)
    monkeypatch.setattr(coreference, "BATCH_SIZE", batch_size)
    assert resolver.predict_clusters(docs) == expected


def test_clusters_use_little_memory_per_mention(resolver, monkeypatch):
    monkeypatch.setattr(coreference, "BATCH_SIZE", 100)
    sentence, mention_count = "Anna Brandt won. ", 2000
    text = sentence * mention_count
    doc = Doc(text, [Entity(i, i + 11, "PER") for i in range(0, len(text), len(sentence))])
    tracemalloc.start()
    try:
        actual = resolver.predict_clusters([doc])
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert actual == [[0] * mention_count]
    assert peak_bytes < 3000 * mention_count


def test_resolver_links_pronouns_titles_appositions_and_noun_phrases(coreference_tagger):
    doc = coreference_tagger(
        "Maria Holt, the director, met John Berg at Siemens. She thanked him. "
        "Later the company said that Dr Holt would stay."
    )
    assert collect_clusters(doc) == [
        ["Maria Holt", "the director", "She", "Holt"],
        ["John Berg", "him"],
        ["Siemens", "the company"],
    ]


def test_resolver_is_independent_of_batching_and_saving(coreference_tagger, tmp_path):
    texts = ["", "He left.", "John Berg won. He left.", "\ud83d She left Oslo.", "It " * 3000]
    coreference_tagger.save(tmp_path / "model")
    assert list(onoma.load(tmp_path / "model").pipe(texts)) == [
        coreference_tagger(text) for text in texts
    ]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=5, max_size=15))
def test_evaluate_coref_matches_scorch(pairs):
    sides = [*zip(*pairs, strict=True)]
    cluster_sets = [
        [
            {i for i, cluster_id in enumerate(side) if cluster_id == target_id}
            for target_id in {*side}
            if side.count(target_id) > 1
        ]
        for side in sides
    ]
    actual = onoma.evaluate_coref(
        [make_clustered_document(sides[0])], [make_clustered_document(sides[1])]
    )
    for name, metric in {
        "MUC": scorch.muc,
        "B-cubed": scorch.b_cubed,
        "CEAF": scorch.ceaf_e,
    }.items():
        recall, precision, f1 = metric(*cluster_sets)
        assert actual[name] == pytest.approx((precision, recall, f1))


def test_coref_train_learns_annotated_clusters(cli, tmp_path):
    def make_document(employer, clerk):
        doc = parse_marked_text(
            f"{employer} hired {clerk} as the clerk.", employer, clerk, "the clerk/ROLE"
        )
        return doc.with_entities(
            [
                entity._replace(meta={"cluster": cluster_id})
                for entity, cluster_id in zip(doc.entities, (0, 1, 1), strict=True)
            ]
        )

    names = ["Ann", "Bo", "Cy", "Di", "Ed"]
    onoma.write(
        [
            make_document(employer, clerk)
            for employer in names
            for clerk in names
            if employer != clerk
        ],
        tmp_path / "a.jsonl",
    )
    (tmp_path / "list.tsv").write_text(
        "".join(f"{name}\tPER\n" for name in names) + "the clerk\tROLE\n"
    )
    assert not cli("coref", "train", "a.jsonl", "-o", "ranker").returncode
    result = cli(
        "coref", "eval", "a.jsonl", "--list", "list.tsv", "--coref-model", "ranker", "--json"
    )
    assert json.loads(result.stdout)["CoNLL"]["f1"] == 1
