"""Where written boxes go: one file, a folder or a zip archive, in source or model coordinates."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from geomviz.core.errors import InputError, quoted, spelt, unknown
from geomviz.core.files import File, PathLike, all_or_nothing, write_folder, writing, zipped
from geomviz.core.result import Finding
from geomviz.core.words import count
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.match import entries_named
from geomviz.formats.boxes.names import read_names
from geomviz.formats.boxes.write import WRITERS, BoxFormat
from geomviz.formats.boxes.write.export import Export, require_sizes
from geomviz.geometry.turning import after_turns, turned_sizes
from geomviz.pixels.loaders import LOADER_NAMES, stored_turn, turn_of
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe

_BY_SUFFIX: dict[str, BoxFormat] = {".json": "coco", ".txt": "yolo", ".xml": "voc", ".csv": "csv"}


def in_model_pixels(annotations: Annotations, recipe: Recipe, photo: Photo | None = None) -> Annotations:
    """The boxes and shapes on the model's canvas, not clipped, with each canvas's size as its image's.

    Those of the `photo` follow it through the model's loader; see `unseen_orientations` for the others.
    """
    require_sizes(annotations, "Model coordinates depend on the image's size")
    rows, turns = annotations.image_of, np.ones(len(annotations.image_sizes), np.int64)
    if photo:
        turns[_entries_of(photo, annotations)] = turn_of(photo, recipe.loader)
    plan = after_turns(recipe.plan(turned_sizes(np.maximum(annotations.image_sizes, 1), turns)), turns)
    if len(refused := rows[plan.refused[rows]]):
        name, reason = annotations.image_names[refused[0]], plan.refusal(refused[0])
        raise InputError(
            f"{recipe.name} refuses {quoted(name)}, so its boxes have no model coordinates: {reason}"
        )
    planned = annotations.image_sizes.all(axis=1) & ~plan.refused
    return replace(
        annotations,
        boxes=annotations.boxes.mapped(plan.mapping().take(rows)),
        image_sizes=plan.canvas.size.stacked() * planned[:, None],
    )


def unseen_orientations(annotations: Annotations, recipe: Recipe, photo: Photo | None) -> list[Finding]:
    """A label file does not hold EXIF orientations, which matter where the model's loader ignores them."""
    seen = _entries_of(photo, annotations) if photo and not photo.stand_in else []
    unseen = len(np.setdiff1d(annotations.image_of, seen))
    if not unseen or stored_turn(recipe.loader, "JPEG", 6) == 1:
        return []
    text = (
        f"{LOADER_NAMES[recipe.loader]} ignores EXIF orientations, and that of {count(unseen, 'image')} is "
        "not in the labels, so no turn is applied. Audit names the images that have one: save the boxes of "
        "each with its image."
    )
    return [Finding(text, "warning")]


def _entries_of(photo: Photo, annotations: Annotations) -> list[int]:
    names = annotations.image_names
    named = [0] if len(names) == 1 else entries_named(names, photo.file_name) if photo.file_name else []
    return named if len(named) == 1 and tuple(annotations.image_sizes[named[0]]) == photo.size else []


def as_one_file(annotations: Annotations, format: BoxFormat) -> tuple[File, list[Finding]]:
    """For a download: the format's one file, or a zip archive of its several."""
    labels, findings, names = WRITERS[format](annotations)
    if names or len(labels) != 1:
        return File(f"boxes-{format}.zip", zipped([*labels, *names])), findings
    return File(f"boxes{Path(labels[0].name).suffix}", labels[0].data), findings


def save(outputs: Sequence[tuple[PathLike, Annotations]], format: str | None) -> list[Finding]:
    """Write each to a file, a .zip, or a new folder (no suffix): all, or none if one is refused.

    The format defaults to the suffix's. The findings say what a format could not hold.
    """
    findings, beside = [], dict[Path, File]()
    with all_or_nothing():
        for path, annotations in outputs:
            target, chosen = Path(path), _format_for(Path(path), format)
            export = WRITERS[chosen](annotations)
            findings += export.findings
            if not target.suffix:
                write_folder(target, [*export.labels, *export.names])
            elif target.suffix.lower() == ".zip":
                _write(target, zipped([*export.labels, *export.names]))
            elif len(export.labels) == 1:
                _write(target, export.labels[0].data)
                beside |= _names_beside(target, export)
            else:
                raise InputError(
                    f"{chosen.upper()} needs a file for each of the {len(export.labels):,} images. "
                    f"Give a new folder or a .zip name, with {spelt('format', chosen)}."
                )
        for path, file in beside.items():
            _write(path, file.data)
    return list(dict.fromkeys(findings))


def _format_for(target: Path, format: str | None) -> BoxFormat:
    suffix = target.suffix.lower()
    wanted = format.lower() if format else _BY_SUFFIX.get(suffix)
    if wanted is None:
        raise InputError(
            f"The name {target} does not say which format to write. "
            f"End it in {', '.join(_BY_SUFFIX)}, or give {spelt('format')}: {', '.join(WRITERS)}."
        )
    if wanted not in WRITERS:
        raise unknown("box format", wanted, WRITERS)
    if suffix not in ("", ".zip", *_BY_SUFFIX):
        raise InputError(
            f"{target} must end in {', '.join(_BY_SUFFIX)} or .zip, or have no suffix, for a folder."
        )
    return wanted


def _names_beside(target: Path, export: Export) -> dict[Path, File]:
    """Class names go beside the labels, but never replace other names: those serve the whole folder."""
    beside = {}
    for file in export.names:
        path = target.absolute().with_name(file.name)
        if file.name == "data.yaml" and b"kpt_shape" not in file.data:
            continue  # Its task would be taken for that of the folder's other files too.
        if path == target.absolute() or (path.exists() and not _say_the_same(File.read(path), file)):
            raise InputError(f"The class names would replace {path}. Save into another folder.")
        if not path.exists():
            beside[path] = file
    return beside


def _say_the_same(old: File, new: File) -> bool:
    try:
        return old.data == new.data or read_names(old).declared == read_names(new).declared
    except InputError:
        return False


def _write(path: Path, data: bytes) -> None:
    with writing(path) as stream:
        stream.write(data)
