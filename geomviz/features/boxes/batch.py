"""Paddle's im_info and LoD offsets: as people paste them, and the batch that they make of the boxes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.errors import InputError
from geomviz.core.words import count
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.raw import declared_sizes
from geomviz.geometry import clipping

ImInfo = Sequence[int | float | tuple[float, float, float]]

_ROW = re.compile(r"[\[{]([^\[\]{}]*)[\]}]")
_AROUND_ROWS = re.compile(r"shape=\[[\d, ]*\]")


def as_printed(value: Any) -> Any:
    """The rows of an array as numpy, Paddle or torch print it; one row by itself. Other values stay."""
    if isinstance(value, str) and (rows := _ROW.findall(text := _AROUND_ROWS.sub("", value))):
        if re.search(r"(?<![\w:])\d|\.\.\.", _ROW.sub("", text)):  # some numbers are in no row
            return value
        try:
            value = [[float(cell) for cell in row.replace(",", " ").split()] for row in rows]
        except ValueError:
            return value
    return value[0] if isinstance(value, list) and len(value) == 1 and _is_row(value[0]) else value


def one_level(value: Any) -> Any:
    """Paddle keeps LoD offsets as a list of levels."""
    if isinstance(value := as_printed(value), list) and value and all(map(_is_row, value)):
        clipping.check_one_level(value)
    return value


def _is_row(value: object) -> bool:
    return isinstance(value, list | tuple)


def whole_rows(name: str, im_info: ImInfo) -> None:
    if extra := sum(map(np.size, im_info)) % 3:
        raise InputError(
            f"{name} ends in a row of {count(extra, 'number')}. "
            "Give three for each image: height, width, scale."
        )


def im_info_rows(im_info: ImInfo) -> Floats:
    return np.hstack([(), *im_info]).reshape(-1, 3)


def batched(given: Annotations, lod: Sequence[int], im_info: ImInfo, dtype: str) -> Annotations:
    """The boxes shared out by the offsets. An image whose size is not known has the one in im_info."""
    images, rows = len(lod) - 1, im_info_rows(im_info)
    image_of = clipping.images_of(lod, len(given.boxes), len(rows) if len(rows) > 1 else images)
    if images != len(given.image_names) or (image_of != given.image_of).any():
        given = _regrouped(given, image_of, images, keeps_size=not len(rows))
    names = tuple(name or f"image {n + 1}" for n, name in enumerate(given.image_names))
    given = replace(given, image_names=names)
    if not len(rows):
        return given
    described = declared_sizes(clipping.paddle_limits(rows[:images], dtype) + 1)
    return replace(given, image_sizes=np.where(given.image_sizes > 0, given.image_sizes, described))


def _regrouped(given: Annotations, image_of: Ints, images: int, keeps_size: bool) -> Annotations:
    """An image of the batch that has just the boxes of one of the file's is that image."""
    names, sizes = [""] * images, np.zeros((images, 2), dtype=np.int64)
    if len(given.image_names) == 1:
        sizes += given.image_sizes * keeps_size
    else:
        pairs = np.unique(np.column_stack([image_of, given.image_of]), axis=0)
        alone = [np.bincount(column)[column] == 1 for column in pairs.T]
        for image, own in pairs[alone[0] & alone[1]].tolist():
            names[image], sizes[image] = given.image_names[own], given.image_sizes[own]
    return replace(given, image_of=image_of, image_names=tuple(names), image_sizes=sizes)


def im_info_of(given: Annotations, im_info: ImInfo, has_lod: bool) -> Floats:
    """A row for each image: the one given, or else its own size at scale 1, or else NaN."""
    rows, images = im_info_rows(im_info), len(given.image_names)
    if not len(rows):
        own = np.hstack([given.image_sizes[:, ::-1], np.ones((images, 1))])
        return np.where(given.image_sizes[:, :1] > 0, own, np.nan)
    if len(rows) not in (1, images) and not has_lod:
        raise InputError(
            f"im_info has {len(rows):,} rows, and the boxes belong to {count(images, 'image')}. "
            "Give one row, one for each image, or LoD offsets that make a batch."
        )
    return np.broadcast_to(rows[:images], (images, 3))
