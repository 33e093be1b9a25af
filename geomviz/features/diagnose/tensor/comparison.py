"""A dump against the tensor that a model should get: first how it is stored, then every value."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bytes, Floats
from geomviz.core.result import Finding
from geomviz.core.words import count, number, size_text
from geomviz.differences.difference import REORDERED, STEPS, StepName, levels_text
from geomviz.differences.proving import Proof, Verdict, prove
from geomviz.differences.symptoms.orders import permuted
from geomviz.features.diagnose.tensor import wording
from geomviz.features.diagnose.tensor.encoding import PixelEncoding
from geomviz.features.diagnose.tensor.hints import Hints
from geomviz.features.diagnose.tensor.readings import SourceMatch, TensorReading
from geomviz.features.diagnose.tensor.reference import Reference
from geomviz.features.diagnose.tensor.storage.search import Storage
from geomviz.geometry.views import views
from geomviz.measuring.gaps import COARSE_TYPES, gap
from geomviz.pixels.loaders import as_loaded
from geomviz.pixels.photo import Photo

_MOST_VALUES = 2**26
"""In a dump that is larger than the model's tensor. Past this, its size is all that is said."""


@dataclass(frozen=True, eq=False)
class TensorComparison:
    reference: Reference
    verdict: Verdict
    differences: tuple[Finding, ...]
    steps: tuple[StepName, ...]
    """Those that differ, in Check's names, the earliest first."""
    explained: bool
    """Whether the differences, run on the image, gave every value of the dump."""
    error: Floats | None = None
    """For each pixel of one view, in 8-bit levels, if the sizes agree."""
    view: int = 0
    """The one that differs most."""
    max_error: float | None = None
    """Of all values."""


def compare(
    reading: TensorReading,
    data: Bytes,
    patches: NDArray[Any] | None,
    reference: Reference,
    photo: Photo,
    hints: Hints,
) -> tuple[TensorComparison, TensorReading]:
    """Also gives the reading, with the numbers that every value bears out in place of its estimates."""
    got, step = (
        (patches, 0.0) if patches is not None else _as_the_model_takes(reading, data, reference, hints)
    )
    step = max(step, COARSE_TYPES.get(reading.storage.dtype.name, 0))
    proof = Proof("fault", unexplained="The values of such a tensor are not compared.")
    if got is not None:
        proof = prove(
            reference.account, reference.tensor, as_loaded(photo, reference.recipe.loader), got, step
        )
    elif _is_reordered(data, reading.storage, reference):
        text = f"{REORDERED.replace('reference', 'model')} Look at the order of the axes."
        return TensorComparison(reference, "fault", (Finding(text, "fault"),), ("layout",), False), reading
    named = [
        (one.step, one.text.replace("reference", "model").replace("candidate", "dump"))
        for one in proof.differences
    ]
    named = [*_storage(reading, reference, hints, patches is not None, bool(named)), *named]
    errors = _errors(reference, got) if got is not None else []
    view = max(range(len(errors)), key=lambda n: errors[n].mean(), default=0)
    level = float(reference.account.gain.min())
    most = gap(reference.tensor, got, level, 0).worst if errors and got is not None else None
    closing = _closing(proof, bool(named), errors[view].mean() if errors else 0, most or 0)
    is_whole = patches is not None or got is None or len(got) == reading.storage.layout.shape.batch
    if not (is_whole or proof.unexplained):
        closing = Finding("In the first image, nothing else differs.")
    comparison = TensorComparison(
        reference,
        "fault" if named else proof.verdict,
        (*(Finding(text, "fault") for _, text in named), closing),
        tuple(one for one in STEPS if one in dict(named)),
        is_whole and not proof.unexplained,
        errors[view] if errors else None,
        view,
        most if most is None or np.isfinite(most) else None,
    )
    return comparison, _sharpened(reading, proof, photo)


def _as_the_model_takes(
    reading: TensorReading, data: Bytes, reference: Reference, hints: Hints
) -> tuple[NDArray[Any] | None, float]:
    """The values with the faults of their storage undone, and the levels that quantising has cost."""
    storage, right, encoding = reading.storage, reference.encoding, reading.encoding
    batch, channels, height, width = storage.layout.shape
    batch = batch if reference.shape.batch > 1 or reference.account.plan.cut else 1
    is_colour = channels >= 3 and not (
        encoding and "Y" in encoding.order and reading.match and _is_colourful(reading)
    )
    if (
        not is_colour
        or storage.layout.is_yuv
        or 3 * batch * height * width > max(_MOST_VALUES, reference.tensor.size)
    ):
        return None, 0
    values: NDArray[Any]
    with np.errstate(all="ignore"):
        values, step = (
            np.stack([storage.picture(data, n)[..., :3] for n in range(batch)]).astype(np.float32),
            0.0,
        )
    # A runtime turns bytes into the model's values itself.
    if storage.dtype.itemsize == 1 and reference.tensor.dtype != storage.dtype and encoding:
        if given := hints.quantisation:
            values, step = (values - given.zero_point) * given.scale, 0.51 * given.scale / right.scale.min()
        else:
            values = encoding.pixels(values) * right.scale + right.offset
            step = 0 if (encoding.scale == 1).all() else 1 + 1 / encoding.scale.min()
    values = values.astype(np.float32, copy=False)
    return np.ascontiguousarray(values.transpose(0, 3, 1, 2) if reference.order == "NCHW" else values), step


