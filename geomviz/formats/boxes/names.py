"""Class names: a list with one on each line, a data set's YAML, or a COCO instances file."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File, PathLike
from geomviz.core.result import Finding
from geomviz.core.texts import Numbering, Texts, held
from geomviz.core.words import listed
from geomviz.formats.boxes.coco import Catalogue, despite_nan
from geomviz.formats.boxes.fields import label_text
from geomviz.formats.boxes.file_text import FileText
from geomviz.formats.boxes.long_json import NOT_JSON
from geomviz.formats.boxes.original import Declared
from geomviz.formats.boxes.raw import Raw, declared_sizes, relabelled
from geomviz.formats.boxes.reading import Task, Undecided

MAX_YAML_BYTES = 2**20
USUAL_NAME = re.compile(r"(_darknet\.labels|classes\.txt|.*\.names|.*\.ya?ml)", re.IGNORECASE)
_NO_NAME = re.compile(r"^<(\?|annot)|</|\0|[{\[][\d\"'{\[]|\d[\s,;]+-?[\d.]+[\s,;]+\S|xmin", re.IGNORECASE)
"""What marks a line of a box file, however broken."""
_OBJECT = re.compile(rb"\s*\{")
_CATALOGUE = msgspec.json.Decoder(Catalogue, strict=False)
_LABEL_FOLDER = re.compile(r"labels|obj_\w+_data", re.IGNORECASE)


class _Images:
    """What a COCO file says of each image id."""

    def __init__(self, entries: Mapping[str, tuple[str, float, float]]) -> None:
        self._ids, self._names = Numbering(entries), Texts(name for name, _, _ in entries.values())
        sides = np.fromiter((side for _, *size in entries.values() for side in size), np.float64)
        self._sizes = declared_sizes(sides)

    def __len__(self) -> int:
        return len(self._ids)

    def applied(self, raw: Raw) -> Raw:
        names, sizes = Texts(), np.zeros_like(raw.image_sizes)
        for image, name in enumerate(raw.image_names):
            if (place := self._ids.find(name)) is not None:
                name, sizes[image] = self._names[place], self._sizes[place]
            names.append(name)
        np.copyto(sizes, raw.image_sizes, where=raw.image_sizes > 0)
        return replace(raw, image_names=held(names), image_sizes=sizes)


@dataclass(frozen=True)
class Names:
    name: str
    """The file's name."""
    declared: Declared
    images: _Images | None = None
    findings: tuple[Finding, ...] = ()
    """What was taken for granted to read the file."""

    @property
    def classes(self) -> Mapping[str, str]:
        """Names by class number."""
        return self.declared.names

    def applied(self, raw: Raw) -> Raw:
        """The rows with names in place of class numbers and of the image ids in COCO results."""
        labels = raw.boxes.names
        findings = [Finding(f"Class names are from {self.name}.")] if self.classes.keys() & labels else []
        if missing := [label for label in labels if label.isdigit() and label not in self.classes]:
            findings.append(Finding(f"{self.name} has no name for class {listed(missing)}.", "warning"))
        if raw.reading.format == "coco" and not self.images and findings:
            text = f"{self.name} counts classes from 0; COCO category ids often start at 1 and have gaps."
            findings.append(Finding(text, "warning"))
        named = (self.classes.get(label) or label for label in labels)
        boxes = relabelled(raw.boxes, named, first=filter(None, self.classes.values()))
        raw = replace(
            raw, boxes=boxes, declared=self.declared, findings=(*raw.findings, *findings, *self.findings)
        )
        return self.images.applied(raw) if self.images else raw


def read_names(file: File, encoding: str = "") -> Names:
    given = FileText(file, encoding)
    names = None if given.is_in_named_encoding else _in_coco(file.name, file.data)
    names = names or _in_coco(file.name, given.text.encode()) or _in_text(file.name, _uncopied(given.text))
    return replace(names, findings=given.assumptions())


def _in_coco(name: str, data: bytes) -> Names | None:
    with suppress(*NOT_JSON, RecursionError):
        if _OBJECT.match(data) and (coco := despite_nan(_CATALOGUE.decode, data)).categories:
            return Names(name, coco.declared(), _Images(coco.entries()))
    return None


