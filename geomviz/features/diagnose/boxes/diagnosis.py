"""Why boxes are off: the readings of their numbers, ranked, each with a fix that was run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.errors import InputError
from geomviz.core.result import Columns, Finding, Metric, Result, Table
from geomviz.core.words import count, first_sentence, listed, number, percent
from geomviz.features.diagnose.boxes import likelihood
from geomviz.features.diagnose.boxes.fix import fix_code, opening_for, run_fix
from geomviz.features.diagnose.boxes.pieces import in_own_boxes, on_tiles
from geomviz.features.diagnose.boxes.ranking import Ranked, ranked
from geomviz.features.diagnose.boxes.truth import Case
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.written import Part, Written, as_outlines, part_of, written
from geomviz.formats.inputs import BoxFile
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.rectangles import ordered, sides
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe

_AS_LIKELY = 1 / 3
"""A reading with this share of the best one's probability fits equally."""


@dataclass(frozen=True, eq=False)
class BoxReading(Ranked):
    boxes: Boxes
    """In pixels of the upright photo. A point is x, y, x, y."""
    fits: bool
    fix: str
    """Empty if it did not give `boxes` from the user's input."""

    @property
    def points(self) -> bool:
        return self.choice.layout.points

    @property
    def text(self) -> str:
        return f"The numbers are {self.choice.layout.title}: {self.choice.described()}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "boxes": self.boxes.xyxy,
            "order": self.choice.layout.order,
            "form": self.choice.layout.form,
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
    """The numbers of the photo as they stand in the file."""
    part: Part
    truth: Boxes
    """Those of the photo."""
    truth_file: str
    """Its name, unless the truth is one rough box."""
    compared: int
    """How many boxes of the truth were compared, on all images."""
    row: int
    """The box that a rough truth belongs to."""
    readings: tuple[BoxReading, ...]
    none: float
    """The probability that no reading is right."""
    tried: int

    @property
    def points(self) -> bool:
        return self.readings[0].points

    @property
    def subject(self) -> str:
        """What the truth belongs to: its label, or else its number."""
        if self.part == "keypoints":
            return f"keypoint {self.written.labels[self.row]}"
        return self.written.name_of(self.row, "point" if self.points else "box")

    @property
    def equals(self) -> list[int]:
        """The numbers, from 1, of the readings that fit about as well as the best."""
        least = _AS_LIKELY * self.readings[0].probability
        return [n for n, r in enumerate(self.readings, 1) if r.fits and r.probability >= least]

    def postscript(self) -> str:
        best = self.readings[0]
        return f"# The fix for reading 1\n{best.fix.rstrip()}" if best.fits and best.fix else ""

    def answer(self) -> str:
        return first_sentence(self.findings[0].text)

    def headline(self) -> Sequence[Metric]:
        best = self.readings[0]
        chance = percent(best.probability) if best.fits else "no fit"
        fitting = Metric("Probability", chance, f"none of these: {percent(self.none)}")
        if best.error is None:
            return [fitting, Metric("Error", "unknown", "no ground truth given")]
        where = f"the worst of {count(len(best.pairs), 'pair')}" if self.truth_file else f"on {self.subject}"
        return [fitting, Metric("Error", f"{number(best.error, 1)} px", where)]

    def numbers(self) -> Mapping[str, Any]:
        return {"readings": [one.to_dict() for one in self.readings], "none": self.none, "tried": self.tried}

    def tables(self) -> Sequence[Table]:
        return [Table("Readings", self._columns)]

    def _columns(self) -> Columns:
        """Without the last readings, if they are a thousand times less likely than the first."""
        least = self.readings[0].probability / 1000
        last = max(n for n, one in enumerate(self.readings, 1) if one.probability >= least)
        readings = self.readings[:last]
        places = [reading.boxes.xyxy[self.row, : 2 if self.points else 4] for reading in readings]
        errors = {"Error, px": [number(r.error, 1) for r in readings if r.error is not None]}
        return {
            "No.": range(1, last + 1),
            "Numbers": [reading.choice.layout.described() for reading in readings],
            "Measured in": [reading.choice.measure() for reading in readings],
            f"Place of {self.subject}": [", ".join(number(n, 1) for n in place) for place in places],
            **(errors if self.compared else {}),
            "Probability": [percent(r.probability) if r.fits else "no fit" for r in readings],
        }


