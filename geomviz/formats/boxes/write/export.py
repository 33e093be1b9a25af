"""What every writer gives, and how it says what its format cannot hold."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.core.words import count, listed
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.coco import other_fields
from geomviz.geometry.shapes import ShapeKind

DECIMALS = 6  # enough for any pixel, and drops the float dust of a subtraction

_LABEL_FILE = re.compile(r"\.(txt|xml|json)$", re.IGNORECASE)
_SHAPE_NOUNS = {
    ShapeKind.POLYGON: ("polygon", "polygons"),
    ShapeKind.ROTATED: ("box's rotation", "boxes' rotations"),
    ShapeKind.POLYLINE: ("line", "lines"),
    ShapeKind.KEYPOINTS: ("set of keypoints", "sets of keypoints"),
}
"""A lone point needs no noun: its box, which has no size, says the same."""


class Export(NamedTuple):
    labels: list[File]
    """One file, or one for each image."""
    findings: list[Finding]
    names: Sequence[File] = ()
    """The files that name YOLO's classes."""


def left_out(
    annotations: Annotations,
    title: str,
    held: Collection[ShapeKind] = (),
    others: Sequence[str] = (),
    unused_classes: bool = False,
) -> list[Finding]:
    """For a file written afresh: all that the annotations have besides boxes, labels, scores and `held`."""
    counts = np.bincount(annotations.boxes.shapes.kinds, minlength=len(ShapeKind)).tolist()
    lost = [
        count(counts[kind], *nouns)
        for kind, nouns in _SHAPE_NOUNS.items()
        if counts[kind] and kind not in held
    ]
    fields, original = list(annotations.unused), annotations.original
    if original and original.raw.reading.format == "coco":
        texts = (file.text(annotations.reading.encoding) for file in original.raw.files)
        fields += (name for text in texts for name in other_fields(text))
    if fields := [name[:40] for name in dict.fromkeys(fields)]:
        others = [*others, f"the field{'s' * (len(fields) > 1)} {listed(fields, 12)}"]
    if unused_classes and (
        unused := len(annotations.boxes.names) - len(np.unique(annotations.boxes.classes))
    ):
        lost.append(f"{count(unused, 'class', 'classes')} without boxes")
    if not (lost := [*lost, *others]):
        return []
    return [Finding(f"Left out of the saved {title}: {'; '.join(lost)}.", "warning")]


def saved_names(annotations: Annotations) -> tuple[list[str], list[Finding]]:
    """For a format that names each image's file. Where only a label file is known, its stem stands in."""
    names, original = list(annotations.image_names), annotations.original
    if names == [""] and original and original.raw.reading.format == "yolo":
        names = [original.raw.name if _LABEL_FILE.search(original.raw.name) else ""]
    paths = {at: _LABEL_FILE.sub("", name) for at, name in enumerate(names) if _LABEL_FILE.search(name)}
    if not paths:
        return names, []
    short = {at: re.split(r"[/\\]", path)[-1] for at, path in paths.items()}
    stand_ins = short if len(set(short.values())) == len(short) else paths
    shown = listed(list(stand_ins.values()), 3)
    text = f"Where the labels name no image, their own file's stem is saved in its place: {shown}."
    return [stand_ins.get(at, name) for at, name in enumerate(names)], [Finding(text, "warning")]


def require_sizes(annotations: Annotations, reason: str) -> None:
    """Refuse boxes whose image has no known size."""
    sized = annotations.image_sizes[annotations.image_of, 0] > 0
    if not sized.all():
        name = annotations.image_names[annotations.image_of[sized.argmin()]]
        image = quoted(name) if name else "the image"
        raise InputError(f"{reason}, and the size of {image} is not known. Give the image or its size.")


def stems(image_names: Sequence[str]) -> Iterator[str]:
    """A distinct relative path for each image, without suffix, that cannot lead out of its folder."""
    cleaned = (re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.sub(r"\.\w{1,5}$", "", name)) for name in image_names)
    paths = [[part for part in re.split(r"[/\\]", name) if part.strip(". ")] or ["boxes"] for name in cleaned]
    levels = zip(*(parts[:-1] for parts in paths), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    uses = {"classes": 1}
    for parts in paths:
        stem = "/".join(parts[shared:])
        while (key := stem.casefold()) in uses:
            uses[key] += 1
            stem = f"{stem}-{uses[key]}"
        uses[key] = 1
        yield stem


def text_file(name: str, lines: Sequence[str]) -> File:
    return File(name, "".join(f"{line}\n" for line in lines).encode(errors="replace"))
