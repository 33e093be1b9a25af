"""Whether anyone but this machine's user can be at the other end."""

from ipaddress import ip_address
from urllib.parse import urlsplit

import streamlit as st

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_private() -> bool:
    """True if the server has only loopback addresses and names, and nothing suggests a proxy."""
    headers = st.context.headers
    proxied = any(name in headers for name in _PROXY_HEADERS)
    local_page = is_loopback(urlsplit(st.context.url or "").hostname)
    names = st.get_option("server.allowedHosts")
    local_server = bool(names) and all(map(is_loopback, [st.get_option("server.address"), *names]))
    return local_server and local_page and not proxied
