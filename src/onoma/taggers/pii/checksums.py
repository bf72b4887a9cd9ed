"""Labels from checksums (`python-stdnum`) and numbering plans (`phonenumbers`).

Validation only chooses the label of a value that is already a candidate. Each library is imported
when the first value needs it.
"""

import re
from importlib import import_module

_SCHEMES = [
    (re.compile(pattern), module, label)
    for pattern, module, label in (
        (r"(?:35|86|01|99)\d{13}|\d\d-\d{6}-\d{6}-\d", "imei", "DEVICE_ID"),
        (r"[1-6]\d{3}(?:[\s.-]*\d){8,15}", "luhn", "CREDIT_CARD"),
        (r"\d{3}([ -])\d\d\1\d{4}", "us.itin", "TAX_ID"),
        (r"\d\d-\d{7}", "us.ein", "TAX_ID"),
        (r"\d{3}([ -])\d{3}\1\d{3}", "ca.sin", "NATIONAL_ID"),
        (r"\d{3} \d{3} \d{3}", "au.tfn", "TAX_ID"),
        (r"[4-7]\d\d \d{3} \d{4}", "gb.nhs", "HEALTH_ID"),
        (r"\d{4} ?\d{4} ?\d{4}", "in_.aadhaar", "NATIONAL_ID"),
        (r"[A-Z]{5}\d{4}[A-Z]", "in_.pan", "TAX_ID"),
        (r"\d{3}\.\d{3}\.\d{3}-\d\d", "br.cpf", "NATIONAL_ID"),
        (r"\d\d\.\d{3}\.\d{3}/\d{4}-\d\d", "br.cnpj", "TAX_ID"),
        (r"\d{8}-?[A-Z]", "es.dni", "NATIONAL_ID"),
        (r"[XYZ]-?\d{7}-?[A-Z]", "es.nie", "NATIONAL_ID"),
        (r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]", "it.codicefiscale", "NATIONAL_ID"),
        (r"[12](?: ?\d){14}", "fr.nir", "NATIONAL_ID"),
        (r"\d\d \d{3} \d{3} \d{3}", "de.idnr", "TAX_ID"),
        (r"756[\d.]{10,13}", "ch.ssn", "NATIONAL_ID"),
        (r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d", "be.nn", "NATIONAL_ID"),
        (r"\d{6,8}-\d{4}", "se.personnummer", "NATIONAL_ID"),
        (r"\d{6}[-A]\d{3}[\dA-Y]", "fi.hetu", "NATIONAL_ID"),
        (r"\d{7}[A-W][A-Z]?", "ie.pps", "NATIONAL_ID"),
        (r"\d{17}[\dX]", "cn.ric", "NATIONAL_ID"),
        (r"\d{6}-\d{7}", "kr.rrn", "NATIONAL_ID"),
        (r"[A-Z]{4}\d{6}[A-Z]{6}[A-Z\d]\d", "mx.curp", "NATIONAL_ID"),
        (r"[\d.]{7,10}-[\dK]", "cl.rut", "NATIONAL_ID"),
        (r"[A-Z]{2}U?\d{8,12}(?:B\d\d)?", "eu.vat", "TAX_ID"),
        (r"97[89][\d-]{10,14}", "isbn", "TECHNICAL"),
    )
]
"""The written form, `stdnum` module and label of each scheme, in descending priority."""
_UNCHECKED_SCHEMES = re.compile(
    r"(?P<NATIONAL_ID>\d{3}([ -])\d\d\2\d{4}|[STFGM]\d{7}[A-Z]|[A-Z]{2}\d{6}[A-D])"
    r"|(?P<CREDIT_CARD>\d{4}([ -])(?:\d{4}\4\d{4}\4\d{4}|\d{6}\4\d{4,5}))"
    r"|(?P<VEHICLE_ID>(?=.*[A-Z])[A-HJ-NPR-Z\d]{13}\d{4})"
    r"|(?P<POSTCODE>\d{5}-\d{4})"
)
"""Forms that are distinctive even if their checksum fails, or that have none."""
_PHONE_FORM = re.compile(
    r"\+.*|.*[(x].*|(?:\d{1,3}[ .-])?(?:\d{3}[ .-])?\d{3}[\s.-]+\d{4}", re.DOTALL
)
_TRUNK_PREFIX_REGIONS = ("GB", "DE", "FR", "AU", "IN", "JP")
_OTHER_REGIONS = ("US", "IN", "CN")


def has_valid_checksum(value: str, scheme: str) -> bool:
    """Validate `value` with the `stdnum` module named `scheme`."""
    if scheme == "luhn":
        value = re.sub(r"\D", "", value)
    options = {"check_country": False} if scheme == "iban" else {}  # It lists only some banks.
    return bool(import_module(f"stdnum.{scheme}").is_valid(value, **options))


def identify_scheme(value: str) -> str | None:
    """Return the label of the identifier scheme that `value` belongs to, or None."""
    for pattern, scheme, label in _SCHEMES:
        if pattern.fullmatch(value) and has_valid_checksum(value, scheme):
            return label
    match = _UNCHECKED_SCHEMES.fullmatch(value)
    return match.lastgroup if match else None


def is_phone_number(value: str) -> bool:
    """Check whether `value` is written like a phone number, or is in a major numbering plan."""
    if _PHONE_FORM.fullmatch(value):
        return True
    if not 9 <= sum(map(str.isdigit, value)) <= 15:
        return False
    import phonenumbers

    for region in _TRUNK_PREFIX_REGIONS if value.startswith("0") else _OTHER_REGIONS:
        try:
            number = phonenumbers.parse(value, region)
        except phonenumbers.NumberParseException:
            continue
        if value.startswith("0") and phonenumbers.is_possible_number(number):
            return True
        if phonenumbers.is_valid_number(number):
            return True
    return False
