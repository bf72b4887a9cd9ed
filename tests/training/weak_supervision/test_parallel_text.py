"""Seed names from translations."""

from onoma.training.weak_supervision.parallel_text import project_seed_names


def test_project_seed_names_separates_names_from_cognates():
    english = "The hotel was shut when Mira Okafor came to Bogota. Then it rained in Norway."
    spanish = "Luego llovió en Noruega. Cerraron el hotel cuando Mira Okafor llegó a Bogotá."
    (doc,) = project_seed_names([english], [spanish])
    actual = [(entity.label, entity.text) for entity in doc.entities]
    assert actual == [("NAME", "Mira Okafor"), ("NAME", "Bogota"), ("?", "Norway")]
