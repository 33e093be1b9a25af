"""`geomviz serve`."""

import gc
import re
import socket
from typing import TYPE_CHECKING

import click

from geomviz.cli.code import takes_flag, with_code
from geomviz.core.errors import InputError, quoted

if TYPE_CHECKING:
    from geomviz.workspace.state import Workspace

_FIRST_PORT = 8501


@click.command()
@click.argument("image", required=False, help="The image, size or saved workspace to open on.")
@click.option("--boxes", metavar="FILE", help="Its boxes, in any known format.")
@click.option(
    "--model",
    metavar="MODEL",
    multiple=True,
    help="A model for the pickers, such as py:train.py:transform. Repeatable; the app opens on the first.",
)
@takes_flag
@click.option("--port", type=click.IntRange(1, 65535), help="By default the first free one from 8501.")
@click.option("--host", default="127.0.0.1", help="The address to listen on. 0.0.0.0 lets others connect.")
@click.option("--allow-host", metavar="NAME", multiple=True, help="A name by which users come. Repeatable.")
@click.option("--base-path", metavar="PATH", default="", help="Serve under this path, as in /geomviz.")
@click.option("--browser/--no-browser", default=True, help="Open the app in your browser.")
def command(
    image: str | None,
    boxes: str | None,
    model: tuple[str, ...],
    takes: str | None,
    port: int | None,
    host: str,
    allow_host: tuple[str, ...],
    base_path: str,
    browser: bool,
) -> None:
    """Open the app."""
    if boxes and not image:
        raise InputError(
            "--boxes needs the IMAGE that they belong to. Give a file, or a size such as 640x480."
        )
    if not re.fullmatch(r"(/?[\w-][\w.-]*)*+/?", base_path, re.ASCII):
        raise InputError(f"--base-path is {quoted(base_path)}. Write only the path, as in /geomviz.")
    for name in allow_host:
        if not re.fullmatch(r"(\*\.)?[\w.-]+|[\da-f]*:[\da-f]*:[\da-f:]*", name, re.ASCII):
            raise InputError(f"--allow-host is {quoted(name)}. Write only the name, as in lab.example.org.")
    if not host:
        raise InputError("--host is empty. Give an address, such as 127.0.0.1.")
    from geomviz.formats.models import load_recipe
    from geomviz.workspace.models import offer, served
    from geomviz.workspace.state import Workspace

    offer(map(load_recipe, with_code({text: text for text in model}, takes).values()))
    workspace = _opening(image, boxes) if image else None
    if model:
        workspace = (workspace or Workspace()).with_model("model", next(iter(served)))
    port = _free_port(host, [port] if port else list(range(_FIRST_PORT, _FIRST_PORT + 50)))

    from geomviz.app import server
    from geomviz.ui import session

    gc.set_threshold(50_000)  # sooner than in a command, as cycles may hold users' pixels
    session.open_on(workspace)
    server.serve(host, port, browser, allow_host, base_path.strip("/"))


def _opening(image: str, boxes: str | None) -> "Workspace":
    from dataclasses import replace
    from os.path import isfile

    from geomviz.core.files import File
    from geomviz.formats.inputs import load_inputs
    from geomviz.pixels.decode import as_photo
    from geomviz.workspace.boxes import BoxState
    from geomviz.workspace.saved import is_workspace, opened
    from geomviz.workspace.state import Workspace

    given = File.read(image) if isfile(image) else as_photo(image)  # noqa: PTH113 - Path raises on a long name
    workspace = (
        opened(given) if isinstance(given, File) and is_workspace(given) else Workspace().with_photo(given)
    )
    if not boxes:
        return workspace
    inputs = load_inputs(workspace.photo, boxes)
    findings = tuple(finding for finding in inputs.findings if finding not in workspace.photo.findings)
    return replace(workspace, box_state=BoxState(inputs.boxes, "user", findings))


def _free_port(host: str, ports: list[int]) -> int:
    for port in ports:
        try:
            socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ).close()
            return port
        except (OSError, TypeError, UnicodeError) as error:
            reason = error
    raise InputError(
        f"Cannot listen on {quoted(host)}, port {port}: {reason}. Choose another --port or --host."
    )
