"""Detection heads: which cells or anchors of which levels answer for a box while a detector is trained."""

from collections.abc import Mapping
from typing import Literal

from geomviz.geometry.heads.fcos import Fcos
from geomviz.geometry.heads.head import Head
from geomviz.geometry.heads.retinanet import RetinaNet
from geomviz.geometry.heads.roi import RoiLevels
from geomviz.geometry.heads.yolo import Yolo

HeadName = Literal["yolo", "fcos", "retinanet", "faster-rcnn"]
HEADS: Mapping[HeadName, Head] = {
    "yolo": Yolo(),
    "fcos": Fcos(),
    "retinanet": RetinaNet(),
    "faster-rcnn": RoiLevels(),
}
