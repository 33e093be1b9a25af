"""One photo's boxes out of a file: which entry is the photo's, and which picture the labels were made on."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from geomviz.core.errors import quoted, unknown
from geomviz.core.result import Finding
from geomviz.core.words import count, size_text
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.decide import decide
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import AUTO, Reading, Undecided
from geomviz.formats.boxes.resolve import in_pixels
from geomviz.geometry.mapping import PointMap
from geomviz.pixels.photo import Photo

if TYPE_CHECKING:
    from geomviz.recipes.recipe import Recipe

# For each EXIF orientation: whether x and y are exchanged, then whether the new x and y run backwards.
_TURNS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


def upright_map(orientation: int, upright_size: tuple[int, int]) -> PointMap:
    """From the pixels as stored to the upright photo."""
    swapped, *mirrored = _TURNS.get(orientation, (False, False, False))
    return PointMap.of(np.where(mirrored, -1, 1), np.where(mirrored, upright_size, 0), swapped)


def base_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.replace("\\", "/").rpartition("/")[2].casefold())


def stem(name: str) -> str:
    """The name without folder, suffix, or what Label Studio and Roboflow add; COCO's digits as an id."""
    base = re.sub(
        r"^[0-9a-f]{8}-(?=.*\.)|(_[a-z]{3,4})?\.rf\.\w+(\.\w+)?$|\.[a-z]\w{2,3}$", "", base_name(name)
    )
    return re.sub(r"^(coco_[a-z]+\d{4}_)?0*(?=\d+$)", "", base)


def entries_named(names: Sequence[str], wanted: str) -> list[int]:
    """The entries that have the name, by the strictest comparison that finds any."""
    keys: tuple[Callable[[str], str], ...] = (str, base_name, stem)
    for key in keys:
        target = key(wanted)
        if found := [entry for entry, name in enumerate(names) if key(name) == target]:
            return found
    return []


def entry_named(raw: Raw, name: str) -> int:
    found = entries_named(raw.image_names, name)
    if not found:
        raise unknown(f"entry of {raw.name}", name, raw.image_names[:20])
    if len({raw.image_names[entry] for entry in found}) > 1:
        options = [raw.image_names[entry] for entry in found]
        raise Undecided(f"Several images in {raw.name} are called {quoted(name)}.", "entry", options)
    return found[0]


def find_entry(raw: Raw, photo: Photo, reading: Reading = AUTO) -> int | None:
    """The entry that the user chose, or the only one, or the one with the photo's name."""
    if reading.entry:
        return entry_named(raw, reading.entry)
    if len(raw.image_names) == 1:
        return 0
    name = photo.file_name
    return entry_named(raw, name) if name and entries_named(raw.image_names, name) else None


def entry_for(raw: Raw, photo: Photo, reading: Reading = AUTO) -> int:
    """As `find_entry`; a typed size also finds the one image that declares it. Otherwise asks."""
    if (entry := find_entry(raw, photo, reading)) is not None:
        return entry
    same_size = np.flatnonzero((raw.image_sizes == photo.size).all(axis=1))
    if photo.stand_in and len(same_size) == 1:
        return int(same_size[0])
    clue = "a typed size does not say which" if photo.stand_in else f"none is called {quoted(photo.name)}"
    question = f"{raw.name} covers {count(len(raw.image_names), 'image')}, and {clue}."
    raise Undecided(question, "entry", raw.image_names)


def boxes_on(raw: Raw, photo: Photo, reading: Reading = AUTO, model: "Recipe | None" = None) -> Annotations:
    """The photo's entry, in the pixels of the upright photo."""
    entry = entry_for(raw, photo, reading)
    name, (width, height) = raw.image_names[entry], raw.image_sizes[entry].tolist()
    declared = (width, height) if width else None
    frame = reading.frame
    if frame == "auto":
        frame = "stored" if declared == photo.stored_size != photo.size else "upright"
    sizes = raw.image_sizes.copy()
    sizes[entry] = {"stored": photo.stored_size, "declared": declared or photo.size}.get(frame, photo.size)
    # The whole file decides what its format leaves open, so that every entry is read alike.
    decision = decide(raw, replace(reading, frame=frame, entry=name), sizes, model)
    read = in_pixels(replace(decision, raw=decision.raw.only(entry)), sizes[[entry]], model)
    turn, stretch = upright_map(photo.orientation, photo.size), PointMap.of(photo.size / sizes[entry])
    mapping = turn if frame == "stored" else stretch
    findings = (*_frame_findings(read, declared, photo), *read.findings, *_entry_findings(raw, name, photo))
    return replace(
        read,
        boxes=read.boxes.mapped(mapping),
        image_names=(name or photo.file_name,),
        image_sizes=np.array([photo.size], dtype=np.int64),
        findings=findings,
    ).unpacked()


def _frame_findings(read: Annotations, declared: tuple[int, int] | None, photo: Photo) -> list[Finding]:
    frame, real = read.reading.frame, size_text(photo.size)
    if frame == "stored" and photo.orientation > 1:
        text = (
            f"The labels were made before the photo's EXIF turn, on {size_text(photo.stored_size)} pixels. "
            "They are turned with it here; a loader that turns only the photo misplaces them."
        )
        return [Finding(text, "warning")]
    if declared and declared != photo.size:
        scaled = frame == "declared" or read.reading.units != "pixels"
        effect = "are scaled to the image" if scaled else "stay as written; frame declared would scale them"
        text = f"The box file declares {size_text(declared)}, but the image is {real}. The boxes {effect}."
        return [Finding(text, "warning")]
    if photo.orientation > 1 and not (declared and declared != photo.stored_size):
        far = read.boxes.xyxy[:, 2:]
        if read.reading.units == "pixels" and (far > photo.size).any() and (far <= photo.stored_size).all():
            text = "The boxes fit the photo only as it is stored, before its EXIF turn."
            return [Finding(f"{text} Choose frame stored to turn them.", "warning")]
        text = "The boxes are taken as made on the upright photo."
        return [Finding(f"{text} If they were made before its EXIF turn, choose frame stored.")]
    return []


def _entry_findings(raw: Raw, name: str, photo: Photo) -> list[Finding]:
    if len(raw.image_names) > 1:
        return [Finding(f"Of its {count(len(raw.image_names), 'image')}, {quoted(name)} is used.")]
    if name and photo.file_name and not entries_named([name], photo.file_name):
        return [Finding(f"The boxes are for {quoted(name)}, and the image is {quoted(photo.name)}.")]
    return []
