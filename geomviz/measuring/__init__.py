"""Runs a user's preprocessing on test images, and makes a plan of what it did.

`naming`, `objects` and `programs` turn what the user gave into `Code`, which `calling` runs. `measurement`
takes one size through `scan`, `packing`, `tiling` and `replay`. `recipe` offers the result as a model.
"""

import os
from typing import Literal, TypeGuard

Takes = Literal["pillow", "rgb", "bgr", "path"]
TAKES: dict[Takes, str] = {
    "pillow": "a Pillow image",
    "rgb": "an RGB array",
    "bgr": "a BGR array",
    "path": "the path of a PNG",
}


def names_code(model: object) -> TypeGuard[str]:
    """Only plain text can. A path object never does, and nor does the name of a file that exists."""
    return isinstance(model, str) and model.startswith(("py:", "cmd:")) and not os.path.lexists(model)
