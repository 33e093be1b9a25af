"""Whether anyone but this machine's user can be at the other end."""

from ipaddress import ip_address
from urllib.parse import urlsplit

import streamlit as st


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_private() -> bool:
    """True if the server listens on loopback and nothing suggests a proxy in front of it."""
    headers = st.context.headers
    proxied = any(
        name in headers for name in ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")
    )
    local_page = is_loopback(urlsplit(st.context.url or "").hostname)
    return is_loopback(st.get_option("server.address")) and local_page and not proxied
