"""Acronyms that are defined in parentheses."""

from onoma.text.acronyms import find_acronym_definitions


def test_find_acronym_definitions_matches_letters_to_expansion():
    text = (
        "It has familial adenomatous polyposis (FAP), as Holt (UK) of the World Bank ( WB ) said."
    )
    actual = [
        (text[slice(*expansion_span)], text[slice(*acronym_span)])
        for expansion_span, acronym_span in find_acronym_definitions(text)
    ]
    assert actual == [("familial adenomatous polyposis", "FAP"), ("World Bank", "WB")]
