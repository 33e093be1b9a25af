"""From a symptom to its cause."""

from importlib import import_module

from geomviz.ui.widgets import drop_unknown, switch

SYMPTOMS = {
    "boxes": "My boxes are off",
    "tokens": "Image tokens and features do not match",
    "tensor": "My tensor looks wrong",
}


def page() -> None:
    drop_unknown("diagnose", ("symptom", "numbers", "with_model", "got"))
    import_module(f"geomviz.features.diagnose.{switch('diagnose', 'symptom', SYMPTOMS)}.page").page()
