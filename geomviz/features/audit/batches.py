"""The plan of a data set's images, alone or in batches, and what batching costs."""

from collections.abc import Iterator

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.result import Finding
from geomviz.core.words import count, number
from geomviz.features.audit.result import AuditResult
from geomviz.geometry.plan import Plan
from geomviz.geometry.views import view_counts
from geomviz.recipes.recipe import Recipe


def plan_images(sizes: Ints, recipe: Recipe, batch_size: int = 1) -> tuple[Plan, Ints]:
    """The plan, and each image's row of it. Batches are taken in the data set's order.

    An image of unknown size, which is 0, keeps its place and changes nothing for the rest of its batch.
    """
    usable = np.maximum(sizes, 1)
    if batch_size > 1:
        rows = np.arange(len(sizes))
        return recipe.plan(usable, np.where(sizes[:, 0] > 0, rows // batch_size, -1 - rows)), rows
    distinct, rows = np.unique(usable[:, 0] << 32 | usable[:, 1], return_inverse=True)
    return recipe.plan(np.stack(np.divmod(distinct, 1 << 32), axis=-1)), rows


def batch_findings(result: AuditResult, recipe: Recipe) -> Iterator[Finding]:
    if result.batch_size == 1 or not result.accepted.any():
        return
    plan, rows = plan_images(result.annotations.image_sizes, recipe)
    alone = _pixels(plan, recipe)[rows][result.accepted]
    together = _pixels(result.plan, recipe)[result.accepted]
    batches = f"In batches of {result.batch_size:,}, taken in the data set's order,"
    if padded := int((together > alone).sum()):
        yield Finding(
            f"{batches} {count(padded, 'image is', 'images are')} padded further. The tensors hold "
            f"{number(together.sum() / alone.sum())} times the pixels that they would one at a time."
        )
    else:
        yield Finding(f"{batches} every image gets the tensor that it would alone.")


def _pixels(plan: Plan, recipe: Recipe) -> Ints:
    views = np.maximum(view_counts(plan) if plan.slots is None else plan.slots, recipe.output.slots)
    return views * plan.tiles.size.x * plan.tiles.size.y
