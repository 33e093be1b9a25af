"""python -m benchmarks.classroom: thirty users at once on loopback, each with a 12 MP photo of their own.

The users speak Streamlit's protocol, as thirty browsers on one machine would time the browsers. Each checks
every answer against its own photo's size and colour. Memory is read from /proc, so this needs Linux.
"""

import argparse
import io
import json
import random
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import requests
from PIL import Image
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import ClientConnection, connect

import geomviz as gv
from geomviz.pixels import examples
from tests.driver import serving

BUDGETS = (6, 12, 4, 9, 2, 13, 5, 10)


class User:
    def __init__(self, url: str, http: requests.Session, socket: ClientConnection) -> None:
        self.url, self.http, self.socket = url, http, socket
        self.states: dict[str, WidgetState] = {}
        self.elements: list[Any] = []
        self.scene: dict[str, Any] = {}

    def rerun(self) -> None:
        request = BackMsg()
        request.rerun_script.widget_states.widgets.extend(self.states.values())
        self.socket.send(request.SerializeToString())
        self.elements = []
        while (message := self._receive()).WhichOneof("type") != "script_finished":
            self.elements += [message.delta.new_element] if message.delta.HasField("new_element") else []
        assert not self.shown("exception"), self.shown("exception")
        feed = json.loads(self.shown("bidi_component")[-1].json)
        self.scene = self.http.get(f"{self.url}/{feed['url']}/0").json()

    def shown(self, kind: str) -> list[Any]:
        return [getattr(element, kind) for element in self.elements if element.HasField(kind)]

    def state(self, kind: str) -> WidgetState:
        """Of the first widget of this kind."""
        widget = self.shown(kind)[0].id
        return self.states.setdefault(widget, WidgetState(id=widget))

    def upload(self, name: str, data: bytes) -> None:
        key = json.loads(self.shown("bidi_component")[0].json)["now"]["key"]
        batch = json.dumps({"first": 0, "total": 1, "files": [[name, len(data)]]})
        body, headers = f"{batch}\n".encode() + data, {"X-Geomviz-Key": key}
        self.http.post(f"{self.url}/geomviz-files", body, headers=headers).raise_for_status()

    def picture(self) -> Image.Image:
        address = self.scene["cells"][0]["pictures"][0]["url"]
        return Image.open(io.BytesIO(self.http.get(f"{self.url}/{address}").content))

    def _receive(self) -> ForwardMsg:
        return ForwardMsg.FromString(self.socket.recv(timeout=120, decode=False))


def attend(url: str, seat: int, photo: bytes, pause: float) -> tuple[float, list[float]]:
    """Seconds from upload to picture, and those of each change after it."""
    http, (size, colour), waits = requests.Session(), _own(seat), []
    http.trust_env = False
    http.get(f"{url}/_stcore/health")
    with connect(
        f"ws{url[4:]}/_stcore/stream", subprotocols=["streamlit"], max_size=None, proxy=None
    ) as socket:
        user, thinking = User(url, http, socket), random.Random(seat)
        user.rerun()
        start = time.perf_counter()
        user.upload("photo.jpg", photo)
        user.rerun()
        picture, first = user.picture(), time.perf_counter() - start
        assert np.abs(np.subtract(picture.getpixel((9, 9)), colour)).max() <= 2, "another user's picture"
        for budget in BUDGETS:
            time.sleep(thinking.uniform(0, 2 * pause))
            start = time.perf_counter()
            user.state("number_input").double_value = budget
            user.rerun()
            waits.append(time.perf_counter() - start)
            page = "".join(html.body for html in user.shown("html"))
            tokens = gv.load_recipe("mlc-phi3v", num_crops=budget).plan([size]).tokens[0]
            assert "{}×{}".format(*size) in page and f">{tokens:,}<" in page, "another user's numbers"
    return first, waits


def _own(seat: int) -> tuple[tuple[int, int], tuple[int, int, int]]:
    return (4000 + seat, 3000 - 7 * (seat % 100)), (
        8 * seat % 256,
        255 - 8 * seat % 256,
        40 * (seat // 32) % 256,
    )


def _photo(seat: int) -> bytes:
    size, colour = _own(seat)
    image, stream = examples.photo("coffee").image().resize(size), io.BytesIO()
    image.paste(colour, (0, 0, 200, 200))
    image.save(stream, "jpeg", quality=92)
    return stream.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.classroom", description=__doc__)
    parser.add_argument("--users", type=int, default=30)
    parser.add_argument("--classes", type=int, default=6, help="how many come, one after the other")
    parser.add_argument("--pause", type=float, default=2, help="mean seconds between one user's changes")
    given = parser.parse_args()
    with serving() as (url, server), ThreadPoolExecutor(given.users) as pool:
        for number in range(given.classes):
            seats = range(number * given.users, (number + 1) * given.users)
            photos = list(pool.map(_photo, seats))
            runs = list(pool.map(lambda seat, photo: attend(url, seat, photo, given.pause), seats, photos))
            waits = [1000 * wait for _, waits in runs for wait in waits]
            [memory] = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
            print(
                f"class {number + 1}: upload to picture {statistics.median(run[0] for run in runs):.1f} s; "
                f"a change {statistics.median(waits):.0f} ms, 95% within {np.percentile(waits, 95):.0f} ms; "
                f"server {int(memory) // 1024} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
