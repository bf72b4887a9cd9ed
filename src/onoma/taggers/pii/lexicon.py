"""The everyday English words, and which of them are also names."""

# ruff: noqa: SIM905

import re
from collections.abc import Iterable

_WORD = re.compile(r"[^\W\d_]{2,}")
_FORM_TERMS = frozenset(
    # The roles in contracts and forms.
    "acquirer addressee appellant appellee applicant assignee assignor attendee bailee beneficiary "
    "borrower cardholder claimant consignee consignor contractor cosigner creditor debtor "
    "defendant discloser drawee employee employer franchisee franchisor grantee grantor guarantor "
    "indemnitee indemnitor insured insurer issuer lender lessee lessor licensee licensor madam "
    "mortgagee mortgagor obligee obligor payee payer payor petitioner plaintiff pledgee pledgor "
    "policyholder purchaser recipient remitter respondent settlor shipper signatory subcontractor "
    "sublessee subtenant supplier taxpayer testator transferee transferor trustee undersigned "
    "underwriter vendor "
    # Their headings and field names.
    "acknowledgement acknowledgment addendum adjustments agreement allergies amortization annexure "
    "appendix attendees authentication authorization beneficiaries checklist coinsurance "
    "confidentiality copay copayment deductible deliverables department dependents disbursement "
    "disclaimer dosage endorsements escrow exclusions expiry immunizations incoterms "
    "indemnification invoice lading liabilities majeure medications onboarding payable payload "
    "payslip prognosis receivable receivables recitals reimbursement remittance severability "
    "subrogation subtotal timestamp vitals warranties waybill whereas whereof withholding".split()
)
"""Words of business documents that are never names. Many are too rare in prose to be learned."""


class Lexicon:
    """Tells everyday words from names. `word in lexicon` expects a word in lower case.

    Args:
        common_words: Everyday words, in lower case.
        name_words: Those that are also given names or surnames, such as `mark` and `young`.
    """

    def __init__(self, common_words: Iterable[str], name_words: Iterable[str]) -> None:
        self.common_words = frozenset(common_words)
        self.name_words = frozenset(name_words)
        self._words = self.common_words | _FORM_TERMS
        self._non_name_words = self.common_words - self.name_words

    def __contains__(self, word: str) -> bool:
        return word in self._words

    def is_common_phrase(self, phrase: str) -> bool:
        """Check whether `phrase` has words, and all are everyday words in some letter case."""
        words = _WORD.findall(phrase.lower())
        return bool(words) and self._words.issuperset(words)

    def is_form_phrase(self, phrase: str) -> bool:
        """Check for only everyday words that end in a term of forms, as in `Bill of Lading`."""
        words = _WORD.findall(phrase.lower())
        if not words or words[-1] not in _FORM_TERMS:
            return False
        is_name = words[0] in self.name_words and words[0] != "the" and words[1:2] != ["of"]
        return self._words.issuperset(words) and not is_name  # Mark Young, Trustee

    def count_non_name_words(self, phrase: str) -> int:
        """Count the everyday words of three or more letters that are not known as names."""
        words = _WORD.findall(phrase.lower())
        return sum(len(word) > 2 and word in self._non_name_words for word in words)

    def has_non_name_word(self, phrase: str) -> bool:
        """Check whether `phrase` has an everyday word that is not known as a name."""
        words = _WORD.findall(phrase.lower())
        # A term of forms counts only without a name, as a role often follows one.
        return not self._non_name_words.isdisjoint(words) or self.is_form_phrase(phrase)
