"""What can be measured: something that turns a Pillow image into a tensor."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from geomviz.core import errors
from geomviz.core.errors import InputError, spelt, unknown
from geomviz.core.words import size_text
from geomviz.measuring import TAKES, Takes
from geomviz.measuring.calling import guarded
from geomviz.measuring.generators import Generators
from geomviz.measuring.returned import Returned, read_returned

if TYPE_CHECKING:
    from PIL.Image import Image


class Code(ABC):
    name: str

    @abstractmethod
    def run(self, image: "Image", seed: int, timeout: float) -> Returned:
        """The code may change the image. A failure is a `CodeError`."""

    def load(self, timeout: float) -> None:  # noqa: B027 - most code needs no loading
        """Do now whatever the first `run` would have to do first."""

    def reloaded(self) -> Self:
        """The same code, to be read again from its file."""
        return self


@dataclass(frozen=True, eq=False)
class Function(Code):
    name: str
    function: Callable[[Any], Any]
    takes: Takes
    generators: Generators
    image_token: int | None = None
    """The id that stands for the image in `input_ids`, where the object says."""
    merge: int | None = None
    """Patches along a side of one token, where the object says."""

    def run(self, image: "Image", seed: int, timeout: float) -> Returned:
        if self.takes != "path":
            return self._call(_as_taken(image, self.takes), image.size, seed, timeout)
        with TemporaryDirectory(prefix="geomviz-") as folder:
            return self._call(str(write_png(image, Path(folder))), image.size, seed, timeout)

    def _call(self, argument: Any, size: tuple[int, int], seed: int, timeout: float) -> Returned:
        where = f"on an image of {size_text(size)}"
        flag = "geomviz serve --takes" if errors.interface == "page" else spelt("takes")
        advice = f"It was given {TAKES[self.takes]}; {flag} chooses among {', '.join(TAKES)}."
        with self.generators.held(seed) as were_used:
            value = guarded(lambda: self.function(argument), self.name, where, timeout, advice)
            drew = were_used()
        return replace(read_returned(value, self.name, where, self.image_token, self.merge), drew=drew)

    def __reduce__(self) -> tuple[Any, ...]:
        """A report of a lambda can still be pickled: it keeps what was measured, and loses the code."""
        try:
            pickle.dumps(self.function)
        except Exception:  # each kind of object fails in its own way
            return _LeftBehind, (self.name,)
        return Function, tuple(vars(self).values())


@dataclass(frozen=True, eq=False)
class _LeftBehind(Code):
    name: str

    def run(self, image: "Image", seed: int, timeout: float) -> Returned:
        raise InputError(f"The code of {self.name} could not be pickled with it. Measure it again here.")


def checked_takes(takes: str | None) -> Takes | None:
    if takes is None:
        return None
    choices: dict[str, Takes] = {choice: choice for choice in TAKES}
    if (word := str(takes).strip().lower()) not in choices:
        raise unknown("value of takes", str(takes), choices)
    return choices[word]


def write_png(image: "Image", folder: Path) -> Path:
    path = folder / "image.png"
    image.save(path, compress_level=0)
    return path


def _as_taken(image: "Image", takes: Takes) -> Any:
    if takes == "pillow":
        return image
    pixels = bytearray(image.tobytes("raw", takes.upper()))
    return np.frombuffer(pixels, np.uint8).reshape(image.height, image.width, 3)
