"""The boundaries of candidate mentions."""

from onoma.training.weak_supervision.candidates import CandidateMentions

SURNAMES = ["Holt", "Ruiz", "Okafor", "Berg", "Tanaka", "Novak", "Silva", "Haddad"]


def test_candidates_exclude_titles_and_sentence_initial_words():
    texts = [f"we met President Al {surname} ." for surname in SURNAMES]
    texts.append("the president left , the president")
    texts += [f"so President {surname}a Bo left" for surname in SURNAMES]
    texts.append("The Hague lost")
    candidates = CandidateMentions(texts, [])
    actual = set(map(candidates.get_name_text, range(candidates.name_count)))
    assert {"Holta Bo", "Hague"} <= actual
