"""HTML responses."""

from fastapi.responses import HTMLResponse

from onoma.core.pages import render_page

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "connect-src 'self'; img-src data:; frame-ancestors 'none'"
)


def serve_page(filename: str) -> HTMLResponse:
    """Return a page of the `static` directory, with a policy that blocks external resources."""
    content = render_page("onoma.server", filename)
    return HTMLResponse(content, headers={"Content-Security-Policy": _CONTENT_SECURITY_POLICY})
