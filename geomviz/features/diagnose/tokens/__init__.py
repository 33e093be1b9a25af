"""Why two token counts differ: other settings (`parameters`), or other counting (`breakdown`)."""

import os
from functools import partial

from geomviz.core.signature import Pairs, feature
from geomviz.features.diagnose.tokens.diagnosis import TokenDiagnosis, diagnose
from geomviz.features.diagnose.tokens.figure import diagnose_tokens_scene
from geomviz.features.diagnose.tokens.message import read_counts
from geomviz.figures.report import Report
from geomviz.formats.models import ModelLike, load_recipe
from geomviz.pixels.decode import ImageLike, as_photo


@feature
def diagnose_tokens(
    image: ImageLike, *, model: ModelLike, got: int | str, settings: Pairs = None
) -> Report[TokenDiagnosis]:
    """Find the setting, grid or model that gives another count of image tokens.

    Args:
        image: An image file, a size such as 640x480, or a bundled photo such as example:coffee. From Python,
            also a Pillow image or an array.
        model: A preset, a config file or folder, a saved pipeline, or a Hub id.
        got: The other count, or the error message that holds both.
        settings: Overrides of the model's settings, by their names in its config.

    Example:
        >>> gv.diagnose_tokens("3840x2160", model="qwen2.5-vl", got=1222).result.causes[0].settings
        {'max_pixels': 1003520}
    """
    counts = read_counts(str(got))
    recipe = load_recipe(model, **(settings or {}))
    reference = os.fspath(model) if isinstance(model, str | os.PathLike) else None
    result = diagnose(as_photo(image), recipe, counts, reference)
    return Report(result, partial(diagnose_tokens_scene, result))
