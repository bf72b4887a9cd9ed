"""Generators of the values in templates, from Faker's data for many locales."""

# ruff: noqa: SIM905

import random
import re
import string
from collections.abc import Callable, Sequence

from faker import Faker

ENGLISH_LOCALES = "en_US en_US en_US en_GB en_GB en_CA en_AU en_IN en_IE en_NZ en_PH".split()
OTHER_LOCALES = (
    "de_DE de_AT de_CH fr_FR fr_CA fr_CH es_ES es_MX es_AR es_CO es_CL it_IT pt_BR pt_PT nl_NL "
    "nl_BE sv_SE da_DK no_NO fi_FI pl_PL cs_CZ sk_SK hu_HU ro_RO hr_HR sl_SI id_ID vi_VN az_AZ "
    "en_MS zu_ZA el_GR ru_RU uk_UA"
).split()
NAME_LOCALES = "tr_TR et_EE lt_LT lv_LV is_IS ga_IE en_KE en_NG en_PK yo_NG sw tw_GH".split()
NAME_LOCALES += "ar_AA fa_IR he_IL hi_IN ja_JP ko_KR th_TH zh_CN".split()
"""Locales that have names but no address format of their own."""
SLOT_LABELS = {
    **dict.fromkeys(("name", "full", "first", "last"), "PER"),
    **dict.fromkeys(("address", "block", "street_name"), "ADDRESS"),
    "postcode": "POSTCODE",
    "id": "ID",
    "username": "USERNAME",
}
_STREET_TYPES = (
    "Street St St. Street Road Rd Rd. Road Avenue Ave Ave. Lane Ln Drive Dr Dr. Boulevard Blvd "
    "Court Ct Place Pl Way Terrace Close Crescent Circle Parkway Pkwy Highway Hwy Square Gardens "
    "Row Mews Grove Hill Walk Trail Loop Quay Parade Marg Nagar Str."
).split()
_UNIT_TYPES = "Apt Apt. Apartment Suite Ste Unit Flat Floor Room Building #".split()
_DIRECTIONS = "N S E W NW NE SW SE North South East West N. S. E. W.".split()
_ID_FORMATS = (
    "?######", "??######", "#######", "########", "??-#####", "###-###-##", "?##-####", "#####??",
    "???#####", "##-??-####", "?#?#?#??", "######", "??/####/###", "####-??##", "???-###-???",
)  # fmt: skip
_DATE_FORMATS = ("%d %B %Y", "%B %d, %Y", "%Y-%m-%d", "%m/%d/%Y", "%d %b", "%b %d", "%d %b %Y")
_PRODUCTS = (
    "iPhone 15 Pro|Galaxy S23|Windows 11|Office 365|ThinkPad X1 Carbon|PlayStation 5|Pixel 8|Kindle"
    "|MacBook Air|Premium Plan|Model 3|RTX 4070|Chrome|Ubuntu 22.04|WH-1000XM4|Visa Gold|Outlook"
).split("|")


