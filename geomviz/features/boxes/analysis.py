"""What clipping does to boxes, by Paddle's rule and by torchvision's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.errors import spelt
from geomviz.core.result import Columns, Finding, Metric, Result, Step, Table
from geomviz.core.words import a_size, count, listed, number, size_text
from geomviz.features.boxes.batch import ImInfo, batched, im_info_of
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.wording import corner_texts, named_boxes, texts
from geomviz.geometry import clipping
from geomviz.geometry.clip_shapes import with_clipped_shapes
from geomviz.geometry.clipping import OUTCOMES
from geomviz.geometry.rectangles import area
from geomviz.pixels.photo import Photo

ClipRule = Literal["paddle", "torchvision"]
RULE_TITLES: dict[ClipRule, str] = {"paddle": "Paddle", "torchvision": "torchvision"}
_MOST_SHOWN = 3
_SHIFTS = ("Δx1, px", "Δy1, px", "Δx2, px", "Δy2, px")


class ClipSettings(NamedTuple):
    rule: ClipRule
    im_info: ImInfo
    lod: Sequence[int]
    dtype: Literal["float32", "float64"]
    rule_is_named: bool = True


class _BoxRow(msgspec.Struct, gc=False):
    image: str
    label: str
    score: float
    xyxy: tuple[float, ...]
    clipped: tuple[float, ...]
    outcome: str


@dataclass(frozen=True, kw_only=True, eq=False)
class BoxesResult(Result):
    settings: ClipSettings
    given: Annotations
    """The boxes before clipping. With LoD offsets, their images are those of the batch."""
    im_info: Floats
    """Height, width and scale for each image; NaN where nothing gives its size."""
    limits: Mapping[ClipRule, Floats]
    """Each image's largest x and y; not finite where there is none."""
    corners: Mapping[ClipRule, Floats]
    """The boxes after each rule."""
    photo: Photo | None

    @property
    def clipped(self) -> Annotations:
        """The boxes and shapes after the rule that the user named, or else clipped at the image's edges."""
        rule: ClipRule = self.settings.rule if self.settings.rule_is_named else "torchvision"
        boxes = with_clipped_shapes(self.given.boxes, self.limits[rule][self.given.image_of])
        return replace(self.given, boxes=boxes.moved_to(self.corners[rule]))

    def saving_notes(self) -> list[Finding]:
        """Where `clipped` is not what is counted and listed."""
        if self.settings.rule_is_named or np.array_equal(self.corners["paddle"], self.corners["torchvision"]):
            return []
        text = "The saved boxes are clipped at the image's edges. To save Paddle's result, choose"
        return [Finding(f"{text} {spelt('rule', 'paddle')}.")]

    @cached_property
    def outcomes(self) -> Ints:
        """For each box, an index into `OUTCOMES`."""
        limited = np.isfinite(self.limits[self.settings.rule][:, 0])[self.given.image_of]
        return clipping.outcomes(self.given.boxes.xyxy, self.corners[self.settings.rule], limited)

    @cached_property
    def shown(self) -> list[int]:
        """The few images to draw and explain: those with the most boxes changed, or else with any."""
        images = len(self.im_info)
        changed = ~np.isin(self.outcomes, (clipping.INSIDE, clipping.UNCHECKED))
        interest = np.bincount(self.given.image_of, changed + 1e-9, minlength=images)
        return sorted(np.argsort(-interest, kind="stable")[:_MOST_SHOWN].tolist())

    @property
    def which_shown(self) -> str:
        """Such as "3 of 5 images"; empty if all are shown."""
        images = len(self.im_info)
        return f"{len(self.shown)} of {images:,} images" if images > len(self.shown) else ""

    def counts(self) -> dict[str, int]:
        return dict(zip(OUTCOMES, np.bincount(self.outcomes, minlength=len(OUTCOMES)).tolist(), strict=True))

    def answer(self) -> str:
        counts, total = self.counts(), len(self.outcomes)
        if not total:
            return "There are no boxes to clip."
        if counts["inside"] == total:
            return "Every box is inside its image, so clipping changes nothing."
        others = [
            f"{n:,} {'is' if n == 1 else 'are'} {kind}"
            for kind, n in counts.items()
            if n and kind != "inside"
        ]
        return f"Of {count(total, 'box', 'boxes')}, {listed(others)}."

    def headline(self) -> Sequence[Metric]:
        counts, total = self.counts(), count(len(self.outcomes), "box", "boxes")
        unchecked = f"; {counts['unchecked']:,} unchecked" if counts["unchecked"] else ""
        return [
            Metric("Inside", f"{counts['inside']:,}", f"of {total}{unchecked}"),
            Metric("Clipped", f"{counts['clipped']:,}", f"by {RULE_TITLES[self.settings.rule]}'s rule"),
            Metric("Collapsed", f"{counts['collapsed']:,}", "no area left"),
            Metric("Inverted", f"{counts['inverted']:,}", "corners out of order"),
        ]

    def numbers(self) -> Mapping[str, Any]:
        given = self.given
        columns = (
            texts(given.image_names, given.image_of),
            given.boxes.labels,
            given.boxes.scores.tolist(),
            zip(*given.boxes.xyxy.T.tolist(), strict=True),
            zip(*self.corners[self.settings.rule].T.tolist(), strict=True),
            texts(OUTCOMES, self.outcomes),
        )
        return {
            "rule": self.settings.rule,
            "counts": self.counts(),
            "boxes": list(map(_BoxRow, *columns)),
            "images": given.image_names,
            "limits": self.limits,
        }

    def tables(self) -> Sequence[Table]:
        return [Table("What changed", self._changes)]

    def _changes(self) -> Columns:
        """Every box, the changed ones first."""
        rows = np.argsort(np.isin(self.outcomes, (clipping.INSIDE, clipping.UNCHECKED)), kind="stable")
        given, before = self.given, self.given.boxes.xyxy[rows]
        after, whole = self.corners[self.settings.rule][rows], area(before)
        kept = np.divide(area(after), whole, out=whole * np.nan, where=whole > 0)
        return {
            **({"Image": texts(given.image_names, given.image_of[rows])} if len(self.im_info) > 1 else {}),
            "Box": rows + 1,
            "Label": texts(given.boxes.names, given.boxes.classes[rows]),
            "Outcome": texts(OUTCOMES, self.outcomes[rows]),
            "Before": corner_texts(before),
            **{title: corner_texts(self.corners[rule][rows]) for rule, title in RULE_TITLES.items()},
            **dict(zip(_SHIFTS, (after - before).round(6).T, strict=True)),
            "Area kept, %": (100 * kept).round(1),
        }


