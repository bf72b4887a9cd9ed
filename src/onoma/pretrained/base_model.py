"""The choice of the pre-trained network that training builds on."""

from collections.abc import Sequence

from onoma.core.document import Doc
from onoma.pretrained.catalog import ENGLISH_MODEL, MULTILINGUAL_MODEL
from onoma.text.language_detection import find_non_english_spans, load_detector_weights

_SAMPLE_SIZE = 1000
_MAX_TEXT_CHARACTERS = 2000
_MIN_NON_ENGLISH_FRACTION = 0.25
"""The multilingual model is nearly as accurate in English, so a minority is enough to choose it."""


def select_base_model(docs: Sequence[Doc]) -> str:
    """Return the catalog name of the English model, unless much of `docs` is not English."""
    texts = [doc.text[:_MAX_TEXT_CHARACTERS] for doc in docs[:: len(docs) // _SAMPLE_SIZE + 1]]
    spans = find_non_english_spans(texts, load_detector_weights())
    non_english_length = sum(end - start for _, start, end in spans)
    is_english = non_english_length <= _MIN_NON_ENGLISH_FRACTION * sum(map(len, texts))
    return ENGLISH_MODEL if is_english else MULTILINGUAL_MODEL
