"""The ground truth, as one rough box or a file, and which of its images are those of the numbers."""

import re
from dataclasses import dataclass, replace
from typing import Annotated, TypeAlias

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.errors import InputError, quoted, spelt
from geomviz.core.result import Finding
from geomviz.core.settings import Option, Setting, point_or_box
from geomviz.core.signature import Input, Pairs
from geomviz.core.words import listed
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.match import boxes_on, entry_for, find_entry, stem
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading, Undecided
from geomviz.formats.boxes.resolve import resolve
from geomviz.formats.boxes.written import raw_numbers
from geomviz.formats.inputs import BoxesLike, as_box_file, described
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.rectangles import ordered
from geomviz.pixels.photo import Photo

TruthLike: TypeAlias = Annotated[BoxesLike, Input("boxes", "BOX_OR_FILE")]
ROUGH = Setting.of(
    "truth",
    tuple[float, ...] | None,
    None,
    "Roughly where the box belongs, in the image's pixels: x1,y1,x2,y2, or a point x,y.",
    Option(label="Ground truth", check=point_or_box),
)


class UndecidedTruth(Undecided):
    """A question about the truth's file, and not about the numbers."""

    def __init__(self, doubt: Undecided) -> None:
        super().__init__(doubt.question, doubt.choice, doubt.options)
        asked = spelt("read", key=doubt.choice), spelt("truth_read", key=doubt.choice)
        self.args = (str(self).replace(*asked),)


@dataclass(frozen=True, eq=False)
class Case:
    """The images of the numbers, and what is known to be true of them."""

    photo: Photo
    shown: int
    """The entry of the numbers that `photo` is."""
    sizes: Floats
    """For each entry of the numbers."""
    truth: Boxes
    """In pixels."""
    truth_of: Ints
    """For each box of the truth, its entry of the numbers."""
    name: str = ""
    """Of the truth's file. Without one, the truth belongs to a box that the user names."""
    findings: tuple[Finding, ...] = ()


def case_of(raw: Raw, reading: Reading, photo: Photo | None, truth: TruthLike, read: Pairs) -> Case:
    if truth is not None and not _is_rough(truth):
        try:
            return _with_file(raw, reading, photo, described(truth, read=read))
        except Undecided as doubt:
            raise (
                doubt if doubt.question.startswith(f"{raw.name} covers") else UndecidedTruth(doubt)
            ) from None
    if photo is None:
        raise _no_size(raw.name)
    shown, rough = entry_for(raw, photo, reading), ROUGH.parse(truth)
    boxes = Boxes.of(ordered(np.resize(rough, 4)) if rough else ())
    return Case(
        photo, shown, np.tile(photo.size, (len(raw.image_names), 1)), boxes, np.full(len(boxes), shown)
    )


def _is_rough(truth: object) -> bool:
    """Whether it is one flat row of numbers."""
    if isinstance(truth, str):
        row = truth.strip().removeprefix("[").removeprefix("(").rstrip("])")
        return row.lower() in ("none", "null") or not row.strip("0123456789.,;+-ex× ")
    if isinstance(truth, list | tuple):
        return all(isinstance(item, int | float | np.number | str) for item in truth)
    return getattr(truth, "ndim", None) == 1


def _no_size(name: str) -> InputError:
    return InputError(
        f"The size of the image of {name} is not known. Give it as {spelt('image', '640x480')}."
    )


def _with_file(raw: Raw, reading: Reading, photo: Photo | None, truth: BoxesLike) -> Case:
    file = as_box_file(truth)
    try:
        known = raw_numbers(file)
    except Undecided:
        raise
    except InputError as error:
        text = re.sub(r"(?<=--)read\b", "truth-read", re.sub(r"\bread(?==\{)", "truth_read", str(error)))
        raise InputError(f"The ground truth cannot be read. {text}") from error
    known = replace(known, name="The ground truth") if known.name.startswith("The ") else known
    names = {
        key: n for keys in (map(stem, raw.image_names), raw.image_ids) for n, key in enumerate(keys) if key
    }
    ids = known.image_ids or ("",) * len(known.image_names)
    entries = np.array(
        [names.get(stem(a), names.get(b, -1)) for a, b in zip(known.image_names, ids, strict=True)]
    )
    if photo and min(len(raw.image_names), len(known.image_names)) == 1:
        shared = np.flatnonzero(entries >= 0)
        if len(shared) == 1 and not reading.entry:
            shown, chosen = int(entries[shared[0]]), replace(file.reading, entry=known.image_names[shared[0]])
        else:
            shown, chosen = entry_for(raw, photo, reading), file.reading
        read = boxes_on(known, photo, chosen, file.recipe())
        return _case(
            photo, shown, np.tile(photo.size, (len(raw.image_names), 1)), read, np.array([shown]), known.name
        )

    entries = np.zeros(1, np.int64) if len(entries) == len(raw.image_names) == 1 else entries
    if (entries < 0).all():
        theirs, ours = (listed([*map(quoted, one.image_names[:3])], 3) for one in (known, raw))
        raise InputError(
            f"{known.name} has the images {theirs}, and {raw.name} has {ours}. Give them the same names."
        )
    declared = np.where((entries >= 0)[:, None], raw.image_sizes[entries], 0)
    own = np.where(known.image_sizes > 0, known.image_sizes, photo.size if photo else declared)
    if not own[entries >= 0].all():
        raise _no_size(known.name)
    read = resolve(known, file.reading, sizes=np.maximum(own, 1), model=file.recipe())
    sizes = np.zeros_like(raw.image_sizes)
    sizes[entries[entries >= 0]] = own[entries >= 0]
    both = np.intersect1d(entries[read.image_of], raw.image_of)
    named = photo and find_entry(raw, photo, reading)
    if photo and named is None and (theirs_named := find_entry(known, photo)) is not None:
        named = int(entries[theirs_named])
    if photo and isinstance(named, int) and named >= 0:
        sizes[named] = photo.size
        return _case(photo, named, sizes, read, entries, known.name)
    same_size = [entry for entry in both if photo and (sizes[entry] == photo.size).all()]
    shown = int([*same_size, *both, entries.max()][0])
    return _case(Photo.of_size(*sizes[shown].tolist()), shown, sizes, read, entries, known.name)


def _case(photo: Photo, shown: int, sizes: Ints, read: Annotations, entries: Ints, name: str) -> Case:
    of = entries[read.image_of]
    boxes = read.boxes.take(of >= 0)
    if not len(boxes):
        raise InputError(
            f"{name} has no boxes for the image of the numbers. Give ground truth that has some."
        )
    return Case(
        photo,
        shown,
        sizes.astype(np.float64),
        boxes.moved_to(ordered(boxes.xyxy)),
        of[of >= 0],
        name,
        read.findings,
    )