def clip_boxes(given: Annotations, settings: ClipSettings, photo: Photo | None) -> BoxesResult:
    given = batched(given, settings.lod, settings.im_info, settings.dtype) if settings.lod else given
    im_info = im_info_of(given, settings.im_info, bool(settings.lod))
    paddle = clipping.paddle_limits(im_info, settings.dtype)
    own = np.where(given.image_sizes > 0, given.image_sizes, paddle + 1)
    limits: dict[ClipRule, Floats] = {"paddle": paddle, "torchvision": own}
    xyxy = given.boxes.xyxy
    corners = {rule: clipping.clamped(xyxy, caps[given.image_of]) for rule, caps in limits.items()}
    if settings.lod:
        corners["paddle"] = clipping.paddle_clip(xyxy, im_info, [settings.lod], settings.dtype)
    result = BoxesResult(
        settings=settings, given=given, im_info=im_info, limits=limits, corners=corners, photo=photo
    )
    read = (*given.findings, *(photo.findings if photo else ()))
    findings = (*_one_row_fault(result), *_limit_findings(result), *_box_findings(result), *read)
    return replace(result, findings=findings, steps=tuple(_steps(result)))


def _one_row_fault(result: BoxesResult) -> Iterator[Finding]:
    given = result.given
    if len(given.boxes) == 1:
        got = result.corners["paddle"]
        right = clipping.clamped(given.boxes.xyxy, result.limits["paddle"][given.image_of])
        if (got != right).any():
            yield Finding(
                "Paddle clips a batch of exactly one box by the last image's im_info, whoever owns it. "
                f"It gives {corner_texts(got)[0]}; the box's own image gives {corner_texts(right)[0]}.",
                "fault",
            )


