"""A workspace as one versioned file: a zip of `workspace.json` and the files that the user gave.

Names in it are labels, and are never opened. Models are names in our own tables, or config files.
"""

import io
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File, zipped
from geomviz.core.limits import MAX_UPLOAD_BYTES
from geomviz.core.registry import PAGES
from geomviz.core.words import byte_size
from geomviz.formats.boxes.readers.own import StoredBoxes, restored_boxes, stored_boxes
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.zips import zip_names
from geomviz.workspace.boxes import BoxState, BoxUpload, Origin
from geomviz.workspace.configs import with_configs
from geomviz.workspace.dataset import Drop
from geomviz.workspace.links import image_text, photo_named, with_parameter
from geomviz.workspace.models import GROUPS, OwnModel, model_of_text, model_text
from geomviz.workspace.state import HOME, Workspace

FORMAT, VERSION = "geomviz-workspace", 1
SUFFIX, MANIFEST = ".geomviz", "workspace.json"


class _Record(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A file is given by its place in `_Stored.files`."""


class _Upload(_Record):
    file: int
    reading: dict[str, Any] = {}
    model: str = ""


class _Model(_Record):
    files: list[int] = []
    settings: dict[str, Any] = {}
    """What the files left open: a class, or a size."""
    pipeline: str = ""
    """For a model that came from no files."""


class _Drop(_Record):
    files: list[int]
    has_labels: bool
    has_images: bool
    headers_only: bool = False


class _Version(msgspec.Struct):
    format: str
    version: int


class _Stored(_Record):
    format: str
    version: int
    image: int | str
    files: list[str] = []
    """Their names. The content of number N is the member `files/N`."""
    origin: Origin = "default"
    boxes: StoredBoxes | None = None
    box_file: _Upload | None = None
    waiting_box_file: _Upload | None = None
    names: int | None = None
    models: dict[str, _Model] = {}
    waiting_config: tuple[str, list[int]] | None = None
    dataset: list[_Drop] = []
    dump: int | None = None
    outputs: int | None = None
    truth: int | None = None
    settings: dict[str, str] = {}
    page: str = HOME
    tabs: dict[str, str] = {}


def saved(workspace: Workspace) -> bytes:
    """During a lesson, what is on screen, without the card."""
    places: dict[File, int] = {}

    def place(file: File) -> int:
        return places.setdefault(file, len(places))

    def upload(given: BoxUpload | None) -> _Upload | None:
        model = model_text(given.model) if given and given.model else ""
        return _Upload(place(given.file), given.reading.changed(), model) if given else None

    def model(own: OwnModel) -> _Model:
        files = [*map(place, own.recipe.files)]
        return _Model(files, dict(own.recipe.overrides)) if files else _Model(pipeline=own.pipeline)

    state, waiting = workspace.box_state, workspace.waiting_config
    stored = _Stored(
        FORMAT,
        VERSION,
        place(workspace.photo_file) if workspace.photo_file else image_text(workspace.photo),
        origin=state.origin,
        boxes=None if state.origin in ("default", "file") else stored_boxes(state.boxes),
        box_file=upload(state.source),
        waiting_box_file=upload(state.waiting),
        names=place(state.names) if state.names else None,
        models={group: model(own) for group, own in workspace.models.items()},
        waiting_config=(waiting.group, [*map(place, waiting.files)]) if waiting else None,
        dataset=[
            _Drop([*map(place, drop.files)], drop.has_labels, drop.has_images, drop.headers_only)
            for drop in workspace.dataset
        ],
        dump=place(workspace.dump) if workspace.dump else None,
        outputs=place(workspace.outputs) if workspace.outputs else None,
        truth=place(workspace.truth) if workspace.truth else None,
        settings=dict(workspace.settings),
        page=workspace.page if workspace.page in PAGES else HOME,
        tabs=dict(workspace.tabs),
    )
    stored.files = [file.name for file in places]
    members = [File(MANIFEST, msgspec.json.encode(stored))]
    members += [File(f"files/{number}", file.data) for file, number in places.items()]
    _check_size("The workspace", sum(len(member.data) for member in members))
    return zipped(members)


def is_workspace(file: File) -> bool:
    return file.name.lower().endswith(SUFFIX) or MANIFEST in (zip_names(file) or ())


def opened(file: File) -> Workspace:
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            _check_size(file.name, sum(member.file_size for member in archive.infolist()))
            manifest = _member(archive, MANIFEST)
            found = msgspec.json.decode(manifest, type=_Version)
            if (found.format, found.version) != (FORMAT, VERSION):
                raise InputError(
                    f"{file.name} is {quoted(found.format)} version {found.version}, and this geomviz opens "
                    f"workspaces of version {VERSION}. Upgrade geomviz."
                )
            stored = msgspec.json.decode(manifest, type=_Stored)
            files = [File(name, _member(archive, f"files/{n}")) for n, name in enumerate(stored.files)]
        return _workspace(stored, files)
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        LookupError,
        ValueError,
        OverflowError,
    ) as error:
        raise InputError(f"{file.name} is a damaged workspace: {str(error)[:200]}. Save it again.") from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than it declares, whatever it would unpack to."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is packed in an unknown way")
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _check_size(name: str, size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        raise InputError(
            f"{name} holds {byte_size(size)}, past the limit of {byte_size(MAX_UPLOAD_BYTES)}. "
            "Save it without its data set, dump or outputs."
        )


def _workspace(stored: _Stored, files: Sequence[File]) -> Workspace:
    image = stored.image
    workspace = Workspace().with_photo(photo_named(image) if isinstance(image, str) else files[image])
    for group, model in stored.models.items():
        configs = [files[number] for number in model.files]
        own = (
            OwnModel.of_files(configs, **model.settings) if configs else OwnModel.of_pipeline(model.pipeline)
        )
        workspace = workspace.with_model(_group(group), own)
    for name in sorted(stored.settings, key=lambda name: "." in name):
        workspace = with_parameter(workspace, name, stored.settings[name])
    if stored.waiting_config:
        group, numbers = stored.waiting_config
        tried = with_configs(
            Workspace(), _group(group), [files[numbers[0]], *(files[n] for n in numbers[1:])]
        )
        workspace = replace(workspace, waiting_config=tried.waiting_config)
    drops = [
        Drop(tuple(files[n] for n in drop.files), drop.has_labels, drop.has_images, drop.headers_only)
        for drop in stored.dataset
    ]
    return replace(
        workspace,
        box_state=_box_state(stored, files, workspace),
        dataset=tuple(drops),
        dump=None if stored.dump is None else files[stored.dump],
        outputs=None if stored.outputs is None else files[stored.outputs],
        truth=None if stored.truth is None else files[stored.truth],
        page=stored.page if stored.page in PAGES else HOME,
        tabs=stored.tabs,
    )


def _group(name: str) -> str:
    return GROUPS[GROUPS.index(name)]


def _box_state(stored: _Stored, files: Sequence[File], workspace: Workspace) -> BoxState:
    def read(state: BoxState, given: _Upload) -> BoxState:
        model = model_of_text(given.model) if given.model else None
        return state.read(BoxUpload(files[given.file], Reading.of(given.reading), model), workspace.photo)

    state = BoxState.default(workspace.photo, None if stored.names is None else files[stored.names])
    if stored.box_file:
        state = read(state, stored.box_file)
    if stored.boxes:
        state = replace(state.settled(restored_boxes(stored.boxes)), origin=stored.origin)
    return read(state, stored.waiting_box_file) if stored.waiting_box_file else state
