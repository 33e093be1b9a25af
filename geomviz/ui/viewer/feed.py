"""Scenes for the browser, by a route of their own. The page only says which scene it goes with.

The viewer asks for the next scene as soon as a run begins, and so draws it before Streamlit has
rendered the rest of the page, which takes longer than the run.
"""

import asyncio
import secrets
from concurrent.futures import Future
from typing import Any
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from geomviz.core.result import strict_json

_PATIENCE = 2
"""Seconds that a request waits. A browser has few connections, and a slow run gains nothing by it."""
_HEADERS = {"Cache-Control": "no-store", "Content-Encoding": "identity"}  # gzip takes longer than sending
_feeds: "WeakValueDictionary[str, Feed]" = WeakValueDictionary()


class Feed:
    """One session's latest scene, at an address that only it knows."""

    def __init__(self) -> None:
        self._token = secrets.token_hex(16)
        self._number, self._body = 0, b""
        self._next = Future[None]()
        _feeds[self._token] = self

    def publish(self, payload: dict[str, Any]) -> dict[str, Any]:
        """Returns what the viewer needs to fetch it."""
        number = self._number + 1
        self._body = strict_json(payload | {"number": number})
        self._number = number
        awaited, self._next = self._next, Future[None]()
        awaited.set_result(None)
        return {"url": f"geomviz-scene/{self._token}", "number": number}

    async def after(self, number: int) -> bytes | None:
        awaited = self._next
        if self._number <= number:
            await asyncio.wait([asyncio.wrap_future(awaited)], timeout=_PATIENCE)
        return self._body if self._number > number else None


async def _respond(request: Request) -> Response:
    feed = _feeds.get(request.path_params["token"])
    if body := feed and await feed.after(request.path_params["after"]):
        return Response(body, media_type="application/json", headers=_HEADERS)
    return Response(status_code=204)


# Any prefix matches, so the viewer's relative address works under a base path too.
ROUTES = [Route("/{base:path}geomviz-scene/{token}/{after:int}", _respond)]
