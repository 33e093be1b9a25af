"""What every API call returns: a typed result, and the ways to look at it."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec

from geomviz.core.errors import InputError, MissingFontWarning
from geomviz.core.files import PathLike, writing
from geomviz.core.result import Result
from geomviz.core.settings import Option, Setting
from geomviz.core.stated import running, words_for
from geomviz.figures.scene import Scene
from geomviz.figures.theme import Theme

if TYPE_CHECKING:
    from matplotlib.figure import Figure

R = TypeVar("R", bound=Result, covariant=True)
_THEME = Setting.of("theme", Theme, "light", "", Option())


@dataclass(frozen=True, eq=False, repr=False)
class Report(Generic[R]):
    """What every feature returns. Printed, it gives the headline; in Jupyter, the figure and tables too.

    Attributes:
        result: The typed result, with numpy arrays.
        scene: Makes the picture, as data.
        animation: Makes the picture for a GIF, where that is not `scene` itself.
        arguments: Those of the call that made it, in words.

    Example:
        >>> report = gv.crops("640x480", "yolo")
        >>> report.result.canvas, report.to_dict()["shape"]
        ((640, 640), [1, 3, 640, 640])
        >>> report.save("letterbox.svg")
    """

    result: R
    scene: Callable[[], Scene]
    animation: Callable[[], Scene] | None = None
    arguments: Mapping[str, str] = field(default_factory=running, kw_only=True)

    @property
    def findings(self) -> list[str]:
        """The result's sentences, the gravest first."""
        return [finding.text for finding in self.result.findings]

    def to_dict(self) -> dict[str, Any]:
        """The same object that the command prints with `--json`."""
        return msgspec.json.decode(self.result.to_json(), type=dict[str, Any])

    def settings_line(self) -> str:
        """The call's inputs and settings, as they stand under every saved figure."""
        used = {name: words_for(value) for name, value in self.result.settings_used().items()}
        return " · ".join(f"{name}={text}" for name, text in {**self.arguments, **used}.items() if text)

    def figure(self, *, theme: Theme = "light", frame: int | None = None) -> "Figure":
        """A matplotlib figure, made without pyplot. `theme` and `frame` are as for `save`."""
        from geomviz.figures.export import figure

        return figure(self._exported(frame), theme=_THEME.parse(theme))

    def render(self, kind: str, *, theme: Theme = "light", frame: int | None = None) -> bytes:
        """The figure as "png", "svg" or "pdf", or its motion as "gif". The rest is as for `save`."""
        from geomviz.figures.export import render

        if kind == "gif" and frame is not None:
            raise InputError("A GIF has every frame. Leave the frame out, or write a .png, .svg or .pdf.")
        return render(self._exported(frame, moving=kind == "gif"), kind, _THEME.parse(theme))

    def save(self, path: PathLike, *, theme: Theme = "light", frame: int | None = None) -> None:
        """Write the figure. It warns if no installed font has the characters of a label.

        Args:
            path: Its ending gives the format: .png, .svg or .pdf, or .gif for the motion.
            theme: light, dark or transparent.
            frame: Which frame of the motion to show, counted from 1 as in the player.

        Example:
            >>> gv.crops("640x480", "yolo").save("step.png", theme="dark", frame=12)
        """
        with writing(path) as stream:
            stream.write(self.render(Path(path).suffix.lower().removeprefix("."), theme=theme, frame=frame))

    def _exported(self, frame: int | None, moving: bool = False) -> Scene:
        from geomviz.figures.fonts import missing_fonts

        scene = (self.animation or self.scene)() if moving or frame is not None else self.scene()
        line = self.settings_line()
        if frame is not None:
            if not scene.motion:
                raise InputError("This figure does not move, so it has no frames. Leave the frame out.")
            last = len(scene.motion.captions)
            number = Setting.of("frame", int, 1, "", Option(low=1, high=last)).parse(frame)
            scene = replace(scene, motion=replace(scene.motion, start=number - 1))
            line += f" · frame={number}"
        scene = replace(scene, notes=(*scene.notes, line))
        if missing := missing_fonts(scene.texts()):
            warnings.warn(missing, MissingFontWarning, stacklevel=3)
        return scene

    def __repr__(self) -> str:
        numbers = (f"{metric.label}: {metric.value}" for metric in self.result.headline())
        return "\n".join(dict.fromkeys(filter(None, [self.result.answer(), *numbers, *self.findings])))

    def _repr_html_(self) -> str:
        from geomviz.figures.html import report_html

        return report_html(self.result, self.render("png"))
