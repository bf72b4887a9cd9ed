import numpy as np
import pytest

import onoma
from onoma import Doc, Entity, Notice
from onoma.core.document import Origin

DRUGS = ["Zolvex", "Brentazol", "Oxirin", "Temvastin"]
DRUG_TEMPLATES = [
    "Mira took {DRUG} for a week .",
    "the dose of {DRUG} was cut in Oslo .",
    "Tomas said that it rained .",
]


def predict_labeled_texts(tagger, text):
    return [(entity.text, entity.label) for entity in tagger(text).entities]


def test_train_scores_held_out_documents_then_refits_on_them(corpus):
    unique_name_docs = [
        Doc(f"zq{index} w", [Entity(0, len(f"zq{index}"), "LOC" if index % 3 else "PER")])
        for index in range(60)
    ]

    tagger = onoma.train(
        corpus(80) + unique_name_docs, "crf", settings={"features": ["word"], "dropout": 0}
    )

    assert 0 < tagger.dev_scores.gold < 50
    assert tagger.dev_scores.f1 < 1
    assert onoma.evaluate(unique_name_docs, tagger).f1 == 1


def test_train_holds_out_chunks_of_single_long_document(corpus):
    text = ""
    entities = []
    for doc in corpus(100):
        offset = len(text)
        entities += [
            Entity(entity.start + offset, entity.end + offset, entity.label)
            for entity in doc.entities
        ]
        text += doc.text + "\n\n"

    assert onoma.train([Doc(text, entities)], "crf").dev_scores.f1 > 0.9


def test_train_fits_two_sentences(corpus):
    docs = corpus(2)

    assert onoma.evaluate(docs, onoma.train(docs)).f1 == 1


@pytest.mark.parametrize("recipe", ["default", "crf"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("सीता दिल्ली गई", [(0, 4, "PER"), (5, 11, "LOC")]),
        ("林明住在杭州。", [(0, 2, "PER"), (4, 6, "LOC")]),
    ],
)
def test_train_fits_non_latin_scripts(text, expected, recipe):
    doc = Doc(text, [Entity(*key) for key in expected])

    tagger = onoma.train([doc] * 5, recipe)

    assert [entity.key for entity in tagger(text).entities] == expected


def test_train_on_conll_file_tags_raw_text(corpus, tmp_path):
    onoma.write(corpus(100), tmp_path / "a.conll")
    text = "We met Dr Ngozi Okafor near Lagos today. The road to Velm is long, said Ruiz."

    entities = onoma.train(tmp_path / "a.conll")(text).entities

    assert [entity.text for entity in entities] == ["Ngozi Okafor", "Lagos", "Velm", "Ruiz"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a O\nb O\n", [], "marks no entity"),
        ("a O\nb B-X\nc O\n", [], "just one entity"),
        ("a B-X\nb B-X\nc X\n", [], "line 3: 'X' is not a tag"),
        ("a NN\nb VB\n", [], "--column"),
        ("".join(f"w{index} B-X\n" for index in range(300)), ["--column", "1"], "300 labels"),
    ],
    ids=["no entities", "one entity", "invalid tag", "no tags", "wrong column"],
)
def test_train_command_keeps_existing_model_on_unusable_data(
    cli, corpus, tmp_path, content, options, message
):
    onoma.train(corpus(5), "hmm").save(tmp_path / "model")
    (tmp_path / "a.conll").write_text(content)

    result = cli("train", "a.conll", "-o", "model", *options)

    assert result.returncode == 1
    assert "a.conll" in result.stderr
    assert message in result.stderr
    assert onoma.load(tmp_path / "model").labels == ("LOC", "PER")


@pytest.mark.parametrize(
    ("entities", "message"),
    [
        ([Entity(0, 4, "LOC")], "inside a word"),
        ([Entity(0, 14, "LOC"), Entity(9, 14, "PER")], "overlap"),
        ([Entity(9, 14, "LCO")], "'LCO' is used just once"),
    ],
)
def test_train_emits_notice_for_suspect_annotation(corpus, entities, message):
    with pytest.warns(Notice, match=message):
        onoma.train([*corpus(60), Doc("Velmside shops", entities)], "hmm")


@pytest.mark.parametrize("recipe", ["crf", "perceptron-local", "maxent-global"])
def test_train_partial_combines_files_with_different_labels(corpus, recipe):
    def keep_label(label, docs):
        return [
            Doc(
                doc.text,
                [entity for entity in doc.entities if entity.label == label],
                origin=Origin(label),
            )
            for doc in docs
        ]

    docs = keep_label("PER", corpus(60)) + keep_label("LOC", corpus(60, seed=1))

    partial_f1 = onoma.evaluate(corpus(40, 2), onoma.train(docs, recipe, partial=True)).f1
    exhaustive_f1 = onoma.evaluate(corpus(40, 2), onoma.train(docs, recipe, partial=False)).f1

    assert partial_f1 > 0.95 > exhaustive_f1


def test_train_ignores_spans_of_unknown_type(corpus):
    untyped_docs = [
        doc.with_entities([entity._replace(label="?") for entity in doc.entities])
        for doc in corpus(90, 1)
    ]

    tagger = onoma.train(corpus(30) + untyped_docs, "crf")

    assert tagger.labels == ("LOC", "PER")
    assert onoma.evaluate(corpus(40, 2), tagger).f1 > 0.95


def test_train_command_add_to_keeps_base_labels(cli, corpus, tmp_path):
    onoma.write(corpus(60, 0, DRUG_TEMPLATES, DRUG=DRUGS), tmp_path / "drugs.jsonl")
    expected = [("Mira", "PER"), ("Zolvex", "DRUG"), ("Oslo", "LOC"), ("3 May", "DATE")]

    result = cli("train", "drugs.jsonl", "--add-to", "bundled", "-o", "model")

    assert "DRUG" in result.stdout
    assert "before and after" in result.stdout
    tagger = onoma.load(tmp_path / "model")
    assert predict_labeled_texts(tagger, "Mira took Zolvex in Oslo on 3 May.") == expected


@pytest.mark.parametrize(
    ("parameter", "line_format"),
    [
        ("lists", "{name}\t{label}"),
        ("rules", '{{"label": "{label}", "pattern": "{name}"}}'),
        ("taggers", "{name}\t{label}"),
        ("clusters", "{bit}101\t{name}\t5"),
    ],
)
def test_train_embeds_external_resource_that_labels_unseen_names(tmp_path, parameter, line_format):
    rng = np.random.default_rng(0)
    docs, lines = [], []
    for index in range(160):
        name = "".join(rng.choice(list("abcdefgh"), 6))
        label = "XY"[index % 2]
        docs.append(Doc(f"see {name} now", [Entity(4, 10, label)]))
        lines.append(line_format.format(name=name, label=label, bit=index % 2))
    path = tmp_path / "resource"
    path.write_text("\n".join(lines))
    argument = {"pos": onoma.train(path, "gazetteer")} if parameter == "taggers" else path

    onoma.train(docs[:100], "crf", **{parameter: argument}).save(tmp_path / "model")
    path.unlink()

    assert onoma.evaluate(docs[100:], onoma.load(tmp_path / "model")).f1 == 1
