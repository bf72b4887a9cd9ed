"""Assembly of self-contained HTML pages from the files in packages' `static` directories."""

import html
import json
import re
from functools import cache
from pathlib import Path

_SOURCE_ROOT = Path(__file__).parent.parent
_STYLESHEET_LINK = re.compile(r'<link rel="stylesheet" href="([\w.-]+)"\s*/?>')
_SCRIPT_LINK = re.compile(r'<script([^<>]*?) src="([\w.-]+)"([^<>]*)></script>')


@cache
def read_static_file(package: str, filename: str) -> str:
    """Read a file from the `static` directory of `package`, or else from that of `onoma.core`."""
    path = _SOURCE_ROOT.joinpath(*package.split(".")[1:], "static", filename)
    if not path.exists():
        path = _SOURCE_ROOT / "core" / "static" / filename
    return path.read_text(encoding="utf-8")


def render_page(package: str, filename: str) -> str:
    """Read an HTML file, and inline the style sheets and scripts that it refers to.

    Args:
        package: The package whose `static` directory has the file, such as "onoma.server".
        filename: The file's name.

    Returns:
        HTML that needs no other file. A report appends its content to it.
    """

    def inline_stylesheet(link: re.Match[str]) -> str:
        return f"<style>\n{read_static_file(package, link[1])}</style>"

    def inline_script(link: re.Match[str]) -> str:
        return f"<script{link[1]}{link[3]}>\n{read_static_file(package, link[2])}</script>"

    page = _STYLESHEET_LINK.sub(inline_stylesheet, read_static_file(package, filename))
    return _SCRIPT_LINK.sub(inline_script, page)


def render_json_element(element_id: str, value: object) -> str:
    """Render `value` as a JSON `<script>` element, which no string in `value` can close."""
    content = json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" id="{html.escape(element_id)}">{content}</script>\n'
