"""What a file is for, told from its content where that can tell, and otherwise from its name."""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.boxes.names import read_names
from geomviz.formats.boxes.reading import Undecided
from geomviz.formats.configs.documents import parse
from geomviz.formats.configs.read import CODE_AND_WEIGHTS
from geomviz.formats.configs.read import kind_of as config_kind
from geomviz.formats.folders import LABEL_SUFFIXES, suffix_of
from geomviz.formats.inputs import BoxFile
from geomviz.formats.models import load_recipe
from geomviz.formats.zips import zip_names
from geomviz.pixels.decode import IMAGE_SUFFIXES
from geomviz.pixels.image_files import probe
from geomviz.workspace.saved import is_workspace

Kind = Literal["workspace", "archive", "photo", "dump", "config", "boxes", "labels", "names", "text", "other"]
"""`boxes` are of one image and `labels` of many. `text` may hold boxes, but cannot be read as it stands."""

DUMP_SUFFIXES = (".npy", ".npz", ".pt", ".pkl", ".bin", ".raw", ".dat", ".dump", ".tensor", ".rgb", ".bgr")
_SURE = ("deepstream", "openmmlab", "paddleocr", "open_clip", "onnx")
"""Kinds of config whose keys no annotation file has."""
_NOT_BOXES = ("images", "categories", "rules", "Preprocess")
"""The lists of objects in COCO's catalogue, a pipeline and PaddleDetection's config."""


def kind_of(file: File) -> Kind:
    suffix = suffix_of(file.name)
    is_box_text = suffix == ".dat" and _passes(lambda file: BoxFile(file).raw(), file)
    if (suffix in DUMP_SUFFIXES and not is_box_text) or file.data.startswith(b"\x93NUMPY"):
        return "dump"
    if suffix in CODE_AND_WEIGHTS:
        return "config"
    if is_workspace(file):
        return "workspace"
    if zip_names(file) is not None:
        return "archive"
    if suffix in IMAGE_SUFFIXES or _passes(probe, file):
        return "photo"
    if b"\0" in file.data[:4096] and suffix not in LABEL_SUFFIXES and not _passes(File.text, file):
        return "other"
    # A few keys make a config, and annotation files have keys such as "size" too.
    like_config = _passes(lambda file: config_kind(parse(file)), file)
    if like_config and (config_kind(parse(file)) in _SURE or _passes(load_recipe, file)):
        return "config"
    with suppress(InputError):
        try:
            return "labels" if len(BoxFile(file).raw().image_names) > 1 else "boxes"
        except Undecided:
            return "config" if like_config else "boxes"
    if _has_records(file):
        return "text"
    return "config" if like_config else "names" if _passes(read_names, file) else "text"


def names_images(file: File) -> bool:
    """Whether it is COCO instances, which can name the images and classes of COCO results."""
    with suppress(InputError):
        return bool(read_names(file).images)
    return False


def is_results(file: File) -> bool:
    with suppress(InputError):
        raw = BoxFile(file).raw()
        return raw.reading.format == "coco" and not raw.image_sizes.any()
    return False


def _has_records(file: File) -> bool:
    """Whether it lists objects with enough numbers for a box, beside any keys of a config or class names."""
    with suppress(InputError):
        values = parse(file).values
        lists = (rows for key, rows in values.items() if key not in _NOT_BOXES and isinstance(rows, list))
        return any(_numbers_in(rows[0]) >= 4 for rows in lists if rows and isinstance(rows[0], dict))
    return False


def _numbers_in(record: dict[str, object]) -> int:
    cells = (cell for value in record.values() for cell in (value if isinstance(value, list) else [value]))
    return sum(type(cell) in (int, float) for cell in cells)


def _passes(read: Callable[[File], object], file: File) -> bool:
    with suppress(InputError):
        read(file)
        return True
    return False