def _in_text(name: str, text: str) -> Names:
    is_yaml = name.lower().endswith((".yaml", ".yml"))
    if (
        is_yaml
        or text.lstrip().startswith(("{", "["))
        or re.search(r"^(names|nc|train|path|kpt_shape) *:", text, re.MULTILINE)
    ):
        return _structured(name, text)
    lines = [line.strip() for line in text.strip().splitlines()]
    if not lines or any(_NO_NAME.search(line[:200]) for line in lines):
        raise _not_names(name)
    numbered = [re.fullmatch(r"(\d{1,9})[\s:,.]+(\S.*)", line) for line in lines if line]
    if all(numbered) and numbered[0] and int(numbered[0][1]) == 0:
        return Names(name, Declared({str(int(match[1])): match[2] for match in numbered if match}))
    return Names(name, Declared({str(number): line for number, line in enumerate(filter(None, lines))}))


def as_typed(file: File) -> str:
    return _uncopied(FileText(file).text)


def _uncopied(text: str) -> str:
    """Without what copying from a web page or a chat adds."""
    return re.sub(r"^```.*", "", text.replace("\xa0", " "), flags=re.MULTILINE)


def yaml_value(name: str, text: str) -> Any:
    """Every scalar stays text: a class may be called "no", and a folder 007."""
    import yaml

    try:
        return yaml.load(text.expandtabs(2), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            f"{name}{f', line {mark.line + 1}' if mark else ''}: not valid YAML or JSON. Correct it."
        ) from error


def _structured(name: str, text: str) -> Names:
    if len(text) > MAX_YAML_BYTES:
        raise _too_long(name, text)
    value = yaml_value(name, text)
    if isinstance(value, dict) and "categories" in value:
        with suppress(msgspec.ValidationError):
            coco = msgspec.convert(value, Catalogue, strict=False)
            return Names(name, coco.declared(), _Images(coco.entries()))
    task, keypoints = _task(value) if isinstance(value, dict) else ("auto", 0)
    if isinstance(value, dict):
        value = value.get("names", value.get("id2label", [] if keypoints else value))
    pairs = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    classes = {
        str(number): label_text(label).strip().encode(errors="replace").decode() for number, label in pairs
    }
    if not (classes or keypoints) or not all(number.isdigit() and label for number, label in classes.items()):
        raise _not_names(name)
    return Names(name, Declared(classes, task=task, keypoints=keypoints))


def _task(settings: Mapping[str, Any]) -> tuple[Task, int]:
    """What a data.yaml says of its labels' long lines, and how many keypoints they have."""
    match settings.get("kpt_shape"), settings.get("task"):
        case [str(total), "2" | "3" as each], _ if re.fullmatch("[1-9][0-9]{0,3}", total):
            return "pose-xy" if each == "2" else "pose-xyv", int(total)
        case _, "segment" | "obb" as task:
            return task, 0
    return "auto", 0


def _too_long(name: str, text: str) -> InputError:
    """Only COCO may be so long, so say what keeps it from being that."""
    if '"categories"' in text or '"images"' in text:
        try:
            despite_nan(_CATALOGUE.decode, text.encode())
        except (*NOT_JSON, RecursionError) as error:
            return InputError(f"{quoted(name)} is not valid COCO JSON: {error}. Correct it.")
    return _not_names(name)


def _not_names(name: str) -> InputError:
    return InputError(
        f"{quoted(name)} holds no class names. Give a file with one name on each line, a YAML file with "
        "`names`, or COCO instances."
    )


def find_names(labels: PathLike, encoding: str = "") -> Names | None:
    """The class names beside a YOLO label file, or above its `labels` folder, if all there agree."""
    folders = list(Path(labels).absolute().parents)[:4]
    depth = next((i for i, folder in enumerate(folders) if _LABEL_FOLDER.fullmatch(folder.name)), None)
    for folder in folders[: 1 if depth is None else depth + 3]:
        files = []
        with suppress(OSError, InputError):
            paths = sorted(path for path in folder.iterdir() if USUAL_NAME.fullmatch(path.name))
            files = [File.read(path, MAX_YAML_BYTES) for path in paths if path.is_file()]
        if found := _all_names(files, encoding):
            return _agreed(found)
    return None


def agreed_names(files: Iterable[File], encoding: str = "") -> Names | None:
    """The class names in these files, if those that hold any all agree."""
    return _agreed(_all_names(files, encoding))


def _all_names(files: Iterable[File], encoding: str) -> list[Names]:
    found = []
    for file in files:
        try:
            found.append(read_names(file, encoding))
        except Undecided:
            raise
        except InputError:
            continue
    return found


def _agreed(found: list[Names]) -> Names | None:
    """A data.yaml may say more than a list of the same names does."""
    best = max(found, key=lambda names: names.declared.task != "auto", default=None)
    return best if best and all(names.classes == best.classes for names in found) else None