def _limit_findings(result: BoxesResult) -> Iterator[Finding]:
    """Each kind of trouble with im_info, told of the first image with boxes that has it."""
    given, im_info, limits = result.given, result.im_info, result.limits["paddle"]
    used = np.bincount(given.image_of, minlength=len(im_info)) > 0
    unknown, unlimited = np.isnan(im_info[:, 0]), ~np.isfinite(limits[:, 0])
    if lacking := int((used & unknown).sum()):
        subject = f"The size of {count(lacking, 'image')}" if len(im_info) > 1 else "The image's size"
        yield Finding(
            f"{subject} is not known, so boxes are clipped only at the left and top. "
            "Give the image, its size or im_info to check the other edges.",
            "warning",
        )
    if (used & unlimited & ~unknown).any():
        yield Finding("With a scale of 0 in im_info, Paddle has no upper limit at all.", "warning")
    if (used & (limits <= 0).any(axis=1)).any():
        yield Finding(
            "A size in im_info, divided by its scale, rounds to 0 or 1: that axis becomes all 0.", "warning"
        )
    sizes = given.image_sizes
    # Rounding the resized size can honestly move the way back by half a pixel of the resized image.
    slack = 0.5 + 0.5 / np.maximum(im_info[:, 2:], 1e-9)
    apart = (np.abs(limits + 1 - sizes) > slack).any(axis=1)
    for image in np.flatnonzero(used & (sizes[:, 0] > 0) & ~unlimited & apart)[:1]:
        swapped = (np.abs(limits[image, ::-1] + 1 - sizes[image]) <= slack[image]).all()
        yield Finding(
            f"im_info describes {a_size(limits[image] + 1)} image, but "
            f"{given.image_names[image] if len(sizes) > 1 else 'the real one'} is {size_text(sizes[image])}. "
            + ("Its order is height, width, scale." if swapped else "It must hold the size after resizing."),
            "warning",
        )
    single, double = (clipping.paddle_limits(im_info, dtype) for dtype in ("float32", "float64"))
    for image in np.flatnonzero(used & ~unlimited & (single != double).any(axis=1))[:1]:
        f32, f64 = (", ".join(map(number, limit[image])) for limit in (single, double))
        yield Finding(f"The type matters here: the limits are ({f32}) in float32 and ({f64}) in float64.")


def _box_findings(result: BoxesResult) -> Iterator[Finding]:
    given, paddle, torchvision = result.given, result.corners["paddle"], result.corners["torchvision"]
    if len(given.image_names) == 1:
        given = replace(given, image_names=("",))
    sentences: dict[int, tuple[str, Literal["note", "warning"]]] = {
        clipping.COLLAPSED: ("collapsed onto an edge, and kept with no area", "warning"),
        clipping.INVERTED: ("inverted, which clipping does not mend", "warning"),
        clipping.CLIPPED: ("clipped", "note"),
    }
    for outcome, (what, level) in sentences.items():
        if len(rows := np.flatnonzero(result.outcomes == outcome)):
            subject = count(len(rows), "box is", "boxes are")
            yield Finding(f"{subject} {what}: {named_boxes(given, rows)}.", level)
    gaps = torchvision - paddle
    if differing := int(((gaps > 0) & (gaps <= 1)).any(axis=1).sum()):
        yield Finding(
            "Paddle stops at the last pixel's index, torchvision at the image's edge, one further. "
            f"They differ on {count(differing, 'box', 'boxes')}."
        )
    if which := result.which_shown:
        yield Finding(f"The figure shows {which}, those with the most changed boxes. The table has all.")
    if not len(given.boxes):
        yield Finding("There are no boxes to clip.")
    elif (result.outcomes == clipping.INSIDE).all():
        yield Finding("Every box is inside its image, so clipping changes nothing.")


def _steps(result: BoxesResult) -> Iterator[Step]:
    for image in result.shown:
        height, width, scale = (number(value, 6) for value in result.im_info[image])
        paddle, torchvision = (result.limits[rule][image] for rule in RULE_TITLES)
        of = f"{result.given.image_names[image]}: " if len(result.im_info) > 1 else ""
        if np.isfinite(paddle).all():
            x, y = map(number, paddle)
            formula = f"x ≤ round({width} / {scale}) − 1 = {x}, y ≤ round({height} / {scale}) − 1 = {y}"
            yield Step("Paddle's limits", of + formula)
        if np.isfinite(torchvision).all():
            x, y = map(number, torchvision)
            yield Step("torchvision's limits", f"{of}x ≤ {x}, y ≤ {y}")
    yield Step("Clip", "each coordinate becomes max(min(value, limit), 0); no box is reordered or dropped")
