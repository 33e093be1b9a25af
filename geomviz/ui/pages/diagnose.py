"""From a symptom to its cause."""

from importlib import import_module

from geomviz.ui.widgets import switch

SYMPTOMS = {
    "boxes": "My boxes are off",
    "tokens": "Image tokens and features do not match",
    "tensor": "My tensor looks wrong",
}


def page() -> None:
    import_module(f"geomviz.ui.pages.diagnose_{switch('diagnose', 'symptom', SYMPTOMS)}").page()
