import random

import pytest
from faker import Faker

from onoma.taggers.pii.lexicon import Lexicon
from onoma.taggers.pii.merging import merge_candidates
from onoma.taggers.pii.recognizers import find_rule_matches, mask_rule_matches

LEXICON = Lexicon(["chair", "expired", "interface", "office", "sunshine", "thanks"], [])


def find_values(text):
    entities = merge_candidates(text, find_rule_matches(text, LEXICON))
    return [(entity.text, entity.label) for entity in entities]


@pytest.mark.parametrize(
    ("template", "value", "label"),
    [
        ("Write to {}.", "ines.o'neil+x@mail.example.org", "EMAIL"),
        ("Write to {} today", "ines [at] example [dot] org", "EMAIL"),
        ("Write to {} today", "ines dot roth at example dot org", "EMAIL"),
        ("Try {}.", "(415) 555-0188 ext. 12", "PHONE"),
        ("Try {}.", "+44 (0)20 7946 0958", "PHONE"),
        ("Try {}.", "07700900461", "PHONE"),
        ("Try {}.", "01.23.45.67.89", "PHONE"),
        ("Try {} now", "415 555\n0188", "PHONE"),
        ("Send a message to {}.", "4155550188", "PHONE"),
        ("(See {}).", "https://example.org/a_(b)?c=1", "URL"),
        ("See {}, please", "roth-bakery.co.uk/ines", "URL"),
        ("DB={} ok", "postgres://app:s3cr3t@db:5432/prod", "URL"),
        ("Ask {}.", "@ines.roth_7", "USERNAME"),
        ("My username is {}.", "inesr", "USERNAME"),
        ("Failed password for {} from 0 port 22", "iroth", "USERNAME"),
        (r"C:\Users\{}\Desktop", "iroth", "USERNAME"),
        ("From {}:8080", "198.51.100.23", "IP_ADDRESS"),
        ("From {}.", "fe80::1ff:fe23:4567", "IP_ADDRESS"),
        ("Seen {}.", "AC:DE:48:00:11:22", "MAC_ADDRESS"),
        ("Seen {}.", "490154203237518", "CREDIT_CARD"),
        ("IMEI {}.", "490154203237518", "DEVICE_ID"),
        ("device_id={}", "0b9f6c1e-52aa-4c7d-9e01-7733aa90b1f2", "DEVICE_ID"),
        ("Use {}.", "4012888888881881", "CREDIT_CARD"),
        ("Use {} now", "4012 8888 8888\n1881", "CREDIT_CARD"),
        ("My card is {}.", "4012888888881882", "CREDIT_CARD"),
        ("The card ending in {}.", "1881", "CREDIT_CARD"),
        ("Pay {} ASAP", "BE68 5390 0754 7034", "IBAN"),
        ("Pay {}.", "DE00370400440532013000", "IBAN"),
        ("Sort code {}.", "20-11-77", "BANK_ACCOUNT"),
        ("Pay {}.", "1BvBMSEYstWetqTFn5Au4m4GFg7xJaNVN2", "CRYPTO_ADDRESS"),
        ("Use {}.", "536-90-4399", "NATIONAL_ID"),
        ("Use {}.", "QQ 12 34 56 C", "NATIONAL_ID"),
        ("Use {}.", "390.533.447-05", "NATIONAL_ID"),
        ("<ssn>{}</ssn>", "536904399", "NATIONAL_ID"),
        ("Use {}.", "04-2103594", "TAX_ID"),
        ("Seen as {}.", "MRN004471", "HEALTH_ID"),
        ("Passport no. {}.", "X1234567", "PASSPORT"),
        ("Driver's licence: {}.", "D123-4567-8901", "LICENSE"),
        ("Kennzeichen {}.", "B-MW 1234", "VEHICLE_ID"),
        ("Sold {}.", "1HGCM82633A004352", "VEHICLE_ID"),
        ("Address: {}\nAge: 7", "9 elm st apt 2", "ADDRESS"),
        ("Leeds {}.", "LS6 2AB", "POSTCODE"),
        ("Baltimore, MD {}.", "21201", "POSTCODE"),
        ("At {}.", "51.50735, -0.12776", "COORDINATES"),
        ("At {}.", "40°26′46″N 79°58′56″W", "COORDINATES"),
        ("Born in Lyon on {}.", "3 March 1984", "BIRTH_DATE"),
        ("Your date of birth?\nSure, it's {}.", "11/04/79", "BIRTH_DATE"),
        ("{} (DOB)", "1984-03-05", "BIRTH_DATE"),
        ("Seen on {}.", "02-JAN-2021", "DATE"),
        ("I changed my password to {} but it fails", "P@ssw0rd!", "PASSWORD"),
        ("my password is {}", "sunshine", "PASSWORD"),
        ('{{"password": "{}"}}', "tiger lily", "PASSWORD"),
        ("CVV {}.", "481", "PIN"),
        ("Use {} here", "ghp_" + "16C7e42F292c6912E7710c83", "SECRET"),
        ("Use {} here", "wJalrXU7nFEMI/K7MDENG/bPxRfi9YzQ2", "SECRET"),
        ("{}\nBye", "-----BEGIN PRIVATE KEY-----\nQUJD\n-----END PRIVATE KEY-----", "SECRET"),
        ("Cookie: {}\nHost: a", "theme=dark; sid=9ak2m", "SECRET"),
        ("Set {} there", "sid=9ak2m; Path=/; HttpOnly", "SECRET"),
        ("| Field | Value |\n| Surname | {} |\n| Plan | Gold |", "Young", "PER"),
        ("Member number {}.", "731", "ID"),
        ("So {} is my member number.", "77120", "ID"),
        ("Application (no. {}).", "4451/70", "ID"),
        ("Order #{}.", "48213377", "REFERENCE"),
        ("Name: {}    Sex: F", "ROTH, INES M", "PER"),
        ("| item | surname |\n|--|--|\n| 1 | {} |", "Young", "PER"),
    ],
)
def test_find_rule_matches_labels_value(template, value, label):
    assert find_values(template.format(value)) == [(value, label)]


