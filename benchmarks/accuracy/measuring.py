"""How many of transformers' image processors are measured rightly: `python -m benchmarks.accuracy.measuring`.

Each processor that runs on its defaults is wrapped in a plain function. The oracle shares nothing with the
measuring. It paints one spot at a time on grey, runs the processor, and takes the spot's centre of mass in
the elements that changed, unpacked by the processor's own settings. Each view must show a spot where the plan
says, and no view may show one that the plan says is cropped away. Padding must lie where the plan says, and
flat colours must get the values that the measured normalisation gives.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

import geomviz as gv
from geomviz.geometry.views import View, views

Array = np.ndarray[Any, Any]

GREY, COLOUR = 60, (35, 140, 225)
SPOTS = ((0.5, 0.5), (0.31, 0.23), (0.72, 0.36), (0.38, 0.79), (0.66, 0.69), (0.07, 0.09), (0.93, 0.9))
TOLERANCE = 0.25
"""Pixels of the view, or of the source where those are larger."""

# How a row of the tensor is laid out, as each processor's source has it. By default: channel, time, y, x.
PIXELS_FIRST = ("Cosmos3Edge", "Gemma4", "Gemma4Unified", "Lfm2Vl", "Molmo2", "NeoMME", "Siglip2")
TIME_FIRST = ("MuseGlimmer",)
UNMERGED = (
    "HYV4VL",
    "HunYuanVL",
    "Kimi_K25",
    "MuseGlimmer",
    "NemotronH_Omni_Reasoning_V3",
    "PaddleOCRVL",
    "VideoLlama3",
)
REFLECTING = ("Swin2SR", "ZoeDepth")
"""Their padding follows the image too."""


def processors() -> Iterator[tuple[str, Any]]:
    import transformers

    transformers.logging.set_verbosity_error()
    seen = set()
    for name in dir(transformers):
        if name.endswith("ImageProcessor") and name not in ("AutoImageProcessor", "BaseImageProcessor"):
            try:
                processor = getattr(transformers, name)()
                processor(Image.new("RGB", (517, 333), COLOUR), return_tensors="pt")
            except Exception:
                continue
            if (stem := name.removesuffix("ImageProcessor")).replace("_", "") not in seen:  # an old spelling
                seen.add(stem.replace("_", ""))
                yield stem, processor


def tensor_of(processor: Any, image: Image.Image) -> Array:
    outputs = processor(image, return_tensors="pt")
    keys = ("pixel_values", "image_pixel_values", "pixel_values_images", "flattened_patches", "images")
    tensor = outputs[next(key for key in keys if key in outputs)] if hasattr(outputs, "keys") else outputs
    return np.asarray(tensor.float())


def pictures(name: str, processor: Any, tensor: Array, sizes: list[tuple[int, int]]) -> Iterator[Array]:
    """Each view as (rows, columns, stored channels). A wrong size fails here, or scrambles the spots."""
    (width, height), shape = sizes[0], tensor.shape
    if shape[-3:] == (3, height, width):
        yield from tensor.reshape(-1, 3, height, width).transpose(0, 2, 3, 1)[: len(sizes)]
        return
    side = getattr(processor, "patch_size", None) or getattr(processor, "encoder_patch_size", shape[-2])
    side = side if isinstance(side, int) else side["height"]
    side *= getattr(processor, "pooling_kernel_size", 1) if name == "Gemma4Unified" else 1
    merge = 1 if name in UNMERGED else getattr(processor, "merge_size", 1)
    if name.startswith("MiniCPM"):
        patches, merge = tensor.reshape(3, side, -1, side).transpose(2, 1, 3, 0), 1
    elif name.startswith("Inkling"):
        patches, merge = tensor.reshape(len(tensor), -1, side, side, 3)[:, 0], 1
    elif name in PIXELS_FIRST:
        patches = tensor.reshape(-1, side, side, 3)
    elif name in TIME_FIRST:
        patches = tensor.reshape(len(tensor), -1, 3, side, side)[:, 0].transpose(0, 2, 3, 1)
    else:
        patches = tensor.reshape(len(tensor), 3, -1, side, side)[:, :, 0].transpose(0, 2, 3, 1)
    for width, height in sizes:
        count = width * height // side**2
        own = patches[:count].reshape(height // side // merge, -1, merge, merge, side, side, 3)
        yield own.transpose(0, 2, 4, 1, 3, 5, 6).reshape(height, width, 3)
        patches = patches[len(tensor[0]) if name == "Lfm2Vl" else count :]


def faults(name: str, processor: Any, recipe: gv.Recipe, size: tuple[int, int]) -> Iterator[str]:
    shown = views(recipe.plan_one(size))

    def run(pixels: Any) -> list[Array]:
        image = Image.fromarray(np.broadcast_to(pixels, (*size[::-1], 3)).round().astype(np.uint8))
        return list(pictures(name, processor, tensor_of(processor, image), [view.size for view in shown]))

    grey, output = run(np.full(3, GREY)), recipe.output
    order = slice(None, None, 1 if output.channel_order == "RGB" else -1)
    wanted = ((np.array(COLOUR) * output.rescale - output.mean) / output.std)[order]
    level = output.rescale / max(output.std)
    for n, (view, flat, plain) in enumerate(zip(shown, run(np.array(COLOUR)), grey, strict=True)):
        yield from (
            f"view {n}: {fault}"
            for fault in _flat_faults(view, flat, plain, wanted, level, name in REFLECTING)
        )
    x, y = (np.arange(side) + 0.5 for side in size)
    width = 2.5 / min(1, *(np.abs(view.mapping.scale).min() for view in shown))
    for spot in np.array(SPOTS) * size:
        bell = np.outer(*(np.exp(-0.5 * ((a - at) / width) ** 2) for a, at in ((y, spot[1]), (x, spot[0]))))
        for n, (view, marked, plain) in enumerate(
            zip(shown, run(GREY + 170 * bell[..., None]), grey, strict=True)
        ):
            if fault := _spot_fault(view, np.abs(marked - plain).mean(axis=-1) / level, spot, width):
                yield f"view {n}: the spot at {spot.round(1)} {fault}"


def _flat_faults(
    view: View, flat: Array, grey: Array, wanted: Array, level: float, reflects: bool
) -> Iterator[str]:
    left, top, right, bottom = view.content
    if min(right - left, bottom - top) < 12:
        return
    middle = flat[int((top + bottom) / 2), int((left + right) / 2)]
    if np.abs(middle - wanted).max() > 0.6 * level:
        yield f"a flat colour gives {middle}, not {wanted}"
    change = np.abs(flat - grey).sum(axis=-1)
    rows, columns = np.nonzero(
        change > 0.5 * np.abs(middle - grey[int((top + bottom) / 2), int((left + right) / 2)]).sum()
    )
    found = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    expected = (0, 0, *view.size) if reflects else view.content
    if np.abs(found - expected).max() > 0.75:
        yield f"the picture lies at {found}, not {expected}"


def _spot_fault(view: View, change: Array, spot: Array, width: float) -> str:
    at, scale = view.mapping.points(spot)[0], np.abs(view.mapping.scale[0])
    room = np.minimum(at - view.content[:2], view.content[2:] - at) / (width * scale)
    if room.min() < -4:
        return "should not show" if change.max() > 3 else ""
    if room.min() < 3:  # cut by an edge
        return ""
    (left, top), (right, bottom) = np.ceil(view.content[:2]).astype(int), view.content[2:].astype(int)
    weights = np.maximum(change[top:bottom, left:right] - 20, 0)
    if not weights.any():
        return "is missing"
    rows, columns = np.indices(weights.shape) + 0.5
    found = np.array([np.average(columns + left, weights=weights), np.average(rows + top, weights=weights)])
    return (
        f"is at {found.round(2)}, not {at.round(2)}"
        if (np.abs(found - at) > TOLERANCE * np.maximum(scale, 1)).any()
        else ""
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.accuracy.measuring", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="such as CLIP; all by default")
    parser.add_argument("--size", default="659x401")
    arguments = parser.parse_args()
    width, height = map(int, arguments.size.split("x"))
    outcomes = defaultdict(list)
    for name, processor in processors():
        if arguments.names and name not in arguments.names:
            continue
        recipe = gv.measure(lambda image, processor=processor: tensor_of(processor, image))
        try:
            reason = next(faults(name, processor, recipe, (width, height)), "")
            outcome = "wrongly" if reason else "rightly"
        except gv.InputError as error:
            outcome, reason = "not at all", str(error)
        except ValueError as error:
            outcome, reason = "wrongly", f"its views do not fit the tensor: {error}"
        outcomes[outcome].append(name)
        if reason:
            print(f"{name}, {outcome}: {reason}", flush=True)
    print(", ".join(f"{len(outcomes[one])} {one}" for one in ("rightly", "wrongly", "not at all")))


if __name__ == "__main__":
    main()
