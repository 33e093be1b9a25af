"""Lessons on working back from a wrong result to its cause."""

from geomviz.analysis.diagnose.boxes.diagnosis import BoxDiagnosis
from geomviz.analysis.diagnose.tensor.diagnosis import TensorDiagnosis
from geomviz.analysis.diagnose.tokens.diagnosis import TokenDiagnosis
from geomviz.core.words import number, size_text
from geomviz.lessons.lesson import Script, lesson, rising
from geomviz.lessons.views import on_box_diagnosis, on_tensor_diagnosis, on_token_diagnosis

# The portrait's boxes as they lie on the stored pixels, for the two ways of holding a phone upright.
_BEFORE_CLOCKWISE = "122 273 400 314 mast\n126 143 408 173 rocket"
_BEFORE_ANTICLOCKWISE = "27 6 305 47 mast\n19 147 301 177 rocket"
_MAST = (6, 122, 47, 400)


@lesson(
    "sideways-labels",
    "The phone photo whose labels are sideways",
    "The labels are right for most of a data set, and lie across the objects in some phone photos.",
    on_box_diagnosis("example:portrait", _BEFORE_CLOCKWISE, truth=_MAST),
    on_box_diagnosis("example:portrait", _BEFORE_ANTICLOCKWISE, truth=_MAST),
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
    on_box_diagnosis("1920x1080", "472, 592", truth=(1140, 510)),
    on_box_diagnosis("1920x1080", "472, 592", truth=(905, 640)),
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


@lesson(
    "token-mismatch",
    "Tokens and features do not match",
    "A server rejects images, with two counts that are close but never equal.",
    on_token_diagnosis("960x544", "pixtral", got=2074),
    on_token_diagnosis("480x640", "phi-3.5-vision", got=1921, num_crops=16),
    cover=(1,),
)
def token_mismatch(pixtral: TokenDiagnosis, phi: TokenDiagnosis) -> Script:
    features, got = pixtral.ours.tokens, pixtral.counts[0].tokens
    rows = got - features
    answer = "A separator for each row"
    return Script(
        f"Pixtral makes {features:,} features of a {size_text(pixtral.photo.size)} image, and the prompt has "
        f"{got:,} image tokens. What are the extra {rows}?",
        [answer, "An overview image", "Padding to a whole batch"],
        answer,
        f"The image is {rows} rows of {features // rows} patches, and the prompt ends each row with a "
        "separator that has no feature behind it. One side counts those and the other does not. When two "
        "counts differ a little, compare the gap with the rows and columns of the grid.",
        "Try another mismatch",
        f"Phi-3.5 gives {phi.ours.tokens:,} for {size_text(phi.photo.size)}, and a runtime expects "
        f"{phi.counts[0].tokens:,}. {phi.causes[0].text}",
    )


@lesson(
    "crossed-means",
    "The tensor that looks almost right",
    "After a move from Pillow to OpenCV, accuracy drops a little and nothing fails.",
    on_tensor_diagnosis("example:coffee", "means"),
    on_tensor_diagnosis("example:coffee", "reshaped"),
    cover=(0, 1),
)
def crossed_means(crossed: TensorDiagnosis, reshaped: TensorDiagnosis) -> Script:
    match = crossed.readings[0].match
    assert match
    shifts = ", ".join(number(offset) for offset in match.coding.offset).replace("-", "−")
    return Script(
        "A photo is loaded with OpenCV and normalised with ImageNet's mean and std, as printed in every "
        "tutorial. In which order does the model get its channels?",
        ["RGB", match.coding.order, "It depends on the file"],
        match.coding.order,
        f"OpenCV decodes to {match.coding.order}, so the first plane is blue and gets red's mean. Fitting "
        f"each plane to the source photo shows both faults: the order, and offsets of {shifts}, which are "
        "ImageNet's for red, green and blue. Shapes survive, so the model half works.",
        "Try another dump",
        f"This dump is scrambled as well. {reshaped.findings[0].text}",
    )
