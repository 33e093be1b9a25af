"""States of the app's pages. One call of a feature makes both a view's link and its result."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec

from geomviz.core.registry import PAGES
from geomviz.core.settings import as_text
from geomviz.core.signature import signature_of
from geomviz.features.crops import crops
from geomviz.features.crops.result import Crops
from geomviz.figures.report import R, Report
from geomviz.pixels import examples
from geomviz.pixels.decode import typed_photo

P = ParamSpec("P")


@dataclass(frozen=True, eq=False)
class PageView(Generic[R]):
    page: str
    link: Mapping[str, str]
    """The parameters that put the page in this state."""
    run: Callable[[], Report[R]]
    """Computes what the page then shows."""


def on(function: Callable[P, Report[R]], *positional: P.args, **keywords: P.kwargs) -> PageView[R]:
    """The page of a feature, showing this call of it. An image is an example or a size, and never a file."""
    signature = signature_of(function)
    given = inspect.signature(function).bind(*positional, **keywords).arguments
    (page, _, tab), image = signature.name.partition("_"), given.get("image", examples.DEFAULT)
    link, is_size = {"image": image}, not image.startswith(examples.PREFIX)
    if is_size or set(signature.named("boxes")) - given.keys():
        link["boxes"] = "[]"
    if signature.name != PAGES[page][0]:
        link[f"{page}.symptom"] = tab
    for name, value in signature.checked(given).items():
        if name in signature.named("model"):
            overrides = given.get(signature.overrides_of(name), {})
            link |= {name: value} | {f"{name}.{key}": as_text(item) for key, item in overrides.items()}
        elif value != image and signature.arguments[name].kind != "pairs":
            link[f"{signature.name}.{name}"] = as_text(value)
    call: Callable[..., Report[R]] = function
    return PageView(page, link, lambda: call(**given | ({"image": typed_photo(image)} if is_size else {})))


def on_crops(image: str, model: str, **settings: Any) -> PageView[Crops]:
    """The commonest view: an image with its own boxes, if it has any, under a model's settings."""
    boxes: dict[str, Any] = {"boxes": image} if image.startswith(examples.PREFIX) else {}
    return on(crops, image, model, settings=settings, **boxes)