def diagnose(file: BoxFile, raw: Raw, case: Case, model: Recipe | None, box: int, top: int) -> BoxDiagnosis:
    if raw.is_point.all():  # Bare points are what the truth shows them to be.
        if len((keypoints := _of_part(case, "keypoints")).truth):
            case = keypoints
        elif sides(case.truth.xyxy).any():
            raw = as_outlines(raw)
    own = np.flatnonzero(raw.image_of == case.shown)
    if box > len(own):
        held = count(len(own), "box", "boxes")
        raise InputError(f"{raw.name} has {held} for this image, so box {box} is missing. Check it.")
    points = bool(raw.is_point[own[box - 1]])
    alike = raw.is_point == points
    numbers = written(raw, "points" if points else "boxes")
    result = _diagnosed(file, raw, numbers, case, model, int(alike[: own[box - 1]].sum()), top)
    notes = []
    if n := int((~alike[own]).sum()):
        others = count(n, "box", "boxes") if points else count(n, "point")
        notes.append(
            Finding(f"Left out: {others}. Boxes and points are diagnosed apart; `box` chooses which.")
        )
    if part := _part_astray(result):
        whole, best = result, result.readings[0]
        shapes, case = written(raw, part), _of_part(case, part)
        first = int((shapes.image_of == case.shown).argmax())
        own_boxes = part == "keypoints" and in_own_boxes(whole.written, best.boxes.xyxy, whole.truth)
        result = _diagnosed(file, raw, shapes, case, model, first, top, own_boxes or "")
        if best.fits and not numbers.outlined:
            text = f"This is about the {part}. Their boxes differ: those are {best.choice.described()}."
            notes.append(Finding(text, "warning"))
    notes += (*model.findings, *model.provenance) if model else ()
    return replace(
        result, findings=(*result.findings, *notes, *case.photo.findings, *raw.findings, *case.findings)
    )


def _of_part(case: Case, part: Part) -> Case:
    truth, rows = part_of(case.truth, part)
    return replace(case, truth=truth, truth_of=case.truth_of[rows])


def _part_astray(result: BoxDiagnosis) -> Part | None:
    """Keypoints or polygons that both files have, and that the best reading of the boxes leaves astray."""
    best = result.readings[0]
    parts: tuple[Part, ...] = () if result.points or best.choice.layout.rotated else ("keypoints", "polygons")
    for part in parts if result.truth_file else ():
        (ours, _), (theirs, rows) = part_of(best.boxes, part), part_of(result.truth, part)
        if len(ours) and len(theirs):
            misses = np.abs(ours.xyxy[:, None] - theirs.xyxy[:50]).max(axis=-1)
            if part == "keypoints":
                misses[np.array(ours.labels)[:, None] != np.array(theirs.labels[:50])] = np.inf
            near = misses.min(axis=0) <= 2 + 0.1 * sides(result.truth.xyxy[rows[:50]]).mean(axis=1)
            if near.sum() < 0.7 * min(len(ours), len(near)):
                return part
    return None


def _diagnosed(
    file: BoxFile,
    raw: Raw,
    numbers: Written,
    case: Case,
    model: Recipe | None,
    row: int,
    top: int,
    pieces: str = "",
) -> BoxDiagnosis:
    """`pieces` is the cause if no reading fits, as each box has a map of its own."""
    numbers = replace(numbers, declared=tuple(raw.image_sizes[case.shown].tolist()))
    ranking, opening = ranked(numbers, case, model, row, top), opening_for(file, raw, numbers)
    own, size = numbers.image_of == case.shown, case.photo.size
    shown = numbers.boxes.take(own)
    explained = ranking.readings[0].probability > ranking.none or not ranking.compared

    def reading(answer: Ranked) -> BoxReading:
        boxes = answer.choice.boxes(numbers.rows[own], shown, size)
        fits = explained and answer.near
        if not ranking.compared:
            fits = bool(likelihood.possible(boxes.xyxy / np.tile(size, 2)).mean() > 0.7)
        others = case.sizes[numbers.image_of[answer.pairs[:, 0]]].astype(int).tolist()
        sizes = list(dict.fromkeys([size, *map(tuple, others)]))
        code = fix_code(answer.choice, opening, sizes, not numbers.points and shown.shape_source is not None)
        fixed = run_fix(code, opening, answer.choice)
        proved = len(fixed) == len(own) and np.allclose(fixed[own], ordered(boxes.xyxy), 1e-6, 0.01)
        return BoxReading(**vars(answer), boxes=boxes, fits=fits, fix=code if proved else "")

    result = BoxDiagnosis(
        photo=case.photo,
        written=shown,
        part=numbers.part,
        truth=case.truth.take(case.truth_of == case.shown),
        truth_file=case.name,
        compared=ranking.compared,
        row=int(own[:row].sum()),
        readings=tuple(sorted(map(reading, ranking.readings), key=lambda reading: not reading.fits)),
        none=ranking.none,
        tried=ranking.tried,
    )
    best, pieces = result.readings[0], pieces * (result.none > 0.5)
    if case.name and numbers.part == "boxes" and result.none > 0.1:
        pieces = on_tiles(shown.xyxy, result.truth.xyxy, best.boxes.xyxy)
    if pieces:
        return replace(result, readings=(replace(best, fits=False),), findings=(Finding(pieces, "fault"),))
    return replace(result, findings=(*_findings(result), *_pair_findings(result, numbers, case)))


