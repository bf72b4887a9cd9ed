"""The HTTP server: `serve` runs a tagger, and `create_app` returns its ASGI application."""

from onoma.core.errors import require_extra

with require_extra("serve", "The server"):
    from onoma.server.app import create_app as create_app
    from onoma.server.runner import serve as serve
