"""Where written boxes go: one file, a folder or a zip archive, in source or model coordinates."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from geomviz.core.errors import InputError, quoted, spelt, unknown
from geomviz.core.files import File, PathLike, writing, zipped
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.write import WRITERS, BoxFormat, box_files, require_sizes
from geomviz.recipes.recipe import Recipe

_BY_SUFFIX: dict[str, BoxFormat] = {".json": "coco", ".txt": "yolo", ".xml": "voc", ".csv": "csv"}


def in_model_pixels(annotations: Annotations, recipe: Recipe) -> Annotations:
    """The boxes on the model's canvas, not clipped, with each canvas's size as its image's."""
    require_sizes(annotations, "Model coordinates depend on the image's size")
    rows, plan = annotations.image_of, recipe.plan(np.maximum(annotations.image_sizes, 1))
    if len(refused := rows[plan.refused[rows]]):
        name, reason = annotations.image_names[refused[0]], plan.refusal(refused[0])
        raise InputError(
            f"{recipe.name} refuses {quoted(name)}, so its boxes have no model coordinates: {reason}"
        )
    planned = annotations.image_sizes.all(axis=1) & ~plan.refused
    return replace(
        annotations,
        boxes=annotations.boxes.moved_to(plan.mapping().take(rows).boxes(annotations.boxes.xyxy)),
        image_sizes=plan.canvas.size.stacked() * planned[:, None],
    )


def as_one_file(annotations: Annotations, format: BoxFormat) -> bytes:
    """For a download: the format's one file, or a zip archive of its several."""
    files = box_files(annotations, format)
    return zipped(files) if download_name(annotations, format).endswith(".zip") else files[0].data


def download_name(annotations: Annotations, format: BoxFormat) -> str:
    if format == "yolo" or (format == "voc" and len(annotations.image_names) > 1):
        return f"boxes-{format}.zip"
    return next(f"boxes{suffix}" for suffix, kind in _BY_SUFFIX.items() if kind == format)


def save(annotations: Annotations, path: PathLike, format: str | None) -> None:
    """Write to a file, a .zip, or a new folder (no suffix). The format defaults to the suffix's."""
    target, suffix = Path(path), Path(path).suffix.lower()
    chosen = _format_for(target, format)
    files = box_files(annotations, chosen)
    if suffix == ".zip":
        _write(target, zipped(files))
    elif not suffix:
        _write_folder(target, files)
    elif suffix not in _BY_SUFFIX:
        raise InputError(
            f"{path} must end in {', '.join(_BY_SUFFIX)} or .zip, or have no suffix, for a folder."
        )
    elif chosen in ("yolo", "voc") and len(annotations.image_names) > 1:
        raise InputError(
            f"{chosen.upper()} needs a file for each of the {len(annotations.image_names):,} images. "
            f"Give a new folder or a .zip name, with {spelt('format', chosen)}."
        )
    else:
        _write_with_names(target, files)


def _format_for(target: Path, format: str | None) -> BoxFormat:
    wanted = format.lower() if format else _BY_SUFFIX.get(target.suffix.lower())
    if wanted is None:
        raise InputError(
            f"The name {target} does not say which format to write. "
            f"End it in {', '.join(_BY_SUFFIX)}, or give {spelt('format')}: {', '.join(WRITERS)}."
        )
    if wanted not in WRITERS:
        raise unknown("box format", wanted, WRITERS)
    return wanted


def _write_with_names(target: Path, files: Sequence[File]) -> None:
    """Class names go beside the labels, but never replace other names: those serve the whole folder."""
    labels, *names = files
    beside = {target.with_name(file.name): file for file in names}
    for path, file in beside.items():
        if path == target or (path.exists() and File.read(path).data.splitlines() != file.data.splitlines()):
            raise InputError(f"The class names would replace {path}. Save into another folder.")
    _write(target, labels.data)
    for path, file in beside.items():
        if not path.exists():
            _write(path, file.data)


def _write_folder(target: Path, files: Sequence[File]) -> None:
    try:
        if target.exists() and any(target.iterdir()):
            raise InputError(
                f"The folder {target} is not empty. Give a new one, so that nothing is replaced."
            )
        for folder in {(target / file.name).parent for file in files}:
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write into {target}: {error.strerror}. Give a new folder.") from error
    for file in files:
        _write(target / file.name, file.data)


def _write(path: Path, data: bytes) -> None:
    with writing(path) as stream:
        stream.write(data)
