"""Holds geomviz to transformers as it is run: on either backend, in batches, and on images in other modes.

python -m benchmarks.accuracy.running [CLASS]... needs torch, torchvision and transformers. Each class has its
defaults. It prints the figures of `recipes/backends.py`, and every departure from them.
"""

import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import transformers
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from geomviz import InputError, Recipe
from geomviz.pixels import examples
from geomviz.recipes.backends import backend_of
from geomviz.recipes.families.aliases import ALIASES
from geomviz.recipes.families.common import ImageProcessor
from geomviz.recipes.families.registry import FAMILIES, config_of


def page(width: int, height: int) -> Image.Image:
    """Hard edges, at which filters differ most."""
    image = Image.new("RGB", (width, height), "white")
    for y in range(0, height, 14):
        ImageDraw.Draw(image).text((0, y), "The quick brown fox jumps over 13 lazy dogs. " * 5, fill="black")
    return image


PHOTOS = [examples.photo(name).image() for name in ("coffee", "rocket", "cat", "hubble", "portrait")]
IMAGES = [*PHOTOS, page(850, 1100), page(301, 200)]
BATCH = [PHOTOS[0].resize(size) for size in ((320, 240), (150, 420), (97, 101))]


def pixel_values(processor: Any, images: Any) -> NDArray[Any]:
    found = processor(images, return_tensors="pt")
    if not hasattr(found, "keys"):  # Idefics
        return np.asarray(found)
    return np.asarray(found[next(key for key in found if "pixel_values" in key)].float())


def in_levels(recipe: Recipe, one: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    return np.abs(one - other).ravel() * min(recipe.output.std) / recipe.output.rescale


def largest_gap(recipe: Recipe, processor: Any, images: list[Image.Image]) -> float:
    pairs = ((recipe.tensor(image), pixel_values(processor, image)) for image in images)
    return max(in_levels(recipe, a, b).max() if a.shape == b.shape else np.inf for a, b in pairs)


def by_filter() -> Iterator[str]:
    for resample in range(4):
        gaps = []
        for side in (224, 384, 1024):
            keys = {"resample": resample, "size": {"height": side, "width": side}}
            recipe, processor = Recipe("ViT", config_of("ViT", keys)), transformers.ViTImageProcessor(**keys)
            gaps.append([in_levels(recipe, recipe.tensor(i), pixel_values(processor, i)) for i in IMAGES])
        every, photos = (
            np.concatenate([gap for row in gaps for gap in row[:n]]) for n in (None, len(PHOTOS))
        )
        yield (
            f"{recipe.output.resampler}: {np.mean(every > 0.5):.1%} of values differ, by up to "
            f"{every.max():.0f} levels, and on photos by up to {photos.max():.0f}"
        )


def departures(stem: str) -> Iterator[str]:
    config = config_of("GotOcr2Alone" if stem == "GotOcr2" else stem, {})  # as without a Processor
    kinds = [getattr(transformers, f"{stem}ImageProcessor{end}", None) for end in ("Pil", "")]
    if not (isinstance(config, ImageProcessor) and kinds[1]):
        return
    recipe, keys = Recipe(stem, config), {"apply_ocr": False} if stem.startswith("LayoutLM") else {}
    own, default = (kinds[0] or kinds[1])(**keys), kinds[1](**keys)
    converts = getattr(own, "do_convert_rgb", None) and stem != "SegGpt"  # there it is about the masks
    if bool(converts) != (recipe.loader == "do_convert_rgb"):
        yield f"do_convert_rgb is {getattr(own, 'do_convert_rgb', None)}"
    backend = backend_of(recipe)
    if backend and bool(kinds[0]) != (backend.name == "Pillow"):
        yield f"it is said to follow the {backend.name} backend"
    if kinds[0]:
        resampler, levels = (backend.resampler, backend.levels) if backend else ("", 0)
        ours = backend.on_torchvision() if resampler else recipe
        gap = largest_gap(ours, default, IMAGES[-3:])
        if gap > (0 if resampler else levels or 0) + 0.1:
            own_gap = largest_gap(recipe, default, IMAGES)
            yield f"the backends differ by {own_gap:.1f} levels, and not only in {recipe.output.resampler}"
    yield from in_a_batch(recipe, own)


def in_a_batch(recipe: Recipe, processor: Any) -> Iterator[str]:
    sizes = [image.size for image in BATCH]
    members = [recipe.in_batch(sizes[:n] + sizes[n + 1 :]) for n in range(len(sizes))]
    refused = any(one.level == "fault" for one in members[0].plan_one(sizes[0]).findings())
    try:
        nested = type(processor).__name__.startswith(("Idefics2", "Idefics3", "SmolVLM", "Granite"))
        theirs = pixel_values(processor, [[image] for image in BATCH] if nested else BATCH)
    except (ValueError, RuntimeError, AttributeError):
        yield from [] if refused else ["it cannot stack a batch"]
        return
    ours = [member.tensor(image) for member, image in zip(members, BATCH, strict=True)]
    if refused or sum(one.size for one in ours) != theirs.size:
        yield f"its batch has the shape {theirs.shape}, and ours {[one.shape for one in ours]}"
    elif recipe.output.packing != "patch-strip":
        gap = in_levels(recipe, np.concatenate([one.ravel() for one in ours]), theirs.ravel()).max()
        yield from [f"its batch differs by {gap:.1f} levels"] if gap > 2.5 else []


def main() -> None:
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    if not sys.argv[1:]:
        print(*by_filter(), sep="\n")
    for stem in sys.argv[1:] or sorted([*FAMILIES, *ALIASES]):
        try:
            for text in departures(stem):
                print(f"{stem}: {text}", flush=True)
        except (InputError, ValueError, TypeError, RuntimeError, ImportError) as error:
            print(f"{stem} is left out: {str(error)[:80]}", flush=True)


if __name__ == "__main__":
    main()
