"""`onoma serve`."""

from contextlib import suppress
from typing import Annotated

from typer import Option

import onoma
from onoma.cli.model_options import LoadOptions, add_load_options, add_value_options
from onoma.cli.options import PortOption


@add_load_options
@add_value_options
def serve_tagger(
    host: Annotated[
        str, Option(metavar="ADDRESS", help="An address other than loopback requires a token.")
    ] = "127.0.0.1",
    port: PortOption = 8000,
    token: Annotated[
        str | None,
        Option(
            envvar="ONOMA_TOKEN",
            metavar="SECRET",
            help="The bearer token that clients must send. Prefer the environment variable.",
        ),
    ] = None,
    max_bytes: Annotated[
        int | None, Option(min=1, metavar="N", help="The maximum request size. Default: 10 MB.")
    ] = None,
    max_queue: Annotated[
        int | None, Option(min=1, metavar="N", help="Maximum concurrent requests. Default: 512.")
    ] = None,
    encoding: Annotated[  # add_load_options reads it
        str, Option(metavar="NAME", help="The encoding of lists, rules and a knowledge base.")
    ] = "utf-8",
    *,
    load_options: LoadOptions,
    value_options: LoadOptions,
) -> None:
    """Serve a tagger over HTTP, with a web page.

    Example: onoma serve --port 8000
    """
    from onoma.server import serve
    from onoma.server.middleware import MAX_BYTES, MAX_QUEUE

    with suppress(KeyboardInterrupt):
        serve(
            onoma.load(**load_options, **value_options),
            host,
            port,
            token=token,
            max_bytes=max_bytes or MAX_BYTES,
            max_queue=max_queue or MAX_QUEUE,
        )
