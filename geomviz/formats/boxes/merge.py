"""Annotations of many images: put together, thinned out, and turned."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from geomviz.core.arrays import Bools, Ints
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.match import upright_map
from geomviz.formats.boxes.raw import Raw, indices
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.mapping import PointMap


def joined(raws: Sequence[Raw]) -> Raw:
    """Files that say the same of their numbers, as one. An image without a name takes its file's."""
    names = tuple(name or raw.name for raw in raws for name in raw.image_names)
    if len(raws) == 1:
        return replace(raws[0], image_names=names)
    skipped: Counter[str] = Counter()
    for raw in raws:
        skipped.update(raw.skipped)
    return Raw(
        _stacked([raw.boxes for raw in raws]),
        _renumbered_images(raws),
        names,
        np.concatenate([raw.image_sizes for raw in raws]),
        raws[0].reading,
        tuple(dict.fromkeys(finding for raw in raws for finding in raw.findings)),
        name=f"The set of {len(raws):,} label files",
        outlined=np.concatenate([raw.outlined for raw in raws]),
        forms=max((raw.forms for raw in raws), key=len),
        skipped=skipped,
    )


def concatenated(sets: Sequence[Annotations]) -> Annotations:
    sets = [each for each in sets if each.image_names] or sets
    if len(sets) == 1:
        return sets[0]
    return Annotations(
        _stacked([each.boxes for each in sets]),
        _renumbered_images(sets),
        tuple(name for each in sets for name in each.image_names),
        np.concatenate([each.image_sizes for each in sets]),
        sets[0].reading,
        tuple(dict.fromkeys(finding for each in sets for finding in each.findings)),
    )


def _stacked(parts: Sequence[Boxes]) -> Boxes:
    """Classes of the same name become one."""
    index: dict[str, int] = {}
    classes = np.concatenate([indices(part.names, index)[part.classes] for part in parts])
    xyxy, scores = np.vstack([part.xyxy for part in parts]), np.hstack([part.scores for part in parts])
    return Boxes(xyxy, classes, tuple(index), scores)


def _renumbered_images(parts: Sequence[Annotations]) -> Ints:
    starts = np.cumsum([0, *(len(part.image_names) for part in parts[:-1])])
    return np.concatenate([part.image_of + start for part, start in zip(parts, starts, strict=True)])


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
