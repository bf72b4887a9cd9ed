"""spaCy's DocBin."""

import pytest

import onoma
from formats.samples import DOC, NESTED_DOC
from onoma import Entity


@pytest.mark.slow
def test_docbin_interoperates_with_spacy(tmp_path):
    import spacy
    from spacy.tokens import DocBin

    nlp = spacy.blank("en")
    onoma.write(NESTED_DOC, tmp_path / "a.spacy")
    (doc,) = DocBin().from_disk(tmp_path / "a.spacy").get_docs(nlp.vocab)
    assert (doc.text, [entity.text for entity in doc.ents], len(doc.spans["sc"])) == (
        DOC.text,
        ["Mira Holt", "Bank of Velm"],
        3,
    )
    doc = nlp(" Mira  Holt\nleft ")
    doc.ents = [doc.char_span(1, 11, "PERSON")]
    DocBin(docs=[doc, nlp("")]).to_disk(tmp_path / "b.spacy")
    actual, empty = onoma.read(tmp_path / "b.spacy")
    assert (actual.text, actual.entities, empty.text) == (
        doc.text,
        [Entity(1, 11, "PERSON", "Mira  Holt")],
        "",
    )
