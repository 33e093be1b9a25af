"""The same audit at other values of the model's budget: what more tokens would buy, and fewer would cost."""

from contextlib import suppress

from geomviz.core.errors import InputError
from geomviz.core.result import Columns
from geomviz.features.audit.result import AuditResult
from geomviz.features.audit.run import audit_dataset
from geomviz.recipes.recipe import Recipe

_BUDGET_KEYS = (
    "max_pixels",
    "num_crops",
    "max_patches",
    "max_image_tiles",
    "dynamic_hd",
    "max_slice_nums",
    "max_soft_tokens",
    "max_num_patches",
    *("max_tiles", "cells", "patches"),  # of a pipeline's rules
)


def budget_key(recipe: Recipe) -> str | None:
    whole_numbers = (key for key, value in recipe.settings.items() if isinstance(value, int))
    return next((key for key in whole_numbers if key.rpartition(".")[2] in _BUDGET_KEYS), None)


def budget_columns(result: AuditResult, recipe: Recipe, key: str) -> Columns:
    """A row for each doubling and halving of the budget that the model takes."""
    audits = {}
    for value in sorted({int(recipe.settings[key] * 2.0**power) for power in range(-8, 3)}):
        with suppress(InputError):
            audits[value] = audit_dataset(
                result.dataset, recipe.with_settings(**{key: value}), result.thresholds
            )
    return {
        key: list(audits),
        "Total tokens": [int(audit.tokens.sum()) for audit in audits.values()],
        "Most for one image": [int(audit.tokens.max(initial=0)) for audit in audits.values()],
        "Small boxes": [audit.counts["small"] for audit in audits.values()],
        "Cut by a seam": [audit.counts["seam"] for audit in audits.values()],
        "Refused images": [audit.counts["refused"] for audit in audits.values()],
    }
