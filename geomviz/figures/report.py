"""What every API call returns: a typed result, and the ways to look at it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec

from geomviz.core.files import PathLike, writing
from geomviz.core.result import Result
from geomviz.figures.scene import Scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

R = TypeVar("R", bound=Result, covariant=True)


@dataclass(frozen=True, eq=False, repr=False)
class Report(Generic[R]):
    """What every feature returns. Printed, it gives the headline; in Jupyter, the figure and tables too.

    Attributes:
        result: The typed result, with numpy arrays.
        scene: Makes the picture, as data.
        animation: Makes the picture for a GIF, where that is not `scene` itself.

    Example:
        >>> report = gv.crops("640x480", "yolo")
        >>> report.result.canvas, report.to_dict()["shape"]
        ((640, 640), [1, 3, 640, 640])
        >>> report.save("letterbox.svg")
    """

    result: R
    scene: Callable[[], Scene]
    animation: Callable[[], Scene] | None = None

    @property
    def findings(self) -> list[str]:
        """The result's sentences, the gravest first."""
        return [finding.text for finding in self.result.findings]

    def to_dict(self) -> dict[str, Any]:
        """The same object that the command prints with `--json`."""
        return msgspec.json.decode(self.result.to_json(), type=dict[str, Any])

    def figure(self) -> "Figure":
        """A matplotlib figure, made without pyplot."""
        from geomviz.figures.export import figure

        return figure(self.scene())

    def render(self, kind: str) -> bytes:
        """The figure as "png", "svg" or "pdf", or its motion as "gif"."""
        from geomviz.figures.export import render

        return render((self.animation or self.scene)() if kind == "gif" else self.scene(), kind)

    def save(self, path: PathLike) -> None:
        """Write the figure in the format that the name ends in."""
        with writing(path) as stream:
            stream.write(self.render(Path(path).suffix.lower().removeprefix(".")))

    def __repr__(self) -> str:
        return "\n".join([*(f"{m.label}: {m.value}" for m in self.result.headline()), *self.findings])

    def _repr_html_(self) -> str:
        from geomviz.figures.html import report_html

        return report_html(self.result, self.render("png"))
