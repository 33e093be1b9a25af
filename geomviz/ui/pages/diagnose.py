"""From a symptom to its cause."""

from importlib import import_module

import streamlit as st

from geomviz.core.errors import unknown
from geomviz.ui.session import current
from geomviz.ui.widgets import bound

SYMPTOMS = {
    "boxes": "My boxes are off",
    "tokens": "Image tokens and features do not match",
    "tensor": "My tensor looks wrong",
}


def page() -> None:
    session = current()
    symptom = session.group("diagnose").get("symptom", "boxes")
    if symptom not in SYMPTOMS:
        session.reset("diagnose")
        with session.refusals():
            raise unknown("symptom", symptom, SYMPTOMS)
        symptom = "boxes"
    st.segmented_control(
        "Symptom",
        SYMPTOMS,
        format_func=SYMPTOMS.__getitem__,
        required=True,
        label_visibility="collapsed",
        **bound("symptom", symptom, lambda chosen: session.update("diagnose", {"symptom": chosen})),
    )
    import_module(f"geomviz.ui.pages.diagnose_{symptom}").page()
