"""Annotations of many images: put together, thinned out, and turned."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from geomviz.core.arrays import Bools
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.match import upright_map
from geomviz.formats.boxes.raw import indices
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.mapping import PointMap


def concatenated(sets: Sequence[Annotations]) -> Annotations:
    """One after another. Classes of the same name become one."""
    sets = [each for each in sets if each.image_names] or sets
    if len(sets) == 1:
        return sets[0]
    index: dict[str, int] = {}
    classes = np.concatenate([indices(each.boxes.names, index)[each.boxes.classes] for each in sets])
    xyxy = np.concatenate([each.boxes.xyxy for each in sets])
    starts = np.cumsum([0, *(len(each.image_names) for each in sets[:-1])])
    return Annotations(
        Boxes(xyxy, classes, tuple(index), np.concatenate([each.boxes.scores for each in sets])),
        np.concatenate([each.image_of + start for each, start in zip(sets, starts, strict=True)]),
        tuple(name for each in sets for name in each.image_names),
        np.concatenate([each.image_sizes for each in sets]),
        sets[0].reading,
        tuple(dict.fromkeys(finding for each in sets for finding in each.findings)),
    )


def only_images(annotations: Annotations, kept: Bools) -> Annotations:
    """Without the other images, which must have no boxes."""
    return replace(
        annotations,
        image_of=(np.cumsum(kept) - 1)[annotations.image_of],
        image_names=tuple(compress(annotations.image_names, kept.tolist())),
        image_sizes=annotations.image_sizes[kept],
    )


def turned_upright(annotations: Annotations, orientations: Mapping[int, int]) -> Annotations:
    """With these images, and their boxes, taken through an EXIF orientation that exchanges the axes."""
    if not orientations:
        return annotations
    sizes = annotations.image_sizes.copy()
    scale, offset = np.ones(sizes.shape), np.zeros(sizes.shape)
    for image, orientation in orientations.items():
        height, width = sizes[image].tolist()
        turn = upright_map(orientation, (width, height))
        sizes[image], scale[image], offset[image] = (width, height), turn.scale[0], turn.offset[0]
    mapping = PointMap(scale, offset, np.isin(np.arange(len(sizes)), list(orientations)))
    xyxy = mapping.take(annotations.image_of).boxes(annotations.boxes.xyxy)
    return replace(annotations, boxes=annotations.boxes.moved_to(xyxy), image_sizes=sizes)