@pytest.mark.parametrize(
    "text",
    [
        "Job 0b9f6c1e-52aa-4c7d-9e01-7733aa90b1f2 took 12.345678901 s and 10485760 bytes.",
        "Upgrade from v2.14.3 to 120.0.6099.71, or version 1.2.3.4, at commit 9fceb02d.",
        "Between 1998-1999 they paid $1234567, 1,250,000 euros and 3 000 000 more.",
        'At 10:23:45 "GET / HTTP/1.1" 200 5123 in main.py, user.name and std::abc.',
        "BP 128/82 in room 12; ISBN 978-0-306-40615-7.",
        "My password is wrong, the password expired after 24 hours, and the user interface froze.",
        "Name: Office Chair\nThe password uses AES-256.",
        "Agent: Thanks for calling\npassword: null",
    ],
)
def test_find_rule_matches_leaves_other_values(text):
    assert find_values(text) == []


def test_find_rule_matches_finds_user_with_password():
    assert find_values("curl -u admin:letmein") == [("admin", "USERNAME"), ("letmein", "PASSWORD")]


@pytest.mark.parametrize("locale", ["en_US", "en_GB", "de_DE", "fr_FR", "en_IN", "pt_BR"])
def test_find_rule_matches_covers_generated_identifiers(locale):
    faker = Faker(locale)
    faker.seed_instance(0)
    methods = "phone_number credit_card_number iban ipv4 ipv6 mac_address email url"
    for method in methods.split():
        for value in (getattr(faker, method)() for _ in range(25)):
            text = f"It was {value}, she said."
            masked = mask_rule_matches(text, find_rule_matches(text, LEXICON))
            assert not any(map(str.isalnum, masked[len("It was ") : -len(", she said.")])), value


def test_find_rule_matches_returns_valid_spans_for_random_text():
    generator = random.Random(0)
    pieces = [*'0123456789 .:-/@(+\n,"=<>İa', "password", "name", "born", "id", "com", "://", "AB"]
    for _ in range(1500):
        text = "".join(generator.choices(pieces, k=generator.randint(0, 25)))
        matches = find_rule_matches(text, LEXICON)
        assert all(0 <= match.start < match.end <= len(text) for match in matches), text
        assert len(mask_rule_matches(text, matches)) == len(text)
