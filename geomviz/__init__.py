"""See exactly what a vision runtime does to an image and its boxes.

Names load on first use, so a question about sizes imports neither matplotlib nor Streamlit.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from geomviz.core.errors import InputError as InputError

if TYPE_CHECKING:
    from geomviz.features.audit import audit as audit
    from geomviz.features.boxes import boxes as boxes
    from geomviz.features.boxes import save_boxes as save_boxes
    from geomviz.features.compare import compare as compare
    from geomviz.features.crops import crops as crops
    from geomviz.features.diagnose.boxes import diagnose_boxes as diagnose_boxes
    from geomviz.features.diagnose.tensor import diagnose_tensor as diagnose_tensor
    from geomviz.features.diagnose.tokens import diagnose_tokens as diagnose_tokens
    from geomviz.features.layout import layout as layout
    from geomviz.features.pyramid import pyramid as pyramid
    from geomviz.features.window import window as window
    from geomviz.formats.inputs import BoxFile as BoxFile
    from geomviz.formats.models import load_recipe as load_recipe
    from geomviz.formats.models import save_recipe as save_recipe

_HOMES = {
    "audit": "geomviz.features.audit",
    "boxes": "geomviz.features.boxes",
    "save_boxes": "geomviz.features.boxes",
    "compare": "geomviz.features.compare",
    "crops": "geomviz.features.crops",
    "diagnose_boxes": "geomviz.features.diagnose.boxes",
    "diagnose_tensor": "geomviz.features.diagnose.tensor",
    "diagnose_tokens": "geomviz.features.diagnose.tokens",
    "layout": "geomviz.features.layout",
    "pyramid": "geomviz.features.pyramid",
    "window": "geomviz.features.window",
    "BoxFile": "geomviz.formats.inputs",
    "load_recipe": "geomviz.formats.models",
    "save_recipe": "geomviz.formats.models",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'geomviz' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return ["InputError", *_HOMES]
