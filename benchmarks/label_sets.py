"""One seeded data set, written in each format as that format's own tool writes it."""

import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.pixels import examples

BOXES_PER_IMAGE = 7.3  # as in COCO's training set
CLASSES = [f"class {number}" for number in range(80)]
_WHEN = "2024-05-06T07:08:09.101112Z"


class Labelled(NamedTuple):
    name: str
    width: int
    height: int
    boxes: list[tuple[int, int, int, int, int]]
    """A class, then corners in whole pixels."""


def labelled(images: int) -> Iterator[Labelled]:
    random = np.random.default_rng(0)
    for number in range(images):
        size = random.permutation([640, 10 * random.integers(30, 65)])
        total = 1 + random.poisson(BOXES_PER_IMAGE - 1)
        extents = 1 + random.uniform(0.05, 0.9, (total, 1)) ** 2 * random.uniform(0.5, 1, (total, 2)) * size
        corners = random.random((total, 2)) * (size - extents)
        rows = np.column_stack([random.integers(len(CLASSES), size=total), corners, corners + extents])
        yield Labelled(f"{number:012}.jpg", *size.tolist(), list(map(tuple, rows.astype(int).tolist())))


def _ring(box: Floats, points: int, random: np.random.Generator) -> Floats:
    """Around the box's centre, and within the box."""
    turns = 2 * np.pi * (np.arange(points) + random.random()) / points
    reach = random.uniform(0.35, 0.5, (points, 1)) * box[2:]
    return (box[:2] + reach * np.column_stack([np.cos(turns), np.sin(turns)])).ravel()


def _oriented(box: Floats, random: np.random.Generator) -> Floats:
    """Four corners, one on each side of the box."""
    along = random.uniform(-0.5, 0.5)
    return (box[:2] + box[2:] * [(along, -0.5), (0.5, along), (-along, 0.5), (-0.5, -along)]).ravel()


def _pose(box: Floats, random: np.random.Generator) -> Floats:
    """COCO's 17 keypoints, of which a third are not labelled."""
    flags = random.integers(3, size=(17, 1))
    xy = box[:2] + box[2:] * random.uniform(-0.5, 0.5, (17, 2))
    return np.append(box, np.hstack([xy * (flags > 0), flags]))


YOLO_LINES: dict[str, Callable[[Floats, np.random.Generator], Floats]] = {
    "boxes": lambda box, _: box,
    "oriented boxes": _oriented,
    "poses": _pose,
    "polygons of 5 points": lambda box, random: _ring(box, 5, random),
    "polygons of 20 to 40 points": lambda box, random: _ring(box, int(random.integers(20, 41)), random),
}
"""What a line has after its class, given its box's centre and size."""


def write_yolo(folder: Path, images: int, kind: str = "boxes", ending: str = "") -> Path:
    """`kind` is one of `YOLO_LINES`. `ending` follows on each line, and may hold {score} and {track}."""
    photo, jpegs, random = examples.photo("coffee").image(), {}, np.random.default_rng(1)
    for role in ("images", "labels"):
        (folder / role / "train").mkdir(parents=True)
    (folder / "data.yaml").write_text(f"train: images/train\nval: images/train\nnames: {CLASSES}\n")
    for name, w, h, boxes in labelled(images):
        if (w, h) not in jpegs:
            photo.resize((w, h)).save(stream := io.BytesIO(), "JPEG", quality=40)
            jpegs[w, h] = stream.getvalue()
        (folder / "images/train" / name).write_bytes(jpegs[w, h])
        with (folder / "labels/train" / name).with_suffix(".txt").open("w") as stream:
            for track, (c, x1, y1, x2, y2) in enumerate(boxes, 1):
                box = np.array([(x1 + x2) / 2 / w, (y1 + y2) / 2 / h, (x2 - x1) / w, (y2 - y1) / h])
                numbers = YOLO_LINES[kind](box, random).tolist()
                end = ending.format(score=f"{random.uniform(0.25, 1):.6f}", track=track)
                stream.write(f"{c}{' %.6f' * len(numbers) % tuple(numbers)}{end}\n")
    return folder


