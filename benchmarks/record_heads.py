"""Record upstream's heads on seeded boxes: `python -m benchmarks.record_heads [SEED] [CASES] [FILE]`.

It needs torchvision and Ultralytics. Their own assigners run, on the grids that their own backbones give.
A second file, FILE_from_images, starts from source images and torchvision's own transform, and
FILE_from_labels from label files and Ultralytics' own data set.
"""

import json
import sys
import tempfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from PIL import Image
from torchvision.models import detection
from torchvision.models.detection.image_list import ImageList
from ultralytics.data.dataset import YOLODataset
from ultralytics.utils.ops import xywh2xyxy, xyxy2xywh
from ultralytics.utils.tal import TaskAlignedAssigner, make_anchors

TORCHVISION = {
    "fcos": detection.fcos_resnet50_fpn,
    "retinanet": detection.retinanet_resnet50_fpn,
    "faster-rcnn": detection.fasterrcnn_resnet50_fpn,
}


@cache
def network(head):
    """Only its shapes matter, so the backbone runs on no data."""
    model = TORCHVISION[head](weights=None, weights_backbone=None)
    model.backbone.to("meta")
    return model


def torchvision_counts(head, boxes, size):
    model, image = network(head), torch.empty(1, 3, size[1], size[0], device="meta")
    maps = {name: torch.zeros(1, 1, *one.shape[2:]) for name, one in model.backbone(image).items()}
    if head == "faster-rcnn":
        pool = model.roi_heads.box_roi_pool
        pool.scales = pool.map_levels = None
        pool(maps, [boxes], [size[::-1]])
        return [maps[name] for name in pool.featmap_names], np.eye(4, dtype=int)[
            pool.map_levels([boxes]).tolist()
        ]
    maps = list(maps.values())
    anchors = model.anchor_generator(ImageList(image, [size[::-1]]), maps)
    each = [
        one[0, 0].numel() * n
        for one, n in zip(maps, model.anchor_generator.num_anchors_per_location(), strict=True)
    ]
    matches = SimpleNamespace(**vars(model), head=SimpleNamespace(compute_loss=lambda *given: given[-1][0]))
    matched = type(model).compute_loss(matches, [{"boxes": boxes}], None, anchors, *[each][: head == "fcos"])
    parts = matched.split(each)
    return maps, np.array([[int((part == row).sum()) for part in parts] for row in range(len(boxes))])


def yolo_counts(boxes, size):
    strides = [8, 16, 32]
    maps = [torch.zeros(1, 1, size[1] // stride, size[0] // stride) for stride in strides]
    points, scales = make_anchors(maps, strides)
    real = torch.ones(1, len(boxes), 1)
    inside = TaskAlignedAssigner(stride=strides).select_candidates_in_gts(points * scales, boxes[None], real)[
        0
    ]
    return maps, np.array([part.sum(1).tolist() for part in inside.split([m.numel() for m in maps], 1)]).T


def random_boxes(rng, size):
    """Of every scale and shape, half on whole or grid pixels, and some nearly on top of each other."""
    many = rng.integers(1, 12)
    sides = np.minimum(np.exp(rng.uniform(0.3, 7, (many, 1)) + rng.normal(0, 0.5, (many, 2))), size)
    corners = rng.uniform(0, 1, (many, 2)) * (size - sides)
    boxes = np.hstack([corners, corners + sides])
    boxes = np.vstack([boxes, boxes[:3] + rng.normal(0, 2, boxes[:3].shape) * rng.integers(0, 2)])
    unit = rng.choice([0.01, 0.01, 1, 4])
    boxes = (np.round(boxes / unit) * unit).round(2).clip(0, np.tile(size, 2))
    return boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)]


def from_an_image(rng):
    """Through the detectors' own transform too. Boxes on whole pixels tie, and some lie off the image."""
    size = np.array([(640, 480), (500, 375), (333, 517), (1920, 1080), (37, 41)][rng.integers(5)])
    beside = [[-20, -20, 50, 30], [*(size - 10), *(size + 90)], [size[0] + 1, 5, size[0] + 9, 25]]
    corners = 3 * rng.integers(0, size // 4, (12, 2))
    whole = np.hstack([corners, corners + 3 * rng.integers(1, 40, (12, 2))])
    boxes = np.vstack([random_boxes(rng, size), whole, beside, [0, 0, *size]])
    line = {"size": size.tolist(), "boxes": boxes.tolist()}
    for head in TORCHVISION:
        given = [torch.zeros(3, size[1], size[0])], [{"boxes": torch.tensor(boxes, dtype=torch.float32)}]
        images, (target,) = network(head).transform(*given)
        line[head] = torchvision_counts(head, target["boxes"], images.tensors.shape[:1:-1])[1].tolist()
    return line


def from_labels(rng):
    """Through the data set that training reads, without augmentation."""
    size = rng.integers(200, 2000, 2)
    boxes = np.sort(rng.uniform(0, size, (8, 2, 2)), axis=1).reshape(-1, 4).round(3)
    with tempfile.TemporaryDirectory() as folder:
        for name in ("images", "labels"):
            Path(folder, name).mkdir()
        Image.new("RGB", size.tolist()).save(Path(folder, "images/a.png"))
        rows = np.column_stack([np.zeros(len(boxes)), xyxy2xywh(boxes) / np.tile(size, 2)])
        np.savetxt(Path(folder, "labels/a.txt"), rows)
        item = YOLODataset(f"{folder}/images", augment=False, data={"names": {0: "a"}, "channels": 3})[0]
    counts = yolo_counts(xywh2xyxy(item["bboxes"] * 640), (640, 640))[1]
    return {"size": size.tolist(), "boxes": boxes.tolist(), "yolo": counts.tolist()}


def main(seed="0", cases="24", file="tests/vectors/heads.jsonl"):
    rng, lines = np.random.default_rng(int(seed)), []
    for _ in range(int(cases)):
        size = tuple((32 * rng.integers(2, 43, 2)).tolist())
        boxes = random_boxes(rng, np.array(size))
        line = {"size": size, "boxes": boxes.tolist()}
        given = torch.tensor(boxes, dtype=torch.float32)
        for head in ("yolo", *TORCHVISION):
            maps, counts = (
                yolo_counts(given, size) if head == "yolo" else torchvision_counts(head, given, size)
            )
            line[head] = {"grids": [one.shape[:1:-1] for one in maps], "counts": counts.tolist()}
        lines.append(json.dumps(line, separators=(",", ":")))
    Path(file).write_text("\n".join(lines) + "\n")
    for suffix, case in (("_from_images", from_an_image), ("_from_labels", from_labels)):
        lines = [json.dumps(case(rng), separators=(",", ":")) for _ in range(int(cases) // 3)]
        Path(file).with_stem(Path(file).stem + suffix).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
