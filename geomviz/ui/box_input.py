"""Boxes from a file, pasted text or a table."""

import streamlit as st


def box_controls() -> None:
    """The box widgets of the input bar."""
    st.file_uploader("Boxes", key="box-file", accept_multiple_files=True, label_visibility="collapsed", width=215)
    st.popover("Edit boxes", key="box-editor", on_change="rerun")


def photo_changed() -> None:
    """Read the box file again for the session's new photo."""
