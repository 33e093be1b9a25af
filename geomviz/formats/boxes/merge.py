"""Annotations of many images: put together, thinned out, and turned."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.long_arrays import blank, is_blank, stacked
from geomviz.core.texts import held
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.long_lines import LongLines
from geomviz.formats.boxes.match import upright_map
from geomviz.formats.boxes.original import Declared
from geomviz.formats.boxes.raw import Raw, indices, renumbered
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.hulls import with_hulls_of
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.shapes import Shapes, ShapeSource


def joined(raws: Sequence[Raw]) -> Raw:
    """Files that say the same of their numbers, as one. An image without a name takes its file's."""
    names = raws[0].image_names
    if raws[1:] or not all(names):
        names = held(
            name or file for raw in raws for name, file in zip(raw.image_names, raw.label_files, strict=True)
        )
    total = sum(len(raw.read_together) or 1 for raw in raws)
    if total == 1:
        return replace(raws[0], image_names=names, read_together=())
    skipped: Counter[str] = Counter()
    for raw in raws:
        skipped.update(raw.skipped)
    one_each = all(len(raw.files) == len(raw.image_names) == 1 for raw in raws)
    return Raw(
        _stacked([raw.boxes for raw in raws]),
        _renumbered_images(raws),
        names,
        np.concatenate([raw.image_sizes for raw in raws]),
        raws[0].reading,
        tuple(dict.fromkeys(finding for raw in raws for finding in raw.findings)),
        _unused(raws),
        _declared(raws),
        name=f"The set of {total:,} label files",
        outlined=np.concatenate([raw.outlined for raw in raws]),
        angles=stacked_angles([raw.angles for raw in raws], [len(raw.boxes) for raw in raws]),
        forms=max((raw.forms for raw in raws), key=len),
        skipped=skipped,
        files=tuple(file for raw in raws for file in raw.files) if one_each else (),
        like_reply=any(raw.like_reply for raw in raws),
        long_lines=_long_lines(raws),
    )


def concatenated(sets: Sequence[Annotations]) -> Annotations:
    sets = [each for each in sets if each.image_names] or sets
    if len(sets) == 1:
        return sets[0]
    return Annotations(
        _stacked([each.boxes for each in sets]),
        _renumbered_images(sets),
        held(name for each in sets for name in each.image_names),
        np.concatenate([each.image_sizes for each in sets]),
        sets[0].reading,
        tuple(dict.fromkeys(finding for each in sets for finding in each.findings)),
        _unused(sets),
        _declared(sets),
    )


def _stacked(parts: Sequence[Boxes]) -> Boxes:
    """Classes of the same name become one."""
    index: dict[str, int] = {}
    classes = np.concatenate(
        [renumbered(part.classes, indices(part.names, index)) for part in parts], dtype=np.int32
    )
    corners, unscored = (
        stacked([part.corners for part in parts]),
        all(is_blank(one.scores) for one in parts if len(one)),
    )
    scores = blank(len(classes)) if unscored else np.hstack([part.scores for part in parts])
    shapes = stacked_source([part.shape_source for part in parts], list(map(len, parts)))
    records = (np.full(len(part), -1) if part.records is None else part.records for part in parts)
    read = any(part.records is not None for part in parts)
    places = np.concatenate([*records]) if read else None
    keypoint_names = {label: names for part in parts for label, names in part.keypoint_names.items()}
    only_polygons = bool(shapes) and all(part.only_polygons for part in parts if part.shape_source)
    return Boxes(corners, classes, tuple(index), scores, shapes, places, keypoint_names, only_polygons)


def stacked_source(sources: Sequence[ShapeSource | None], totals: Sequence[int]) -> ShapeSource | None:
    """Of parts that follow each other, and have so many rows each."""
    whole = partial(_stacked_shapes, sources, np.cumsum([0, *totals]))
    return with_hulls_of(whole, sources, totals) if any(sources) else None


def _stacked_shapes(sources: Sequence[ShapeSource | None], starts: Ints, rows: Ints) -> Shapes:
    """Each part is asked for its own of the rows, and only if it has some."""
    order = np.argsort(rows, kind="stable")
    ranked = rows[order]
    cuts = np.searchsorted(ranked, starts)
    sets, firsts = [Shapes.of()], [0]
    for part in np.flatnonzero(np.diff(cuts)).tolist():
        if source := sources[part]:
            sets.append(source(ranked[cuts[part] : cuts[part + 1]] - starts[part]))
            firsts.append(cuts[part])
    shapes = Shapes.joined(sets, firsts)
    return shapes if np.array_equal(ranked, rows) else shapes.take(np.argsort(order))


def stacked_angles(columns: Sequence[Floats | None], totals: Sequence[int]) -> Floats | None:
    """Of parts that have so many rows each. NaN stands for those of a part that has none."""
    if all(column is None for column in columns):
        return None
    return np.hstack(
        [np.full(n, np.nan) if own is None else own for own, n in zip(columns, totals, strict=True)]
    )


def _long_lines(raws: Sequence[Raw]) -> LongLines | None:
    if all(raw.long_lines is None for raw in raws):
        return None
    return LongLines.joined([raw.long_lines or LongLines.none(len(raw.boxes)) for raw in raws])


def _declared(parts: Sequence[Annotations]) -> Declared:
    """What those that declare anything agree on. If they differ, a class id means nothing in the whole."""
    nothing = Declared()
    first, *others = [part.declared for part in parts if part.declared != nothing] or [nothing]
    return first if all(other == first for other in others) else nothing


def _unused(parts: Sequence[Annotations]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for part in parts for name in part.unused))


def _renumbered_images(parts: Sequence[Annotations]) -> Ints:
    starts = np.cumsum([0, *(len(part.image_names) for part in parts[:-1])]).tolist()
    return np.concatenate(
        [part.image_of + start for part, start in zip(parts, starts, strict=True)], dtype=np.int32
    )


def only_images(raw: Raw, kept: Bools) -> Raw:
    """Without the other images, which must have no boxes."""
    if kept.all():
        return raw
    return replace(
        raw,
        image_of=renumbered(raw.image_of, np.cumsum(kept) - 1),
        image_names=held(compress(raw.image_names, kept)),
        image_sizes=raw.image_sizes[kept],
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
    boxes = annotations.boxes.mapped(mapping, annotations.image_of)
    return replace(annotations, boxes=boxes, image_sizes=sizes)
