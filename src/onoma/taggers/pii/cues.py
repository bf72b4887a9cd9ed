"""Context cues: the words before a value, or in a field's name, that say what the value is."""

# ruff: noqa: SIM905

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from onoma.taggers.pii.labels import TECHNICAL

# A phrase has no spaces here, so it matches `date of birth`, `dateOfBirth` and `DATEOFBIRTH`.
_SPECIFIC_PHRASES = {
    "PER": "firstname lastname fullname surname forename forenames givenname givennames "
    "familyname middlename maidenname nickname fname lname displayname nextofkin "
    "nameoncard emergencycontact attn signedby vorname nachname prenom nom nombre "
    "apellido apellidos nome cognome naam achternaam voornaam фио имя фамилия 姓名 氏名",
    "EMAIL": "email emails emailaddress mailaddress courriel correo 邮箱",
    "PHONE": "phone phones telephone tel ph mobile mob cell cellphone fax whatsapp "
    "landline msisdn pager phonenumber telefon telefono telefone telefoon celular movil "
    "handy телефон 电话 手机 電話",
    "URL": "url website homepage webaddress",
    "USERNAME": "username userhandle login loginname handle screenname gamertag skype "
    "twitter instagram telegram discord snapchat benutzername usuario",
    "IP_ADDRESS": "ip ipv ipaddress ipaddr remoteaddr",
    "MAC_ADDRESS": "macaddress macaddr bssid hwaddr",
    "DEVICE_ID": "imei imsi iccid meid udid idfa serialnumber serialno",
    "CREDIT_CARD": "creditcard debitcard cardnumber ccn ccnum ccnumber kreditkarte kartennummer",
    "IBAN": "iban",
    "BANK_ACCOUNT": "bankaccount sortcode routing aba bsb bic swiftcode ifsc bban clabe "
    "acct kontonummer accountnumber",
    "CRYPTO_ADDRESS": "walletaddress bitcoinaddress btcaddress ethaddress",
    "NATIONAL_ID": "ssn socialsecurity socialinsurance nationalinsurance nino nationalid "
    "nationalidentity nationalidentification idcard identitycard aadhaar aadhar dni nie "
    "curp cpf bsn pesel personnummer fodselsnummer cpr hetu nric cnic hkid nir insee ahv "
    "pps ppsn rut nin codicefiscale personalausweis ausweisnummer "
    "sozialversicherungsnummer cedula emiratesid снилс 身份证 身份证号",
    "TAX_ID": "taxid taxnumber taxpayer taxfile taxidentification itin ein utr tfn nif "
    "cnpj gstin steuernummer steuerid vatid инн",
    "HEALTH_ID": "mrn nhs medicalrecord medicalrecords healthcard npi mbi ohip uhid "
    "versichertennummer",
    "PASSPORT": "passport reisepass passeport pasaporte passaporto паспорт 护照",
    "LICENSE": "driverslicense driverslicence driverlicense driverlicence drivinglicense "
    "drivinglicence dln dea fuhrerschein",
    "VEHICLE_ID": "vin licenseplate licenceplate numberplate registrationplate "
    "vehicleregistration carregistration rego kennzeichen immatriculation",
    "ADDRESS": "address addr street streetaddress streetname housenumber buildingnumber "
    "residence shipto billto adresse anschrift strasse direccion domicilio indirizzo "
    "endereco adres адрес 地址 住所",
    "POSTCODE": "zip zipcode postcode postalcode postal eircode plz postleitzahl "
    "codepostal codigopostal cep",
    "COORDINATES": "lat lon lng latitude longitude latlng latlon coordinates coords gps "
    "geolocation",
    "BIRTH_DATE": "dob dateofbirth birthdate birthday born bday birthyear yearofbirth "
    "geburtsdatum datedenaissance fechadenacimiento datadinascita geboortedatum 出生日期 生年月日",
    "PASSWORD": "password passwd pwd pw passphrase passwordhash securityanswer passwort "
    "kennwort motdepasse contrasena senha wachtwoord пароль 密码",
    "PIN": "pin pincode passcode cvv cvc cvn otp securitycode verificationcode accesscode "
    "onetimecode authcode authenticationcode recoverycode backupcode doorcode gatecode "
    "facode",
    "SECRET": "secret apikey accesskey secretkey privatekey licensekey licencekey "
    "productkey encryptionkey accountkey token bearer cookie sessionid sessionkey "
    "jsessionid phpsessid",
    "ID": "userid uid frequentflyer",
    "REFERENCE": "quotenumber quoteno quotationnumber quotationno costcenter costcentre "
    "containernumber containerno blno billoflading waybill requisition",
    TECHNICAL: "version ver build commit sha sha1 sha256 sha512 md5 hash checksum digest "
    "revision port pid timestamp ts epoch isbn issn doi sku ean upc cve rfc iso errno "
    "bytes size offset firmware kernel iec astm casnumber casno hscode tariffcode omb cpt icd "
    "ndc loinc hcpcs naics directive bloodpressure",
}
"""Phrases that name a kind of value by themselves."""
_GENERIC_PHRASES = {
    "PHONE": "call called calling text dial ring reach contact sms callback",
    "DEVICE_ID": "device serial sn sim advertising",
    "CREDIT_CARD": "card visa mastercard amex maestro cc tarjeta carte karte",
    "BANK_ACCOUNT": "account accounts acc checking savings bank rib transit swift konto "
    "compte cuenta",
    "NATIONAL_ID": "sin ni ss social identity voter citizen alien",
    "TAX_ID": "tax tin vat pan abn fiscal",
    "HEALTH_ID": "mr patient patients medical medicare medicaid health healthplan hospital "
    "chart beneficiary prescription rx encounter accession",
    "LICENSE": "dl license licence lic permit certificate",
    "VEHICLE_ID": "plate plates vehicle chassis reg",
    "SECRET": "key session",
    "ID": "customer cust client employee emp staff member membership student user "
    "subscriber applicant application policy policyholder insurance insured claim case "
    "docket file badge payroll personnel loyalty rewards inmate prisoner tenant loan "
    "mortgage contract registration enrollment enrolment roll record group booking "
    "reservation pnr driver candidate person donor users customers clients members "
    "employees participant subject identification identifier kundennummer",
    "REFERENCE": "order ord invoice inv ticket tkt transaction txn tracking shipment "
    "receipt confirmation po rma incident inc payment document doc report warranty project lot "
    "asset course study protocol survey",
    TECHNICAL: "job request req trace span correlation thread process task error event "
    "message batch item product part model law article section decree rule page line row "
    "issue release",
}
"""Phrases that name a kind of value only with a marker, as in `customer number`."""
_MARKERS = frozenset(
    "number numbers num no nos nr nbr numero nummer id ids identifier uuid guid code ref reference "
    "# № ending ends digits last".split()
)
_FALLBACK_LABELS = {
    **dict.fromkeys(("id", "identifier", "ending in", "ending with"), "ID"),
    **dict.fromkeys(("ref", "reference"), "REFERENCE"),
    **dict.fromkeys(("code is", "the code", "your code"), "PIN"),
}
"""The label that a value gets from these words if no cue precedes them."""
_FILLERS = frozenset(
    "is was are be it its s reads in with of the a my his her their your on at to me us as new old "
    "four 4 and or ist est es lautet".split()
)
_PREPOSITIONS = frozenset("in with of on at to as and or".split())
_PERSON_ROLES = frozenset(
    "patient customer client employee member student applicant cardholder holder policyholder "
    "insured subscriber beneficiary owner author sender recipient assignee reporter requester "
    "caller agent guest tenant landlord passenger driver candidate doctor physician provider nurse "
    "surgeon attending clinician guardian parent mother father spouse partner child witness "
    "plaintiff defendant claimant attorney manager supervisor payee payer person signature signed "
    "guarantor borrower".split()
)
_NAME_MODIFIERS = _PERSON_ROLES | frozenset(
    "first last full given family middle legal preferred real birth contact billing shipping my "
    "your his her their account print printed kin".split()
)
_NON_POSTAL_ADDRESSES = frozenset("memory base bind listen server host remote keynote".split())
_MAX_PHRASE_WORDS = 3
_CONTEXT_CHARACTERS = 64
_CONTEXT_WORDS = 8

