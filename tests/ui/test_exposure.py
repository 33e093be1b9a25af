from types import SimpleNamespace

import pytest

from geomviz.ui import exposure


@pytest.mark.parametrize(
    ("address", "names", "headers", "private"),
    [
        ("127.0.0.1", ["localhost", "::1"], {}, True),
        ("127.0.0.1", ["localhost", "lab.localhost"], {}, False),
        ("127.0.0.1", [], {}, False),
        ("127.0.0.1", ["localhost"], {"X-Forwarded-Host": "lab.localhost"}, False),
        ("0.0.0.0", ["localhost"], {}, False),
    ],
)
def test_only_a_purely_local_server_is_private(address, names, headers, private, monkeypatch):
    options = {"server.address": address, "server.allowedHosts": names}
    context = SimpleNamespace(headers=headers, url="http://localhost:8501")
    monkeypatch.setattr(exposure, "st", SimpleNamespace(context=context, get_option=options.get))
    assert exposure.is_private() is private
