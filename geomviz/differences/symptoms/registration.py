"""How far each plane lies from the reference's, to a part of a pixel. Each channel has a grain of its own."""

from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.differences.symptoms.displacement import blocks_of, shift_of, way_text
from geomviz.differences.symptoms.pictures import COLOURS, Levels, Pictures, Symptom, Weight, planes_text

_STILL, _MOVED = 0.04, 0.12
"""Pixels: a shift that is none, and one that is plain."""
_COARSE = 0.15
"""Cycles to a pixel. Below this, aliasing leaves the phase alone."""


class _Match(NamedTuple):
    channel: int
    shift: Floats
    """Along x and y."""


def misregistered(view: Pictures) -> Symptom | None:
    """What no filter does, as it treats all channels, and both axes, alike."""
    wanted, got = view.wanted[view.inside], view.got[view.inside]
    blocks = blocks_of(wanted)[::4]
    found = [_match(wanted[block], got[block][..., [n]], view.scale) for block in blocks for n in range(3)]
    if not found or len(matches := [*filter(None, found)]) < len(found):
        return None
    channels = np.reshape([match.channel for match in matches], (-1, 3))
    shifts = np.reshape([match.shift for match in matches], (-1, 3, 2))
    if np.ptp(channels, axis=0).any() or np.ptp(shifts, axis=0).max() > _MOVED * max(view.scale, 1):
        return None
    by_plane = shifts.mean(axis=0)
    if sorted(order := channels[0].tolist()) == [0, 1, 2] != order:
        return _out_of_step(order, by_plane)
    lesser, greater = np.sort(np.abs(by_plane)).T
    if order == [0, 1, 2] and view.keeps_shape and lesser.max() < _STILL and _MOVED < greater.min() < 0.9:
        way = way_text(*by_plane.mean(axis=0).round(1).tolist())
        text = f"The picture lies about {way}, and is in place along the other axis."
        return Symptom("placement", f"{text} Look for a crop or an offset that is not rounded to a pixel.")
    return None


def _out_of_step(order: list[int], shifts: Floats) -> Symptom | None:
    gaps = shifts - np.median(shifts, axis=0)
    if np.abs(gaps[:, 0]).max() < _MOVED or np.abs(gaps[:, 1]).max() > _MOVED:
        return None
    held, odd = [COLOURS[n] for n in order], int(np.abs(gaps[:, 0]).argmax())
    text = (
        f"{planes_text(held)}, and "
        f"{held[odd]} lies about {way_text(round(float(gaps[odd, 0]), 1), 0)} than the others. "
        "Look for a buffer of pixels that is read from the wrong byte."
    )
    return Symptom("channel-order", text, Weight.SURE)


def _match(wanted: Levels, plane: Levels, scale: float) -> _Match | None:
    """None unless the plane has the grain of just one channel, which in a photo it has not."""
    found = {n: shift for n in range(3) if (shift := shift_of(wanted[..., [n]], plane))}
    if len(found) != 1:
        return None
    ((channel, (x, y)),) = found.items()
    window = np.outer(*map(np.hanning, plane.shape[:2]))
    one, other = (
        np.fft.rfft2((levels - levels.mean()) * window)
        for levels in (np.roll(wanted[..., channel], (y, x), (0, 1)), plane[..., 0])
    )
    cycles = np.stack(np.meshgrid(np.fft.rfftfreq(plane.shape[1]), np.fft.fftfreq(len(plane))), axis=-1)
    coarse = np.abs(cycles).max(axis=-1) < _COARSE / max(scale, 1)
    phases = np.angle(one * other.conj())[coarse]
    weights = np.sqrt(np.minimum(strength := np.abs(one * other)[coarse], np.median(strength)))
    rest = np.linalg.lstsq(2 * np.pi * cycles[coarse] * weights[:, None], phases * weights)[0]
    return _Match(channel, rest + np.array([x, y]))
