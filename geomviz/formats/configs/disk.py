"""Finding the config files of a model on disk."""

import os
from contextlib import suppress
from pathlib import Path

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.words import listed
from geomviz.formats.configs.documents import MAX_CONFIG_BYTES, parse, section
from geomviz.formats.configs.read import USUAL_NAMES, Kind, kind_of

PROCESSOR_FILES = (USUAL_NAMES["image"], USUAL_NAMES["processor"])
MODEL_FILE = USUAL_NAMES["model"]
MLC_FILE = "mlc-chat-config.json"
_EXPORTS = ("infer_cfg.yml", "metadata.yaml", "args.yaml")
SUFFIXES = (".json", ".yaml", ".yml", ".txt")
_MOST_TRIED = 16


def files_at(path: Path) -> list[File]:
    """A file with those beside it that upstream also reads, or the configs in a folder."""
    if os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        return _in_folder(path)
    file = File.read(path, MAX_CONFIG_BYTES)
    kind = kind_of(parse(file))
    if kind not in USUAL_NAMES:
        return [file]
    beside = _present(path.parent, *(name for name in PROCESSOR_FILES if name != USUAL_NAMES[kind]))
    if kind == "image" and path.name != USUAL_NAMES[kind]:
        # Upstream never reads a file of this name, so the user means it, and no nested block may beat it.
        beside = [other for other in beside if not section(parse(other).values, "image_processor")]
    return [file, *beside, *([] if kind == "model" else _model_config(path.parent))]


def _in_folder(folder: Path) -> list[File]:
    if mlc := _present(folder, MLC_FILE):
        return mlc
    if processors := _present(folder, *PROCESSOR_FILES):
        return processors + _model_config(folder)
    if exports := _present(folder, *_EXPORTS):
        return exports
    with suppress(OSError):
        others = sorted(path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES)[:_MOST_TRIED]
        if found := _present(folder, *(path.name for path in others if kind_at(path))):
            return found
    raise InputError(
        f"{folder} holds no config, such as {listed([*PROCESSOR_FILES, *_EXPORTS], 6)}. Check the folder."
    )


def _present(folder: Path, *names: str) -> list[File]:
    return [File.read(folder / name, MAX_CONFIG_BYTES) for name in names if os.path.isfile(folder / name)]  # noqa: PTH113


def _model_config(folder: Path) -> list[File]:
    """Any program may keep a config.json, so one that is not a model's is left alone."""
    return _present(folder, MODEL_FILE) if kind_at(folder / MODEL_FILE) == "model" else []


def kind_at(path: Path) -> Kind | None:
    """The kind of config at `path`, if there is one."""
    with suppress(InputError):
        for file in _present(path.parent, path.name):
            return kind_of(parse(file))
    return None
