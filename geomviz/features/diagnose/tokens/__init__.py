"""Why image tokens and features do not match."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any

from geomviz.features.diagnose.tokens.diagnosis import TokenDiagnosis, diagnose
from geomviz.features.diagnose.tokens.figure import diagnose_tokens_scene
from geomviz.features.diagnose.tokens.message import read_counts
from geomviz.figures.report import Report
from geomviz.formats.inputs import load_photo
from geomviz.formats.models import ModelLike, load_recipe
from geomviz.pixels.decode import ImageLike


def diagnose_tokens(
    image: ImageLike, *, model: ModelLike, got: int | str, settings: Mapping[str, Any] | None = None
) -> Report[TokenDiagnosis]:
    """Find what makes an image cost `got` tokens where `model` gives another count.

    `got` is the other count, or the error message that holds both. `settings` overrides the model's.
    """
    counts = read_counts(str(got))
    recipe = load_recipe(model, **(settings or {}))
    reference = os.fspath(model) if isinstance(model, str | os.PathLike) else None
    result = diagnose(load_photo(image), recipe, counts, reference)
    return Report(result, partial(diagnose_tokens_scene, result))
