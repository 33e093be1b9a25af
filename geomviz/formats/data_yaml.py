"""The images and labels that a YOLO data.yaml names. Its `download` entry is never acted on."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File
from geomviz.formats import account
from geomviz.formats.boxes.names import MAX_YAML_BYTES, as_typed, yaml_value
from geomviz.formats.folders import on_disk
from geomviz.formats.inventory import Inventory

_ONE_IMAGE_SUFFIXES = (".txt", ".xml", ".json")
_USUAL_SPLIT = re.compile(r"train|val|test|minival", re.IGNORECASE)
_NO_SPLIT = re.compile(r"names|download|.*(path|root|dir|url)", re.IGNORECASE)
_LOOKS_LIKE_A_SPLIT = re.compile(r"(?!\w+://)\S*(images/\S*|/images|\.txt)")


def listed_in_yaml(path: Path) -> Inventory:
    """All files of all splits, by their path from the YAML file. An absent split is an unreadable entry."""
    home = path.absolute().parent
    root, entries = _root_and_entries(path)
    # Ultralytics takes `path` from the working directory; people write it from the file, or move the set.
    bases = [home / root, *([Path(root).absolute()] if root else []), home]
    expected = [entry for entry, is_split in entries.items() if is_split]
    base = next((base for base in bases if any(_place(base, e) for e in expected or entries)), home)
    files, lists, absent = {str(path.absolute())}, set[str](), {}
    for entry, is_split in entries.items():
        place = _place(base, entry)
        if place and place.is_dir():
            files.update(_in_folder(place))
        elif place and is_split:
            lists.add(str(place))
            files.update(_in_list(place, base))
        elif is_split:
            absent[entry] = (
                f"{path} names {quoted(entry)}, which is not there. Correct it, or give the folder."
            )
    if len(files) == 1:
        nothing = f"{path} names no train, val or test images. Give the data set's folder instead."
        raise InputError(next(iter(absent.values()), nothing))
    named = {_from(home, file): file for file in files}
    settled = {_from(home, file): account.SPLITS for file in lists}
    in_order = {name: named[name] for name in sorted(named) if name not in settled}
    found = Inventory.of(in_order, root=_from(home, f"{base}/"))
    found.settled |= settled | {path.name: account.SPLITS}
    found.settled |= {entry: account.unreadable(message) for entry, message in absent.items()}
    return found


def _root_and_entries(path: Path) -> tuple[str, dict[str, bool]]:
    """Each text that may name a split, and whether it surely does. A split may have any name."""
    document = yaml_value(str(path), as_typed(File.read(path, MAX_YAML_BYTES)))
    fields, entries = document if isinstance(document, dict) else {}, dict[str, bool]()
    for key, value in fields.items():
        usual = bool(_USUAL_SPLIT.match(key))
        for entry in value if isinstance(value, list) else [value]:
            if _is_text(entry) and (usual or not _NO_SPLIT.fullmatch(key)):
                sure = (key.isalpha() and usual) or bool(_LOOKS_LIKE_A_SPLIT.fullmatch(entry))
                entries[entry] = entries.get(entry, False) or sure
    return fields["path"] if _is_text(fields.get("path")) else "", entries


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value not in ("", "~", "null", "None")


def _place(base: Path, split: str) -> Path | None:
    # Roboflow's exports write "../train/images" for a folder that lies beside the YAML file.
    return next(filter(os.path.exists, (base / split.removeprefix("../"), base / split)), None)


def _in_folder(place: Path) -> Iterator[str]:
    """With all of its folder of labels, so that those whose image is missing are noticed."""
    for folder in {place, Path(_under_labels(f"{place}{os.sep}"))}:
        if folder.is_dir():
            yield from map(str, on_disk(folder).values())


def _in_list(place: Path, base: Path) -> Iterator[str]:
    """The image on each line, and its labels."""
    for line in map(str.strip, File.read(place).text().splitlines()):
        if line and line.isprintable():
            # CVAT starts each line with a folder "data" that its export does not have.
            places = (
                place.parent / line,
                base / line,
                Path(line).absolute(),
                base / line.removeprefix("data/"),
            )
            yield (image := str(next(filter(os.path.isfile, places), places[0])))
            stems = dict.fromkeys(name.rpartition(".")[0] for name in (_under_labels(image), image))
            yield from filter(os.path.isfile, (stem + end for stem in stems for end in _ONE_IMAGE_SUFFIXES))


def _under_labels(path: str) -> str:
    return f"{os.sep}labels{os.sep}".join(path.rsplit(f"{os.sep}images{os.sep}", 1))


def _from(home: Path, file: str) -> str:
    return os.path.relpath(file, home).replace(os.sep, "/") + "/" * file.endswith("/")
