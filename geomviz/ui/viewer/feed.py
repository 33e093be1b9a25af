"""Scenes for the browser, by a route of their own. The page only says which scene it goes with.

Each goes out on a socket as soon as it is made, so the viewer draws it before Streamlit has rendered the
rest of the page, which takes longer than the run. One that the viewer has missed it fetches.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from geomviz.core.result import strict_json

_HEADERS = {"Cache-Control": "no-store", "Content-Encoding": "identity"}  # gzip takes longer than sending
_feeds: "WeakValueDictionary[str, Feed]" = WeakValueDictionary()


class Feed:
    """One session's latest scene, at an address that only it knows."""

    def __init__(self) -> None:
        self._token = secrets.token_hex(16)
        self.number, self.body = 0, b""
        self._next = Future[None]()
        _feeds[self._token] = self

    def publish(self, payload: dict[str, Any]) -> dict[str, Any]:
        """Returns what the viewer needs to fetch it."""
        number = self.number + 1
        self.body = strict_json(payload | {"number": number})
        self.number = number
        awaited, self._next = self._next, Future[None]()
        awaited.set_result(None)
        return {"url": f"geomviz-scene/{self._token}", "number": number}

    async def coming(self) -> AsyncIterator[bytes]:
        """The scenes from now on. A slow reader gets only the latest."""
        awaited = self._next
        while True:
            await asyncio.shield(asyncio.wrap_future(awaited))
            awaited = self._next
            yield self.body


async def _respond(request: Request) -> Response:
    feed = _feeds.get(request.path_params["token"])
    if feed and feed.number > request.path_params["after"]:
        return Response(feed.body, media_type="application/json", headers=_HEADERS)
    return Response(status_code=204)


async def _push(socket: WebSocket) -> None:
    if not (feed := _feeds.get(socket.path_params["token"])):
        return await socket.close()

    async def send_all() -> None:
        with suppress(OSError, RuntimeError, WebSocketDisconnect):  # the tab has gone
            async for body in feed.coming():
                await socket.send_bytes(body)

    await socket.accept()
    sending = asyncio.create_task(send_all())
    try:
        await socket.receive()  # The viewer says nothing, so this is its leaving.
    finally:
        sending.cancel()


# Any prefix matches, so the viewer's relative address works under a base path too.
ROUTES = [
    Route("/{base:path}geomviz-scene/{token}/{after:int}", _respond),
    WebSocketRoute("/{base:path}geomviz-scene/{token}", _push),
]
