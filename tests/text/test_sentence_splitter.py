import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma.text.sentence_splitter import split_sentences
from onoma.text.tokenizer import tokenize

ADVERSARIAL_TEXTS = st.text(
    st.sampled_from("aZ1 .,:_-/'\n\r\t\u200b\u200d\u0301é林😀🇳!w") | st.characters()
)


def tokenize_to_spans(text):
    tokens = tokenize([text])
    return list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. J. Holt left.", " It rained!", ' "Why?"', " No."],
        ["She is in the U.S. Army, e.g. as a cook."],
        ["A title", "\n\nA line that\nis wrapped."],
        ["他来了。", "她走了。"],
        ["सीता गई।", " राम आया।"],
        ["「他来了。」", "她走了。"],
        ["وہ آیا۔", " وہ گئی۔"],
        ["It is plan B!", " (So they said.)", " Well…", " Yes."],
        ["It costs 4.50 (plus tax) at www.velm.no Monday to Friday."],
        ["डॉ. सी.वी. रमन यहाँ आए।", " प्रो. एम. एस. राव भी आए।"],
        ["यह घर है.", " वह आया.", " सब ठीक था.", " हाँ"],
        ["તે ઘર છે.", " ડૉ. કે. એમ. મુનશી આવ્યા."],
        ["எம். எஸ். சுப்புலட்சுமி பாடினார்.", " அவர் வந்தார்."],
        ["ড. এ. কে. আজাদ এলেন।", " তিনি গেলেন।"],
        ["وصل أ.د. سمير حداد أمس.", " ثم غادر م. علي."],
        ["ایم۔ اے۔ راحت آئے۔", " وہ گئے۔"],
        ["א. ב. יהושע כתב.", " הוא נסע."],
        ["ดร. สมชาย มาแล้ว"],
        ["Это Дж. Лондон и А. С. Грин.", " Они ушли."],
        ["E\u0301. Zola wrote.", " He left."],
        ["네.", " 그가 왔다.", " 비가 온다."],
    ],
)
def test_split_sentences_finds_expected_boundaries(parts):
    text = "".join(parts)
    assert [text[sentence[0][0] : sentence[-1][1]] for sentence in split_sentences(text)] == [
        part.strip() for part in parts
    ]


@given(ADVERSARIAL_TEXTS)
def test_split_sentences_partitions_tokens(text):
    assert [span for sentence in split_sentences(text) for span in sentence] == tokenize_to_spans(
        text
    )
