"""What one user has chosen. It follows them across pages, and `links` mirrors it in the URL."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.core.settings import as_text
from geomviz.figures.arrange import SCREEN
from geomviz.formats.inputs import Inputs
from geomviz.geometry.boxes import Boxes
from geomviz.pixels import examples
from geomviz.pixels.photo import Photo

T = TypeVar("T")

_opening: list[Inputs] = []


@dataclass
class Session:
    photo: Photo = field(default_factory=lambda: examples.photo(examples.DEFAULT))
    boxes: Boxes = field(default_factory=lambda: examples.boxes(examples.DEFAULT))
    own_boxes: bool = False
    """False while the boxes are the example ones, which change with the image."""
    box_findings: tuple[Finding, ...] = ()
    """How the boxes were read, if they come from a file."""
    params: dict[str, str] = field(default_factory=dict)
    """Every setting that differs from its default, by "group.name", as it is spelt in a link."""
    notices: list[Finding] = field(default_factory=list)
    """Messages for the top of the page, shown once."""
    shows_upload: bool = False
    """Set by a page, on each run, if it shows an uploaded file that a link cannot carry."""
    destination: str | None = None
    """Set it, in a callback or before `st.rerun`, to move to the page of that name."""
    screen_width: int = SCREEN[0]
    """Pixels across that the picture is laid out for."""
    _kept: dict[str, Any] = field(default_factory=dict)

    @property
    def is_example(self) -> bool:
        return self.photo.key.startswith(examples.PREFIX)

    @property
    def call_boxes(self) -> Boxes | str:
        """The boxes as an API argument: an example's by name, which keeps generated code short."""
        return self.photo.name if self.is_example and not self.own_boxes else self.boxes

    def set_photo(self, photo: Photo) -> None:
        self.photo = photo
        if self.own_boxes:
            return
        if self.is_example:
            self.boxes = examples.boxes(photo.name)
        elif photo.stand_in:
            sample = examples.boxes(examples.DEFAULT)
            scale = np.tile(np.divide(photo.size, examples.photo(examples.DEFAULT).size), 2)
            names = [f"sample {n + 1}" for n in range(len(sample))]
            self.boxes = Boxes.of((sample.xyxy * scale).round(1), names)
        else:
            self.boxes = Boxes.of()

    def set_boxes(self, boxes: Boxes, findings: tuple[Finding, ...] = ()) -> None:
        self.boxes, self.box_findings, self.own_boxes = boxes, findings, True

    def group(self, group: str) -> dict[str, str]:
        prefix = f"{group}."
        return {
            name.removeprefix(prefix): text for name, text in self.params.items() if name.startswith(prefix)
        }

    def update(self, group: str, values: Mapping[str, Any]) -> None:
        """Set settings from code, as after a click. Their widgets follow."""
        self.params |= {f"{group}.{name}": as_text(value) for name, value in values.items()}

    def reset(self, group: str, *names: str) -> None:
        """Put these settings, or else all of the group, back to their defaults."""
        for name in names or self.group(group):
            self.params.pop(f"{group}.{name}", None)

    def kept(self, name: str, make: Callable[[], T]) -> T:
        """A page's own state, such as an uploaded file: made once, and kept across pages."""
        if name not in self._kept:
            self._kept[name] = make()
        value: T = self._kept[name]
        return value

    def cached(self, name: str, key: object, compute: Callable[[], T]) -> T:
        """The last result under `name`, computed again only when `key` changes."""
        last: list[tuple[object, T]] = self.kept(f"cached {name}", list)
        if not last or last[0][0] != key:
            last[:] = [(key, compute())]
        return last[0][1]

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Turn bad input into a notice. What the block had not yet changed stays as it was."""
        try:
            yield
        except InputError as error:
            self.notices.append(Finding(str(error), "fault"))


def current() -> Session:
    if "session" not in st.session_state:
        st.session_state["session"] = opened = Session()
        if inputs := opening():
            opened.set_photo(inputs.photo)
            if len(inputs.boxes):
                opened.set_boxes(
                    inputs.boxes, tuple(f for f in inputs.findings if f not in inputs.photo.findings)
                )
    session: Session = st.session_state["session"]
    return session


def replace_current(session: Session) -> None:
    """Carry on with another session's choices, as a lesson does. Widgets are brought into line with it."""
    session.screen_width = current().screen_width
    session.kept("shown in widgets", dict).clear()
    st.session_state["session"] = session


def opening() -> Inputs | None:
    return _opening[0] if _opening else None


def open_on(inputs: Inputs | None) -> None:
    """What new sessions start with, in place of the default example."""
    _opening[:] = [inputs] if inputs else []
