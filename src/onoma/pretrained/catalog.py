"""The pre-trained models that ship in the package."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from onoma.text.language_detection import DETECTOR_DIRECTORY

MODELS_DIRECTORY = Path(__file__).with_name("models")
COREFERENCE_MODEL_DIRECTORY = MODELS_DIRECTORY / "en-coreference"
GLINER_CONFIG_FILENAME = "gliner_config.json"
"""The file that marks the directory of a GLiNER model, none of which is in the catalog."""


class CatalogEntry(NamedTuple):
    """A pre-trained tagger.

    Attributes:
        directory: The saved model.
        languages: ISO 639-1 codes of the languages that it was trained for.
        parts: The catalog names of the taggers that it wraps, which its directory leaves out, by
            the name under which each is nested.
    """

    directory: Path
    languages: tuple[str, ...]
    parts: Mapping[str, str] = {}


AUTO_MODEL = "auto"
"""The default, which chooses between the English and the multilingual model."""
ENGLISH_MODEL = "bundled"
MULTILINGUAL_MODEL = "multilingual"
PII_MODEL = "pii"
OPEN_TYPES_MODEL = "open-types"
_MULTILINGUAL_LANGUAGES = tuple(
    "ar bn cs da de el en es fa fi fr gu he hi hr id it ja kn ko ml mr nl no or pa pl pt ro ru "  # noqa: SIM905
    "si sk sr sv sw ta te th tl tr uk ur vi zh".split()
)
CATALOG = {
    AUTO_MODEL: CatalogEntry(
        DETECTOR_DIRECTORY,
        _MULTILINGUAL_LANGUAGES,
        {"english": ENGLISH_MODEL, "multilingual": MULTILINGUAL_MODEL},
    ),
    ENGLISH_MODEL: CatalogEntry(MODELS_DIRECTORY / "en", ("en",)),
    MULTILINGUAL_MODEL: CatalogEntry(MODELS_DIRECTORY / "multilingual", _MULTILINGUAL_LANGUAGES),
    PII_MODEL: CatalogEntry(MODELS_DIRECTORY / "pii", ("en",), {"base": AUTO_MODEL}),
    OPEN_TYPES_MODEL: CatalogEntry(MODELS_DIRECTORY / "open-types", ("en",)),
}
"""The models that `onoma.load` accepts by name."""
