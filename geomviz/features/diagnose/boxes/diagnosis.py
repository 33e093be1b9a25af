"""Why boxes are off: the readings of their numbers, ranked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.errors import InputError
from geomviz.core.result import Columns, Finding, Metric, Result, Table
from geomviz.core.words import count, first_sentence, listed, number, percent
from geomviz.features.diagnose.boxes import likelihood
from geomviz.features.diagnose.boxes.frames import frames
from geomviz.features.diagnose.boxes.readings import RankedChoice, fix_code, search
from geomviz.formats.boxes.raw import Raw
from geomviz.geometry.boxes import Boxes, ordered, sides
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe

_AS_LIKELY = 1 / 3
"""A reading with this share of the best one's probability fits equally."""


@dataclass(frozen=True, eq=False)
class BoxReading(RankedChoice):
    boxes: Boxes
    """In pixels of the upright photo. A point is x, y, x, y."""
    error: float | None
    """The worst coordinate's distance from the truth, in pixels."""
    fits: bool
    fix: str

    @property
    def points(self) -> bool:
        return self.choice.points

    @property
    def text(self) -> str:
        form = "points" if self.points else self.choice.form_title
        return f"The numbers are {form}: {self.choice.described()}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "boxes": self.boxes.xyxy,
            "order": self.choice.order,
            "form": self.choice.form,
            "units": self.choice.units,
            "probability": self.probability,
            "error": self.error,
            "fits": self.fits,
            "fix": self.fix,
        }


@dataclass(frozen=True, kw_only=True, eq=False)
class BoxDiagnosis(Result):
    photo: Photo
    written: Boxes
    """The numbers as they stand in the file."""
    truth: Floats | None
    row: int
    """The box that the truth belongs to."""
    readings: tuple[BoxReading, ...]
    tried: int

    @property
    def points(self) -> bool:
        return self.readings[0].points

    @property
    def subject(self) -> str:
        """What the truth belongs to: its label, or else its number."""
        return self.written.name_of(self.row, "point" if self.points else "box")

    @property
    def equals(self) -> list[int]:
        """The numbers, from 1, of the readings that fit about as well as the best."""
        least = _AS_LIKELY * self.readings[0].probability
        return [n for n, r in enumerate(self.readings, 1) if r.fits and r.probability >= least]

    def postscript(self) -> str:
        return f"# The fix for reading 1\n{self.readings[0].fix.rstrip()}" if self.readings[0].fits else ""

    def answer(self) -> str:
        return first_sentence(next(_findings(self)).text)

    def headline(self) -> Sequence[Metric]:
        best = self.readings[0]
        fitting = Metric(
            "Probability",
            percent(best.probability) if best.fits else "no fit",
            f"the best of {count(self.tried, 'reading')}",
        )
        if best.error is None:
            return [fitting, Metric("Error", "unknown", "no ground truth given")]
        return [fitting, Metric("Error", f"{number(best.error, 1)} px", f"on {self.subject}")]

    def numbers(self) -> Mapping[str, Any]:
        return {"readings": [reading.to_dict() for reading in self.readings], "tried": self.tried}

    def tables(self) -> Sequence[Table]:
        return [Table("Readings", self._columns)]

    def _columns(self) -> Columns:
        places = [reading.boxes.xyxy[self.row, : 2 if self.points else 4] for reading in self.readings]
        errors = {"Error, px": [number(r.error, 1) for r in self.readings if r.error is not None]}
        return {
            "No.": range(1, len(self.readings) + 1),
            "Numbers": [reading.choice.columns() for reading in self.readings],
            "Measured in": [reading.choice.measure() for reading in self.readings],
            f"Place of {self.subject}": [", ".join(map(number, place)) for place in places],
            **(errors if self.truth is not None else {}),
            "Probability": [percent(r.probability) if r.fits else "no fit" for r in self.readings],
        }


