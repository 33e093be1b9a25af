"""The lesson on slicing a large image for a detector."""

from geomviz.core.words import count, number, size_text
from geomviz.features.crops.result import Crops
from geomviz.geometry.rectangles import sides
from geomviz.lessons.lesson import Script, lesson, rising
from geomviz.lessons.views import on_crops


@lesson(
    "slices",
    "Slices for small objects",
    "A detector misses the small things in a large photo, or finds them in halves once it is cut up.",
    on_crops("example:hubble", "yolo", **{"slices.side": 400, "slices.overlap": 0}),
    on_crops("example:hubble", "yolo", **{"slices.side": 400}),
)
def slices(abutting: Crops, overlapping: Crops) -> Script:
    row, side = int(abutting.fates.size.min(axis=1).argmin()), abutting.plan.per_pass.source.size.at(0)[0]
    own, in_slice = float(sides(abutting.boxes.xyxy[row]).min()), float(abutting.fates.size[row].min())
    whole = float(sides(abutting.plan.to_model(abutting.boxes.xyxy[row])).min())
    cut = [count(int(one.fates.cut_by_seam.sum()), "box is", "boxes are") for one in (abutting, overlapping)]
    shared = side - overlapping.slices[1][0]
    return Script(
        f"The smallest box in a {size_text(abutting.photo.size)} photo is {number(own)} px across, "
        f"and {number(whole)} px once YOLO has shrunk that to {abutting.canvas[0]}. You cut the photo into "
        f"slices of {side} px and give YOLO each. How many pixels across is it then?",
        rising(whole, own, in_slice, own * abutting.photo.size[0] / side, spelt=number),
        number(in_slice),
        f"Each slice goes through the model's own preprocessing, which enlarges {side} px to "
        f"{abutting.canvas[0]}: {number(in_slice / whole)} times the size that the whole photo gave. "
        f"It costs {abutting.plan.passes[0]} passes, one of them over the whole photo for large objects. "
        f"Here only the last row and column overlap, as they move back to the edge: {cut[0]} never whole.",
        "Overlap them by a fifth",
        f"Neighbours now share at least {shared} px, so any box up to that size is whole in some slice: "
        f"{cut[1]} never whole. It takes {overlapping.plan.passes[0]} passes. On a larger photo the overlap "
        "would add rows and columns.",
    )
