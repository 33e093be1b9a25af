"""Ultralytics' letterbox, and the centre crop of its classifiers."""

from collections.abc import Iterator
from dataclasses import dataclass

from geomviz.core.result import Finding
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import Rule, length
from geomviz.geometry.rules.edges import ShortestEdge
from geomviz.geometry.rules.resizes import Fit, Stretch
from geomviz.geometry.rules.windows import CentreCrop, Pad
from geomviz.pixels.output import Output
from geomviz.recipes.config import Family
from geomviz.recipes.families.common import width_height


@dataclass(frozen=True)
class _Sized(Family):
    imgsz: int | tuple[int, int] = length(640, "A square's side, or height and width.")


@dataclass(frozen=True)
class UltralyticsClassify(_Sized):
    def rules(self) -> list[Rule]:
        width, height = width_height("imgsz", self.imgsz)
        resize = ShortestEdge(width) if width == height else Stretch(width, height)
        return [resize, CentreCrop(width, height, "torchvision")]

    def output(self) -> Output:
        return Output("pillow-bilinear", loader="ultralytics")


@dataclass(frozen=True)
class Ultralytics(_Sized):
    auto: bool = setting(False, "Pad only to the stride, as prediction with a .pt or dynamic model does.")
    stride: int = length(32, "The model's largest stride.", advanced=True)
    scaleup: bool = setting(True, "Enlarge a smaller image.", advanced=True)
    center: bool = setting(True, "Pad both sides, and not only right and below.", advanced=True)
    scale_fill: bool = setting(False, "Stretch to imgsz, with no padding.", advanced=True)
    padding_value: int = setting(114, "The grey of the padding.", low=0, high=255, advanced=True)

    def rules(self) -> list[Rule]:
        width, height = width_height("imgsz", self.imgsz)
        if self.scale_fill and not self.auto:
            return [Stretch(width, height)]
        grey = (self.padding_value,) * 3
        return [
            Fit(width, height, enlarge=self.scaleup),
            Pad(width, height, self.stride if self.auto else None, centre=self.center, colour=grey),
        ]

    def output(self) -> Output:
        return Output("opencv-linear", loader="ultralytics")

    def findings(self) -> Iterator[Finding]:
        if self.scale_fill and self.auto:
            yield Finding("scale_fill has no effect while auto is on.", "warning")
