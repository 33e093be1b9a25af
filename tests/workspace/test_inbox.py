import json

import pytest

from geomviz import InputError
from geomviz.core.files import File
from geomviz.workspace import inbox
from geomviz.workspace.inbox import Inbox


def batch(first, total, **files):
    head = {"first": first, "total": total, "files": [[name, len(data)] for name, data in files.items()]}
    return json.dumps(head).encode() + b"\n" + b"".join(files.values())


def test_files_are_handed_on_only_once_all_have_arrived():
    box = Inbox()
    box.add(batch(0, 9, abandoned=b"x"))
    box.add(batch(0, 3, a=b"1\n2", b=b""))
    assert box.take() == []
    box.add(batch(2, 3, c=b"3"))
    assert [one.files for one in box.take()] == [[File("a", b"1\n2"), File("b", b""), File("c", b"3")]]
    assert box.take() == []


@pytest.mark.parametrize("second", [batch(2, 3, c=b"3"), batch(1, 3, b=b"22", c=b"3")[:-1], b"", b"\xff\n"])
def test_a_missing_or_cut_batch_refuses_the_whole(second):
    box = Inbox()
    box.add(batch(0, 3, a=b"1"))
    for body in (second, batch(1, 3, b=b"2", c=b"3")):
        with pytest.raises(InputError, match="cut short"):
            box.add(body)
    assert box.take() == []


def test_the_limit_is_on_all_batches_together(monkeypatch):
    monkeypatch.setattr(inbox, "MAX_UPLOAD_BYTES", 100)
    box = Inbox()
    box.add(batch(0, 2, a=bytes(60)))
    with pytest.raises(InputError, match="geomviz audit"):
        box.add(batch(1, 2, b=bytes(60)))
    assert box.take() == []