_WORD = re.compile(r"[A-Z]{2,}s\b|[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![^\W\d_A-Z])|\d+|[#№]")
_SENTENCE_END = re.compile(r"[a-z]{5}[.!] +(?=[A-Z])|\n\s*\n(?=.*\w)|[\w.]\r?\n(?=.*\w)|\d[,;|]")
_TRAILING_CUE = re.compile(
    r" (?:is|was) (?:my|his|her|their|our|your|the)(?: [A-Za-z']{1,20}){1,4}?(?=[.,;!\n]|$)"
)


class CueStrength(IntEnum):
    """How surely a cue refers to the value."""

    NEARBY = 1
    """Other words come between them."""
    ADJACENT = 2
    """A generic cue directly precedes the value: `account 12345`."""
    EXPLICIT = 3
    """A specific cue, or one with a marker, directly precedes the value: `account no. 123`."""


class Cue(NamedTuple):
    """The label that a value's context implies."""

    label: str
    strength: CueStrength


_CUES = {
    phrase: (label, phrases_by_label is _SPECIFIC_PHRASES)
    for phrases_by_label in (_GENERIC_PHRASES, _SPECIFIC_PHRASES)
    for label, phrases in phrases_by_label.items()
    for phrase in phrases.split()
}
_PHRASE_SUFFIXES = frozenset(phrase[index:] for phrase in _CUES for index in range(len(phrase)))
_CUE_WORDS = _PHRASE_SUFFIXES | _MARKERS
"""Every cue and fallback phrase has one of these words."""
_TEXT_LABELS = frozenset({"PER", "EMAIL", "URL", "ADDRESS"})
"""The cues of these labels say nothing about a number after them."""


