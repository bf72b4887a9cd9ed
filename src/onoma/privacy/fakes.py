"""Realistic stand-ins. Their random seed depends on a name's number, never on its text."""

import string
from collections.abc import Callable, Iterator
from datetime import date, timedelta

from faker import Faker
from faker.providers.person.en_US import Provider as PersonProvider

from onoma.privacy.labels import is_person_label
from onoma.privacy.mapping import MAX_FAKE_CHARACTERS, MappingEntry
from onoma.privacy.name_propagation import TITLE_GENDERS, decode_name
from onoma.privacy.people import LEADING_TITLE, load_given_name_genders
from onoma.privacy.words import split_words

_MAX_ATTEMPTS = 30
_MIN_CODE_CHARACTERS = 5
"""A shorter fake code would be confused with ordinary numbers when a text is restored."""
_CODE_LABELS = frozenset(
    "BANK_ACCOUNT CRYPTO_ADDRESS DEVICE_ID HEALTH_ID ID LICENSE NATIONAL_ID PASSPORT POSTCODE "  # noqa: SIM905
    "REFERENCE TAX_ID VEHICLE_ID".split()
)
_FIRST_BIRTH_DATE = date(1940, 1, 1)
_GENERATORS: dict[str, Callable[[Faker], str]] = {
    "ADDRESS": lambda faker: faker.street_address(),
    "BIRTH_DATE": lambda faker: str(_FIRST_BIRTH_DATE + timedelta(faker.random_int(0, 24_000))),
    "COORDINATES": lambda faker: faker.numerify("4#.####, -9#.####"),
    "CREDIT_CARD": lambda faker: faker.credit_card_number("visa16"),
    "EMAIL": lambda faker: faker.safe_email(),
    "IBAN": lambda faker: faker.iban(),
    "IP_ADDRESS": lambda faker: faker.ipv4_private(),
    "LOC": lambda faker: faker.city(),
    "MAC_ADDRESS": lambda faker: faker.mac_address(),
    "ORG": lambda faker: f"{faker.last_name()}-{faker.last_name()} {faker.company_suffix()}",
    "PASSWORD": lambda faker: faker.password(12, special_chars=False),
    "PHONE": lambda faker: faker.numerify("%##-555-01##"),  # reserved for fiction
    "SECRET": lambda faker: faker.password(32, special_chars=False),
    "URL": lambda faker: f"https://example.org/{faker.user_name()}",
    "USERNAME": lambda faker: faker.user_name() + faker.numerify("##"),
}


class FakeGenerator:
    """Generates realistic stand-ins.

    Args:
        is_common_word: Tells whether a word is an everyday word, which no fake name may be.
    """

    def __init__(self, is_common_word: Callable[[str], bool]) -> None:
        self._faker = Faker("en_US", use_weighting=False)
        female_names, male_names, self._surnames = (
            [name for name in names if not is_common_word(name)]
            for names in (
                PersonProvider.first_names_female,
                PersonProvider.first_names_male,
                PersonProvider.last_names,
            )
        )
        self._given_names = {"f": female_names, "m": male_names, "": female_names + male_names}

    def generate_candidates(self, entry: MappingEntry, original: str) -> Iterator[str]:
        """Yield a bounded number of fakes for `entry`, or none if its label has no generator."""
        label, faker = entry.name.label, self._faker
        faker.seed_instance(f"{label}-{entry.number}")
        for _ in range(_MAX_ATTEMPTS):
            if is_person_label(label):
                first_word = entry.name.key.partition(" ")[0]
                gender = TITLE_GENDERS.get(first_word) or load_given_name_genders().get(first_word)
                given_name = faker.random.choice(self._given_names[gender or ""])
                yield f"{given_name} {faker.random.choice(self._surnames)}"
            elif label in _GENERATORS:
                yield _GENERATORS[label](faker)
            elif label in _CODE_LABELS and (code := self._scramble_code(decode_name(original))):
                yield code

    def _scramble_code(self, code: str) -> str | None:
        """Return random digits and capitals in the layout of `code`, if that is distinctive."""
        if not (_MIN_CODE_CHARACTERS <= len(code) <= MAX_FAKE_CHARACTERS and code[0].isalnum()):
            return None
        choose = self._faker.random.choice
        return "".join(
            choose(string.digits if character.isdigit() else string.ascii_uppercase)
            if character.isalnum()
            else (character if character in "./ " else "-")
            for character in code
        )


def adapt_fake(entry: MappingEntry, fake: str, original: str) -> str:
    """Return the form of `fake` that corresponds to a spelling: its part, title and letter case."""
    text, title = decode_name(original), ""
    if is_person_label(entry.name.label):
        if match := LEADING_TITLE.match(text):
            title, text = f"{match[1]} ", text[match.end() :]
        words, name_words = split_words(text), entry.name.key.split()
        if len(words) == 1 and words[0] in name_words:
            is_given_name = words[0] == name_words[0] and (
                len(name_words) > 1 or words[0] in load_given_name_genders()
            )
            fake = fake.split()[0 if is_given_name else -1]
    elif entry.name.label not in ("ORG", "LOC", "ADDRESS"):
        return fake
    if text.isupper() and len(text) > 3:
        fake = fake.upper()
    return title + (fake.lower() if text.islower() else fake)
