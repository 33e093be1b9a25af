"""The plan of a data set's images as they are loaded and batched, and what those two steps do to them."""

from collections.abc import Iterator

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.result import Finding
from geomviz.core.words import count, number
from geomviz.features.audit.audited import Audited
from geomviz.formats.boxes.wording import MOST_NAMED, first_few
from geomviz.formats.dataset import Dataset
from geomviz.geometry.plan import Plan
from geomviz.geometry.turning import after_turns, turned_sizes
from geomviz.geometry.views import largest_view, view_counts
from geomviz.pixels.loaders import BY_OPENCV, LOADER_NAMES, Loader, stored_turn
from geomviz.pixels.output import Output
from geomviz.recipes.recipe import Recipe


def plan_images(dataset: Dataset, recipe: Recipe, batch_size: int = 1) -> tuple[Plan, Ints]:
    """The plan, and each image's row of it. Batches are taken in the data set's order.

    An image of unknown size, which is 0, keeps its place and changes nothing for the rest of its batch.
    """
    sizes, turns = dataset.annotations.image_sizes, _turns(dataset, recipe.loader)
    loaded = turned_sizes(np.maximum(sizes, 1), turns)
    if batch_size > 1:
        rows = np.arange(len(sizes))
        batches = np.where(sizes[:, 0] > 0, rows // batch_size, -1 - rows)
        return after_turns(recipe.plan(loaded, batches), turns), rows
    codes = (loaded[:, 0] << 32 | loaded[:, 1]).astype(np.uint64) << 3 | (turns - 1).astype(np.uint64)
    _, first, rows = np.unique(codes, return_index=True, return_inverse=True)
    return after_turns(recipe.plan(loaded[first]), turns[first]), rows


def _turns(dataset: Dataset, loader: Loader) -> Ints:
    """For each image, the EXIF orientation that takes it from upright to what the loader gives."""
    names = dataset.annotations.image_names
    tagged = {name: one for name, one in dataset.headers.items() if one.orientation > 1}
    turns = {name: stored_turn(loader, one.format, one.orientation) for name, one in tagged.items()}
    return np.array([turns.get(name, 1) for name in names]) if turns else np.ones(len(names), np.int64)


def loader_findings(dataset: Dataset, loader: Loader) -> Iterator[Finding]:
    def named(names: list[str]) -> str:
        return f"{count(len(names), 'image')}: {first_few(names[:MOST_NAMED], len(names))}"

    if loader == "shown":
        return
    images = np.flatnonzero(_turns(dataset, loader) > 1).tolist()
    if turned := [dataset.annotations.image_names[image] for image in images]:
        text = f"{LOADER_NAMES[loader]} ignores the EXIF orientation of {named(turned)}."
        yield Finding(f"{text} The model gets such an image as it is stored, not upright.", "warning")
    if deep := [name for name, header in dataset.headers.items() if header.deep_grey]:
        loss = "keeps only the high byte" if loader in BY_OPENCV else "clips all values past 255"
        text = f"{LOADER_NAMES[loader]} {loss} in the grey of more than 8 bits of {named(deep)}."
        yield Finding(f"{text} Crops shows what is left of one.", "warning")


def batch_mates(result: Audited, image: int) -> list[list[int]]:
    """The sizes of the other images in an image's batch that reach the model."""
    start = image - image % result.batch_size
    rows = np.arange(start, min(start + result.batch_size, len(result.accepted)))
    return [*result.annotations.image_sizes[rows[result.accepted[rows] & (rows != image)]].tolist()]


def batch_findings(result: Audited, recipe: Recipe) -> Iterator[Finding]:
    if result.batch_size == 1 or not result.accepted.any():
        return
    plan, rows = plan_images(result.dataset, recipe)
    alone = pixel_counts(plan, recipe.output)[rows][result.accepted]
    together = pixel_counts(result.plan, recipe.output)[result.accepted]
    batches = f"In batches of {result.batch_size:,}, taken in the data set's order,"
    if padded := int((together > alone).sum()):
        yield Finding(
            f"{batches} {count(padded, 'image is', 'images are')} padded further. The tensors hold "
            f"{number(together.sum() / alone.sum())} times the pixels that they would one at a time."
        )
    else:
        yield Finding(f"{batches} every image gets the tensor that it would alone.")


def pixel_counts(plan: Plan, output: Output) -> Ints:
    """The pixels of all that the model is given, padding too."""
    if of := plan.slicing:
        each, whole = (pixel_counts(one, output) for one in (of.each, of.whole))
        counts: Ints = plan.grid.prod(axis=1) * each + of.with_whole * whole
        return counts
    views = np.maximum(view_counts(plan) if plan.slots is None else plan.slots, output.slots)
    is_padded = output.stacking == "padded"
    size = (plan.room or largest_view(plan)) if is_padded else plan.tiles.size
    counts = views * size.x * size.y
    if (overview := plan.overview) and not is_padded:
        counts += overview.rows * (overview.stage.size.x * overview.stage.size.y - size.x * size.y)
    return np.asarray(counts, dtype=np.int64)