def _is_reordered(data: Bytes, storage: Storage, reference: Reference) -> bool:
    """Planes that are out of place pass for grey pictures."""
    if data.size != reference.tensor.size * storage.dtype.itemsize:
        return False
    with np.errstate(all="ignore"):
        return permuted(reference.tensor, data.view(storage.dtype)) is not None


def _is_colourful(reading: TensorReading) -> bool:
    return bool(reading.match and np.ptp(reading.match.placement.source.values[::8, ::8], axis=2).mean() > 1)


def _storage(
    reading: TensorReading, reference: Reference, hints: Hints, has_patches: bool, has_cause: bool
) -> Iterator[tuple[StepName, str]]:
    """What the values no longer show once they are read. `has_cause` if they name a difference."""
    storage, layout, wanted = reading.storage, reading.storage.layout, reference.shape
    for finding in wording.false_claims(reading, hints):
        yield "dtype" if finding.text.startswith("The type") else "layout", finding.text
    for step, finding in wording.storage_oddities(reading):
        yield step, finding.text
    if layout.order != reference.order and not has_patches:
        yield "layout", f"The layout is {layout.order}, where the model takes {reference.order}."
    if layout.shape[2:] != wanted[2:] and not has_cause:
        sizes = wording.size_words(layout), size_text(reference.size)
        yield "resize", "The picture is {}, where the model takes {}.".format(*sizes)
    is_tiled = wanted.batch > 1 or reference.account.plan.cut
    if layout.shape.batch != wanted.batch and not (is_tiled and has_cause):
        images = count(layout.shape.batch, "image")
        first = " Only the first is compared." * (not is_tiled)
        yield (
            "tiles" if is_tiled else "layout",
            f"The dump has {images}, where the model takes {wanted.batch:,}.{first}",
        )
    if layout.shape.channels != 3:
        yield (
            "channel-order" if layout.shape.channels == 1 else "layout",
            f"The dump has {count(layout.shape.channels, 'channel')}, where the model takes 3.",
        )
    elif (
        not has_patches
        and (encoding := reading.encoding)
        and "Y" in encoding.order
        and _is_colourful(reading)
    ):
        order = wording.order_words(encoding)
        yield "channel-order", f"The colours are {order}, where the model takes {reference.encoding.order}."
    own, right = storage.dtype.name, reference.tensor.dtype.name
    if own != right and {own, right} != {"float32", "float64"}:
        converts = " That is right only if the runtime converts them." * (storage.dtype.itemsize < 4)
        yield "dtype", f"The values are {own}, where the model takes {right}.{converts}"
        if (
            storage.dtype.itemsize == 1
            and reading.encoding
            and reading.encoding.crossed
            and not hints.quantisation
        ):
            yield "normalisation", f"They are {wording.normalisation_words(reading.encoding)}."


def _errors(reference: Reference, got: NDArray[Any]) -> list[Floats]:
    """For each view, the worst of each pixel's channels and copies in time. Empty if the shapes differ."""
    wanted, output = reference.tensor, reference.account.output
    if got.size != wanted.size or (
        got.ndim == 4 and not reference.has_patches and got.shape[-3:] != wanted.shape[-3:]
    ):
        return []
    with np.errstate(all="ignore"):
        gaps = np.nan_to_num(np.abs(got.reshape(wanted.shape) - wanted.astype(np.float32)), nan=0, posinf=0)
    if output.packing == "merged-patches":
        copies = gaps.reshape(-1, output.frames, output.patch**2)
        copies[:, 0] = copies.max(axis=1)
    return [(view / reference.encoding.scale).max(axis=2) for view in reference.account.views(gaps) or ()]


def _closing(proof: Proof, is_named: bool, mean: float, most: float) -> Finding:
    if proof.unexplained:
        lead = "No explanation was found that gives every value."
        if not is_named:
            lead = "The values are not the model's, and no explanation was found."
        return Finding(f"{lead} {proof.unexplained.replace('reference', 'model')}", "fault")
    if is_named:
        return Finding("Nothing else differs: with that allowed for, every value is right up to rounding.")
    if proof.verdict == "identical":
        return Finding("Every value equals the model's" + (", to float32's last digits." if most else "."))
    sizes = f"{levels_text(mean, 2)} of 255 on average, and {number(most, 1)} at most"
    return Finding(
        f"The filter is the model's, with other rounding: noise, not a fault. Values differ by {sizes}."
    )


def _sharpened(reading: TensorReading, proof: Proof, photo: Photo) -> TensorReading:
    account, match = proof.account, reading.match
    if not (account and match) or reading.storage.dtype.kind != "f" or account.inverted:
        return reading
    planes, (first, *others) = [*map("RGB".index, account.order)], views(account.plan)
    encoding = PixelEncoding.exactly(
        account.order, account.gain[planes], account.offset[planes], max(account.doubt, 0.05)
    )
    placement = match.placement
    if not others and placement.turn == "upright":
        placement = replace(placement, rect=first.mapping.boxes((0, 0, *photo.size))[0].round(6))
    return replace(reading, match=SourceMatch(placement, encoding))
