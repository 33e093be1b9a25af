"""A lesson on testing a port."""

import math

from geomviz.core.words import listed, size_text
from geomviz.features.check import check
from geomviz.features.check.result import Check
from geomviz.lessons.lesson import Script, lesson
from geomviz.lessons.views import on
from geomviz.measuring.sizes import COMMON

_WAYS = "None: it is right", "Small images", "Very large images", "Tall images"


@lesson(
    "right-on-every-photo",
    "Right on every photo you tried",
    "A port matches its reference on all your test photos, and still misses objects in the field.",
    on(check, "yolo", "yolo", set_candidate={"scaleup": False}),
    on(check, "yolo", "yolo"),
    cover=(0, 1),
)
def right_on_every_photo(port: Check, mended: Check) -> Script:
    agreed = [size_text(size) for size in COMMON if port.sizes[size]]
    differing = [size for size, agree in port.sizes.items() if not agree]
    shown = port.differences[0]
    return Script(
        f"A port of YOLO's letterbox takes its scale as min(640 / width, 640 / height, 1). Its tensor is "
        f"exact at {listed(agreed, 5)}. Which images does it get wrong?",
        _WAYS,
        _WAYS[1],
        f"The 1 keeps it from enlarging. {shown.text} Cameras give few sizes, "
        f"so Check takes its own from the reference's arithmetic: {len(differing)} of {port.sizes_tried} "
        f"differ, the largest {size_text(max(differing, key=math.prod))}.",
        "Mend the port",
        f"It now passes at all {mended.sizes_tried} sizes: rounding ties, odd padding, thin and tiny images. "
        "The command geomviz check does the same for your own function or program.",
    )
