"""Which file of class names serves each folder of YOLO labels."""

import re
from collections import defaultdict
from collections.abc import Iterable

from geomviz.core.errors import InputError
from geomviz.formats import account
from geomviz.formats.account import Outcome
from geomviz.formats.boxes.names import Names, read_names
from geomviz.formats.folders import YAML_SUFFIXES, Folder, as_file, folder_of, suffix_of
from geomviz.formats.pairing import ROLE_FOLDERS

_SPLIT = re.compile(r"(train(ing)?|val(id|idation)?|test(ing)?)\d*|obj_\w+_data")


class ClassNames:
    """The nearest file above a folder; else that of its other splits; else one that lies above no labels."""

    def __init__(self, files: Folder, label_folders: Iterable[str], encoding: str = "") -> None:
        self._held: dict[str, Names] = {}
        self._without: dict[str, Outcome] = {}
        self._by_folder, self._by_set = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
        for name, source in files.items():
            try:
                self._held[name] = read_names(as_file(name, source), encoding)
            except InputError as error:
                is_settings = suffix_of(name) in YAML_SUFFIXES
                self._without[name] = account.NO_NAMES if is_settings else account.unreadable(error)
                continue
            self._by_folder[folder_of(name)].append(name)
            self._by_set[_set_of(folder_of(name))].append(name)
        above_labels = {parent for folder in label_folders for parent in _upwards(folder)}
        self._apart = [name for name in self._held if folder_of(name) not in above_labels]
        self._outcomes: dict[str, Outcome] = {}
        self._chosen: dict[str, Names | None] = {}

    def __bool__(self) -> bool:
        return bool(self._held)

    def of(self, folder: str) -> Names | None:
        if folder not in self._chosen:
            self._chosen[folder] = self._choose(folder)
        return self._chosen[folder]

    def outcomes(self) -> dict[str, Outcome]:
        """Of every file, by the folders asked for so far."""
        return dict.fromkeys(self._held, account.UNUSED_NAMES) | self._outcomes | self._without

    def _choose(self, folder: str) -> Names | None:
        above = [name for parent in _upwards(folder) for name in self._by_folder.get(parent, ())]
        # A trainer reads the data.yaml, and not the list that a labelling tool left among the labels.
        yamls = [name for name in above if suffix_of(name) in YAML_SUFFIXES]
        nearest = [n for n in above if n in yamls or not (yamls and _is_among_labels(n))]
        nearest = [name for name in nearest if folder_of(name) == folder_of(nearest[0])]
        candidates = nearest or self._by_set.get(_set_of(folder)) or self._apart
        if not candidates:
            return None
        chosen = self._held[candidates[0]]
        agreed = all(self._held[name].classes == chosen.classes for name in candidates)
        for name in (*candidates, *above):
            if agreed and self._held[name].classes == chosen.classes:
                self._outcomes[name] = account.CLASS_NAMES
            else:
                self._outcomes.setdefault(name, account.OTHER_NAMES if agreed else account.RIVAL_NAMES)
        # A data.yaml may say more than a list of the same names does.
        alike = (self._held[n] for n in (*candidates, *above) if self._held[n].classes == chosen.classes)
        return max(alike, key=lambda names: names.declared.task != "auto") if agreed else None


def _upwards(folder: str) -> list[str]:
    """The folder, and each above it."""
    return [folder[: slash + 1] for slash in range(len(folder) - 1, -1, -1) if folder[slash] == "/"] + [""]


def _is_among_labels(name: str) -> bool:
    return not ROLE_FOLDERS.isdisjoint(name.lower().split("/"))


def _set_of(folder: str) -> str:
    """What the folders of one data set have in common."""
    parts = folder.lower().split("/")
    return "/".join(part for part in parts if part not in ROLE_FOLDERS and not _SPLIT.fullmatch(part))
