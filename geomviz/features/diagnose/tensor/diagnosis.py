"""The answer to "my tensor looks wrong": ranked readings, and what to make of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.result import Finding, Metric, Result, Step, gravest_first
from geomviz.core.words import byte_size, count, first_sentence, percent
from geomviz.features.diagnose.tensor import wording
from geomviz.features.diagnose.tensor.comparison import TensorComparison, compare
from geomviz.features.diagnose.tensor.hints import Hints, TensorSettings
from geomviz.features.diagnose.tensor.readings import (
    TensorReading,
    find_readings,
    is_convincing,
    is_picture,
    sample_step,
)
from geomviz.features.diagnose.tensor.reference import Reference
from geomviz.features.diagnose.tensor.snippets import snippet
from geomviz.features.diagnose.tensor.storage.search import Storage, declared_storage, find_storages
from geomviz.formats.dumps import Dump
from geomviz.geometry.layout import Layout
from geomviz.pixels import opencv
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe

MOST_READINGS = 4
_WORTH_LISTING = 10
_TIE, _BLIND_TIE = 1.5, 3.5
"""All in points behind the first reading. With no source to bear it out, its lead must be greater."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TensorDiagnosis(Result):
    dump: Dump
    hints: Hints
    photo: Photo | None
    readings: tuple[TensorReading, ...]
    """The likeliest first; none if the bytes hold no picture."""
    comparison: TensorComparison | None
    """Of the first reading with the model's tensor."""
    has_rows: bool
    """Whether anything repeats from row to row."""

    @property
    def convincing(self) -> bool:
        """Whether the first reading beats "none of these"."""
        if not self.readings or not (self.has_rows or self.readings[0].match):
            return False
        is_proven = bool(self.comparison and self.comparison.explained)
        return is_proven or is_convincing(self.readings[0], self.photo is not None)

    @property
    def ties(self) -> int:
        """The other readings that fit about as well as the first. None do, if every value bears it out."""
        if self.comparison and self.comparison.explained:
            return 0
        best, *others = self.readings
        return sum(other.points > best.points - (_TIE if best.match else _BLIND_TIE) for other in others)

    @property
    def sure(self) -> bool:
        return self.convincing and not self.ties

    def text(self, reading: TensorReading) -> str:
        causes = (cause.text for cause in wording.causes(reading, self.hints))
        doubt = ["Only a guess."] * (not self.convincing and not is_convincing(reading, has_source=False))
        return " ".join([*doubt, *causes, wording.description(reading)])

    def code(self, reading: TensorReading) -> str:
        return "\n".join(snippet(reading, self.dump, self.comparison))

    def answer(self) -> str:
        return first_sentence(gravest_first(_verdict(self))[0].text)

    def headline(self) -> Sequence[Metric]:
        if not self.readings:
            return [Metric("Reading", "none fits", byte_size(self.dump.data.size))]
        storage, match = self.readings[0].storage, self.readings[0].match
        layout = storage.layout
        padding = f"{count(layout.row_padding, 'byte')} of padding"
        metrics = [
            Metric("Layout", layout.order, wording.type_words(storage)),
            Metric("Size", wording.size_words(layout), "width × height"),
            Metric(
                "Row stride", f"{layout.row_stride:,}", padding if layout.row_padding else "bytes, no padding"
            ),
        ]
        if self.comparison:
            return [*metrics, Metric("Against the model", self.comparison.verdict)]
        return [*metrics, Metric("Channels", match.encoding.order, match.placement.fit)] if match else metrics

    def numbers(self) -> Mapping[str, Any]:
        comparison = self.comparison and {
            "verdict": self.comparison.verdict,
            "differences": [finding.text for finding in self.comparison.differences],
            "steps": self.comparison.steps,
            "explained": self.comparison.explained,
            "right_shape": self.comparison.reference.tensor.shape,
            "mean_error": None if self.comparison.error is None else self.comparison.error.mean(),
            "max_error": self.comparison.max_error,
        }
        return {
            "sure": self.sure,
            "readings": [self._numbers(one) for one in self.readings],
            "comparison": comparison,
        }

    def _numbers(self, reading: TensorReading) -> dict[str, Any]:
        layout, match, encoding = reading.storage.layout, reading.match, reading.encoding
        pad = match.pad_colour.round(1) + 0 if match and match.pad_colour is not None else None
        return {
            "text": self.text(reading),
            "dtype": reading.storage.dtype.name,
            "byte_order": "little" if reading.storage.dtype.isnative else "big",
            "signed_wrap": reading.storage.wrap is not None,
            "layout": layout.order,
            **layout.shape._asdict(),
            "block": layout.block if layout.order == "NC1HWC2" else None,
            "row_stride_bytes": layout.row_stride,
            "channel_order": reading.channel_order,
            "scale": encoding and encoding.scale,
            "offset": encoding and encoding.offset + 0,
            "normalisation": encoding and wording.normalisation_words(encoding),
            "source_found": match is not None,
            "fit": match and match.placement.fit,
            "source_rect": match and match.placement.rect,
            "orientation": match and match.placement.turn,
            "pad_value": pad,
            "code": self.code(reading),
        }


