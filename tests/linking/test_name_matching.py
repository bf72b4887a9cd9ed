import pytest

from helpers import parse_marked_text
from onoma.linking.name_matching import group_name_variants


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Dr Holt", "Mira Holt", "M. Holt", "Mira", "Tomas"], [1, 1, 1, 1, 4]),
        (["Mira Holt", "Holt", "Tomas Holt", "T. Holt"], [0, 0, 2, 2]),
        (["Mr Holt", "Mrs Holt", "Mr Holt"], [0, 1, 0]),
        (["Velm Rail Inc./ORG", "Velm Rail/ORG", "Velm/LOC", "VR/ORG"], [0, 0, 2, 0]),
        (["the Bank of Arden/ORG", "Arden/ORG", "BA/ORG"], [0, 1, 0]),
        (["New Arden/LOC", "Arden/LOC", "ARDEN/LOC"], [0, 1, 1]),
        (["3 May 2020/DATE", "3 May/DATE", "5 per cent/PERCENT", "cent"], [0, 1, 2, 3]),
    ],
)
def test_group_name_variants_finds_longest_form(names, expected):
    doc = parse_marked_text(" met ".join(name.partition("/")[0] for name in names), *names)
    assert group_name_variants(doc.text, doc.entities) == expected
