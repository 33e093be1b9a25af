"""Lessons on what a model's preprocessing does to an image."""

import math

from geomviz.analysis.audit.result import AuditResult
from geomviz.analysis.compare.image import Comparison
from geomviz.analysis.crops import Crops
from geomviz.core.words import count, number, percent, size_text
from geomviz.geometry.boxes import area
from geomviz.lessons.lesson import Script, lesson, rising
from geomviz.lessons.views import on_audit, on_compare, on_crops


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
    "letterbox",
    "Undoing a letterbox",
    "A ported detector finds everything, but each box sits a few pixels too high.",
    on_crops("3775x1571", "yolo", imgsz=1280),
    on_crops("3775x1571", "yolo", imgsz=1280, center=False),
    cover=(1,),
)
def letterbox(centred: Crops, cornered: Crops) -> Script:
    _, top, _, end = centred.plan.content()[0]
    below, source_rows = centred.canvas[1] - end, centred.photo.size[1] / (end - top)
    return Script(
        f"YOLO shrinks a {size_text(centred.photo.size)} photo to {size_text(centred.plan.resized.at(0))} "
        f"and centres it on a {size_text(centred.canvas)} canvas. How many rows of padding lie above it?",
        rising(top, (top + below) / 2, below, top + below, spelt=number),
        number(top),
        f"The {top + below:.0f} spare rows do not split evenly: {top:.0f} go above and {below:.0f} below. An "
        f"inverse that takes off {below:.0f} is one canvas row out, and that row is {number(source_rows)} px "
        "of the photo. Subtract the padding that was really added, then divide by the scale.",
        "Pad at the bottom only",
        f"Some runtimes start the picture at row {cornered.plan.content()[0, 1]:.0f}. An inverse that still "
        f"takes off {top:.0f} rows is then {top * source_rows:,.0f} px out.",
    )


@lesson(
    "export",
    "The export that pads differently",
    "The same YOLO weights score differently as a .pt file and as an exported model.",
    on_compare("example:coffee", "yolo-pt", "yolo"),
    on_compare("example:hubble", "yolo-pt", "yolo"),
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
    "portrait",
    "The portrait that MLC tiles differently",
    "A Phi-3 vision model answers alike on phone and server, except for upright photos.",
    on_crops("example:portrait", "mlc-phi3v"),
    on_crops("example:portrait", "phi-3.5-vision"),
    cover=(0, 1),
)
def portrait(mlc: Crops, microsoft: Crops) -> Script:
    rows, columns = mlc.grid
    grids = [(columns, columns), (columns, rows), mlc.grid, microsoft.grid]
    return Script(
        f"Microsoft's processor cuts a {size_text(mlc.photo.size)} portrait into {size_text(microsoft.grid)} "
        "tiles (rows × columns). With the same budget, which grid does MLC LLM choose?",
        [size_text(grid) for grid in grids],
        size_text(mlc.grid),
        "Both search for the widest grid within the budget. Microsoft's processor first lays a portrait on "
        f"its side; MLC does not, and finds room for only {count(columns, 'column')}. The model gets the "
        f"picture at {size_text(mlc.plan.resized.at(0))} instead of "
        f"{size_text(microsoft.plan.resized.at(0))}.",
        "Try Microsoft's processor",
        f"The padding moves to the sides, and the same photo is {microsoft.tokens:,} tokens, not "
        f"{mlc.tokens:,}. On landscape photos the two agree, which is how this gets past a test.",
    )


@lesson(
    "one-more-pixel",
    "One more pixel",
    "Two images look the same size, yet one of them overflows the context window.",
    on_crops("634x634", "internvl"),
    on_crops("633x633", "internvl"),
    cover=(1,),
)
def one_more_pixel(larger: Crops, smaller: Crops) -> Script:
    assert larger.tokens and smaller.tokens
    tiles = larger.token_parts["tiles"]
    return Script(
        f"InternVL spends {smaller.tokens:,} tokens on a {size_text(smaller.photo.size)} image. How many on "
        f"{size_text(larger.photo.size)}?",
        rising(smaller.tokens, 2 * smaller.tokens, tiles, larger.tokens),
        f"{larger.tokens:,}",
        "Every square grid fits a square image equally well. The larger grid wins the tie once the image "
        f"covers over half of its {size_text(larger.canvas)} canvas, and that happens at this very pixel. "
        f"{tiles // smaller.tokens} tiles and an overview cost {larger.tokens // smaller.tokens} times as "
        "much.",
        "Take the pixel away",
        f"One tile, no overview, {smaller.tokens:,} tokens. For any size of your own, the All models tab "
        "names the nearest jump.",
    )


@lesson(
    "pixel-budget",
    "The pixels that Qwen answers in",
    "A model's boxes all crowd toward the top left corner of a large screenshot.",
    on_crops("3840x2160", "qwen2.5-vl", max_pixels=1003520),
    on_crops("3840x2160", "qwen2.5-vl"),
    cover=(1,),
)
def pixel_budget(capped: Crops, free: Crops) -> Script:
    (width, _), size = capped.canvas, capped.photo.size
    return Script(
        f"Qwen2.5-VL, with max_pixels {capped.recipe.settings['max_pixels']:,}, points at the right edge of "
        f"a {size_text(size)} screenshot. Which x does it give?",
        rising(1, 1000, width, size[0]),
        f"{width:,}",
        f"The screenshot is shrunk to fit the budget, in whole patches: {size_text(capped.canvas)}. The "
        "model never learns the original size, and answers in the pixels that it saw. Multiply x by "
        f"{number(size[0] / width, 3)} and y by {number(size[1] / capped.canvas[1], 3)}: they differ.",
        "Use the model's own budget",
        f"Now the input is {size_text(free.canvas)}, so unscaled boxes look right and the bug hides. The "
        f"price is {free.tokens:,} tokens instead of {capped.tokens:,}.",
    )


@lesson(
    "data-set",
    "Labels that the model never sees",
    "Recall stalls, however long the model trains.",
    on_audit("clip"),
    on_audit("yolo"),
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
