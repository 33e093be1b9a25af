import pytest

from geomviz.core.errors import InputError
from geomviz.ui import frame
from geomviz.ui.session import Session


def test_a_download_that_is_refused_leaves_its_cause_for_the_page(monkeypatch):
    def refuse():
        raise InputError("It is too large.")

    session = Session()
    monkeypatch.setattr(frame, "current", lambda: session)
    monkeypatch.setattr(frame.st, "download_button", lambda label, make, *_, **__: make())
    with pytest.raises(InputError):
        frame.download("PNG", refuse, "figure.png")
    assert [notice.text for notice in session.notices] == ["figure.png could not be made. It is too large."]
