"""Lessons on boxes that land in the wrong place."""

from geomviz.core.words import number, size_text
from geomviz.features.boxes import boxes
from geomviz.features.boxes.analysis import BoxesResult
from geomviz.features.compare import compare
from geomviz.features.compare.image import Comparison
from geomviz.features.diagnose.boxes import diagnose_boxes
from geomviz.features.diagnose.boxes.diagnosis import BoxDiagnosis
from geomviz.lessons.lesson import Script, lesson, rising
from geomviz.lessons.views import on

# The portrait's boxes as they lie on the stored pixels, for the two ways of holding a phone upright.
_BEFORE_CLOCKWISE = "122 273 400 314 mast\n126 143 408 173 rocket"
_BEFORE_ANTICLOCKWISE = "27 6 305 47 mast\n19 147 301 177 rocket"
_MAST = (6, 122, 47, 400)


@lesson(
    "export",
    "The export that pads differently",
    "The same YOLO weights score differently as a .pt file and as an exported model.",
    on(compare, "yolo-pt", "yolo", "example:coffee", boxes="example:coffee"),
    on(compare, "yolo-pt", "yolo", "example:hubble", boxes="example:hubble"),
    cover=(0, 1),
)
def export(wide: Comparison, squarer: Comparison) -> Script:
    native, exported = (side.plan for side in wide.sides)
    resized, canvas, square = native.resized.at(0), native.canvas.size.at(0), exported.canvas.size.at(0)
    assert wide.shifts and squarer.shifts
    return Script(
        f"Exported YOLO turns a {size_text(wide.photo.size)} photo into a {size_text(square)} input. What "
        "does the .pt model get?",
        [size_text(size) for size in (wide.photo.size, resized, canvas, square)],
        size_text(canvas),
        f"Both resize to {size_text(resized)}. The export has a fixed input, so it pads to the full square; "
        f"the .pt model pads only to the next multiple of its stride. Every box lies "
        f"{number(wide.shifts.at_model.max())} px lower in the export, among other grid cells.",
        "Try a squarer photo",
        f"At {size_text(squarer.photo.size)} the shift is down to {number(squarer.shifts.at_model.max())} "
        "px. It depends on the photo's shape, so a test on square images never shows it.",
    )


@lesson(
    "clipping",
    "Width, or width minus one",
    "Two frameworks agree on every box, except those that touch the edge of the image.",
    on(boxes, "example:coffee", image="example:coffee"),
    on(boxes, "example:coffee", image="example:coffee", im_info=(400, 600, 2)),
)
def clipping(plain: BoxesResult, scaled: BoxesResult) -> Script:
    last, edge = plain.limits["paddle"][0, 0], plain.limits["torchvision"][0, 0]
    reach = plain.given.boxes.xyxy[:, 2].max()
    return Script(
        f"A box runs to x = {reach:.0f} on a photo {edge:.0f} px wide. Where does Paddle's box_clip end it?",
        rising(last, edge, reach),
        f"{last:.0f}",
        f"Paddle takes a coordinate for a pixel's index, and the last index is {last:.0f}. torchvision takes "
        f"it for a position between pixels, and the edge is at {edge:.0f}. Each is consistent, but a port "
        "that mixes them is a pixel out on every box at the right or bottom edge.",
        "Give im_info a scale",
        f"Paddle divides the size in im_info by its scale, here {number(scaled.im_info[0, 2])}, and so "
        f"clips at x = {scaled.limits['paddle'][0, 0]:.0f}. It expects the resized size there, not the "
        "original.",
    )


@lesson(
    "sideways-labels",
    "The phone photo whose labels are sideways",
    "The labels are right for most of a data set, and lie across the objects in some phone photos.",
    on(diagnose_boxes, _BEFORE_CLOCKWISE, image="example:portrait", truth=_MAST),
    on(diagnose_boxes, _BEFORE_ANTICLOCKWISE, image="example:portrait", truth=_MAST),
    cover=(0, 1),
)
def sideways_labels(clockwise: BoxDiagnosis, other: BoxDiagnosis) -> Script:
    x1, y1, x2, y2 = clockwise.written.xyxy[0]
    left, top, *_ = clockwise.readings[0].boxes.xyxy[0]
    width, height = clockwise.photo.size
    return Script(
        f"A phone stores a photo as {size_text((height, width))} with a tag that says to turn it clockwise. "
        f"A label made on the stored pixels spans x {x1:g} to {x2:g} and y {y1:g} to {y2:g}. At which x "
        "does it start on the upright photo?",
        rising(x1, y1, left, y2),
        f"{left:g}",
        "Some tools obey the EXIF tag and some ignore it. After the turn the old x is the new y, and the "
        f"old y is counted from the right: the box starts at x = {width} − {y2:g} = {left:g}, y = {top:g}. "
        "Only swapping x and y would mirror it, which a centred object hides.",
        "Hold the phone the other way up",
        f"{other.readings[0].text} No one formula mends the whole data set: read each photo's tag.",
    )


@lesson(
    "point-units",
    "The click that misses",
    "A screen agent names the right button, and clicks somewhere else.",
    on(diagnose_boxes, "472, 592", image="1920x1080", truth=(1140, 510)),
    on(diagnose_boxes, "472, 592", image="1920x1080", truth=(905, 640)),
    cover=(0, 1),
)
def point_units(y_first: BoxDiagnosis, x_first: BoxDiagnosis) -> Script:
    first, second, *_ = y_first.written.xyxy[0]
    (x, y, *_), (other_x, other_y, *_) = (result.readings[0].boxes.xyxy[0] for result in (y_first, x_first))
    full_scale = second * y_first.photo.size[0] / x
    return Script(
        f"On a {size_text(y_first.photo.size)} screenshot, a model that follows Gemini's convention answers "
        f"“{first:g}, {second:g}”. Which x does it mean?",
        rising(first, second, other_x, x, spelt=number),
        number(x),
        f"The answer has y first, and both numbers count from 0 to {full_scale:.0f} across the image. So x = "
        f"{second:g} / {full_scale:.0f} × {y_first.photo.size[0]} = {number(x)}, and y = {number(y)}. Taken "
        "as pixels they still land on the screen, so nothing complains.",
        "Say that the button was elsewhere",
        f"Had the button been near {other_x:.0f}, {other_y:.0f}, the same numbers would be x first. They "
        "cannot tell you their convention; one known point can.",
    )
