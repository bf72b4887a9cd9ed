"""Redaction of a workbook's formulas: their literals, and the names that they refer to."""

import re

from onoma.privacy.documents.ooxml.editor import has_identifier
from onoma.privacy.documents.plan import PlannedText, RedactionPlan

_STRING = r'"(?:[^"]|"")*+"'
_TOKEN = re.compile(
    rf"(?P<string>{_STRING}(?:\s*&\s*{_STRING})*)"
    r"|(?P<error>#[A-Z/0_]+[!?]?)"
    r"|(?P<sheet>(?:'(?:[^']|'')*+'|[\w.]++(?::[\w.]++)?)!)"
    r"|\[(?P<column>(?:'.|[^\[\]'])*+)\]"
    r"|(?P<function>[\w.]++\()"
    r"|(?P<word>[\w.\\?]++)"
    r"|(?P<unknown>[^\s$:,;(){}\[\]@#%^&*/+<>=!-])"
)
_CONSTANT = re.compile(
    r"[A-Z]{1,3}|(?i:[a-z]{1,3}\d{1,7}|[\d.]+(?:E\d*)?|TRUE|FALSE)"
    r"|_xl(?:nm|chart|fn|eta)\.[\w.]+|_xlpm\.\w{1,2}"
)
"""A cell reference, a number, or a built-in name."""
_TABLE_SPECIFIERS = frozenset({"", "#all", "#data", "#headers", "#totals", "#this row"})
_EXTERNAL_FUNCTION = re.compile(r"(?i)(?:_xlfn\.)?(?:HYPERLINK|WEBSERVICE|IMAGE|RTD|CUBE\w+)\(")
_LONG_NUMBER = re.compile(r"\d{9,}")


class _UnsafeFormulaError(Exception):
    """A formula refers to something outside the workbook, or cannot be parsed."""


def _decode_string(token: str) -> str:
    return "".join(piece[1:-1].replace('""', '"') for piece in re.findall(_STRING, token))


class FormulaRedactor:
    """Rewrites formulas. Fill the three mappings after detection, before `redact_formula`.

    Each mapping has every name of its kind as a lowercase key, and as its value the new name, or
    None if the name does not change.

    Attributes:
        sheet_names: The sheets.
        defined_names: The named ranges and the tables.
        column_names: The columns of the tables.
    """

    def __init__(self, plan: RedactionPlan) -> None:
        self.sheet_names: dict[str, str | None] = {}
        self.defined_names: dict[str, str | None] = {}
        self.column_names: dict[str, str | None] = {}
        self._plan = plan
        self._literals: dict[str, PlannedText] = {}

    def add_formula(self, formula: str) -> None:
        """Add a formula's strings and long numbers to the plan."""
        if '"' not in formula and not _LONG_NUMBER.search(formula):
            return
        for match in _TOKEN.finditer(formula):
            token = match[0]
            is_string = match.lastgroup == "string"
            if (is_string or _LONG_NUMBER.fullmatch(token)) and token not in self._literals:
                text = _decode_string(token) if is_string else token
                self._literals[token] = self._plan.add_text(text)

    def redact_formula(self, formula: str) -> str | None:
        """Return a formula that was added with its stand-ins, or None if it cannot be kept."""
        try:
            return _TOKEN.sub(self._redact_token, formula)
        except _UnsafeFormulaError:
            return None

    def _redact_token(self, match: re.Match[str]) -> str:
        token, kind = match[0], match.lastgroup
        if planned := self._literals.get(token):
            # Dates and amounts stay, as they do in cells.
            if not has_identifier(planned):
                return token
            return '"{}"'.format(planned.redact_text().replace('"', '""'))
        if kind == "error" or (kind == "function" and not _EXTERNAL_FUNCTION.match(token)):
            return token
        if kind == "sheet":
            return self._rename_sheets(token)
        if kind == "column":
            name = re.sub("'(.)", r"\1", match["column"]).lower()
            if name in _TABLE_SPECIFIERS:
                return token
            if name in self.column_names:
                new_name = self.column_names[name]
                return (
                    "[{}]".format(re.sub(r"[\[\]#']", r"'\g<0>", new_name)) if new_name else token
                )
        elif kind == "word":
            if token.lower() in self.defined_names:
                return self.defined_names[token.lower()] or token
            if _CONSTANT.fullmatch(token):
                return token
        raise _UnsafeFormulaError

    def _rename_sheets(self, token: str) -> str:
        """Rewrite `Sheet!`, or the range of sheets `First:Last!`."""
        is_quoted = token[0] == "'"
        names = (token[1:-2].replace("''", "'") if is_quoted else token[:-1]).split(":")
        prefix = ""
        is_cell = not is_quoted and names[0].lower() not in self.sheet_names
        if len(names) == 2 and is_cell and _CONSTANT.fullmatch(names[0]):  # Sheet!A1:Sheet!B2
            prefix = f"{names.pop(0)}:"
        if any(name.lower() not in self.sheet_names for name in names):
            raise _UnsafeFormulaError
        new_names = [self.sheet_names[name.lower()] or name for name in names]
        if new_names == names:
            return token
        return "{}'{}'!".format(prefix, ":".join(new_names).replace("'", "''"))