def _split_words(text: str) -> list[str]:
    """Split at non-letters and camel-case boundaries, and remove case and Latin accents."""
    words = " ".join(_WORD.findall(text)).casefold()
    if not words.isascii():
        words = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", words))
        words = unicodedata.normalize("NFC", words)
    return words.split()


def _match_phrase(words: list[str], end: int) -> tuple[str, bool] | None:
    """Return the label of the longest phrase that ends before `end`, and whether it is specific."""
    if words[end - 1] not in _PHRASE_SUFFIXES:
        return None
    for start in range(max(end - _MAX_PHRASE_WORDS, 0), end):
        if cue := _CUES.get("".join(words[start:end])):
            return cue
    return None


def find_cue(text: str, offset: int) -> Cue | None:
    """Find the nearest cue, in the same sentence or field, for a code that starts at `offset`."""
    context = text[max(offset - _CONTEXT_CHARACTERS, 0) : offset]
    words = _split_words(_SENTENCE_END.split(context)[-1])[-_CONTEXT_WORDS:]
    if _CUE_WORDS.isdisjoint(words):
        return None
    has_marker = False
    fallback_label = _FALLBACK_LABELS.get(" ".join(words[-2:]))
    is_adjacent = True
    for end in range(len(words), 0, -1):
        word = words[end - 1]
        label, is_specific = _match_phrase(words, end) or ("", False)
        if label and label not in _TEXT_LABELS and (is_specific or word not in _MARKERS):
            # In `sent a message to 5550142`, the number does not name the message.
            if is_adjacent and (label != TECHNICAL or _PREPOSITIONS.isdisjoint(words[end:])):
                is_explicit = is_specific or has_marker
                return Cue(label, CueStrength.EXPLICIT if is_explicit else CueStrength.ADJACENT)
            if label != TECHNICAL and not fallback_label:
                return Cue(label, CueStrength.NEARBY)
        if is_adjacent and word in _MARKERS:
            has_marker = True
            fallback_label = fallback_label or _FALLBACK_LABELS.get(word)
        elif word not in _FILLERS:
            is_adjacent = False
    return Cue(fallback_label, CueStrength.ADJACENT) if fallback_label else None


def find_trailing_cue(text: str, offset: int) -> Cue | None:
    """Find the cue after a code that ends at `offset`, as in `12345 is my member number`."""
    match = _TRAILING_CUE.match(text, offset)
    cue = find_cue(text, match.end()) if match else None
    return cue if cue and cue.strength == CueStrength.EXPLICIT else None


@lru_cache(4096)
def classify_field_name(name: str) -> str | None:
    """Return the label that a column name or key implies for its values, or None.

    The name's last words decide, so `billing_phone` is PHONE and `phone_type` is None.
    """
    words = [word for word in _split_words(name) if not word.isdigit()]
    while len(words) > 1 and words[-1] in ("s", "line", "value", "optional", "required"):
        words.pop()
    marker = ""
    while words:
        label, is_specific = _match_phrase(words, len(words)) or (None, False)
        if is_specific or words[-1] not in _MARKERS:
            break
        marker = words.pop()
    else:
        return None
    if is_specific or (label and marker):
        is_excluded = label == "ADDRESS" and not _NON_POSTAL_ADDRESSES.isdisjoint(words)
        if marker == "id" and label in ("PHONE", "ADDRESS", "PER"):
            return "ID" if label == "PHONE" else None
        return None if is_excluded or label == TECHNICAL else label
    if marker:
        return "ID" if words[-1] in _PERSON_ROLES else None
    return _classify_person_field(words)


def _classify_person_field(words: list[str]) -> str | None:
    if words[-1] in ("name", "names"):
        modifiers = [word for word in words[:-1] if word != "s"]
        return "PER" if not modifiers or modifiers[-1] in _NAME_MODIFIERS else None
    if words[-1] == "user":
        return "USERNAME"
    if words[-2:] == ["user", "agent"]:
        return None
    return "PER" if words[-1] in _PERSON_ROLES else None
