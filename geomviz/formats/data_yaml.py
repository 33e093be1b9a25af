"""The images and labels that a YOLO data.yaml names. Its `download` entry is never acted on."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File
from geomviz.formats import account
from geomviz.formats.boxes.names import MAX_YAML_BYTES, as_typed, yaml_value
from geomviz.formats.folders import folder_of, on_disk, on_paths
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
    naming = _Naming(home)
    files, lists, absent = {path.name}, set[str](), {}
    for entry, is_split in entries.items():
        place = _place(base, entry)
        if place and place.is_dir():
            files.update(map(naming.of, _in_folder(place)))
        elif place and is_split:
            lists.add(naming.of(str(place)))
            files.update(map(naming.of, _in_list(place, base)))
        elif is_split:
            absent[entry] = (
                f"{path} names {quoted(entry)}, which is not there. Correct it, or give the folder."
            )
    if len(files) == 1:
        nothing = f"{path} names no train, val or test images. Give the data set's folder instead."
        raise InputError(next(iter(absent.values()), nothing))
    files -= lists
    folder = on_paths(files, partial(_path_of, naming.folders))
    del files
    found = Inventory.of(folder, root=_from(home, base))
    found.settled |= dict.fromkeys(lists, account.SPLITS) | {path.name: account.SPLITS}
    found.settled |= {entry: account.unreadable(message) for entry, message in absent.items()}
    return found


class _Naming:
    """Names files by their path from a folder. Past a link that path may lead elsewhere, so each is noted."""

    def __init__(self, home: Path) -> None:
        self._home, self._names = home, dict[str, str]()
        self.folders = {"": str(home)}
        """Where each folder is, by its name."""

    def of(self, path: str) -> str:
        folder, file = os.path.split(path)
        if folder not in self._names:
            self._names[folder] = _from(self._home, folder)
            self.folders.setdefault(self._names[folder], folder)
        return self._names[folder] + file


def _path_of(folders: Mapping[str, str], name: str) -> str:
    folder = folder_of(name)
    return os.path.join(folders[folder], name[len(folder) :])  # noqa: PTH118 (Path drops a last slash)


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


def _from(home: Path, folder: str | Path) -> str:
    """With its last slash; empty for `home` itself."""
    return f"{os.path.relpath(folder, home).replace(os.sep, '/')}/".removeprefix("./")
