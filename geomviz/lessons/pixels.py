"""Lessons on edges and scales: clipping, and image pyramids."""

from geomviz.analysis.boxes import BoxesResult
from geomviz.analysis.pyramid.result import PyramidResult
from geomviz.core.words import number, size_text
from geomviz.geometry.boxes import sides
from geomviz.lessons.lesson import Script, lesson, rising
from geomviz.lessons.views import on_boxes, on_pyramid


@lesson(
    "clipping",
    "Width, or width minus one",
    "Two frameworks agree on every box, except those that touch the edge of the image.",
    on_boxes("example:coffee"),
    on_boxes("example:coffee", im_info=(400, 600, 2)),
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
    "odd-size",
    "Down, and back up",
    "A skip connection fails with a shape mismatch, but only for some input sizes.",
    on_pyramid("153x153"),
    on_pyramid("160x160"),
)
def odd_size(odd: PyramidResult, safe: PyramidResult) -> Script:
    (side, _), (half, _) = odd.sizes[:2]
    return Script(
        f"A pyramid halves an image {side} px wide. You double that level again. How wide is the result?",
        rising(side - 1, side, 2 * half),
        str(2 * half),
        f"Half of {side} is not whole, and Arm Compute Library rounds up, to {half}. So does half of "
        f"{2 * half}: the level cannot tell which it came from. Resize to the size of the level above, and "
        "not by a factor.",
        "Try a safe size",
        f"The widths are now {', '.join(str(width) for width, _ in safe.sizes)}: every halving is exact. "
        "This is why networks want sides that are a multiple of their stride.",
    )


@lesson(
    "small-object",
    "The small object that vanishes",
    "A detector never finds the smallest things, though they are sharp in the photo.",
    on_pyramid("example:coffee", with_boxes=True, levels=6),
    on_pyramid("example:coffee", with_boxes=True, levels=6, scale="orb"),
)
def small_object(halved: PyramidResult, gentle: PyramidResult) -> Script:
    row = int(halved.vanish_levels.argmin())
    name, level, size = halved.boxes.labels[row], int(halved.vanish_levels[row]), sides(halved.inside[row])
    return Script(
        f"A {name} is {size_text(size.tolist())} px at level 0, and each level halves the image. At which "
        "level is it first under one pixel?",
        [f"level {n}" for n in range(level - 2, level + 2)],
        f"level {level}",
        f"At level {level} one pixel stands for about {2**level}×{2**level} of the photo's, and the {name} "
        f"is averaged with the table around it. A detection head at stride {2**level} has the same trouble: "
        "small objects must be found on the fine levels, or in a larger input.",
        "Try ORB's gentler scale",
        f"At the last level the {name} is still {size_text(size * gentle.ratios[-1])} px, but the pyramid "
        f"takes {number(gentle.total_bytes / halved.total_bytes, 1)} times the memory and spans far fewer "
        "scales.",
    )


@lesson(
    "aliasing",
    "Shrinking without a blur",
    "A port resizes to exactly the right size, and still loses accuracy on fine textures.",
    on_pyramid("example:rocket", levels=4, view="unfiltered", same_size=True),
    on_pyramid("example:rocket", levels=4, same_size=True),
)
def aliasing(dropped: PyramidResult, blurred: PyramidResult) -> Script:
    step = 2 ** (len(dropped.sizes) - 1)
    answer = "They break into false patterns"
    return Script(
        f"You shrink a photo to {size_text(dropped.sizes[-1])} by keeping one row and column in {step}. What "
        "becomes of the thin struts of a lattice tower?",
        ["They fade evenly", answer, "They stay, only thinner"],
        answer,
        f"Only 1 pixel in {step**2} is looked at, so a strut is either hit at full strength or missed. "
        "Detail too fine for the new grid comes back as coarse speckle that was never there: aliasing. "
        "OpenCV's linear resize does much the same when it shrinks a lot, while Pillow's blurs first.",
        "Blur before each halving",
        f"The last level is {size_text(blurred.sizes[-1])} as before, but every source pixel has a say. The "
        "towers fade to an even tone, and nothing is invented.",
    )
