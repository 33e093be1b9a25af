"""The plan of a data set's images as they are loaded and batched, and what those two steps do to them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from geomviz.core.arrays import CHUNK, Bools, Ints, chunks
from geomviz.core.result import Finding
from geomviz.core.texts import Texts
from geomviz.core.words import count, number
from geomviz.features.audit.audited import Audited
from geomviz.features.audit.columns import rows_of
from geomviz.formats.boxes.raw import indices
from geomviz.formats.boxes.wording import MOST_NAMED, first_few, texts
from geomviz.formats.dataset import Dataset
from geomviz.geometry.plan import Plan
from geomviz.geometry.rules.batches import Batches
from geomviz.geometry.turning import after_turns, turned_sizes
from geomviz.geometry.views import largest_view, view_counts
from geomviz.pixels.loaders import BY_OPENCV, LOADER_NAMES, Loader, stored_turn
from geomviz.pixels.output import Output
from geomviz.recipes.recipe import Recipe

if TYPE_CHECKING:
    from geomviz.pixels.image_files import Header


class Feed(NamedTuple):
    """The images as a model is given them, with each distinct size and turn once."""

    loaded_sizes: Ints
    turns: Ints
    rows: Ints
    """Each image's row of these."""
    sized: Bools
    """An image of unknown size keeps its place in its batch, and changes nothing for the rest."""

    @classmethod
    def of(cls, sizes: Ints, turns: Ints) -> "Feed":
        rows = np.arange(len(sizes), dtype=np.int32)
        codes = np.empty(len(sizes), dtype=np.uint64)
        for part in chunks(len(sizes)):
            width, height = _loaded(sizes[part], turns[part]).astype(np.uint64).T
            codes[part] = (width << 32 | height) << 3 | (turns[part] - 1).astype(np.uint64)
        ranked = np.sort(codes)
        distinct = np.append(ranked[:1], ranked[1:][ranked[1:] != ranked[:-1]])
        examples = np.empty(len(distinct), dtype=np.int64)
        for part in chunks(len(sizes)):
            own = distinct.searchsorted(codes[part])
            examples[own] = rows[part]
            rows[part] = own
        return cls(_loaded(sizes[examples], turns[examples]), turns[examples], rows, sizes[:, 0] > 0)

    def plan(self, recipe: Recipe, batch_size: int = 1) -> tuple[Plan, Ints]:
        """And each image's row of it. Batches are taken in the data set's order."""
        if batch_size == 1:
            return after_turns(recipe.plan(self.loaded_sizes), self.turns), self.rows
        # Images of one size share a row if the rules are told the same of their batches.
        rows, distinct = np.empty_like(self.rows), dict[bytes, int]()
        for part in chunks(len(rows), batch_size * max(CHUNK // batch_size, 1)):
            own, places = self.rows[part], np.arange(len(rows[part]))
            batches = Batches.of(np.where(self.sized[part], places // batch_size, -1 - places), len(own))
            recipe.plan(self.loaded_sizes[own], batches)
            told = np.column_stack([own, *batches.answers]).astype(np.int64, order="C")
            rows[part] = indices(told.view(f"V{told[0].nbytes}").ravel().tolist(), distinct)
        own, *answers = np.frombuffer(b"".join(distinct), np.int64).reshape(len(distinct), -1).T.copy()
        plan = recipe.plan(self.loaded_sizes[own], Batches(np.arange(len(own)), known=answers))
        return after_turns(plan, self.turns[own]), rows


def _loaded(sizes: Ints, turns: Ints) -> Ints:
    return turned_sizes(np.maximum(sizes, 1, dtype=np.int64), turns)


def loader_turns(dataset: Dataset, loader: Loader) -> Ints:
    """For each image, the EXIF orientation that takes it from upright to what the loader gives."""

    def turn(header: "Header | None") -> int:
        return (
            stored_turn(loader, header.format, header.orientation) if header and header.orientation > 1 else 1
        )

    names = dataset.annotations.image_names
    if loader == "shown" or all(turn(header) == 1 for header in dataset.headers.values()):
        return np.ones(len(names), dtype=np.int8)
    return np.fromiter(map(turn, map(dataset.headers.get, names)), np.int8, len(names))


def named_images(result: Audited, images: Ints) -> str:
    return _named(texts(result.annotations.image_names, images[:MOST_NAMED]), len(images))


def _named(first: Sequence[str], total: int) -> str:
    return f"{count(total, 'image')}: {first_few(first, total)}"


def loader_findings(result: Audited) -> Iterator[Finding]:
    if (loader := result.recipe.loader) == "shown":
        return
    if len(turned := rows_of(result.turns > 1)):
        text = f"{LOADER_NAMES[loader]} ignores the EXIF orientation of {named_images(result, turned)}."
        yield Finding(f"{text} The model gets such an image as it is stored, not upright.", "warning")
    if deep := Texts(name for name, header in result.dataset.headers.items() if header.deep_grey):
        loss = "keeps only the high byte" if loader in BY_OPENCV else "clips all values past 255"
        text = f"{LOADER_NAMES[loader]} {loss} in the grey of more than 8 bits of {_named(deep, len(deep))}."
        yield Finding(f"{text} Crops shows what is left of one.", "warning")


def batch_mates(result: Audited, image: int) -> list[list[int]]:
    """The sizes of the other images in an image's batch that reach the model."""
    start = image - image % result.batch_size
    rows = np.arange(start, min(start + result.batch_size, len(result.accepted)))
    return [*result.annotations.image_sizes[rows[result.accepted[rows] & (rows != image)]].tolist()]


def batch_findings(result: Audited, recipe: Recipe) -> Iterator[Finding]:
    if result.batch_size == 1 or not result.accepted.any():
        return
    plan, rows = Feed.of(result.annotations.image_sizes, result.turns).plan(recipe)
    alone = pixel_counts(plan, recipe.output)[rows[result.accepted]]
    together = pixel_counts(result.plan, recipe.output)[result.plan_rows[result.accepted]]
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
