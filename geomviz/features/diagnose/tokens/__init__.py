"""Why two token counts differ: the prompt (`prompts`), settings (`parameters`), or counting (`breakdown`)."""

from functools import partial
from typing import Annotated

from geomviz.core.settings import Option
from geomviz.core.signature import Pairs, feature
from geomviz.features.diagnose.tokens.diagnosis import TokenDiagnosis, diagnose
from geomviz.features.diagnose.tokens.figure import diagnose_tokens_scene
from geomviz.features.diagnose.tokens.message import read_message
from geomviz.figures.report import Report
from geomviz.formats.models import ModelLike, load_recipe
from geomviz.pixels.decode import ImageLike, as_photo
from geomviz.recipes.batches import Sizes, parse_sizes, spelt_sizes


@feature
def diagnose_tokens(
    image: ImageLike | None = None,
    *,
    model: ModelLike,
    got: int | str,
    batch: Annotated[str | Sizes, Option(prepare=spelt_sizes, label="Other images")] = "",
    settings: Pairs = None,
) -> Report[TokenDiagnosis]:
    """Find why the prompt's image tokens and the encoder's features do not match.

    Args:
        image: An image file, a size such as 640x480, or a bundled photo such as example:coffee. From Python,
            also a Pillow image or an array. An error message can do without it.
        model: A preset, a config file or folder, a saved pipeline, or a Hub id.
        got: The error message, or the count that another program gave.
        batch: The sizes of the other images in the prompt or the batch, such as 800x600,1024x768.
        settings: Overrides of the model's settings, by their names in its config.

    Example:
        >>> gv.diagnose_tokens("3840x2160", model="qwen2.5-vl", got=1222).result.causes[0].settings
        {'max_pixels': 1003520}
    """
    message = read_message(str(got))
    recipe = load_recipe(model, **(settings or {}))
    result = diagnose(None if image is None else as_photo(image), parse_sizes(str(batch)), recipe, message)
    return Report(result, partial(diagnose_tokens_scene, result))
