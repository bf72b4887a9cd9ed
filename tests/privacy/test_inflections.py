import pytest

import onoma
from onoma import Entity
from onoma.privacy.name_propagation import NameIndex


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("Анна Седова", "Письмо Анне и Седовой, а не седому другу", ["Анне", "Седовой"]),
        ("Νίκος", "του Νίκου", ["Νίκου"]),
        ("सुरेश पाटील", "सुरेशला आणि पाटीलांनी सांगितले", ["सुरेश", "पाटीलांनी"]),
        ("ரமேஷ்", "ரமேஷுக்கு பணம்", ["ரமேஷுக்கு"]),
        ("김민수", "김민수에게 말했다", ["김민수"]),
        ("محمود", "ولمحمود رأي", ["ولمحمود"]),
        ("אברהם", "ולאברהם יש", ["ולאברהם"]),
        ("राम", "रामायण", []),
        ("Mark", "Market", []),
    ],
)
def test_find_mentions_matches_inflected_names(name, text, expected):
    index = NameIndex([Entity(0, len(name), "PER", name)], lambda word: False)
    assert [text[start:end] for start, end, _ in index.find_mentions(text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("मेरा नंबर ९८७६५४३२१० है", "मेरा नंबर [PHONE] है"),
        ("김민수가 왔다.", "[PER]가 왔다."),
        ("ரமேஷ் குமார் வந்தார்.", "[PER] வந்தார்."),
        ("Nadie sabe si la propuesta tiene apoyo.", "Nadie sabe si la propuesta tiene apoyo."),
        ("Ich wohne jetzt in Lindenstraße 5, 10115 Berlin.", "Ich wohne jetzt in [ADDRESS]."),
    ],
)
def test_redact_hides_only_personal_data_in_other_languages(text, expected):
    assert onoma.redact(text) == expected