def diagnose(
    raw: Raw, photo: Photo, model: Recipe | None, rough: Sequence[float] | None, box: int, top: int
) -> BoxDiagnosis:
    """`raw` holds the numbers of one image."""
    if box > len(raw.boxes):
        held = count(len(raw.boxes), "box", "boxes")
        raise InputError(f"{raw.name} has {held} for this image, so box {box} is missing. Check it.")
    points = bool(raw.is_point[box - 1])
    alike = raw.is_point == points
    written, row = raw.boxes.take(alike), int(alike[: box - 1].sum())
    truth = ordered(np.resize(rough, 4)) if rough else None
    declared = int(raw.image_sizes[0, 0]), int(raw.image_sizes[0, 1])
    # With no truth to ask for more, the simplest frames are preferred.
    doubt = 0.1 if truth is None else 1.0
    candidates = frames(photo, declared, model, doubt)
    numbers = np.roll(written.xyxy, -row, axis=0)
    size = np.array(photo.size, dtype=np.float64)
    target = None if truth is None else likelihood.Target(truth / np.tile(size, 2), size, points)
    answers, tried, beats_chance = search(numbers, points, raw.reading, candidates, target, top)

    def reading(answer: RankedChoice) -> BoxReading:
        boxes = answer.choice.boxes(written, photo.size)
        shares = boxes.xyxy / np.tile(size, 2)
        if target is None:
            error, fits = None, bool(likelihood.possible(shares).mean() > 0.7)
        else:
            error, fits = target.error(shares[row]), beats_chance and target.near(shares[row])
        fix = fix_code(answer.choice, photo.size)
        return BoxReading(answer.choice, answer.twin, answer.probability, boxes, error, fits, fix)

    readings = tuple(sorted(map(reading, answers), key=lambda reading: not reading.fits))
    result = BoxDiagnosis(photo=photo, written=written, truth=truth, row=row, readings=readings, tried=tried)
    findings = list(_findings(result))
    if n := int((~alike).sum()):
        others = count(n, "box", "boxes") if points else count(n, "point")
        text = f"Left out: {others}. Boxes and points are diagnosed apart; `box` chooses which."
        findings.append(Finding(text))
    findings += (*model.findings, *model.provenance) if model else ()
    return replace(result, findings=(*findings, *photo.findings, *raw.findings))


def _findings(result: BoxDiagnosis) -> Iterator[Finding]:
    best = result.readings[0]
    if not best.fits:
        yield from _no_fit(result)
        return
    unchanged = np.allclose(best.boxes.xyxy, result.written.xyxy, rtol=0, atol=0.01)
    text = best.text if len(result.equals) == 1 else best.text.replace(" are ", " may be ", 1)
    if unchanged:
        yield Finding(f"{text} If so, they need no conversion: check the code that draws or uses them.")
    else:
        yield Finding(text, "warning" if result.truth is None else "fault")
    if len(result.equals) > 1:
        remedy = "" if result.truth is None else " Closer ground truth, or that of another box, may decide."
        equals = listed([str(n) for n in result.equals], 6)
        yield Finding(f"Readings {equals} fit about equally.{remedy}", "warning")
    if result.truth is None:
        yield Finding(
            "Ranked by plausibility alone. Give the ground truth for one box, even roughly, to be sure."
        )
    if best.twin:
        yield Finding(f"Nearly the same result comes from {best.twin.described()}.")
    if n := int((~likelihood.possible(best.boxes.xyxy / np.tile(result.photo.size, 2))).sum()):
        text = f"Read this way, {n:,} of {len(best.boxes):,} would be inside out or well outside the image."
        yield Finding(text, "warning")


def _no_fit(result: BoxDiagnosis) -> Iterator[Finding]:
    if result.truth is None:
        yield Finding("No reading fits: each puts boxes outside the image or inside out.", "warning")
    else:
        text = f"No reading fits the ground truth better than chance. Check that it marks {result.subject}."
        yield Finding(text, "warning")
        yield from _straight_fit(result.written.xyxy[result.row], result.truth)
    yield Finding("The boxes may belong to another image, a crop of this one, or a model that is not named.")


def _straight_fit(written: Floats, truth: Floats) -> Iterator[Finding]:
    """The scale and shift that would do it, as a lead for a cause that the search does not know."""
    if (sides(written) > 1e-9).all() and (sides(truth) > 0).all():
        scale = sides(truth) / sides(written)
        shift = truth[:2] - scale * written[:2]
        x, y = (
            f"{number(s, 3)}{axis} {'−' if t < 0 else '+'} {number(abs(t), 1)}"
            for axis, s, t in zip("xy", scale, shift, strict=True)
        )
        yield Finding(f"As corners, the numbers would meet the ground truth as {x} and {y}.")
