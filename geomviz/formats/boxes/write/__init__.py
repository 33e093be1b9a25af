"""Annotations as files. In their own format they are the file that was read, with its changes patched in."""

from collections.abc import Callable
from typing import Literal

from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.write.coco import write_coco
from geomviz.formats.boxes.write.export import Export
from geomviz.formats.boxes.write.table import write_csv
from geomviz.formats.boxes.write.voc import write_voc
from geomviz.formats.boxes.write.yolo import write_yolo

BoxFormat = Literal["coco", "yolo", "yolo-detect", "yolo-segment", "voc", "csv"]

WRITERS: dict[BoxFormat, Callable[[Annotations], Export]] = {
    "coco": write_coco,
    "yolo": write_yolo,
    "yolo-detect": lambda annotations: write_yolo(annotations, "detect"),
    "yolo-segment": lambda annotations: write_yolo(annotations, "segment"),
    "voc": write_voc,
    "csv": write_csv,
}
