"""Pixels for the browser, made when it asks for them, at addresses that only their session knows."""

import hmac
import io
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from threading import Lock
from weakref import WeakValueDictionary

from PIL.Image import Image
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from geomviz.core.errors import InputError
from geomviz.figures.scene import Raster
from geomviz.pixels.photo import PREVIEW_SIDE

TILE = 1024
_HEADERS = {"Cache-Control": "private, max-age=3600, immutable", "X-Content-Type-Options": "nosniff"}


@dataclass
class _Served:
    raster: Raster
    _pixels: Image | None = None
    _lock: Lock = field(default_factory=Lock)

    def tile(self, column: int, row: int) -> Image | None:
        width, height = self.raster.size
        x, y = column * TILE, row * TILE
        if x >= width or y >= height:
            return None
        with self._lock:
            self._pixels = self._pixels or self.raster.render()
        return self._pixels.crop((x, y, min(x + TILE, width), min(y + TILE, height)))


_served: WeakValueDictionary[str, _Served] = WeakValueDictionary()


class RasterCache:
    """The rasters of the scene that one session has on screen. They go when the scene or the session does."""

    def __init__(self) -> None:
        self._secret = secrets.token_bytes(32)
        self._held: list[_Served] = []

    def stock(self, rasters: Iterable[Raster]) -> None:
        self._held = [_served.setdefault(self._token(raster), _Served(raster)) for raster in rasters]

    def address(self, raster: Raster) -> str:
        return f"geomviz-pixels/{self._token(raster)}"

    def _token(self, raster: Raster) -> str:
        return hmac.digest(self._secret, repr(raster.key).encode(errors="replace"), "sha256")[:16].hex()


def is_small(raster: Raster) -> bool:
    """Whether its preview is the whole of it, so that no tiles are needed."""
    return max(raster.size) <= PREVIEW_SIDE


def _respond(request: Request) -> Response:
    params = request.path_params
    served, is_tile = _served.get(params["token"]), "row" in params
    try:
        image = served and (
            served.tile(params["column"], params["row"]) if is_tile else served.raster.small()
        )
    except InputError:  # too large to make: the viewer keeps what it has
        return Response(status_code=204)
    if not (served and image):
        return Response(status_code=204)
    stream = io.BytesIO()
    exact = is_tile or is_small(served.raster) or image.mode != "RGB" or image.getcolors(64)
    if exact:
        image.save(stream, "png", compress_level=1, icc_profile=None)
    else:
        image.save(stream, "jpeg", quality=90)
    return Response(stream.getvalue(), media_type="image/png" if exact else "image/jpeg", headers=_HEADERS)


# Any prefix matches, so the viewer's relative addresses work under a base path too.
ROUTES = [
    Route("/{base:path}geomviz-pixels/{token}", _respond),
    Route("/{base:path}geomviz-pixels/{token}/{column:int}/{row:int}", _respond),
]
