import json

import onoma
from onoma import Doc, Entity


def test_check_command_reports_counts_and_findings(cli, tmp_path):
    valid_sentence = "Velm B-LOC\nis O\nfar O\n\n"
    (tmp_path / "a.conll").write_text(valid_sentence * 3 + "in O\nVelm I-ORG\n\nVelm O\nfell -X\n")
    (tmp_path / "b.conll").write_text("Oslo B-LOC\n\n" + valid_sentence)
    expected = {
        "sentences": 5,
        "tokens": 13,
        "entities": 4,
        "scheme": "iob2",
        "ill_formed_tags": [
            "a.conll, line 13: I-ORG after O: in [Velm]",
            "a.conll, line 16: -X after O: Velm [fell]",
        ],
        "inconsistent_strings": ["Velm: LOC 3, ORG 1, unmarked 1"],
        "test_sentences_also_in_training": ["b.conll, line 3: Velm is far"],
        "test_entities": 2,
        "of_them_seen_in_training": 1,
    }

    report = json.loads(cli("check", "a.conll", "b.conll", "--json").stdout)

    assert {name: report[name] for name in expected} == expected


def test_check_finds_misaligned_spans():
    docs = [
        Doc("Velmside and Oslo ", [Entity(0, 4, "LOC"), Entity(13, 18, "LOC")]),
        Doc("林明住在杭州", [Entity(0, 2, "PER")]),
    ]

    assert len(onoma.check(docs).findings["misaligned_spans"]) == 2


def test_check_ranks_injected_label_error_first(corpus):
    docs = corpus(120)
    entity, *other_entities = docs[50].entities
    wrong_label = "LOC" if entity.label == "PER" else "PER"
    docs[50] = docs[50].with_entities([entity._replace(label=wrong_label), *other_entities])

    likely_errors = onoma.check(docs, model="crf").findings["likely_errors"]

    assert likely_errors[0].startswith("document 51:")
