"""Boxes written as COCO, YOLO, VOC or CSV, in the order given, with their labels and scores."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import takewhile
from typing import Literal

import msgspec
import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File
from geomviz.core.words import number
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.decide import could_be_fractions
from geomviz.formats.table import to_csv
from geomviz.geometry.boxes import sides

BoxFormat = Literal["coco", "yolo", "voc", "csv"]
CLASS_NAMES_FILE = "classes.txt"

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_DECIMALS = 6  # enough for any pixel, and drops the float dust of a subtraction
_LARGEST_CLASS_NUMBER = 99_999
_VOC_SIZE = "  <size><width>{}</width><height>{}</height><depth>3</depth></size>"
_VOC_OBJECT = """  <object>
    <name>{}</name><difficult>0</difficult>{}
    <bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>
  </object>"""


def box_files(annotations: Annotations, format: BoxFormat) -> list[File]:
    """One file for COCO and CSV. One for each image for VOC, and for YOLO, whose class names come last."""
    return list(WRITERS[format](annotations))


def require_sizes(annotations: Annotations, reason: str) -> None:
    """Refuse boxes whose image has no known size."""
    sized = annotations.image_sizes[annotations.image_of, 0] > 0
    if not sized.all():
        name = annotations.image_names[annotations.image_of[sized.argmin()]]
        image = quoted(name) if name else "the image"
        raise InputError(f"{reason}, and the size of {image} is not known. Give the image or its size.")


def _coco(annotations: Annotations) -> Iterator[File]:
    boxes, names = annotations.boxes, annotations.image_names
    image_ids = _own_numbers(names) or range(1, len(names) + 1)
    category_ids = _own_numbers(boxes.names) or range(1, len(boxes.names) + 1)
    images = [
        {"id": image_id, "file_name": name} | ({"width": width, "height": height} if width else {})
        for image_id, name, (width, height) in zip(
            image_ids, names, annotations.image_sizes.tolist(), strict=True
        )
    ]
    xywh = np.hstack([boxes.xyxy[:, :2], sides(boxes.xyxy)]).round(_DECIMALS)
    records = [
        {"id": n, "image_id": image_ids[image], "category_id": category_ids[category], "bbox": bbox}
        | {"area": round(abs(bbox[2] * bbox[3]), _DECIMALS), "iscrowd": 0}
        | ({} if score is None else {"score": score})
        for n, (image, category, bbox, score) in enumerate(_rows(annotations, xywh), 1)
    ]
    categories = [{"id": n, "name": name} for n, name in zip(category_ids, boxes.names, strict=True)]
    document = {"info": {}, "images": images, "annotations": records, "categories": categories}
    yield File("boxes.json", msgspec.json.encode(document))


def _yolo(annotations: Annotations) -> Iterator[File]:
    require_sizes(annotations, "YOLO numbers are normalised to 0–1")
    xyxy, names = annotations.boxes.xyxy, annotations.boxes.names
    sizes = annotations.image_sizes[annotations.image_of]
    fractions = np.hstack([(xyxy[:, :2] + xyxy[:, 2:]) / 2 / sizes, sides(xyxy) / sizes])
    own = _own_numbers(names)
    if own and max(own) <= _LARGEST_CLASS_NUMBER:
        class_ids, names = own, tuple(map(str, range(max(own) + 1)))
    else:
        class_ids = list(range(len(names)))
    lines: list[list[str]] = [[] for _ in annotations.image_names]
    for image, category, values, score in _rows(annotations, fractions):
        line = f"{class_ids[category]} {' '.join(number(value, 10) for value in values)}"
        lines[image].append(line if score is None else f"{line} {score}")
    for stem, own_lines in zip(_stems(annotations.image_names), lines, strict=True):
        yield _text_file(f"{stem}.txt", own_lines)
    yield _text_file(CLASS_NAMES_FILE, [" ".join(name.splitlines()) or "object" for name in names])


def _voc(annotations: Annotations) -> Iterator[File]:
    labels = [_xml_text(name) for name in annotations.boxes.names]
    objects: list[list[str]] = [[] for _ in annotations.image_names]
    for image, category, corners, score in _rows(annotations, annotations.boxes.xyxy):
        scored = "" if score is None else f"<score>{score}</score>"
        edges = (number(value, _DECIMALS) for value in corners)
        objects[image].append(_VOC_OBJECT.format(labels[category], scored, *edges))
    images = zip(annotations.image_names, annotations.image_sizes.tolist(), objects, strict=True)
    for stem, (name, size, own) in zip(_stems(annotations.image_names), images, strict=True):
        head = [f"  <filename>{_xml_text(name)}</filename>", *([_VOC_SIZE.format(*size)] if size[0] else [])]
        yield _text_file(f"{stem}.xml", ["<annotation>", *head, *own, "</annotation>"])


def _csv(annotations: Annotations) -> Iterator[File]:
    boxes, sizes = annotations.boxes, annotations.image_sizes[annotations.image_of]
    corners = boxes.xyxy.round(_DECIMALS)
    unit = " (px)" if could_be_fractions(corners) else ""
    columns = {
        "image": [annotations.image_names[image] for image in annotations.image_of.tolist()],
        "width": [width or None for width in sizes[:, 0].tolist()],
        "height": [height or None for height in sizes[:, 1].tolist()],
        "label": boxes.labels,
        **{name + unit: column for name, column in zip(_CORNERS, corners.T, strict=True)},
    }
    yield File(
        "boxes.csv", to_csv(columns if np.isnan(boxes.scores).all() else columns | {"score": boxes.scores})
    )


WRITERS: dict[BoxFormat, Callable[[Annotations], Iterator[File]]] = {
    "coco": _coco,
    "yolo": _yolo,
    "voc": _voc,
    "csv": _csv,
}


def _rows(annotations: Annotations, numbers: Floats) -> Iterator[tuple[int, int, list[float], float | None]]:
    """Each box's image, class, four numbers and score."""
    boxes = annotations.boxes
    scores = [None if math.isnan(score) else score for score in boxes.scores.tolist()]
    return zip(annotations.image_of.tolist(), boxes.classes.tolist(), numbers.tolist(), scores, strict=True)


def _own_numbers(names: Sequence[str]) -> list[int] | None:
    """Names that are all plain numbers are ids from the file that was read, and stay so."""
    plain = all(re.fullmatch(r"0|[1-9][0-9]{0,14}", name) for name in names)
    return [int(name) for name in names] if plain and len(set(names)) == len(names) else None


def _stems(image_names: Sequence[str]) -> Iterator[str]:
    """A distinct relative path for each image, without suffix, that cannot lead out of its folder."""
    cleaned = (re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.sub(r"\.\w{1,5}$", "", name)) for name in image_names)
    paths = [[part for part in re.split(r"[/\\]", name) if part.strip(". ")] or ["boxes"] for name in cleaned]
    levels = zip(*(parts[:-1] for parts in paths), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    uses = {CLASS_NAMES_FILE.removesuffix(".txt"): 1}
    for parts in paths:
        stem = "/".join(parts[shared:])
        while (key := stem.casefold()) in uses:
            uses[key] += 1
            stem = f"{stem}-{uses[key]}"
        uses[key] = 1
        yield stem


def _text_file(name: str, lines: Sequence[str]) -> File:
    return File(name, "".join(f"{line}\n" for line in lines).encode(errors="replace"))


def _xml_text(text: str) -> str:
    """Escaped, and without the control characters that XML has no way to hold."""
    return escape(re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "\ufffd", text), quote=False)