class ValueGenerator:
    """Generates a value for each slot of a template.

    Args:
        seed: The seed of all random choices.
        common_words: Everyday words, for filler and for names that are also words.
        rare_words: Other words of real text.
    """

    def __init__(self, seed: int, common_words: Sequence[str], rare_words: Sequence[str]) -> None:
        self.random = random.Random(seed)
        locales = dict.fromkeys([*ENGLISH_LOCALES, *OTHER_LOCALES, *NAME_LOCALES])
        self._fakers = {locale: Faker(locale, use_weighting=False) for locale in locales}
        for faker in self._fakers.values():
            faker.seed_instance(self.random.getrandbits(32))
        self.common_words = common_words
        english = self._fakers["en_US"]
        known_words = set(common_words)
        self._word_first_names, self._word_last_names = (
            sorted(name for name in names if name.lower() in known_words)
            for names in self.list_names(["en_US", "en_GB", "en_NZ", "en_IE"])
        )
        choice, randint = self.random.choice, self.random.randint
        self._generators: dict[str, Callable[[], object]] = {
            "name": self._generate_name,
            "full": lambda: f"{self.generate('first')} {self.generate('last')}",
            "first": lambda: self._generate_name_part("first_name", self._word_first_names),
            "last": lambda: self._generate_name_part("last_name", self._word_last_names),
            "address": lambda: self._generate_address(choice([", ", ", ", ", ", " "])),
            "block": lambda: self._generate_address("\n"),
            "street_name": lambda: self._generate_street_name(self._choose_faker()),
            "postcode": lambda: self._choose_faker().postcode(),
            "id": lambda: english.bothify(choice(_ID_FORMATS), string.ascii_uppercase),
            "username": self._generate_username,
            "city": lambda: self._choose_faker().city(),
            "country": english.country,
            "company": lambda: (
                f"{self.generate(choice(['Word', 'Rare']))} "
                + choice(["Inc.", "Ltd", "LLC", "Group", "Bank", "Systems", "Health", "GmbH"])
            ),
            "job": english.job,
            "phone": lambda: self._choose_faker().numerify(
                choice(["###-###-####", "0#### ######"])
            ),
            "email": english.email,
            "url": english.url,
            "card": english.credit_card_number,
            "ssn": lambda: self._choose_faker().ssn(),
            "ip": english.ipv4,
            "date": lambda: english.date(choice(_DATE_FORMATS), end_datetime=1_800_000_000),
            "timestamp": lambda: english.date("%Y-%m-%d %H:%M:%S", end_datetime=1_800_000_000),
            "time": lambda: f"{randint(1, 12)}{choice([':30', ':05 PM', 'pm', ' am', ':45'])}",
            "year": lambda: randint(1950, 2030),
            "month": english.month_name,
            "weekday": english.day_of_week,
            "age": lambda: randint(2, 95),
            "number": lambda: randint(1, 10 ** randint(1, 5)),
            "amount": lambda: choice(["${}", "£{}.50", "{} euros", "EUR {}", "{}"]).format(
                randint(1, 10 ** randint(2, 5))
            ),
            "version": lambda: english.numerify(choice(["#.#", "#.##.#", "v#.#"])),
            "error": lambda: english.numerify(choice(["E###", "50#", "0x800###", "ERR_##"])),
            "product": lambda: choice(_PRODUCTS),
            "word": lambda: choice(common_words),
            "Word": lambda: choice(common_words).title(),
            "WORD": lambda: choice(common_words).upper(),
            "Rare": lambda: choice(rare_words).title(),
            "variable": lambda: (
                choice(common_words)
                + choice(["_{}", ".{}", "-{}", "_{}2", "_id", "01"]).format(choice(common_words))
            ),
        }

    def generate(self, slot: str) -> str:
        """Return a new value for the slot with this name."""
        return str(self._generators[slot]())

    def list_names(self, locales: Sequence[str] | None = None) -> tuple[set[str], set[str]]:
        """Return the given names and the surnames of some locales. Default: all."""
        first_names: set[str] = set()
        last_names: set[str] = set()
        for locale in locales or self._fakers:
            provider = self._fakers[locale].first_name.__self__
            for names, attribute in ((first_names, "first_names"), (last_names, "last_names")):
                names.update(getattr(provider, attribute, ()))
        return first_names, last_names

    def _is_chosen(self, probability: float) -> bool:
        return self.random.random() < probability

    def _choose_faker(self, extra_locales: Sequence[str] = ()) -> Faker:
        locales = ENGLISH_LOCALES if self._is_chosen(0.5) else [*OTHER_LOCALES, *extra_locales]
        return self._fakers[self.random.choice(locales)]

    def _generate_name_part(self, method: str, word_names: Sequence[str]) -> str:
        if self._is_chosen(0.15):
            return self.random.choice(word_names)
        return getattr(self._choose_faker(NAME_LOCALES), method)()

    def _generate_name(self) -> str:
        pattern = self.random.choices(
            ["{f} {l}", "{f}", "{l}", "{f} {i}. {l}", "{f} {i} {l}", "{i}. {l}", "{f} {m} {l}",
             "{f} {l}-{n}", "{l}, {f}", "{f} {i}."],
            [44, 24, 7, 6, 2, 4, 5, 3, 3, 2],
        )[0]  # fmt: skip
        name = pattern.format(
            f=self.generate("first"),
            m=self.generate("first"),
            l=self.generate("last"),
            n=self.generate("last"),
            i=self.random.choice(string.ascii_uppercase),
        )
        return name.upper() if self._is_chosen(0.04) else name

    def _generate_username(self) -> str:
        if self._is_chosen(0.7):
            return self._choose_faker().user_name()
        first, second = self.random.sample(self.common_words, 2)
        if self._is_chosen(0.5):
            first, second = first.title(), second.title()
        return f"{first}{self.random.choice(['', '_'])}{second}{self.random.randint(1, 999)}"

    def _generate_street_name(self, faker: Faker) -> str:
        if not faker.locales[0].startswith("en") or self._is_chosen(0.4):
            return faker.street_name().strip()
        choice = self.random.choice
        number = self.random.randint(1, 130)
        ordinal = f"{number}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th') }"
        name = choice(["{Word}", "{Word}", "{last}", "{Rare}", "{Word} {Word}", "{city}", ordinal])
        name = re.sub(r"\{(\w+)\}", lambda slot: self.generate(slot[1]), name)
        street = f"{name} {choice(_STREET_TYPES)}"
        if self._is_chosen(0.2):
            return choice(["{1} {0}", "{1} {0}", "{0} {1}"]).format(street, choice(_DIRECTIONS))
        return street

    def _generate_street_lines(self, faker: Faker) -> list[str]:
        choice = self.random.choice
        if self._is_chosen(0.05):
            return [
                faker.numerify(choice(["PO Box %##", "P.O. Box %##", "Postfach %###", "Box %#"]))
            ]
        if self._is_chosen(0.45):
            lines = faker.street_address().strip().split("\n")
        else:
            number = faker.bothify(choice(["%", "%#", "%#", "%##", "%###", "%#?", "%/%#"]), "ABab")
            is_number_first = self._is_chosen(0.95 if faker.locales[0].startswith("en") else 0.4)
            parts = [number, self._generate_street_name(faker)]
            lines = [" ".join(parts if is_number_first else reversed(parts))]
        if self._is_chosen(0.06):  # A building or lot number, or a street type in English.
            lines[0] = choice(
                [f"{self.generate('number')} {lines[0]}", f"{lines[0]} {choice(_STREET_TYPES)}"]
            )
        if self._is_chosen(0.2):
            unit = (
                f"{choice(_UNIT_TYPES)} {faker.bothify(choice(['%', '%#', '%##', '%?']), 'ABCD')}"
            )
            lines = choice([[unit, *lines], [*lines, unit], [f"{lines[0]} {unit}", *lines[1:]]])
        return lines

    def _generate_address(self, separator: str) -> str:
        faker = self._choose_faker()
        if self._is_chosen(0.3):
            lines = faker.address().split("\n")
        else:
            lines = self._generate_street_lines(faker)
            if separator == "\n" or self._is_chosen(0.55):
                city, postcode = faker.city(), faker.postcode()
                region = self.random.choice(
                    [
                        self._fakers["en_US"].state_abbr(),
                        self._fakers["en_US"].state(),
                        faker.city(),
                    ]
                )
                lines += self.random.choice(
                    [[city], [f"{city} {postcode}"], [f"{postcode} {city}"], [city, postcode],
                     [f"{city}, {region} {postcode}"], [city, region, postcode],
                     [city, f"{self.generate('country')} {postcode}"]]
                )  # fmt: skip
        if len(lines) > 1 and self._is_chosen(0.15):
            lines.append(self.generate("country"))
        # People also mix separators, and indent or quote lines.
        separators = (
            [", ", " ", "\n", "\n ", ",\n", "\n> "] if self._is_chosen(0.15) else [separator]
        )
        address, *other_lines = filter(None, map(str.strip, lines))
        address += "".join(self.random.choice(separators) + line for line in other_lines)
        return address.upper() if self._is_chosen(0.05) else address
