"""python -m benchmarks.classroom: thirty users at once on loopback, each with a 12 MP photo of their own.

The users speak Streamlit's protocol, as thirty browsers on one machine would time the browsers. Each changes
a setting, undoes that, reloads the tab and undoes again, and checks every answer against its own photo's size
and colour. Memory is read from /proc, so this needs Linux.
"""

import argparse
import io
import json
import random
import re
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import requests
from PIL import Image
from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import ClientConnection, connect

import geomviz as gv
from geomviz.pixels import examples
from tests.driver import serving

BUDGETS = (6, 12, 4, 9, 2, 13, 5, 10)


class User:
    def __init__(self, url: str, link: str, http: requests.Session, socket: ClientConnection) -> None:
        self.url, self.link, self.http, self.socket = url, link, http, socket
        self.states: dict[str, WidgetState] = {}
        self.elements: list[Any] = []
        self.scene: dict[str, Any] = {}

    def rerun(self, *triggers: WidgetState) -> None:
        request = BackMsg(rerun_script={"query_string": self.link})
        request.rerun_script.widget_states.widgets.extend([*self.states.values(), *triggers])
        if drawn := re.search(r'data-given="(\d+)"', "".join(html.body for html in self.shown("html"))):
            # As a tab's script says how far it has drawn.
            self.socket.send(json.dumps({"key": self.key, "widgets": [], "drawn": int(drawn[1])}))
        self.socket.send(request.SerializeToString())
        self.elements = []
        while (message := self._receive()).WhichOneof("type") != "script_finished":
            self.elements += [message.delta.new_element] if message.delta.HasField("new_element") else []
            if message.HasField("page_info_changed"):
                self.link = message.page_info_changed.query_string
        assert not self.shown("exception"), self.shown("exception")
        if feed := json.loads(self.shown("bidi_component")[-1].json).get("url"):
            self.scene = self.http.get(f"{self.url}/{feed}/0").json()

    def shown(self, kind: str) -> list[Any]:
        return [getattr(element, kind) for element in self.elements if element.HasField(kind)]

    def state(self, kind: str) -> WidgetState:
        """Of the first widget of this kind."""
        widget = self.shown(kind)[0].id
        return self.states.setdefault(widget, WidgetState(id=widget))

    @property
    def key(self) -> str:
        return json.loads(self.shown("bidi_component")[0].json)["now"]["key"]

    def undo(self) -> None:
        [button] = (button for button in self.shown("button") if button.label.startswith("Undo"))
        self.states.clear()
        self.rerun(WidgetState(id=button.id, trigger_value=True))

    def resume(self, key: str) -> None:
        """As the script of a reloaded tab does."""
        tab, event = self.shown("bidi_component")[0].id, {"event": "earlier", "value": {"key": key}}
        self.states[tab] = WidgetState(id=tab, json_value="{}")
        self.rerun(WidgetState(id=_make_trigger_id(tab, "events"), json_trigger_value=json.dumps([event])))

    def upload(self, name: str, data: bytes) -> None:
        batch = json.dumps({"first": 0, "total": 1, "files": [[name, len(data)]]})
        body, headers = f"{batch}\n".encode() + data, {"X-Geomviz-Key": self.key}
        self.http.post(f"{self.url}/geomviz-files", body, headers=headers).raise_for_status()

    def picture(self) -> Image.Image:
        address = self.scene["cells"][0]["pictures"][0]["url"]
        return Image.open(io.BytesIO(self.http.get(f"{self.url}/{address}").content))

    def _receive(self) -> ForwardMsg:
        return ForwardMsg.FromString(self.socket.recv(timeout=120, decode=False))


@contextmanager
def _tab(url: str, link: str = "") -> Iterator[User]:
    http = requests.Session()
    http.trust_env = False
    http.get(f"{url}/_stcore/health")
    address = f"ws{url[4:]}/_stcore/stream"
    with http, connect(address, subprotocols=["streamlit"], max_size=None, proxy=None) as socket:
        user = User(url, link, http, socket)
        user.rerun()
        yield user


def attend(url: str, seat: int, photo: bytes, pause: float) -> tuple[float, list[float]]:
    """Seconds from upload to picture, and those of each change or undo after it."""
    (size, colour), thinking, waits = _own(seat), random.Random(seat), []

    def check_picture() -> None:
        assert np.abs(np.subtract(user.picture().getpixel((9, 9)), colour)).max() <= 2, "another's picture"

    def timed(action: Callable[[], None], budget: int) -> None:
        time.sleep(thinking.uniform(0, 2 * pause))
        start = time.perf_counter()
        action()
        waits.append(time.perf_counter() - start)
        page = "".join(html.body for html in user.shown("html"))
        tokens = gv.load_recipe("mlc-phi3v", num_crops=budget).plan([size]).tokens[0]
        assert "{}×{}".format(*size) in page and f">{tokens:,}<" in page, "another's numbers"

    with _tab(url) as user:
        start = time.perf_counter()
        user.upload("photo.jpg", photo)
        user.rerun()
        check_picture()
        first = time.perf_counter() - start
        for budget in BUDGETS:
            user.state("number_input").double_value = budget
            timed(user.rerun, budget)
        timed(user.undo, BUDGETS[-2])
        key, link = user.key, user.link
    with _tab(url, link) as user:
        timed(partial(user.resume, key), BUDGETS[-2])
        timed(user.undo, BUDGETS[-3])
        check_picture()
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
