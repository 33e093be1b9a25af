"""A long COCO file, read a stretch at a time. Its polygons stay in the file until they are asked for.

Only an audit leaves a file on disk. It needs every polygon's hull, so those are found in the same pass.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from geomviz.core import forks
from geomviz.core.arrays import Ints
from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.boxes import coco
from geomviz.formats.boxes.coco_rotated import with_fifths
from geomviz.formats.boxes.coco_shapes import CocoShapes, Segmentation, polygons_in, polygons_of
from geomviz.formats.boxes.long_json import NOT_JSON
from geomviz.formats.boxes.on_disk import OnDisk, bytes_of, size_of, tell_read
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import AUTO, Reading
from geomviz.geometry.hulls import Hulls, WithHulls
from geomviz.geometry.shapes import Shapes

STRETCH = 2**19
_FEWEST_STRETCHES = 8
_MOST_GUESSES = 64
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:(\[)|\{(?!.*\}\s*\n\{))", re.DOTALL)
"""Not that of JSON Lines."""
_LIST = re.compile(rb'"annotations"\s*:\s*\[')
_BETWEEN = re.compile(rb"\}\s*(,)\s*\{")
_TRAILING = re.compile(r"trailing characters \(byte (\d+)\)")
_STAND_IN = "the records were here"
_DECODERS: dict[bool, "msgspec.json.Decoder[list[Any]]"] = {
    False: msgspec.json.Decoder(list[coco.Annotation], strict=False),
    True: msgspec.json.Decoder(list[coco.Result], strict=False),
}


class _Outlined(coco.Record):
    segmentation: Segmentation = None


_OUTLINED = msgspec.json.Decoder(list[_Outlined], strict=False)


@dataclass(frozen=True, eq=False)
class _Stretch:
    """A `ShapeSource`."""

    file: File
    bounds: Ints
    """Where each record starts, or only the first; then one past the end of the last."""
    are_results: bool
    has_keypoints: bool

    def __call__(self, rows: Ints) -> Shapes:
        if len(self.bounds) == 2:
            return self._shapes(b"[%b]" % bytes_of(self.file, self.bounds[0], self.bounds[1] - 1)).take(rows)
        starts, ends = self.bounds[rows], self.bounds[rows + 1] - 1
        text = bytes_of(self.file, first := starts.min(), ends.max())
        breaks = np.flatnonzero(np.diff(rows) != 1)  # Records that follow each other are taken together.
        starts, ends = starts[np.append(0, breaks + 1)] - first, ends[np.append(breaks, -1)] - first
        runs = [text[span].rstrip(b", \t\r\n") for span in map(slice, starts.tolist(), ends.tolist())]
        return self._shapes(b"[%b]" % b",".join(runs))

    def _shapes(self, text: bytes) -> Shapes:
        return coco.despite_nan(self._shapes_in, text)

    def _shapes_in(self, text: bytes) -> Shapes:
        if not self.has_keypoints:
            with suppress(*NOT_JSON):
                return polygons_in(text)
        records = _DECODERS[self.are_results].decode(text)
        return coco.shapes_of(records, self.are_results)(np.arange(len(records)))


def read_streamed(file: File, reading: Reading = AUTO) -> Raw | None:
    """None for a short file, or one that is not flawless COCO: that is read whole."""
    raw = None
    if size_of(file) >= _FEWEST_STRETCHES * STRETCH:
        with suppress(*NOT_JSON, InputError, RecursionError):
            raw = _read(file)
    return raw and with_fifths(raw, file, reading)


def _read(file: File) -> Raw | None:
    opening = _OPENING.match(bytes_of(file, 0, 2**16))
    if not opening or not (first := opening.end() if opening[1] else _start_of_list(file)):
        return None
    # Once it has freed a block this large, glibc stops giving each stretch's memory back to the system.
    bytes(8 * STRETCH)
    are_results, parts, starts = bool(opening[1]), list[coco.Part](), _starts_of_shares(file, first)

    def read(start: int) -> tuple[list[coco.Part], int]:
        """Up to the start of the next share, or else to the end of the list."""
        own, end, stop = list[coco.Part](), start, min((n for n in starts if n > start), default=0)
        decode = (
            _with_polygons if isinstance(file, OnDisk) and not are_results else _DECODERS[are_results].decode
        )
        for at, text, records in _stretches(file, start, partial(coco.despite_nan, decode), stop):
            own.append(_part(file, at, text, records, are_results))
            end = at + len(text)
            tell_read(file, first + (end - start) * len(starts))
        return own, end

    # A share counts only if the one before it ended just there. Otherwise its start was a wrong guess.
    with closing(forks.in_copies(read, starts)) as shares:
        for following in [*starts[1:], 0]:
            own, end = next(shares)
            parts += own
            own.clear()
            if end + 1 != following:
                break
    # The stand-in must come out as the only record, or the list was another of that name.
    stand_in = msgspec.json.encode({"image_id": _STAND_IN, "category_id": 0})
    rest = coco.document_of(
        bytes_of(file, 0, first).removeprefix(b"\xef\xbb\xbf") + stand_in + bytes_of(file, end, size_of(file))
    )
    if [one.image_id for one in (rest if isinstance(rest, list) else rest.annotations)] != [_STAND_IN]:
        return None
    raw = coco.catalogued(file.name, None if isinstance(rest, list) else rest, parts)
    return replace(raw, files=(file,)) if len(raw.boxes) else None


def _with_polygons(text: bytes) -> list[Any]:
    """Or with them left as text, if one is malformed, or there are keypoints, or a `bbox` is missing."""
    if b"k" not in text or b'"keypoints"' not in text:  # A letter is ruled out far sooner than a word.
        with suppress(msgspec.ValidationError):
            if all(map(attrgetter("bbox"), records := _OUTLINED.decode(text))):
                return records
    return _DECODERS[False].decode(text)


def _part(file: File, at: int, text: memoryview, records: list[Any], are_results: bool) -> coco.Part:
    if records and isinstance(records[0], _Outlined):
        part = coco.part_of(file.name, records, CocoShapes((), (), are_results))
        rings = polygons_of(list(map(attrgetter("segmentation"), records))) or None
    else:
        part, rings = coco.part_of(file.name, records, coco.shapes_of(records, are_results)), None
        if part.shapes and not part.has_keypoints and isinstance(file, OnDisk):
            rings = part.shapes(np.arange(len(records)))
    if rings is None and not part.shapes:
        return part
    source = _Stretch(file, at + _bounds(text, len(records)), are_results, part.has_keypoints)
    return part._replace(
        shapes=source if rings is None else WithHulls(source, [Hulls.of(rings, len(records))])
    )


def _start_of_list(file: File) -> int:
    """0 if there is none."""
    for start in range(0, size_of(file), STRETCH):
        text = bytes_of(file, start, start + STRETCH + 1024)
        if b'"annotations"' in text and (match := _LIST.search(text)):
            return start + match.end()
    return 0


def _starts_of_shares(file: File, first: int) -> list[int]:
    """Guesses at where records start, at even steps through a file that is worth several workers."""
    shares, starts = forks.workers() if isinstance(file, OnDisk) else 1, {first}
    for share in range(1, shares):
        at = first + (size_of(file) - first) * share // shares
        if between := _BETWEEN.search(bytes_of(file, at, at + STRETCH)):
            starts.add(at + between.end(1))
    return sorted(starts)


def _stretches(
    file: File, start: int, decode: Callable[[bytes], list[Any]], stop: int
) -> Iterator[tuple[int, memoryview, list[Any]]]:
    """Of the list whose first record is at `start`: where each stretch starts, its text and its records.

    A cut is guessed, and is right if what precedes it decodes. The last ends at the closing bracket, or
    before `stop` if a record starts there.
    """
    reach, guesses, past = STRETCH + STRETCH // 8, 0, STRETCH
    while guesses < _MOST_GUESSES:
        if start == stop:
            return
        text = bytes_of(file, start, start + reach)
        between = _BETWEEN.search(text, past)
        if not guesses and start < stop < start + (between.end() if between else len(text)):
            between = next((one for one in _BETWEEN.finditer(text) if start + one.end(1) == stop), between)
        if not between and len(text) == reach:  # a long record
            reach, guesses = 2 * reach, guesses + _MOST_GUESSES // 8
            continue
        own = memoryview(text)[: between.start(1) if between else None]
        try:
            records = decode(b"".join((b"[", own, b"]")))
        except msgspec.DecodeError as error:
            if trailing := _TRAILING.search(str(error)):
                own = own[: text.rindex(b"]", 0, int(trailing[1]) - 2)]
                yield start, own, decode(b"".join((b"[", own, b"]")))
                return
            if not between or isinstance(error, msgspec.ValidationError):
                raise
            guesses, past = guesses + 1, between.end()
        else:
            yield start, own, records
            start, guesses, past = start + len(own) + 1, 0, STRETCH
    raise msgspec.DecodeError("no end of a record was found")


def _bounds(text: memoryview, total: int) -> Ints:
    """A record opens with a brace that follows no colon. If no other brace does, these are the records."""
    codes = np.frombuffer(text, np.uint8)
    braces = np.flatnonzero(codes == ord("{"))
    before, before_that = (codes.take(braces - back, mode="clip") for back in (1, 2))
    starts = braces[np.where(before == ord(" "), before_that, before) != ord(":")]
    return np.append(starts if len(starts) == total else 0, len(text) + 1)
