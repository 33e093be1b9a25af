"""Lessons on what a model sees, and what it never does."""

import math

from geomviz.core.words import count, number, percent, size_text
from geomviz.features.audit import audit
from geomviz.features.audit.result import AuditResult
from geomviz.features.crops.result import Crops
from geomviz.features.pyramid import pyramid
from geomviz.features.pyramid.detection.result import FeaturePyramid
from geomviz.features.pyramid.result import PyramidResult
from geomviz.geometry.rectangles import area, sides
from geomviz.lessons.lesson import Script, lesson, rising
from geomviz.lessons.views import on, on_crops


@lesson(
    "centre-crop",
    "What a centre crop throws away",
    "A classifier ignores things that are plainly there, at the sides of the photo.",
    on_crops("example:rocket", "clip"),
    on_crops("example:rocket", "siglip"),
)
def centre_crop(clip: Crops, siglip: Crops) -> Script:
    kept = float(area(clip.plan.kept())[0]) / math.prod(clip.photo.size)
    across, down = siglip.plan.mapping().scale[0]
    return Script(
        f"CLIP takes a {size_text(clip.canvas)} square. How much of a {size_text(clip.photo.size)} photo "
        "does it get to see?",
        rising(kept**2, kept, (1 + kept) / 2, 1, spelt=percent),
        percent(kept),
        f"CLIP scales the short side to fit, which gives {size_text(clip.plan.resized.at(0))}, and keeps the "
        "middle square. The rest is gone before the first layer, and with it "
        f"{count(int(clip.fates.lost.sum()), 'whole box', 'whole boxes')}.",
        "Try SigLIP",
        f"SigLIP squashes the whole photo to {size_text(siglip.canvas)}. Nothing is cut off, but every shape "
        f"becomes {number(down / across)} times too tall.",
    )


@lesson(
    "data-set",
    "Labels that the model never sees",
    "Recall stalls, however long the model trains.",
    on(audit, "example:photos", model="clip"),
    on(audit, "example:photos", model="yolo"),
    cover=(1, 2),
)
def data_set(cropping: AuditResult, padding: AuditResult) -> Script:
    lost, total = cropping.counts["cropped-away"], len(cropping.annotations.boxes)
    return Script(
        f"{len(cropping.plan_rows)} ordinary photos hold {total} labelled boxes. How many of the boxes does "
        "CLIP's preprocessing remove altogether?",
        rising(0, 1, lost, 2 * lost),
        str(lost),
        f"The centre crop drops {percent(lost / total)} of the labels and cuts into "
        f"{cropping.counts['cropped']} more. Nothing raises an error: the model is just marked wrong for "
        "objects that it was never shown. An audit finds them from the image sizes alone.",
        "Try YOLO's letterbox",
        f"A letterbox loses {count(padding.counts['cropped-away'], 'box', 'boxes')}, and pays by filling "
        f"{percent(float(padding.padding.mean()))} of the average input with padding.",
    )


@lesson(
    "small-object",
    "The small object that vanishes",
    "A detector never finds the smallest things, though they are sharp in the photo.",
    on(pyramid, "example:coffee", boxes="example:coffee", levels=6),
    on(pyramid, "example:coffee", boxes="example:coffee", levels=6, scale="orb"),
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
    "feature-levels",
    "Which level sees it?",
    "A small object is labelled in every image, and the detector never learns it.",
    on(pyramid, "example:coffee", boxes="example:coffee", model="fcos", settings={"min_size": 200}),
    on(pyramid, "example:coffee", boxes="example:coffee", model="fcos"),
)
def feature_levels(small: FeaturePyramid, usual: FeaturePyramid) -> Script:
    row, answer = small.chosen, "None"
    name, size = small.boxes.labels[row], sides(small.placed.xyxy[row])
    return Script(
        f"FCOS looks at the image on five grids, the finest with a point every 8 px. At this input the "
        f"{name} is {size_text(size.tolist())} px. Which level learns to find it?",
        ["P3, the finest", "All five", answer],
        answer,
        f"A point answers for a box only if it lies inside it, and the {name} falls between the points. Its "
        "label is then never used, and nothing warns of that. Larger boxes each go to the levels that suit "
        "their size.",
        "Try the usual input of 800",
        f"The {name} is now {size_text(sides(usual.placed.xyxy[row]).tolist())} px, and "
        f"{int(usual.placed.counts[row].sum())} points of P3 answer for it. The other boxes have moved to "
        "coarser levels.",
    )


@lesson(
    "aliasing",
    "Shrinking without a blur",
    "A port resizes to exactly the right size, and still loses accuracy on fine textures.",
    on(pyramid, "example:rocket", levels=4, view="unfiltered", same_size=True),
    on(pyramid, "example:rocket", levels=4, same_size=True),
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
