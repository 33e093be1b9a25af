"""The class ids of a saved file. They follow the declared classes, so that all splits of a set agree."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from geomviz.core.errors import spelt
from geomviz.core.result import Finding
from geomviz.core.words import listed
from geomviz.formats.boxes.annotations import Annotations

_LARGEST_YOLO_ID = 99_999


@dataclass(frozen=True)
class ClassIds:
    names: dict[int, str]
    findings: list[Finding]

    @cached_property
    def id_of(self) -> dict[str, int]:
        """Of two classes with one name, the first."""
        return {name: number for number, name in reversed(self.names.items())}


def class_ids(annotations: Annotations, target: Literal["coco", "yolo"]) -> ClassIds:
    """Labels that are plain numbers are ids already. Other undeclared ones follow in alphabetical order."""
    declared, labels = annotations.declared, annotations.boxes.names
    shift = int(target == "coco" and declared.kind == "list" and bool(declared.names))
    ids = plain_numbers(declared.names) or range(target == "coco", len(declared.names) + 1)
    names = {number + shift: name for number, name in zip(ids, declared.names.values(), strict=False)}
    if target == "yolo" and declared.kind == "categories":
        names = _ranked(names)
    known = set(names.values())
    others = [label for label in labels if label not in known]
    numbered = [label for label in others if plain_numbers([label]) and int(label) + shift not in names]
    if names or numbered == others or annotations.reading.format in ("coco", "yolo"):
        names |= {int(label) + shift: label for label in numbered}
    added = sorted(set(others).difference(names.values()))
    names |= dict(enumerate(added, max(names, default=-(target == "yolo")) + 1))
    if target == "yolo" and max(names, default=0) > _LARGEST_YOLO_ID:
        names = _ranked(names)
    text = (
        f"No list of classes gives an id to {listed([label[:40] or 'unlabelled boxes' for label in added])}, "
        f"so the ids are in alphabetical order. For the same ids in several files, give {spelt('names')}."
    )
    return ClassIds(names, [Finding(text, "warning")] if any(added) else [])


def plain_numbers(names: Iterable[str]) -> list[int] | None:
    """The names as ids, if all are plain numbers and no two are the same."""
    names = list(names)
    plain = all(re.fullmatch(r"0|[1-9][0-9]{0,14}", name) for name in names)
    return [int(name) for name in names] if plain and len(set(names)) == len(names) else None


def _ranked(names: dict[int, str]) -> dict[int, str]:
    return dict(enumerate(names[number] for number in sorted(names)))
