"""Two recipes on one image: the first step at which they differ, and what that does to boxes and pixels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from geomviz.core.errors import InputError
from geomviz.core.result import Columns, Finding, Metric, Result, Step, Table
from geomviz.core.words import first_sentence, listed, number, percent, size_text
from geomviz.differences.aspects import REFUSAL, Aspect, Side, aspects, loading_aspects, names_of, sides_on
from geomviz.differences.shifts import Shifts
from geomviz.differences.values import verdicts_with_values
from geomviz.features.compare.pixels import PixelDifference, pixel_differences
from geomviz.formats.inputs import Inputs
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.disagreement import Verdict
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison(Result):
    photo: Photo
    boxes: Boxes
    sides: tuple[Side, Side]
    aspects: Sequence[Aspect]
    verdict: Verdict
    shifts: Shifts | None
    """None if a side refuses the image or gives an empty canvas."""
    pixels: Sequence[PixelDifference]

    @property
    def differences(self) -> list[Aspect]:
        return [aspect for aspect in self.aspects if not aspect.same]

    @property
    def same(self) -> bool:
        """A size has no pixels to resample, so it is judged as the map judges it; a photo, by its tensor."""
        return self.verdict is Verdict.AGREE if self.photo.stand_in else self.same_tensor

    @property
    def same_tensor(self) -> bool:
        """True if the model would get the same values for any photo of this size."""
        return self.verdict is Verdict.AGREE and not self.differences

    @property
    def same_geometry(self) -> bool:
        """True if every view has the same size, with the picture in the same place."""
        return self.verdict in (Verdict.AGREE, Verdict.VALUES, Verdict.TOKENS)

    def answer(self) -> str:
        lead = next(_findings(self.aspects, self.verdict, self.photo, self.shifts))
        shift = self.shifts.at_model[self.shifts.worst] if self.shifts else 0
        moved = f", and boxes land up to {number(shift)} px apart" if shift >= 0.005 else ""
        return f"{first_sentence(lead.text).removesuffix('.')}{moved}."

    def headline(self) -> Sequence[Metric]:
        geometry = "same geometry" if self.same_geometry else "geometry differs"
        first, detail = ("None", "they agree") if self.same else (self.differences[0].name, geometry)
        metrics = [Metric("First difference", first, detail)]
        if shifts := self.shifts:
            shift = shifts.at_model[shifts.worst]
            where = f"at the model, for {shifts.boxes.name_of(shifts.worst)}" if shift else ""
            metrics.append(Metric("Worst box shift", f"{number(shift)} px", where))
        if any(side.plan.token_parts for side in self.sides):
            counts = ("–" if side.tokens is None else f"{side.tokens:,}" for side in self.sides)
            metrics.append(Metric("Tokens", " | ".join(counts), "A | B"))
        if self.measured and all(pixels.is_quick for pixels in self.measured):
            most = max(self.measured, key=lambda pixels: pixels.worst)
            detail = f"levels of 255 at most, in the {most.name}" if most.worst else "where they overlap"
            metrics.append(Metric("Pixel difference", str(most.worst), detail))
        return metrics

    def numbers(self) -> Mapping[str, Any]:
        differences = [{"step": aspect.name, "a": aspect.a, "b": aspect.b} for aspect in self.differences]
        shifts = self.shifts
        return {
            "same": self.same,
            "same_geometry": self.same_geometry,
            "same_tensor": self.same_tensor,
            "size": self.photo.size,
            "first_difference": None if self.same else differences[0]["step"],
            "differences": differences,
            "worst_box_shift": shifts and shifts.at_model[shifts.worst],
            "worst_box_shift_in_source": shifts and shifts.in_source.max(),
            "pixel_difference": {
                pixels.name: {"share": pixels.share, "mean": pixels.mean, "max": pixels.worst}
                for pixels in self.measured
            },
            **{side.letter.lower(): _side_numbers(side) for side in self.sides},
        }

    def settings_used(self) -> Mapping[str, Any]:
        return dict.fromkeys(("show", "min_width", "min_height", "max_width", "max_height"))

    def tables(self) -> Sequence[Table]:
        columns = {
            "Step": [aspect.name for aspect in self.aspects],
            "Same": ["yes" if aspect.same else "NO" for aspect in self.aspects],
            self.sides[0].name: [aspect.a for aspect in self.aspects],
            self.sides[1].name: [aspect.b for aspect in self.aspects],
        }
        tables = [Table("Side by side", lambda: columns)]
        if self.shifts and len(self.boxes):
            tables.append(Table("Boxes", self.shifts.columns))
        return [*tables, Table("Pixels", self._pixel_columns)] if self.measured else tables

    def _pixel_columns(self) -> Columns:
        return {
            "Compared": [pixels.name for pixels in self.measured],
            "Pixels that differ": [percent(pixels.share) for pixels in self.measured],
            "Mean, of 255": [pixels.mean for pixels in self.measured],
            "Most": [pixels.worst for pixels in self.measured],
        }

    @property
    def measured(self) -> Sequence[PixelDifference]:
        """A typed size has only a test pattern, whose numbers would say nothing about the user's image."""
        return [pixels for pixels in self.pixels if not (self.photo.stand_in or pixels.refusal)]


