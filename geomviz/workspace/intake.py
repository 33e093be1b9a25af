"""The door: files of any kind arrive, and each is put where it belongs or gets a message."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from geomviz.core.errors import InputError
from geomviz.core.files import File, zipped
from geomviz.core.result import Finding
from geomviz.core.words import listed
from geomviz.formats.configs.read import CODE_AND_WEIGHTS
from geomviz.formats.dumps import read_dump
from geomviz.formats.folders import LABEL_SUFFIXES, is_zip, suffix_of, unzipped, uploaded
from geomviz.formats.inventory import Inventory
from geomviz.pixels.decode import IMAGE_SUFFIXES
from geomviz.workspace.configs import with_configs
from geomviz.workspace.dataset import Drop
from geomviz.workspace.kinds import Kind, is_results, kind_of, names_images
from geomviz.workspace.models import GROUPS
from geomviz.workspace.saved import is_workspace, opened
from geomviz.workspace.state import GALLERY, HOME, Workspace

_MOST_SORTED = 24
"""More files than this are a data set, whatever they hold."""
_MODEL_ON = {
    "crops": "model",
    "audit": "model",
    "diagnose": "model",
    "compare": "model_a",
    "check": "candidate",
}


def received(
    workspace: Workspace, files: Sequence[File], to: str = "", headers_only: bool = False
) -> tuple[Workspace, list[Finding]]:
    """`to` is a model's group, "dump", "dataset", "outputs" or "truth", if the user pointed at one.

    The names of a folder's files have a /.
    """
    intake = _Intake(workspace, headers_only)
    with intake.refusals():
        intake.take(files, to)
    changed = intake.workspace
    if changed is not workspace and changed.page == GALLERY:
        changed = changed.at(HOME)
    return changed, intake.notices


class _Intake:
    def __init__(self, workspace: Workspace, headers_only: bool) -> None:
        self.workspace, self._headers_only = workspace, headers_only
        self.notices: list[Finding] = []

    @contextmanager
    def refusals(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.notices.append(Finding(str(error), "fault"))

    def take(self, files: Sequence[File], to: str) -> None:
        if not files:
            raise InputError("No files arrived. Check that the folder holds some.")
        in_folder = any("/" in file.name for file in files)
        if to == "dump" and len(files) == 1:
            return self._dump(files)
        if to == "truth":
            self.workspace = self.workspace.with_truth(
                files[0] if len(files) == 1 else File("truth.zip", zipped(files))
            )
            return None
        is_archive = len(files) == 1 and is_zip(files[0].name) and not is_workspace(files[0])
        if to == "outputs" or (is_archive and not to and self.workspace.page == "check"):
            return self._outputs(files[0] if is_archive else File("outputs.zip", zipped(files)))
        if to in GROUPS and not in_folder:
            return self._configs(files, to)
        if len(files) > _MOST_SORTED and not any(file.name.endswith("config.json") for file in files):
            return self._dataset(files)
        found: dict[Kind, list[File]] = defaultdict(list)
        for file in files:
            with self.refusals():
                found[self._kind(file, len(files))].append(file)
        bystanders = found["boxes"] and all(
            suffix_of(one.name) in CODE_AND_WEIGHTS for one in found["config"]
        )
        is_a_models = found["config"] and not (found["photo"] or found["labels"] or bystanders)
        if in_folder and is_a_models:
            configs = [File(file.name.rpartition("/")[2], file.data) for file in found["config"]]
            return self._configs(configs, to)
        if in_folder or len(files) > _MOST_SORTED:
            return self._dataset(files)
        return self._place(found, to)

    def _kind(self, file: File, among: int) -> Kind:
        if among > _MOST_SORTED and not file.name.endswith("config.json"):
            return "photo" if suffix_of(file.name) in IMAGE_SUFFIXES else "other"
        kind, settings = kind_of(file), self.workspace.settings
        wants_dump = self.workspace.page == "diagnose" and settings.get("diagnose.symptom") == "tensor"
        may_be_dump = kind in ("other", "text", "names") and suffix_of(file.name) not in LABEL_SUFFIXES
        return "dump" if wants_dump and may_be_dump else kind

    def _place(self, found: dict[Kind, list[File]], to: str) -> None:
        for file in self._one(found["workspace"], "workspace"):
            with self.refusals():
                self.workspace = opened(file)
        for file in found["other"]:
            self.notices.append(Finding(_UNKNOWN.format(file.name), "fault"))
        labels = [*found["boxes"], *found["labels"], *found["text"]]
        is_pair = len(labels) == 2 and sum(map(is_results, labels)) == 1 and any(map(names_images, labels))
        for_audit = self.workspace.page == "audit" or to == "dataset"
        wants_images = any(drop.has_labels and not drop.has_images for drop in self.workspace.dataset)
        several = len(found["photo"]) > 1 or (len(found["boxes"] + found["labels"]) > 1 and not is_pair)
        for_set = labels or found["names"] or (found["photo"] and (wants_images or to == "dataset"))
        if found["archive"] or several or (for_audit and for_set):
            with self.refusals():
                self._dataset([*found["archive"], *found["photo"], *labels, *found["names"]], found)
        else:
            self._one_image(found, is_pair)
        if found["config"]:
            self._configs(found["config"], to)
        if found["dump"]:
            self._dump(found["dump"])

    def _one_image(self, found: dict[Kind, list[File]], is_pair: bool) -> None:
        for file in found["photo"]:
            with self.refusals():
                self.workspace = self.workspace.with_photo(file)
        files, names = [*found["boxes"], *found["labels"], *found["text"]], list(found["names"])
        latest = self.workspace.box_state.latest
        if is_pair:
            results, instances = sorted(files, key=names_images)
            files, names = [results], [instances, *names]
        elif len(files) == 1 and latest and names_images(files[0]) and is_results(latest.file):
            files, names = [], [files[0], *names]
        elif len(files) == 1 and latest and names_images(latest.file) and is_results(files[0]):
            names = [*names, latest.file]
        for file in self._one(files, "box file"):
            self.workspace = self.workspace.with_box_file(file)
            if file in found["labels"]:
                self.workspace = self.workspace.with_drop(Drop((file,), has_labels=True, has_images=False))
        for file in self._one(names, "file of class names"):
            self.workspace = self.workspace.with_names(file)
            state = self.workspace.box_state
            if not state.waiting and state.origin != "file":
                self.notices.append(Finding(f"{file.name} will name the classes of the next box file."))

    def _one(self, files: Sequence[File], what: str) -> Sequence[File]:
        if others := [file.name for file in files[1:]]:
            text = f"One {what} is used at a time: {files[0].name}, and not {listed(others, 3)}."
            self.notices.append(Finding(text, "warning"))
        return files[:1]

    def _configs(self, files: Sequence[File], to: str) -> None:
        if to not in GROUPS and self.workspace.page not in _MODEL_ON:
            self.workspace = self.workspace.at(HOME)
        group = to if to in GROUPS else _MODEL_ON[self.workspace.page]
        self.workspace = with_configs(self.workspace, group, files)
        symptom = self.workspace.settings.get("diagnose.symptom", "boxes")
        if self.workspace.page == "diagnose" and symptom != "tokens":  # where a model is behind a switch
            self.workspace = self.workspace.with_settings(f"diagnose_{symptom}", {"with_model": True})

    def _dump(self, files: Sequence[File]) -> None:
        for file in self._one(files, "dump"):
            read_dump(file)
            changed = self.workspace.with_dump(file).with_settings("diagnose", {"symptom": "tensor"})
            self.workspace = changed.at("diagnose")

    def _outputs(self, archive: File) -> None:
        unzipped(archive)
        self.workspace = self.workspace.with_outputs(archive)

    def _dataset(self, files: Sequence[File], found: dict[Kind, list[File]] | None = None) -> None:
        """`found` has the files' kinds, if they were few enough to look into."""
        inventory = Inventory.of(uploaded(files))
        has_images, has_labels = bool(inventory.images), bool(inventory.labels)
        if found and not found["archive"]:
            has_labels = bool(found["boxes"] or found["labels"] or found["text"])
        drop = Drop(tuple(files), has_labels, has_images, self._headers_only)
        if not (has_labels or has_images or (found and found["names"])):
            raise InputError(f"{drop.name} holds no labels and no images, so it is not used as a data set.")
        before, self.workspace = self.workspace.dataset, self.workspace.with_drop(drop).at("audit")
        if gone := [old.name for old in before if old not in self.workspace.dataset]:
            self.notices.append(Finding(f"The data set is now {drop.name}, in place of {listed(gone, 3)}."))


_UNKNOWN = (
    "{} is not a photo, boxes, class names, a config or a workspace, so it is not used. If it is a tensor "
    "dump, open it under Diagnose, “My tensor looks wrong”."
)
