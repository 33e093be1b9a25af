"""States of the app's pages. One set of arguments makes both a view's link and its call of the API."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

from geomviz.core.files import File
from geomviz.core.settings import as_text
from geomviz.features.audit import audit
from geomviz.features.audit.result import AuditResult
from geomviz.features.audit.sources import EXAMPLE as DATASET
from geomviz.features.boxes import boxes
from geomviz.features.boxes.analysis import BoxesResult
from geomviz.features.compare import compare
from geomviz.features.compare.image import Comparison
from geomviz.features.crops import crops
from geomviz.features.crops.analysis import Crops
from geomviz.features.diagnose.boxes import diagnose_boxes
from geomviz.features.diagnose.boxes.diagnosis import BoxDiagnosis
from geomviz.features.diagnose.tensor import diagnose_tensor
from geomviz.features.diagnose.tensor.diagnosis import TensorDiagnosis
from geomviz.features.diagnose.tensor.examples import EXAMPLES as DUMPS
from geomviz.features.diagnose.tokens import diagnose_tokens
from geomviz.features.diagnose.tokens.diagnosis import TokenDiagnosis
from geomviz.features.layout import layout
from geomviz.features.layout.analysis import LayoutResult
from geomviz.features.pyramid import pyramid
from geomviz.features.pyramid.result import PyramidResult
from geomviz.features.window import window
from geomviz.features.window.access import AccessResult
from geomviz.features.window.convolution import ConvolutionResult
from geomviz.figures.report import R, Report
from geomviz.pixels import examples
from geomviz.pixels.decode import typed_photo
from geomviz.pixels.photo import Photo

_NO_BOXES = {"boxes": "[]"}


@dataclass(frozen=True, eq=False)
class PageView(Generic[R]):
    page: str
    link: Mapping[str, str]
    """The parameters that put the page in this state."""
    run: Callable[[], Report[R]]
    """Computes what the page then shows."""


def on_crops(image: str, model: str, **settings: Any) -> PageView[Crops]:
    link = {"model": model, **_group("model", settings)}
    return _view("crops", image, link, partial(crops, model=model, settings=settings, boxes=_boxes(image)))


def on_pyramid(image: str, with_boxes: bool = False, **settings: Any) -> PageView[PyramidResult]:
    link = _group("pyramid", settings) | ({} if with_boxes else _NO_BOXES)
    return _view("pyramid", image, link, partial(pyramid, boxes=image if with_boxes else None, **settings))


def on_boxes(image: str, **settings: Any) -> PageView[BoxesResult]:
    return _view(
        "boxes", image, _group("boxes", settings), lambda photo: boxes(image, image=photo, **settings)
    )


def on_window(image: str, **settings: Any) -> PageView[AccessResult]:
    return _view("window", image, _group("window", settings) | _NO_BOXES, partial(window, **settings))


def on_convolution(image: str, **settings: Any) -> PageView[ConvolutionResult]:
    view: PageView[Any] = on_window(image, mode="convolution", **settings)
    return view


def on_layout(image: str, shape: str, **settings: Any) -> PageView[LayoutResult]:
    link = {"layout_tensor.shape": shape, **_group("layout", settings)}
    return _view("layout", image, link, lambda photo: layout(shape, image=photo, **settings))


def on_compare(image: str, model_a: str, model_b: str) -> PageView[Comparison]:
    link = {"model_a": model_a, "model_b": model_b}
    return _view("compare", image, link, partial(compare, model_a, model_b, boxes=_boxes(image)))


def on_box_diagnosis(image: str, numbers: str, **settings: Any) -> PageView[BoxDiagnosis]:
    link = {"diagnose.numbers": numbers, **_group("diagnose_boxes", settings)}
    typed = File("typed", numbers.encode())
    return _view("diagnose", image, link, lambda photo: diagnose_boxes(typed, image=photo, **settings))


def on_token_diagnosis(image: str, model: str, got: int, **settings: Any) -> PageView[TokenDiagnosis]:
    link = {"diagnose.symptom": "tokens", "diagnose.got": str(got), "model": model}
    call = partial(diagnose_tokens, model=model, got=got, settings=settings)
    return _view("diagnose", image, link | _group("model", settings), call)


def on_tensor_diagnosis(image: str, dump: str) -> PageView[TensorDiagnosis]:
    """`dump` names one of the example dumps, which are made from the image."""
    link = {"diagnose.symptom": "tensor", "diagnose_dump.example": dump}
    return _view("diagnose", image, link, lambda photo: diagnose_tensor(DUMPS[dump][1](photo), image=photo))


def on_audit(model: str) -> PageView[AuditResult]:
    """Of the bundled photos."""
    return _view("audit", examples.DEFAULT, {"model": model}, lambda _: audit(DATASET, model=model))


def _view(
    page: str, image: str, link: Mapping[str, str], call: Callable[[Photo], Report[Any]]
) -> PageView[Any]:
    """`image` is an example, or a size with no boxes. It is never a file's name."""
    if image.startswith(examples.PREFIX):
        return PageView(page, {"image": image, **link}, lambda: call(examples.photo(image)))
    return PageView(page, {"image": image, **_NO_BOXES, **link}, lambda: call(typed_photo(image)))


def _boxes(image: str) -> str | None:
    return image if image.startswith(examples.PREFIX) else None


def _group(group: str, settings: Mapping[str, Any]) -> dict[str, str]:
    return {f"{group}.{name}": as_text(value) for name, value in settings.items()}
