"""A connection on which the page's messages come when a test says."""

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg


class Line:
    """Stands between a tab and its server, and can hold back the page's messages."""

    def __init__(self, app):
        self.held = None
        app.page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, tab):
        self.tab = tab
        tab.connect_to_server().on_message(
            lambda message: tab.send(message) if self.held is None else self.held.append(message)
        )

    def hold(self):
        self.held = []

    def place_of(self, wanted, first=0):
        return next(
            (n for n, one in enumerate(self.held) if n >= first and wanted(ForwardMsg.FromString(one))), None
        )

    def send(self, count):
        for _ in range(count):
            self.tab.send(self.held.pop(0))

    def release(self):
        while self.held:
            self.send(1)
        self.held = None


def until(app, condition):
    for _ in range(3000):
        if condition():
            return
        app.page.wait_for_timeout(20)
    raise TimeoutError
