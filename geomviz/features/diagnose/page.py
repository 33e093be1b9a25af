"""The Diagnose page: a tab for each symptom."""

from importlib import import_module

from geomviz.core.registry import EXPORTS, PAGES
from geomviz.ui.widgets import group_values, switch


def page() -> None:
    tabs = {name.partition("_")[2]: import_module(f"{EXPORTS[name]}.page") for name in PAGES["diagnose"]}
    group_values("diagnose", {}, own=["symptom"])
    tabs[switch("diagnose", "symptom", {name: tab.SYMPTOM for name, tab in tabs.items()})].page()
