"""Number formats that display an identifier, such as `000-00-0000` or `(###) ###-####`."""

import re
from collections.abc import Callable
from functools import partial

from onoma.formats.documents.ooxml.package import OfficePackage

_MASK = re.compile(r"[ ()+/-]*(?:[0#][ ()+/-]*){5,30}")


def _apply_mask(mask: str, number: str) -> str:
    """Return the digits of `number` as `mask` displays them, or unchanged if they do not fit."""
    slots = re.sub("[^0#]", "", mask)
    padding = slots[: len(slots) - len(number)]
    if len(number) > len(slots) or "#" in padding:
        return number
    digits = iter(padding + number)
    return re.sub("[0#]", lambda _: next(digits), mask)


def read_number_masks(package: OfficePackage) -> dict[str, Callable[[str], str]]:
    """Return, by the index of each cell style with a mask, a function that formats an integer."""
    masks_by_style: dict[str, Callable[[str], str]] = {}
    for name in package.find_targets(package.main_part, "styles")[:1]:
        root = package.parse_part(name)
        masks = {}
        for element in root.iterfind("{*}numFmts/{*}numFmt"):
            code = element.get("formatCode", "")
            # After a condition, as in `[<=9999999]###-####;(###) ###-####`, comes the full form.
            code = code.rpartition(";")[2] if code.startswith("[<") else code
            if _MASK.fullmatch(mask := re.sub(r'[\\"]', "", code)):
                masks[element.get("numFmtId")] = mask
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
            if style_mask := masks.get(style.get("numFmtId")):
                masks_by_style[str(index)] = partial(_apply_mask, style_mask)
    return masks_by_style
