"""One reading of the numbers: its boxes, and its name in the simplest words that are true."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import number, size_text
from geomviz.features.diagnose.boxes.causes import Cause, Size
from geomviz.features.diagnose.boxes.layouts import Layout
from geomviz.formats.boxes.match import upright_map
from geomviz.formats.boxes.reading import FULL_SCALE, UNIT_TITLES, Units
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.mapping import PointMap
from geomviz.pixels.photo import turned_size

TURN_WORDS = {
    2: "mirrored left to right",
    3: "turned half round",
    4: "with y counted from the bottom",
    5: "mirrored along its diagonal",
    6: "before a quarter turn clockwise",
    7: "mirrored along its other diagonal",
    8: "before a quarter turn anticlockwise",
}
_BEFORE_EIGHT = re.compile(r"\ba(?= 8)")
_COUNTS = ("", "one", "two", "three", "four", "five")
_PARTS = {2: "half", 3: "third", 4: "quarter", 5: "fifth"}


@dataclass(frozen=True, eq=False)
class Choice:
    layout: Layout
    cause: Cause
    values: Mapping[str, Floats]
    turn: int
    """The EXIF orientation that the numbers' picture has."""
    size: Size
    """Of the image that its words are about."""
    is_tagged: bool
    """Whether the photo has that orientation."""

    @property
    def units(self) -> Units:
        full = round(self.values["full"].item()) if "full" in self.values else 1
        return {n: units for units, n in FULL_SCALE.items()}[full] if self.cause.relative else "pixels"

    def planned(self, size: Size) -> dict[str, Floats]:
        """What its model does with an image, if it has a model."""
        rows = self.cause.planned(turned_size(size, self.turn)) if self.cause.planned else ()
        return dict(zip(("scale", "pad", "canvas"), rows, strict=False))

    def _run(self, size: Size) -> dict[str, Floats]:
        stored = np.array(turned_size(size, self.turn), dtype=np.float64)
        return self.cause.run(np.array([[0.0], [1.0]]), stored, {**self.values, **self.planned(size)})

    def mapping(self, size: Size) -> PointMap:
        """From the numbers, with x first, to pixels of the upright image."""
        zero, one = self._run(size)["xy"]
        return PointMap.of(one - zero, zero).then(upright_map(self.turn, size))

    def boxes(self, rows: Floats, boxes: Boxes, size: Size) -> Boxes:
        """Rows of one image. The points of their shapes have an order and units, but no form."""
        xy, mapping = self.layout.xy(rows, np.array([size], dtype=np.float64)), self.mapping(size)
        if self.layout.rotated:
            corners = mapping.points(xy).reshape(-1, 4, 2)
            scores = boxes.scores if (boxes.scores != rows[:, 4]).any() else None
            return Boxes.of(labels=boxes.labels, scores=scores, rotated=corners)
        shapes = PointMap.of(swapped=self.layout.order == "yx").then(mapping)
        return boxes.mapped(shapes).moved_to(mapping.boxes(xy[:, [0, -1]]))

    def described(self) -> str:
        return f"{self.layout.described()} {'' if self.cause.relative else 'in '}{self.measure()}"

    def measure(self) -> str:
        """Such as "pixels of a 640×640 letterbox, padded by 140 px on top"."""
        name, remark = self.picture()
        if not self.cause.has_units:
            name = f"{UNIT_TITLES[self.units]} {'on' if self.cause.relative else 'of'} {name}"
        return ", ".join(filter(None, [name, remark]))

    def picture(self) -> tuple[str, str]:
        """What the numbers were measured on, and all else that there is to say."""
        facts, turn = self._facts(), TURN_WORDS.get(self.turn, "")
        if turn and (self.is_tagged or self.turn in (3, 6, 8)):
            turn += f" (EXIF orientation {self.turn})"
        remarks = sorted(
            [self.cause.remark.format_map(facts), turn, self.layout.remark], key=lambda r: r[:4] == "but "
        )
        first, but, others = ", ".join(filter(None, remarks)).partition("but ")
        name, remark = self.cause.name.format_map(facts), first + but + others.replace(", but ", ", and ")
        return _BEFORE_EIGHT.sub("an", name), _BEFORE_EIGHT.sub("an", remark)

    def _suits_any_side(self) -> bool:
        larger = replace(self, values={**self.values, "side": self.values.get("side", np.zeros(1)) * 1.7})
        gap = larger._run(self.size)["xy"] - self._run(self.size)["xy"]
        return "side" in self.values and bool(np.abs(gap).max() <= 2e-3 * max(self.size))

    def _facts(self) -> dict[str, str]:
        """The words for the gaps in a cause's name and remark."""
        names = self._run(self.size)
        size, (zero, one) = names["size"], np.broadcast_to(names["xy"], (2, 2))
        factor, start = one - zero, ", ".join(number(n, 1) for n in zero)
        facts = {name: number(value.item(), 1) for name, value in self.values.items() if value.size == 1}
        moved = ", ".join(number(n, 1) for n in -zero / factor)
        crop = (
            f"a crop that starts at {start}"
            if zero.min() >= 0
            else f"a picture on which the image starts at {moved}"
        )
        longer, shorter = ("width", "height")[:: 1 if size[0] >= size[1] else -1]
        facts |= {"copy": size_text((size / factor).round()), "factor": _scaling(factor), "corner": start}
        facts |= {"crop": crop, "longer": longer, "shorter": shorter}
        facts |= {
            key: size_text((names[key] * by).round().tolist())
            for key, by in (("canvas", 1), ("grown", size))
            if key in names
        }
        if "pad" not in names:
            return facts
        pad, scale = names["pad"], names["scale"]
        padding = np.concatenate([pad, names["canvas"] - pad - (size * scale).round()])
        kind = "crop" if padding.min() < 0 else "letterbox" if padding.any() else "resized input"
        places = ("on the left", "on top", "on the right", "below")
        padded = " and ".join(f"{number(n)} px {at}" for n, at in zip(padding, places, strict=True) if n > 0)
        border, axis = "offset" if kind == "crop" else "padding", int(np.abs(pad).argmax())
        taken, owner = (
            number((pad + zero * scale)[axis]),
            f"{self.cause.model}'s" if self.cause.model else "a",
        )
        if not (padding.any() or self.cause.model):
            kind, padded = "copy", ""
        elif self.cause.relative and padded and self._suits_any_side():
            padded += " (or the same at any other size)"
        return facts | {
            "input": f"{owner} {facts['canvas']} {kind}",
            "padding": facts["factor"] if kind == "copy" else padded and f"padded by {padded}",
            "border": border,
            "slipped": f"{taken} px of {border} {places[axis]} where it has {number(pad[axis])}, "
            f"which moves them {number(np.abs(zero).max())} px",
        }


def _scaling(factor: Floats) -> str:
    """Such as "to be scaled by two thirds"."""
    across, down = factor.tolist()
    if abs(across - down) > 2e-3 * abs(across):
        return f"to be scaled by {across:.4g} in x and {down:.4g} in y"
    simple = Fraction(across).limit_denominator(5)
    if abs(simple - across) < 1e-4 and 0 < simple < 1:
        parts = _PARTS[simple.denominator] + "s" * (simple.numerator > 1)
        return f"to be scaled by {_COUNTS[simple.numerator]} {parts}"
    return f"to be scaled by {across:.4g}"
