import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from geomviz.app import batching
from geomviz.ui.viewer.feed import Feed


def frame(**fields):
    return {"type": "websocket.send", "bytes": ForwardMsg(**fields).SerializeToString()}


BEGUN, DELTA = frame(session_status_changed={"script_is_running": True}), frame(delta={"fragment_id": "a"})
ENDED, CLOSE = frame(session_status_changed={}), {"type": "websocket.close"}
STREAM = {"type": "websocket", "path": "/_stcore/stream"}


def run(coroutine):
    """In a thread of its own: after a browser test, Playwright's loop runs in this one."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, coroutine).result()


def conversation(script):
    """Runs `script(send, sent)` as the app. `sent` is what has reached the browser."""
    sent = asyncio.Queue()
    app = batching.in_bursts(lambda scope, receive, send: script(send, sent))
    run(asyncio.wait_for(app(STREAM, None, sent.put), 30))


def test_a_run_is_held_to_its_end_and_keeps_its_order(monkeypatch):
    monkeypatch.setattr(batching, "LONGEST_HOLD", 1000)

    async def script(send, sent):
        await send(DELTA)
        assert sent.get_nowait() == DELTA
        for message in BEGUN, DELTA, ENDED:
            await send(message)
            assert sent.empty()
        assert [await sent.get() for _ in range(3)] == [BEGUN, DELTA, ENDED]
        await send(BEGUN)
        await send(CLOSE)
        assert [sent.get_nowait(), sent.get_nowait()] == [BEGUN, CLOSE]

    conversation(script)


def test_a_long_run_is_sent_as_it_goes(monkeypatch):
    monkeypatch.setattr(batching, "LONGEST_HOLD", 0)

    async def script(send, sent):
        for message in BEGUN, DELTA, DELTA:
            await send(message)
            assert await sent.get() == message

    conversation(script)


@pytest.mark.parametrize("finishes", [True, False])
def test_a_run_waits_for_the_viewer_to_paint_but_not_for_ever(monkeypatch, finishes):
    monkeypatch.setattr(batching, "HEAD_START", 0)
    monkeypatch.setattr(batching, "LONGEST_PAINTING", 1000 if finishes else 0.01)
    sent, said, rerun = asyncio.Queue(), asyncio.Queue(), {"type": "websocket.receive", "bytes": b"Z"}

    async def app(scope, receive, send):
        async def hear(word):
            said.put_nowait({"type": "websocket.receive", "text": word})
            said.put_nowait(rerun)
            assert await receive() == rerun, "Streamlit closes a socket that brings it text"

        await hear("painting")
        for message in BEGUN, ENDED:
            await send(message)
        if finishes:
            await asyncio.sleep(0.02)
            assert sent.empty()
            await hear("painted")
        assert [await sent.get(), await sent.get()] == [BEGUN, ENDED]

    run(asyncio.wait_for(batching.in_bursts(app)(STREAM, said.get, sent.put), 30))


def test_a_reader_waits_for_the_next_scene_and_skips_those_it_was_too_slow_for():
    async def script():
        feed = Feed()
        assert feed.publish({"a": 1})["number"] == 1
        scenes = feed.coming()
        waiting, leaving = (asyncio.ensure_future(anext(one)) for one in (scenes, feed.coming()))
        await asyncio.sleep(0)
        leaving.cancel()
        await asyncio.sleep(0.01)
        assert not waiting.done()
        feed.publish({"a": 2})
        assert await waiting == b'{"a":2,"number":2}'
        feed.publish({"a": 3})
        feed.publish({"a": 4})
        assert await anext(scenes) == b'{"a":4,"number":4}'

    run(script())


def test_each_feed_has_an_address_of_its_own():
    assert Feed().publish({})["url"] != Feed().publish({})["url"]
