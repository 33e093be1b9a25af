"""The workspace. Each method gives the next one, and a refusal leaves nothing half done."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from geomviz.core.files import File
from geomviz.core.registry import PAGES
from geomviz.core.settings import as_text
from geomviz.geometry.boxes import Boxes
from geomviz.pixels import examples
from geomviz.pixels.decode import as_photo
from geomviz.pixels.photo import Photo
from geomviz.workspace.boxes import BoxState, BoxUpload
from geomviz.workspace.dataset import Drop, joined
from geomviz.workspace.models import OwnModel, WaitingConfig, named_model

HOME, GALLERY = next(iter(PAGES)), "lessons"


@dataclass(frozen=True, eq=False)
class Visit:
    """A lesson under way."""

    slug: str
    prediction: str | None
    own: "Workspace"
    """What the user had before it."""


@dataclass(frozen=True, eq=False)
class Workspace:
    photo: Photo = field(default_factory=lambda: examples.photo(examples.DEFAULT))
    photo_file: File | None = None
    box_state: BoxState = field(default_factory=lambda: BoxState.default(examples.photo(examples.DEFAULT)))
    models: Mapping[str, OwnModel] = field(default_factory=dict)
    """By group. A group that is not here has a model's name among the settings, or else its default."""
    waiting_config: WaitingConfig | None = None
    dataset: tuple[Drop, ...] = ()
    dump: File | None = None
    outputs: File | None = None
    """A zip of a port's tensors for the test images of Check."""
    truth: File | None = None
    """A box file with the ground truth for Diagnose."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """All that differs from its default, by "group.name", as it is spelt in a link."""
    lesson: Visit | None = None

    # Where the user is looking. A change of these alone is nothing to undo.
    page: str = HOME
    tabs: Mapping[str, str] = field(default_factory=dict)
    """For each page, the open tab under the picture, unless it is the first."""
    question: str = ""
    """The lesson whose question is on screen."""

    @property
    def boxes(self) -> Boxes:
        return self.box_state.boxes

    @property
    def is_example(self) -> bool:
        return self.photo.key.startswith(examples.PREFIX)

    def with_photo(self, image: Photo | File) -> Self:
        """A `Photo` is an example or a size. Ground truth goes with the photo that it was drawn on."""
        photo = as_photo(image)
        if (photo.key, photo.name) == (self.photo.key, self.photo.name):
            return self
        file = image if isinstance(image, File) else None
        changed = replace(self, photo=photo, photo_file=file, box_state=self.box_state.on(photo))
        return changed.without_settings("diagnose_boxes", "truth")

    def with_case(self, image: Photo | File, boxes: Boxes) -> Self:
        """One image of a data set, with the boxes that belong to it alone."""
        changed = replace(self, box_state=BoxState()).with_photo(image)
        return replace(changed, box_state=BoxState(boxes, "photo", names=self.box_state.names))

    def with_boxes(self, boxes: Boxes) -> Self:
        return replace(self, box_state=self.box_state.edited(boxes))

    def with_box_file(self, file: File) -> Self:
        """It is also what Diagnose looks at from now on."""
        changed = replace(self, box_state=self.box_state.read(BoxUpload(file), self.photo))
        return changed.without_settings("diagnose_boxes", "file")

    def with_reading(self, **choices: Any) -> Self:
        return replace(self, box_state=self.box_state.chosen(self.photo, **choices))

    def with_names(self, names: File | None) -> Self:
        return replace(self, box_state=self.box_state.named(names, self.photo))

    def without_waiting_boxes(self) -> Self:
        return replace(self, box_state=replace(self.box_state, waiting=None))

    def without_boxes(self) -> Self:
        return replace(self, box_state=BoxState.default(self.photo, self.box_state.names))

    def with_model(self, group: str, model: str | OwnModel | None) -> Self:
        """A model by name, one of the user's own, or the page's default; with its own settings."""
        models = {name: own for name, own in self.models.items() if name != group}
        plain = self.without_settings(group).without_settings(f"{group}-draft")
        settings = {k: v for k, v in plain.settings.items() if k != group}
        if isinstance(model, OwnModel):
            models[group] = model
        elif model is not None:
            named_model(model)
            settings[group] = model
        return replace(self, models=models, settings=settings, waiting_config=None)

    def with_drop(self, drop: Drop) -> Self:
        """Choices for reading go with the labels that they were made for."""
        dataset = joined(self.dataset, drop)
        replaces = any(old.has_labels and old not in dataset for old in self.dataset)
        return replace(self.without_settings("audit-read") if replaces else self, dataset=dataset)

    def without_drop(self, drop: Drop) -> Self:
        changed = self.without_settings("audit-read") if drop.has_labels else self
        return replace(changed, dataset=tuple(other for other in self.dataset if other is not drop))

    def with_dump(self, dump: File | None) -> Self:
        """How the last dump was stored says nothing about this one. An attribute line may come first."""
        stays = ("with_model", "attribute") if dump and not self.dump else ("with_model",)
        names = [name for name in self.group("diagnose_tensor") if name not in stays]
        return replace(self.without_settings("diagnose_tensor", *names) if names else self, dump=dump)

    def with_outputs(self, outputs: File | None) -> Self:
        return replace(self, outputs=outputs)

    def with_truth(self, truth: File | None) -> Self:
        """A file takes the place of a rough box, and how the last one was read says nothing about it."""
        return replace(self.without_settings("diagnose_boxes", "truth", "truth_read"), truth=truth)

    def group(self, group: str) -> dict[str, str]:
        prefix = f"{group}."
        return {k.removeprefix(prefix): text for k, text in self.settings.items() if k.startswith(prefix)}

    def with_settings(self, group: str, values: Mapping[str, Any]) -> Self:
        texts = {f"{group}.{name}": as_text(value) for name, value in values.items()}
        return replace(self, settings={**self.settings, **texts})

    def without_settings(self, group: str, *names: str) -> Self:
        """These settings, or else all of the group, back at their defaults."""
        gone = {f"{group}.{name}" for name in names or self.group(group)}
        return replace(self, settings={k: text for k, text in self.settings.items() if k not in gone})

    def at(self, page: str) -> Self:
        return replace(self, page=page, question="") if page != self.page else self

    def with_tab(self, title: str | None) -> Self:
        others = {page: tab for page, tab in self.tabs.items() if page != self.page}
        return replace(self, tabs=others | ({self.page: title} if title else {}))

    def in_lesson(self, slug: str, view: "Workspace", prediction: str | None = None) -> "Workspace":
        return replace(view, lesson=Visit(slug, prediction, self.after_lesson()), question="")

    def after_lesson(self) -> "Workspace":
        """The user's own workspace, on this page. What they uploaded during the lesson stays theirs."""
        if not self.lesson:
            return self
        own, state = self.lesson.own, self.box_state
        if self.photo_file:
            own = own.with_photo(self.photo_file)
        if state.latest or (self.photo_file and len(self.boxes)):
            own = replace(own, box_state=state if own.photo.key == self.photo.key else state.on(own.photo))
        elif state.names:
            own = own.with_names(state.names)
        for group, model in self.models.items():
            own = own if model.is_edit else own.with_model(group, model)
        own = own.with_dump(self.dump) if self.dump else own
        own = own.with_outputs(self.outputs or own.outputs)
        own = own.with_truth(self.truth) if self.truth else own
        return replace(own, dataset=self.dataset or own.dataset, page=self.page, question="")

    @cached_property
    def sizes(self) -> dict[int, int]:
        """About how many bytes each large part holds, by its identity: workspaces share most parts."""
        return {id(part): size for part, size in self._parts()}

    def _parts(self) -> Iterator[tuple[object, int]]:
        state, waiting = self.box_state, self.waiting_config
        files = [self.photo_file, state.names, self.dump, self.outputs, *(waiting.files if waiting else ())]
        files += [self.truth]
        files += [upload.file for upload in (state.source, state.waiting) if upload]
        files += [file for model in self.models.values() for file in model.recipe.files]
        yield from ((file, len(file.data)) for file in files if file)
        yield from ((drop, drop.size) for drop in self.dataset)
        yield from ((text, len(text)) for text in self.settings.values() if len(text) > 1000)
        yield self.boxes, 2 * self.boxes.xyxy.nbytes
        if not self.is_example:
            yield self.photo, 4 * self.photo.size[0] * self.photo.size[1]  # once it has been decoded
        if self.lesson:
            yield from self.lesson.own._parts()
