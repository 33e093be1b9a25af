"""See exactly what a vision runtime does to an image and its boxes.

Names load on first use, so a question about sizes imports neither matplotlib nor Streamlit.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from geomviz.core.errors import InputError as InputError

if TYPE_CHECKING:
    from geomviz.api.audit import audit as audit
    from geomviz.api.boxes import boxes as boxes
    from geomviz.api.boxes import save_boxes as save_boxes
    from geomviz.api.compare import compare as compare
    from geomviz.api.crops import crops as crops
    from geomviz.api.diagnose_boxes import diagnose_boxes as diagnose_boxes
    from geomviz.api.diagnose_tensor import diagnose_tensor as diagnose_tensor
    from geomviz.api.diagnose_tokens import diagnose_tokens as diagnose_tokens
    from geomviz.api.inputs import BoxFile as BoxFile
    from geomviz.api.layout import layout as layout
    from geomviz.api.models import load_recipe as load_recipe
    from geomviz.api.models import save_recipe as save_recipe
    from geomviz.api.pyramid import pyramid as pyramid
    from geomviz.api.window import window as window

_HOMES = {
    "BoxFile": "inputs",
    "audit": "audit",
    "boxes": "boxes",
    "compare": "compare",
    "crops": "crops",
    "diagnose_boxes": "diagnose_boxes",
    "diagnose_tensor": "diagnose_tensor",
    "diagnose_tokens": "diagnose_tokens",
    "layout": "layout",
    "load_recipe": "models",
    "pyramid": "pyramid",
    "save_boxes": "boxes",
    "save_recipe": "models",
    "window": "window",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'geomviz' has no attribute {name!r}")
    return getattr(import_module(f"geomviz.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return ["InputError", *_HOMES]
