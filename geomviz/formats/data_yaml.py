"""The images and labels that a YOLO data.yaml names. Its `download` entry is never acted on."""

import os
from collections.abc import Iterator
from pathlib import Path

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File
from geomviz.formats.boxes.names import MAX_YAML_BYTES
from geomviz.formats.folders import Source, on_disk, tidied, with_suffix
from geomviz.pixels.decode import IMAGE_SUFFIXES

YAML_SUFFIXES = (".yaml", ".yml")


def listed_in_yaml(path: Path) -> tuple[dict[str, Source], dict[str, str]]:
    """The files of all splits, by their path from the YAML file; and a message for each absent split."""
    home = path.absolute().parent
    root, splits = _root_and_splits(path)
    images, labels, missing = set[str](), set[str](), {}
    for split in splits:
        # Roboflow's exports write "../train/images" for a folder that lies beside the YAML file.
        places = (base / name for base in (home / root, home) for name in (split.removeprefix("../"), split))
        if place := next(filter(os.path.exists, places), None):
            images.update(map(os.path.normpath, _images_in(place)))
            labels.update(map(os.path.normpath, _labels_in(place)))
        else:
            missing[split] = (
                f"{path} names {quoted(split)}, which is not there. Correct it, or give the folder."
            )
    if missing and not images:
        raise InputError(next(iter(missing.values())))
    files = (str(path), *images, *labels, *filter(None, map(_label_for, images)))
    return tidied({Path(os.path.relpath(file, home)).as_posix(): file for file in files}), missing


def _root_and_splits(path: Path) -> tuple[str, list[str]]:
    import yaml

    text = File.read(path, MAX_YAML_BYTES).text()
    try:
        document = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML. Check that it is complete.") from error
    fields = document if isinstance(document, dict) else {}
    values = (fields.get(key) for key in ("train", "val", "test"))
    entries = (entry for value in values for entry in (value if isinstance(value, list) else [value]))
    if not (splits := [entry for entry in entries if entry and isinstance(entry, str)]):
        raise InputError(f"{path} names no train, val or test images. Give the data set's folder instead.")
    return root if isinstance(root := fields.get("path"), str) else "", splits


def _images_in(place: Path) -> Iterator[str]:
    """A split is a folder, or a text file with an image's path on each line."""
    if place.is_dir():
        yield from map(str, with_suffix(on_disk(place), IMAGE_SUFFIXES).values())
    else:
        lines = map(str.strip, File.read(place).text().splitlines())
        yield from (str(place.parent / line) for line in lines if line.isprintable() and line)


def _labels_in(place: Path) -> Iterator[str]:
    """All of a split's folder of labels, so that those whose image is missing are noticed."""
    twin = Path(_under_labels(f"{place}{os.sep}"))
    if twin != place and twin.is_dir():
        yield from map(str, with_suffix(on_disk(twin), [".txt"]).values())


def _label_for(image: str) -> str | None:
    beside = f"{image.rpartition('.')[0]}.txt"
    return next(filter(os.path.isfile, (_under_labels(beside), beside)), None)


def _under_labels(path: str) -> str:
    return f"{os.sep}labels{os.sep}".join(path.rsplit(f"{os.sep}images{os.sep}", 1))
