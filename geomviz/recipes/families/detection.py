"""`GeneralizedRCNNTransform`, which torchvision's detectors hold inside the model."""

from dataclasses import dataclass

from geomviz.geometry.rules.draft import Rule, length
from geomviz.geometry.rules.edges import BoundedEdges
from geomviz.geometry.rules.windows import PadToBatch, PadToMultiple
from geomviz.pixels.output import Output
from geomviz.recipes.config import Family
from geomviz.recipes.families import common
from geomviz.recipes.families.common import PerChannel, channels


@dataclass(frozen=True)
class GeneralizedRCNN(Family):
    min_size: int = length(800, "Length of the short side.")
    max_size: int = length(1333, "Limit of the long side.")
    size_divisible: int = length(32, "Each side is padded to a multiple of this.", advanced=True)
    image_mean: PerChannel = common.mean_setting(common.IMAGENET_MEAN)
    image_std: PerChannel = common.std_setting(common.IMAGENET_STD)

    def rules(self) -> list[Rule]:
        return [
            BoundedEdges(self.min_size, self.max_size, "mmcv", "down"),
            PadToBatch(zero=True),
            PadToMultiple(self.size_divisible, zero=True),
        ]

    def output(self) -> Output:
        mean, std = channels(self.image_mean), channels(self.image_std)
        return Output("float-linear", mean=mean, std=std, loader="pillow")
