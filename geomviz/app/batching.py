"""Sends a run's messages to the browser in bursts.

The browser renders the whole page again for each group of messages that it gets. Sent one by one, those
of a quick run cost it several times the run itself, and hold up the picture.
"""

import asyncio
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from geomviz.ui.tab.touches import take_touches

LONGEST_HOLD = 0.22
"""Seconds. A longer run is still seen to be under way, and can show its progress."""
HEAD_START = 0.02
"""Seconds after a run's end: a frame, in which the viewer draws the scene that it was sent."""
LONGEST_PAINTING = 0.15
"""Seconds more, if the viewer says that it is still waiting for that scene's pixels."""


def in_bursts(app: ASGIApp) -> ASGIApp:
    async def batched(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket" or not scope["path"].endswith("_stcore/stream"):
            return await app(scope, receive, send)
        sender = _Sender(send)

        async def for_streamlit() -> Message:
            """Its own messages are bytes. Text is from our scripts."""
            while (said := (message := await receive()).get("text")) is not None:
                if said in ("painting", "painted"):
                    (sender.painted.set if said == "painted" else sender.painted.clear)()
                else:
                    take_touches(said)
            return message

        try:
            await app(scope, for_streamlit, sender)
        finally:
            sender.stop()

    return batched


class _Sender:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._held: list[Message] = []
        self._is_running = False
        self._timer: asyncio.Task[None] | None = None
        self._lock = asyncio.Lock()
        self.painted = asyncio.Event()
        self.painted.set()

    async def __call__(self, message: Message) -> None:
        self._held.append(message)
        sent = ForwardMsg.FromString(message.get("bytes") or b"")
        if sent.HasField("new_session") or sent.session_status_changed.script_is_running:
            self._is_running = True
        elif self._is_running and sent.HasField("session_status_changed"):
            self._is_running = False
            self.stop()
            self._timer = asyncio.create_task(self._flush_after(HEAD_START))
        if not message.get("bytes") or not (self._is_running or self._timer):
            await self._flush()
        elif not self._timer:
            self._timer = asyncio.create_task(self._flush_after(LONGEST_HOLD))

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    async def _flush_after(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        with suppress(TimeoutError):
            await asyncio.wait_for(self.painted.wait(), LONGEST_PAINTING)
        self.painted.set()
        self._timer = None
        with suppress(OSError, RuntimeError, WebSocketDisconnect):  # the tab has gone, as Streamlit will find
            await self._flush()

    async def _flush(self) -> None:
        async with self._lock:
            burst, self._held = self._held, []
            for message in burst:
                await self._send(message)