def compare_on_image(a: Recipe, b: Recipe, inputs: Inputs) -> Comparison:
    photo, boxes = inputs.photo, inputs.boxes
    sides = one, other = sides_on(a, b, photo)
    if one.refusal and other.refusal:
        reasons = " ".join(dict.fromkeys([one.refusal, other.refusal]))
        raise InputError(f"Both {a.name} and {b.name} refuse an image of {size_text(photo.size)}. {reasons}")
    accepting = [side for side in sides if not side.refusal]
    drawable = len(accepting) == 2 and all(min(side.plan.canvas.size.at(0)) > 0 for side in sides)
    found, shifts = aspects(*sides), Shifts.of(boxes, one.plan, other.plan) if drawable else None
    found = loading_aspects(a, b, photo) + found if drawable else found
    verdict = Verdict(verdicts_with_values(a, one.plan, b, other.plan)[0])
    pixels = pixel_differences(photo, *sides) if drawable else []
    refusals = {difference.refusal for difference in pixels if not photo.stand_in} - {""}
    unmeasured = [Finding(f"The pixel difference is not measured. {text}") for text in refusals]
    findings = *_findings(found, verdict, photo, shifts), *unmeasured, *_own_findings(accepting)
    steps = [Step(f"{s.letter}: {step.title}", step.formula) for s in accepting for step in s.plan.steps()]
    return Comparison(
        findings=(*findings, *a.provenance, *b.provenance, *inputs.findings),
        steps=tuple(steps),
        photo=photo,
        boxes=boxes,
        sides=sides,
        aspects=found,
        verdict=verdict,
        shifts=shifts,
        pixels=pixels,
    )


def _findings(
    found: Sequence[Aspect], verdict: Verdict, photo: Photo, shifts: Shifts | None
) -> Iterator[Finding]:
    differences = [aspect for aspect in found if not aspect.same]
    if not differences:
        yield Finding("The model gets the same values, in the same order, from both.")
        return
    if verdict is Verdict.AGREE and photo.stand_in:
        text = f"They agree at this size, but a photo would show a difference in {names_of(differences)}."
        yield Finding(text, "warning")
        return
    first, *later = differences
    differ = f"They first differ at {first.name.lower()}"
    where = "Only one takes this size" if first.name == REFUSAL else differ
    yield Finding(f"{where}. {first.contrast()}", "warning")
    if shifts and (error := shifts.in_source.max()) >= 0.005:
        text = f"A box found on A's canvas and mapped back as for B's is up to {number(error)} px off."
        yield Finding(text, "warning")
    if later:
        yield Finding(f"They also differ in {names_of(later)}.")
    if verdict is Verdict.AGREE:
        yield Finding(
            "Geometry, tokens and normalisation agree, so the map of sizes shows no difference here."
        )


def _own_findings(sides: Sequence[Side]) -> Iterator[Finding]:
    """What each recipe says by itself. Its warnings about the image are notes, to follow the differences."""
    own = {side.letter: [*side.plan.findings(), *side.recipe.findings] for side in sides}
    for finding in dict.fromkeys(finding for findings in own.values() for finding in findings):
        text = f"{listed([letter for letter in own if finding in own[letter]])}: {finding.text}"
        if finding.about_model:
            yield replace(finding, text=text)
        elif finding.level != "note":
            yield Finding(text)


def _side_numbers(side: Side) -> dict[str, Any]:
    if side.refusal:
        return {"model": side.recipe.name, "refusal": side.refusal}
    return {
        "model": side.recipe.name,
        "shape": side.recipe.shape(side.plan),
        "grid": side.plan.grid[0],
        "tokens": side.tokens,
        "canvas": side.plan.canvas.size.at(0),
        "content": side.plan.content()[0],
    }
