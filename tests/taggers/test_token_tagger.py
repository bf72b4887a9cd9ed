from dataclasses import replace

from onoma.taggers.registry import create_tagger

TEXT = "<li>They flew from Shef\ufb01eld to New&nbsp;Delhi.</li>"


def test_token_tagger_reads_through_encodings_with_decode_text(english_tagger):
    expected = [("Shef\ufb01eld", "LOC"), ("New&nbsp;Delhi", "LOC")]
    for repetitions in (1, 600):  # The longer text is tagged in windows.
        entities = english_tagger(TEXT * repetitions).entities
        assert [(entity.text, entity.label) for entity in entities] == expected * repetitions


def test_token_tagger_reads_raw_text_without_decode_text(english_tagger):
    artifact = english_tagger.to_model()
    settings = {name: value for name, value in artifact.settings.items() if name != "decode_text"}
    entities = create_tagger(replace(artifact, settings=settings))("In &#66;erlin.").entities
    assert "&#66;erlin" not in [entity.text for entity in entities]
    assert [entity.text for entity in english_tagger("In &#66;erlin.").entities] == ["&#66;erlin"]