def write_voc(folder: Path, images: int) -> Path:
    (folder := folder / "voc").mkdir()
    for name, width, height, boxes in labelled(images):
        objects = "".join(
            f"\t<object>\n\t\t<name>{CLASSES[c]}</name>\n\t\t<pose>Unspecified</pose>\n"
            "\t\t<truncated>0</truncated>\n\t\t<difficult>0</difficult>\n\t\t<bndbox>\n"
            f"\t\t\t<xmin>{x1}</xmin>\n\t\t\t<ymin>{y1}</ymin>\n\t\t\t<xmax>{x2}</xmax>\n"
            f"\t\t\t<ymax>{y2}</ymax>\n\t\t</bndbox>\n\t</object>\n"
            for c, x1, y1, x2, y2 in boxes
        )
        (folder / name).with_suffix(".xml").write_text(
            f"<annotation>\n\t<folder>images</folder>\n\t<filename>{name}</filename>\n"
            f"\t<path>images/{name}</path>\n\t<source>\n\t\t<database>Unknown</database>\n\t</source>\n"
            f"\t<size>\n\t\t<width>{width}</width>\n\t\t<height>{height}</height>\n\t\t<depth>3</depth>\n"
            f"\t</size>\n\t<segmented>0</segmented>\n{objects}</annotation>\n"
        )
    return folder


def write_cvat(folder: Path, images: int) -> Path:
    labels = "".join(f"<label><name>{name}</name></label>" for name in CLASSES)
    with (path := folder / "annotations.xml").open("w") as stream:
        stream.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n')
        stream.write(f"  <meta><task><labels>{labels}</labels></task></meta>\n")
        for number, (name, width, height, boxes) in enumerate(labelled(images)):
            stream.write(f'  <image id="{number}" name="{name}" width="{width}" height="{height}">\n')
            stream.writelines(
                f'    <box label="{CLASSES[c]}" source="manual" occluded="0" xtl="{x1:.2f}" ytl="{y1:.2f}" '
                f'xbr="{x2:.2f}" ybr="{y2:.2f}" z_order="0">\n    </box>\n'
                for c, x1, y1, x2, y2 in boxes
            )
            stream.write("  </image>\n")
        stream.write("</annotations>\n")
    return path


def write_label_studio(folder: Path, images: int) -> Path:
    with (path := folder / "export.json").open("w") as stream:
        for number, (name, w, h, boxes) in enumerate(labelled(images)):
            result = [
                {"original_width": w, "original_height": h, "image_rotation": 0}
                | {
                    "value": {"x": 100 * x1 / w, "y": 100 * y1 / h}
                    | {"width": 100 * (x2 - x1) / w, "height": 100 * (y2 - y1) / h}
                    | {"rotation": 0, "rectanglelabels": [CLASSES[c]]}
                }
                | {"id": f"{number:07}{place:03}", "from_name": "label", "to_name": "image"}
                | {"type": "rectanglelabels", "origin": "manual"}
                for place, (c, x1, y1, x2, y2) in enumerate(boxes)
            ]
            made = {"id": number, "result": result, "was_cancelled": False, "created_at": _WHEN}
            task = {"id": number, "annotations": [made], "predictions": [], "data": {"image": f"/d/{name}"}}
            stream.write(("," if number else "[") + json.dumps(task, separators=(",", ":")))
        stream.write("]")
    return path


def write_csv(folder: Path, images: int) -> Path:
    with (path := folder / "boxes.csv").open("w") as stream:
        stream.write("filename,width,height,class,xmin,ymin,xmax,ymax\n")
        for name, width, height, boxes in labelled(images):
            for c, x1, y1, x2, y2 in boxes:
                stream.write(f"{name},{width},{height},{CLASSES[c]},{x1},{y1},{x2},{y2}\n")
    return path


def write_json_lines(folder: Path, images: int) -> Path:
    """A line for each box."""
    with (path := folder / "boxes.jsonl").open("w") as stream:
        for name, width, height, boxes in labelled(images):
            for c, *xyxy in boxes:
                record = {"image": name, "width": width, "height": height, "label": CLASSES[c]}
                stream.write(json.dumps(record | {"xyxy": list(map(float, xyxy))}) + "\n")
    return path