def diagnose(
    dump: Dump, photo: Photo | None, recipe: Recipe | None, settings: TensorSettings
) -> TensorDiagnosis:
    refusal = _why_not_compared(recipe, photo) if recipe and photo else ""
    reference = Reference.of(recipe, photo) if recipe and photo and not refusal else None
    dump, patches = reference.unpatched(dump) if reference else (dump, None)
    hints = Hints.of(dump, settings, photo.size if photo else None, reference.shape if reference else None)
    own = _known_storage(dump, hints, reference, patches is not None) if reference else None
    storages, has_rows = ([own], True) if own else find_storages(dump.data, hints)
    found = find_readings(storages if has_rows else _on_trust(storages, dump, hints), dump.data, hints, photo)
    if has_rows and found and not (own or found[0].match or is_picture(found[0].storage, dump.data)):
        found, has_rows = find_readings(_on_trust(storages, dump, hints), dump.data, hints, photo), False
    if not found and (settings.width or settings.height or settings.row_stride):
        raise InputError(
            f"No tensor with these settings fits in the {count(dump.data.size, 'byte')} of {dump.name}. "
            "Check the width, height and row stride, or leave them to be found."
        )
    readings = tuple(one for one in found if one.points > found[0].points - _WORTH_LISTING)[:MOST_READINGS]
    if (
        photo
        and photo.stand_in
        and not (own and patches is None)
        and not any(reading.match for reading in readings)
    ):
        photo, reference = None, None  # A typed size is no source, unless the dump is of its test pattern.
    comparison = None
    if reference and photo and readings:
        comparison, first = compare(readings[0], dump.data, patches, reference, photo, hints)
        readings = (first, *readings[1:])
    result = TensorDiagnosis(
        dump=dump, hints=hints, photo=photo, readings=readings, comparison=comparison, has_rows=has_rows
    )
    findings = [*_verdict(result), *dump.findings, *_doubts(result)]
    findings += photo.findings if photo else ()
    findings += recipe.findings if recipe else ()
    findings += recipe.provenance if recipe and comparison else ()
    if recipe and not photo:
        findings.append(Finding("The model was not compared: its tensor needs the source image.", "warning"))
    elif refusal:
        findings.append(Finding(f"The model was not compared. {refusal}", "warning"))
    steps = [Step("Reading 1, in numpy", result.code(one)) for one in readings[:1]]
    steps += [Step(f"Reading {rank}", result.text(one)) for rank, one in enumerate(readings[1:], 2)]
    return replace(result, findings=tuple(findings), steps=tuple(steps))


def _known_storage(dump: Dump, hints: Hints, reference: Reference, was_patches: bool) -> Storage | None:
    """One that needs no search: of patches that were put together, or of a dump that is nearly right."""
    if was_patches and dump.dtype:
        storage: Storage | None = Storage(Layout.of_dims("NCHW", dump.dims, dump.dtype.itemsize), dump.dtype)
    else:
        storage = reference.own_storage(dump)
    return storage if storage and hints.chosen.allow(storage.layout, storage.dtype.name) else None


def _why_not_compared(recipe: Recipe, photo: Photo) -> str:
    plan = recipe.plan_one(photo.size)
    unlike = [phrase for phrase in recipe.beyond_output if not phrase.startswith("returns")]
    return f"It {' and '.join(unlike)}, which Diagnose cannot undo." if unlike else opencv.refusal(plan)


def _on_trust(found: list[Storage], dump: Dump, hints: Hints) -> list[Storage]:
    """Bytes with no rows of their own are read only as the user or the header says."""
    chosen = hints.chosen
    if chosen.width or chosen.height or chosen.row_stride or (chosen.layout and hints.claim):
        return found[:1]
    declared = declared_storage(dump.data.size, hints)
    return [declared] if declared else []


def _verdict(result: TensorDiagnosis) -> Iterator[Finding]:
    best = result.readings[0] if result.readings else None
    is_compared = result.comparison and result.comparison.explained
    if not result.has_rows and not (best and best.match) and not is_compared:
        advice = "It is shown as declared." if best else "If you know its shape and type, give them."
        blank = result.dump.data.min() == result.dump.data.max()
        cause = "Every byte is the same" if blank else "The bytes may be random, compressed or not an image"
        yield Finding(f"No reading fits: nothing repeats from row to row. {cause}. {advice}", "warning")
        yield from result.comparison.differences if result.comparison else ()
    elif best is None:
        yield Finding("No reading fits these settings. Leave more of them to be found.", "warning")
    elif result.comparison:
        yield from result.comparison.differences
        yield Finding(wording.description(best))
    else:
        causes = wording.causes(best, result.hints)
        if not result.convincing and not (result.photo and is_convincing(best, has_source=False)):
            text = (
                "No reading is convincing, so the nearest is only a guess. The format may be one that geomviz"
            )
            yield Finding(f"{text} lacks. If you know the shape and type, give them.", "warning")
            causes = [replace(cause, level="note") for cause in causes]
        yield from causes
        yield Finding(wording.description(best))


def _doubts(result: TensorDiagnosis) -> Iterator[Finding]:
    if not result.readings:
        return
    best = result.readings[0]
    if ties := result.ties:
        remedy = "Compare their pictures." if best.match else "The source image may tell them apart."
        yield Finding(f"The first {ties + 1} readings fit about equally well. {remedy}", "warning")
    layout = best.storage.layout
    finite = np.isfinite(best.storage.picture(result.dump.data, step=sample_step(layout)))
    if not finite.all() and not result.comparison:
        yield Finding(f"{percent(1 - finite.mean())} of the values are NaN or infinite.", "fault")
    if (spare := result.dump.data.size - layout.nbytes) > 0:
        yield Finding(f"This reading leaves out the last {count(spare, 'byte')}.", "warning")
    if best.match is None and not result.comparison:
        unmatched = "The source image was not found in the tensor, so its colours are only guessed."
        wanted = "Give the source image to be sure of the channel order, normalisation and resize."
        yield Finding(unmatched, "warning") if result.photo else Finding(wanted)
