"""`gv.audit` of formats other than COCO, against what people run merely to load them.

Both sides run in this process, so neither pays for its imports.
`python -m benchmarks.audit_formats 118000 [SET]...` prints the command's time and memory for so many images,
in each of `format_sets.SETS`, and fails if one takes more memory than it may.
"""

import json
import logging
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

import geomviz as gv
from benchmarks import label_sets
from benchmarks.audit import audit_command, measured
from benchmarks.format_sets import SETS
from benchmarks.row import Row, median_seconds

Parsed = list[tuple[str, float, float, float, float]]
"""Each box's label and corners."""


def audit_yolo(images: int = 20_000, repeats: int = 3) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        folder = label_sets.write_yolo(Path(scratch), images)
        parsed = []
        for label in _ultralytics_scan(folder):
            size, centres, sides = label["shape"][::-1], label["bboxes"][:, :2], label["bboxes"][:, 2:]
            corners = np.hstack([(centres - sides / 2) * size, (centres + sides / 2) * size]).tolist()
            names = [label_sets.CLASSES[int(number)] for number in label["cls"][:, 0]]
            parsed += [(name, *box) for name, box in zip(names, corners, strict=True)]
        _check_agreement(folder, parsed)
        ours, theirs = median_seconds(
            lambda: _audit(folder), lambda: _ultralytics_scan(folder), repeats=repeats
        )
    return Row("audit-yolo", theirs / ours, 2, 4, f"{ours:.2f} s; Ultralytics {theirs:.2f} s")


def _ultralytics_scan(folder: Path) -> list[dict[str, Any]]:
    """Its own listing, scan and threads. It finds no cache, and is spared writing one."""
    from unittest.mock import patch

    with redirect_stdout(sys.stderr):  # Its logger keeps the stream that it finds, and ours is for the rows.
        from ultralytics.data.dataset import YOLODataset
    logging.getLogger("ultralytics").setLevel(logging.ERROR)
    dataset = YOLODataset.__new__(YOLODataset)  # The constructor would go on to build augmentations.
    vars(dataset).update(
        data={"names": dict(enumerate(label_sets.CLASSES))},
        prefix="",
        fraction=1.0,
        augment=False,
        single_cls=False,
        use_keypoints=False,
    )
    dataset.im_files = dataset.get_img_files(str(folder / "images/train"))
    dataset.get_label_files()
    with patch("ultralytics.data.dataset.save_dataset_cache_file"):
        return dataset.cache_labels(folder / "labels/train.cache")["labels"]


def audit_text(images: int = 20_000, repeats: int = 3) -> Row:
    times = {title: _text_times(*ways, images, repeats) for title, ways in TEXT_FORMATS.items()}
    detail = "; ".join(
        f"{title} {ours:.2f} s, loop {theirs:.2f} s" for title, (ours, theirs) in times.items()
    )
    return Row("audit-text", min(theirs / ours for ours, theirs in times.values()), 1, 2, detail)


def _text_times(
    write: Callable[[Path, int], Path], parse: Callable[[Path], Parsed], images: int, repeats: int
) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        path = write(Path(scratch), images)
        _check_agreement(path, parse(path))
        return median_seconds(lambda: _audit(path), lambda: parse(path), repeats=repeats)


def _parse_cvat(path: Path) -> Parsed:
    boxes = (box.attrib for box in ElementTree.parse(path).iter("box"))
    return [(b["label"], float(b["xtl"]), float(b["ytl"]), float(b["xbr"]), float(b["ybr"])) for b in boxes]


def _parse_label_studio(path: Path) -> Parsed:
    parsed = []
    for task in json.loads(path.read_bytes()):
        for region in task["annotations"][0]["result"]:
            box, across, down = (
                region["value"],
                region["original_width"] / 100,
                region["original_height"] / 100,
            )
            x, y = box["x"] * across, box["y"] * down
            parsed.append(
                (box["rectanglelabels"][0], x, y, x + box["width"] * across, y + box["height"] * down)
            )
    return parsed


def _parse_json_lines(path: Path) -> Parsed:
    with path.open() as lines:
        return [(record["label"], *record["xyxy"]) for record in map(json.loads, lines)]


def _parse_voc(folder: Path) -> Parsed:
    parsed = []
    for path in sorted(folder.glob("*.xml"), key=str):
        for element in ElementTree.parse(path).iter("object"):
            box = element.find("bndbox")
            corners = [float(box.findtext(tag)) for tag in ("xmin", "ymin", "xmax", "ymax")]
            parsed.append((element.findtext("name"), *corners))
    return parsed


TEXT_FORMATS = {
    "CVAT": (label_sets.write_cvat, _parse_cvat),
    "Label Studio": (label_sets.write_label_studio, _parse_label_studio),
    "JSON Lines": (label_sets.write_json_lines, _parse_json_lines),
    "VOC": (label_sets.write_voc, _parse_voc),
}


def _audit(path: Path) -> Any:
    return gv.audit(path, model="llava-next")


def _check_agreement(path: Path, parsed: Parsed) -> None:
    boxes = _audit(path).result.annotations.boxes
    if boxes.labels != [box[0] for box in parsed]:
        raise AssertionError(f"The two sides read other labels from {path.name}")
    np.testing.assert_allclose(boxes.xyxy, [box[1:] for box in parsed], atol=1e-3)


@cache
def _boxes_in(images: int) -> int:
    return sum(len(image.boxes) for image in label_sets.labelled(images))


def _memory(name: str, images: int) -> bool:
    """Whether the command keeps to twice the labels, unzipped, plus 200 MB."""
    write, read, most_images = SETS[name]
    boxes = _boxes_in(images := min(images, most_images))
    with tempfile.TemporaryDirectory() as scratch:
        command = audit_command(write(Path(scratch), images)) + ["--read", read] * bool(read)
        files = (file for file in Path(scratch).rglob("*.*") if file.suffix not in (".jpg", ".zip"))
        size = sum(file.stat().st_size for file in files) / 1e6
        taken, peak = measured(command, boxes)
    limit = 2 * size + 200
    print(f"{name}, {boxes:,} boxes in {size:,.0f} MB: {taken:.2f} s, {peak:,.0f} MB of {limit:,.0f}")
    return peak <= limit


if __name__ == "__main__":
    size, names = int(sys.argv[1]), sys.argv[2:] or list(SETS)
    if over := [name for name in names if not _memory(name, size)]:
        sys.exit(f"Over the limit: {', '.join(over)}")
