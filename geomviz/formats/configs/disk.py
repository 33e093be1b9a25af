"""Finding the config files of a model on disk."""

import os
from contextlib import suppress
from pathlib import Path

from geomviz.core.errors import InputError
from geomviz.core.files import File, reading
from geomviz.core.words import listed
from geomviz.formats.configs.documents import MAX_CONFIG_BYTES, is_onnx, parse, section
from geomviz.formats.configs.onnx import summary
from geomviz.formats.configs.openmmlab import base_paths
from geomviz.formats.configs.read import MAX_FILES, USUAL_NAMES, Kind, kind_of

PROCESSOR_FILES = (USUAL_NAMES["image"], USUAL_NAMES["processor"])
MODEL_FILE = USUAL_NAMES["model"]
MLC_FILE = "mlc-chat-config.json"
EXPORTS = ("open_clip_config.json", "inference.yml", "infer_cfg.yml", "metadata.yaml", "args.yaml")
SUFFIXES = (".json", ".yaml", ".yml", ".txt")


def files_at(path: Path) -> list[File]:
    """A file with those beside it that upstream also reads, or the configs in a folder."""
    if os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        return _in_folder(path)
    file = _read(path)
    document = parse(file)
    kind = kind_of(document)
    if kind == "openmmlab":
        return _with_bases(file, path.parent)
    if kind == "deepstream":
        return [file, *_onnx_named(str(section(document.values, "property").get("onnx-file")), path.parent)]
    if kind not in USUAL_NAMES:
        return [file]
    beside = _present(path.parent, *(name for name in PROCESSOR_FILES if name != USUAL_NAMES[kind]))
    if kind == "image" and path.name != USUAL_NAMES[kind]:
        # Upstream never reads a file of this name, so the user means it, and no nested block may beat it.
        beside = [other for other in beside if not section(parse(other).values, "image_processor")]
    return [file, *beside, *([] if kind == "model" else _model_config(path.parent))]


def _read(path: Path) -> File:
    if os.path.isfile(path):  # noqa: PTH113 (a pipe can be read only once)
        with reading(path) as stream:
            if is_onnx(path.name, stream.read(3)):
                return summary(path.name, stream)
    return File.read(path, MAX_CONFIG_BYTES)


def _with_bases(file: File, folder: Path) -> list[File]:
    """Each base under its path from the folder. One that is not in its place may lie beside the file."""
    files = [file]
    for heir in files:
        for path in base_paths(parse(heir)):
            place = next((name for name in (path, Path(path).name) if os.path.isfile(folder / name)), "")  # noqa: PTH113
            if place.endswith((".py", *SUFFIXES)) and all(place != known.name for known in files):
                files.append(File(place, _read(folder / place).data))
            if len(files) > MAX_FILES:
                raise InputError(f"{file.name} has {MAX_FILES} or more _base_ files. Give it as dumped.")
    return files


def _onnx_named(path: str, folder: Path) -> list[File]:
    """The model of an nvinfer config, whose path is often that on another machine."""
    for name in (path, Path(path).name, f"{Path(path).name}.json"):
        if kind_at(folder / name) == "onnx":
            return [_read(folder / name)]
    return []


def _in_folder(folder: Path) -> list[File]:
    if mlc := _present(folder, MLC_FILE):
        return mlc
    if processors := _present(folder, *PROCESSOR_FILES):
        return processors + _model_config(folder)
    if exports := next(filter(None, (_present(folder, name) for name in EXPORTS)), None):
        return exports
    with suppress(OSError):
        for suffixes in (SUFFIXES, (".py",), (".onnx",)):
            others = sorted(path for path in folder.iterdir() if path.suffix.lower() in suffixes)[:MAX_FILES]
            if found := [path for path in others if kind_at(path)]:
                return files_at(found[0]) if len(found) == 1 else [*map(_read, found)]
    raise InputError(
        f"{folder} holds no config, such as {listed([*PROCESSOR_FILES, *EXPORTS], 8)}. Check the folder."
    )


def _present(folder: Path, *names: str) -> list[File]:
    return [_read(folder / name) for name in names if os.path.isfile(folder / name)]  # noqa: PTH113


def _model_config(folder: Path) -> list[File]:
    """Any program may keep a config.json, so one that is not a model's is left alone."""
    return _present(folder, MODEL_FILE) if kind_at(folder / MODEL_FILE) == "model" else []


def kind_at(path: Path) -> Kind | None:
    """The kind of config at `path`, if there is one."""
    with suppress(InputError):
        for file in _present(path.parent, path.name):
            return kind_of(parse(file))
    return None