def _findings(result: BoxDiagnosis) -> Iterator[Finding]:
    best = result.readings[0]
    if not best.fits:
        yield from _no_fit(result)
        return
    unchanged = np.allclose(best.boxes.xyxy, result.written.xyxy, rtol=0, atol=0.01)
    is_sure = len(result.equals) == 1 and best.probability > (0.5 if result.compared else 0.9)
    text = best.text if is_sure else best.text.replace(" are ", " may be ", 1)
    if unchanged:
        yield Finding(f"{text} If so, they need no conversion: check the code that draws or uses them.")
    else:
        yield Finding(text, "fault" if result.compared else "warning")
    if len(result.equals) > 1:
        remedy = " Closer ground truth, or a file of it for more boxes, may decide." * bool(result.compared)
        equals = listed([str(n) for n in result.equals], 6)
        yield Finding(f"Readings {equals} fit about equally.{remedy}", "warning")
    if not result.compared:
        yield Finding(
            "Ranked by plausibility alone. Give the ground truth for one box, even roughly, to be sure."
        )
    if best.solved:
        fitted = f"{count(best.solved, 'number')} of this reading {'was' if best.solved == 1 else 'were'}"
        yield Finding(f"{fitted} fitted to the ground truth, so it is no more exact than that.")
    if best.twin:
        yield Finding(f"Nearly the same result comes from {best.twin.described()}.")
    if not best.fix:
        yield Finding("No fix is shown: run on your input, it did not give these boxes.", "warning")
    if n := int((~likelihood.possible(best.boxes.xyxy / np.tile(result.photo.size, 2))).sum()):
        text = f"Read this way, {n:,} of {len(best.boxes):,} would be inside out or well outside the image."
        yield Finding(text, "warning")


def _pair_findings(result: BoxDiagnosis, numbers: Written, case: Case) -> Iterator[Finding]:
    best = result.readings[0]
    if not (case.name and best.fits):
        return
    rows, truths = best.pairs.T
    images = len(np.unique(numbers.image_of[rows]))
    text = f"Found among the numbers: {len(rows)} of the {result.compared} compared from the ground truth"
    text += f", on {images} images. One of them is shown." if images > 1 else "."
    yield Finding(text, "warning" if 2 * len(rows) <= result.compared else "note")
    if numbers.part == "keypoints" and (swaps := _exchanged(numbers.boxes, rows, case.truth, truths)):
        text = (
            f"Keypoints are numbered differently, as when left and right are exchanged: {listed(swaps, 6)}."
        )
        yield Finding(f"{text} The fix moves them, and leaves their order.", "fault")


def _exchanged(ours: Boxes, rows: Ints, theirs: Boxes, truths: Ints) -> list[str]:
    pairs = zip(ours.take(rows).labels, theirs.take(truths).labels, strict=True)
    swaps = [f"{own} is the truth's {true}" for own, true in pairs if own != true]
    return list(dict.fromkeys(swaps)) if 3 * len(swaps) > len(rows) else []


def _no_fit(result: BoxDiagnosis) -> Iterator[Finding]:
    if not result.compared:
        yield Finding("No reading fits: each puts boxes outside the image or inside out.", "warning")
    else:
        marks = "the same objects" if result.truth_file else result.subject
        yield Finding(
            f"No reading fits the ground truth better than chance. Check that it marks {marks}.", "warning"
        )
    if (likelihood.overshoot(result.truth.xyxy / np.tile(result.photo.size, 2)) > 0.15).any():
        yield Finding("The ground truth reaches far outside the image. Check the image's size.", "warning")
    if result.compared and not result.truth_file:
        yield from _straight_fit(result.written.xyxy[result.row], result.truth.xyxy[0])
    yield Finding(
        "The boxes may belong to another image, or have a fault that is no scale, shift, flip or order."
    )


def _straight_fit(written: Floats, truth: Floats) -> Iterator[Finding]:
    """The scale and shift that would do it, as a lead for a cause that the search does not know."""
    if (sides(written) > 1e-9).all() and (sides(truth) > 0).all():
        scale = sides(truth) / sides(written)
        shift = truth[:2] - scale * written[:2]
        x, y = (
            f"{number(s, 3)}{axis} {'−' if t < 0 else '+'} {number(abs(t), 1)}"
            for axis, s, t in zip("xy", scale, shift, strict=True)
        )
        yield Finding(
            f"As corners, the numbers would meet the ground truth as {x} and {y}. More boxes would tell."
        )
