"""The Share control: the link, what it leaves out, and the file that leaves out nothing."""

from functools import partial
from urllib.parse import urlencode

import streamlit as st

from geomviz.core.result import Finding
from geomviz.core.words import listed
from geomviz.ui.downloads import download
from geomviz.ui.session import current, opening
from geomviz.ui.widgets import say
from geomviz.workspace.links import link_of, not_in_link
from geomviz.workspace.state import HOME


def share() -> None:
    menu = st.popover("Share", key="share", on_change="rerun")
    if not menu.open:
        return
    from geomviz.workspace.saved import SUFFIX, saved

    workspace = current().workspace
    page = (st.context.url or "").removesuffix("/") + ("/" if workspace.page == HOME else "")
    query = urlencode(link_of(workspace, opening()))
    with menu, st.container(width=420, gap="xsmall"):
        st.markdown("**Link**")
        if parts := not_in_link(workspace, opening()):
            say(Finding(f"The link leaves out {listed(parts, len(parts))}.", "warning"))
        else:
            st.caption("The link holds all that you see.")
        st.code(f"{page}?{query}" if query else page, None)
        st.markdown("**File**")
        st.caption(
            "It holds everything, with your photo and your other files. To open it, drop it on the page, "
            "or give it to `geomviz serve`."
        )
        download("Save workspace", partial(saved, workspace), f"workspace{SUFFIX}", "application/zip")
