import html
import json
import random
from urllib.parse import quote

import pytest

from onoma.core.document import Entity
from onoma.text.decoded_view import decode_text, predict_decoded


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<p>Ines <b>Roth</b></p>", "\n\nInes Roth\n\n"),
        ("<span>Ines</span><span>Roth</span>", "Ines Roth"),
        ("415-<i>555</i>-0188<br/>", "415-555-0188\n"),
        ("Ren&eacute;e&#32;O&#x27;Neil &amp;amp; Co", "Renée O'Neil & Co"),
        ("ines%40example.org%2C%20K%C3%B6ln", "ines@example.org, Köln"),
        (r'"K\u00f6ln\nand \"Bonn\" \ud83d\ude00"', '"Köln\nand "Bonn" 😀"'),
        (r"\u003cb\u003eInes\u003c/b\u003e", "Ines"),
        ("Ｉｎｅｓ ４１５", "Ines 415"),
        ("Shef\ufb01eld", "Sheffield"),
        ("Rot\xadter\xad\ndam", "Rotterdam"),
        ("Rotter\r\n\xad\r\ndam", "Rotterdam"),
        ("In\u200bes\u200bRoth", "Ines Roth"),
        ("Rotter-\n  dam", "Rotterdam"),
        ("Oslo-\nbased Roth-\r\nBerg 555-\n0188", "Oslo-based Roth-Berg 555-0188"),
        ('<img class="wide" alt="Ines Roth" src="a.png">', "\n\n\nInes Roth"),
    ],
)
def test_decode_text_removes_encoding(source, expected):
    assert decode_text(source).text == expected


@pytest.mark.parametrize(
    "source",
    [
        "",
        "Plain text,\nwith Köln - and 5% of R&D; a < b.",
        "Ines <ines@example.org> and <Mark Roth> and <name>",
        r"C:\Users\nina\temp and CORP\tom",
        "100%ff &bogus;",
        "می\u200cخواهم 👩\u200d💻",
    ],
)
def test_decode_text_returns_none_for_clean_text(source):
    assert decode_text(source) is None


def test_decode_text_thorough_reads_data_attributes_and_converts_to_ascii():
    source = '<input name="ssn" value="١٢٣"><a href="tel:1%202">3\xa04\u20115</a>'
    expected = "\n3 4-5\n\nfield: ssn\n\nssn: 123\n\nhref: tel:1 2"
    assert decode_text(source, thorough=True).text == expected


def test_to_source_entities_sorts_attributes_and_drops_inserted_text():
    view = decode_text('<img alt="Ines">Bonn', thorough=True)
    starts = {word: view.text.index(word) for word in ("Bonn", "alt", "Ines")}
    entities = [Entity(start, start + len(word), "X") for word, start in starts.items()]
    assert [entity.text for entity in view.to_source_entities(entities)] == ["Ines", "Bonn"]


def test_decode_text_preserves_offsets_of_single_characters():
    view = decode_text("Ｉnes 1–2", thorough=True)
    assert view.preserves_offsets
    assert view.to_source_entities([Entity(0, 4, "PER", "Ines")]) == [Entity(0, 4, "PER", "Ｉnes")]
    assert not decode_text("Ines<b>").preserves_offsets


def test_to_source_span_returns_each_encoded_word():
    encoders = [
        str,
        quote,
        lambda word: json.dumps(word)[1:-1],
        lambda word: "".join(f"&#{ord(character)};" for character in word),
        lambda word: html.escape(word.encode("ascii", "xmlcharrefreplace").decode()),
        "\xad".join,
        "<wbr>".join,
    ]
    generator = random.Random(0)
    for _ in range(200):
        words = ["".join(generator.choices("abé王7", k=generator.randint(1, 5))) for _ in range(6)]
        expected = [generator.choice(encoders)(word) for word in words]
        view = decode_text("<b>" + " ".join(expected))
        assert view.text == " ".join(words)
        start = 0
        for word, encoded_word in zip(words, expected, strict=True):
            assert (
                view.source[slice(*view.to_source_span(start, start + len(word)))] == encoded_word
            )
            start += len(word) + 1


def test_predict_decoded_maps_only_encoded_texts():
    def predict(texts):
        return [[Entity(0, 4, "LOC", text[:4], 0.5)] for text in texts]

    expected = [[Entity(0, 4, "LOC", "Bonn", 0.5)], [Entity(3, 12, "LOC", "K&ouml;ln", 0.5)]]
    assert predict_decoded(["Bonn", "<b>K&ouml;ln</b>"], predict) == expected
