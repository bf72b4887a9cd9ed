"""CoNLL-U."""

import pytest

import onoma
from formats.samples import DOC, list_entities
from onoma import OnomaError


def write_sentence(path, template, tags):
    pairs = enumerate(zip(["Ines", "Roca", "left"], tags.split(), strict=True), 1)
    path.write_text("".join(f"{i}\t{word}\t{template.format(tag)}\n" for i, (word, tag) in pairs))


@pytest.mark.parametrize("misc", ["{}", "Lang=es|{}", "NE={}", "ner_tag={}"])
@pytest.mark.parametrize("tags", ["B-PER I-PER O", "B-PER L-PER O"])
def test_read_finds_tags_in_misc(tmp_path, misc, tags):
    write_sentence(tmp_path / "a.conllu", "_\t" * 7 + misc, tags)
    assert [entity.key for entity in onoma.read(tmp_path / "a.conllu")[0].entities] == [
        (0, 9, "PER")
    ]


def test_read_finds_unprefixed_labels(tmp_path):
    write_sentence(tmp_path / "a.conllu", "_\t" * 7 + "NER={}", "PER PER O")
    assert [entity.key for entity in onoma.read(tmp_path / "a.conllu")[0].entities] == [
        (0, 9, "PER")
    ]


def test_read_refuses_tags_outside_misc(tmp_path):
    write_sentence(path := tmp_path / "a.conllu", "_\t_\t{}" + "\t_" * 5, "B-PER I-PER O")
    with pytest.raises(OnomaError, match="`format=conll` and `column=5`"):
        onoma.read(path)
    assert onoma.read(path, "conll", column=5)[0].entities[0].text == "Ines Roca"


def test_read_handles_multiword_tokens_and_nested_mentions(read_content):
    cells = [("1-2", "Mira's", "_"), ("1", "Mira", "Entity=(1-thing(2-person)"), ("2", "'s", "_")]
    cells += [("2.1", "x", "_"), ("3", "desk", "Entity=1)|SpaceAfter=No"), ("4", ".", "_")]
    (doc,) = read_content(
        "a.conllu", "".join(f"{i}\t{word}" + "\t_" * 7 + f"\t{misc}\n" for i, word, misc in cells)
    )
    assert (doc.text, list_entities([doc])) == (
        "Mira's desk.",
        [("Mira's desk", "thing"), ("Mira", "person")],
    )


def test_write_conllu_is_readable_by_conllu_library(tmp_path):
    import conllu

    onoma.write(DOC, tmp_path / "a.conllu")
    (sentence,) = conllu.parse((tmp_path / "a.conllu").read_text())
    assert sentence.metadata["text"] == DOC.text
    assert sentence[-2]["misc"] == {"NE": "I-ORG", "SpaceAfter": "No"}
