"""Starting the app: on loopback unless told otherwise, and with no telemetry."""

import tomllib
import webbrowser
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from threading import Timer
from typing import Any

import streamlit as st

from geomviz.app.main import MIDDLEWARE, ROUTES, main
from geomviz.ui.exposure import is_loopback


def serve(host: str, port: int, open_browser: bool, host_names: Sequence[str], base_path: str) -> None:
    everywhere = host in ("0.0.0.0", "::")
    address = "localhost" if everywhere else f"[{host}]" if ":" in host else host
    url = f"http://{address}:{port}/{base_path}"

    @asynccontextmanager
    async def lifespan(_: st.App) -> AsyncIterator[None]:
        others = ", and open to anyone who can reach this machine" if everywhere else ""
        print(f"geomviz is at {url}{others}. Press Ctrl+C to stop it.", flush=True)
        if open_browser:
            Timer(0.3, webbrowser.open, [url]).start()
        yield

    config = dict(_flat(tomllib.loads(Path(__file__).with_name("config.toml").read_text("utf-8"))))
    config |= {
        "server.address": host,
        "server.port": port,
        "server.baseUrlPath": base_path,
        "server.headless": True,
        "logger.hideWelcomeMessage": True,  # for which Streamlit would ask a web service for our address
    }
    if host_names or is_loopback(host):
        config["server.allowedHosts"] += [host, *host_names]
    else:
        # The names by which others reach this machine are not known here.
        del config["server.allowedHosts"]
    st.App(main, routes=ROUTES, middleware=MIDDLEWARE, lifespan=lifespan).run(config=config)


def _flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
