"""`geomviz serve`."""

import socket
from typing import Annotated

import typer

from geomviz.api.inputs import load_inputs
from geomviz.cli.common import BoxesOption
from geomviz.core.errors import InputError, quoted

_FIRST_PORT = 8501


def command(
    image: Annotated[
        str | None, typer.Argument(metavar="[IMAGE]", help="The image or size to open on.")
    ] = None,
    boxes: BoxesOption = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8501.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 lets others connect.")
    ] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the app in your browser.")] = True,
) -> None:
    """Open the app."""
    if boxes and not image:
        raise InputError(
            "--boxes needs the IMAGE that they belong to. Give a file, or a size such as 640x480."
        )
    inputs = load_inputs(image, boxes) if image else None
    port = _free_port(host, [port] if port else list(range(_FIRST_PORT, _FIRST_PORT + 50)))

    from geomviz.ui import server, session

    session.open_on(inputs)
    server.serve(host, port, browser)


def _free_port(host: str, ports: list[int]) -> int:
    for port in ports:
        try:
            socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ).close()
            return port
        except (OSError, TypeError) as error:
            reason = error
    raise InputError(
        f"Cannot listen on {quoted(host)}, port {port}: {reason}. Choose another --port or --host."
    )
