"""The neighbors and contexts of a corpus's entities."""

import pickle

import pytest

import onoma
from helpers import parse_marked_text
from onoma import Doc, Entity
from onoma.core.document import Layout, Origin
from onoma.taggers.summary.clusters import filter_clusters


@pytest.fixture
def clusters():
    return onoma.summarise(
        [
            parse_marked_text(
                "Mira Holt met Jon Berg in Oslo.", "Mira Holt", "Jon Berg", "Oslo/LOC"
            ),
            parse_marked_text("Mira Holt left.\n\nHolt saw Oslo.", "Mira Holt", "Holt", "Oslo/LOC"),
        ]
    )


def test_summarise_counts_neighbors_of_all_variants(clusters):
    holt, oslo, _ = clusters
    assert holt.occurs_with == {("Oslo", "LOC", None): 2, ("Jon Berg", "PER", None): 1}
    assert oslo.occurs_with[holt.identity] == 2
    assert pickle.loads(pickle.dumps(clusters)) == clusters


def test_summarise_separates_namesakes_by_kb_id():
    entities = [Entity(i, i + 5, "LOC", meta={"kb_id": i}) for i in (0, 9)]
    first, second = onoma.summarise([Doc("Paris or Paris", entities)])
    assert (first.kb_id, first.occurs_with) == (0, {("Paris", "LOC", "9"): 1})
    assert second.occurs_with == {first.identity: 1}


def test_filter_clusters_restricts_neighbors(clusters):
    actual = filter_clusters(clusters, {"PER"})
    assert [list(cluster.occurs_with) for cluster in actual] == [
        [("Jon Berg", "PER", None)],
        [("Mira Holt", "PER", None)],
    ]


@pytest.mark.parametrize(
    ("document_count", "expected"), [(1, "111"), (2, "112"), (3, "123"), (5, "123")]
)
def test_summarise_prefers_contexts_from_distinct_documents(document_count, expected):
    paragraphs = [f"Oslo {f'word{i} ' * 30}".ljust(200) for i in range(4)]
    doc = Doc("".join(paragraphs), [Entity(i, i + 4, "LOC") for i in range(0, 800, 200)])
    [cluster] = onoma.summarise([doc] * document_count)
    assert "".join(context.document for context in cluster.contexts) == expected


def test_summarise_quotes_a_short_document_once():
    [cluster] = onoma.summarise([parse_marked_text("Holt saw Holt.", "Holt", "Holt")])
    assert [context.quote for context in cluster.contexts] == ["Holt saw Holt."]


def test_summarise_ends_quotations_at_paragraphs(clusters):
    actual = [context.quote for context in clusters[0].contexts]
    assert actual == ["Mira Holt met Jon Berg in Oslo.", "Mira Holt left.", "Holt saw Oslo."]


@pytest.mark.parametrize(
    ("fields", "entity_meta", "expected"),
    [
        ({}, None, "document 1"),
        ({"origin": Origin("a.csv", 7), "meta": {"id": "x"}}, None, "a.csv, line 7"),
        (
            {"origin": Origin("a.pdf"), "layout": Layout([0, 3], [{"page": 1}, {"page": 2}])},
            None,
            "a.pdf, page 2",
        ),
        (
            {"origin": Origin("tagged.jsonl", 4), "meta": {"file": "a.pdf"}},
            {"location": {"page": 3, "part": "comment"}},
            "a.pdf, page 3, comment",
        ),
        ({"origin": Origin("a.txt")}, {"location": "north"}, "a.txt"),
    ],
)
def test_summarise_locates_contexts(fields, entity_meta, expected):
    doc = Doc("To Oslo", [Entity(3, 7, "LOC", meta=entity_meta)], **fields)
    assert onoma.summarise([doc])[0].contexts[0].source == expected
