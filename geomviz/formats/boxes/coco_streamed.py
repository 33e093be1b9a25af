"""A long COCO file, read a stretch at a time. Its polygons stay in the file until they are asked for.

Only an audit leaves a file on disk. It needs every polygon's hull, so those are found in the same pass.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np

from geomviz.core import forks
from geomviz.core.arrays import Ints
from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.boxes import coco
from geomviz.formats.boxes.coco_rotated import with_fifths
from geomviz.formats.boxes.coco_shapes import CocoShapes, Segmentation, polygons_in, polygons_of
from geomviz.formats.boxes.escaped_json import EscapedJson
from geomviz.formats.boxes.file_text import FileText
from geomviz.formats.boxes.json_cuts import late_cut
from geomviz.formats.boxes.long_json import NOT_JSON, counting_from
from geomviz.formats.boxes.on_disk import OnDisk, bytes_of, parts_of, size_of, tell_read
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import AUTO, Reading
from geomviz.geometry.hulls import Hulls, WithHulls
from geomviz.geometry.shapes import Shapes

T = TypeVar("T")

STRETCH = 2**19
_FEWEST_STRETCHES = 8
_WORTH_PACKING = 2**27
"""The bytes of a file. Packing its numbers adds a twentieth to the time of an audit."""
_LONGEST_RECORD = 2**23
"""Or a sixteenth of the file, if that is more. Broken JSON is one endless record, which must not be held."""
_BRACKET = re.compile(rb"[\0\s\xef\xbb\xbf\xfe\xff]*[\[{]")
"""In any encoding."""
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:(\[)|\{(?!.*\}\s*\n\{))", re.DOTALL)
"""Not that of JSON Lines."""
_LIST = re.compile(rb'"annotations"\s*:\s*\[')
_BETWEEN = re.compile(rb"\}\s*(,)\s*\{")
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


class _Faulty(NamedTuple):
    """A stretch that is JSON, and has a record to refuse."""

    start: int
    end: int


def is_long(file: File) -> bool:
    return size_of(file) >= _FEWEST_STRETCHES * STRETCH


def read_streamed(file: File, reading: Reading = AUTO) -> Raw | None:
    """None for a short file, or one that is not COCO in well-formed JSON. A faulty field is refused."""
    if not (is_long(file) and _BRACKET.match(bytes_of(file, 0, 2**16))):
        return None
    text = FileText(file, reading.encoding)
    raw = None if text.is_in_named_encoding else _if_json(file)
    if raw is None and isinstance(file, OnDisk) and not text.is_utf8:
        file = EscapedJson(file, text.codec)
        raw = None if file.has_false_escape else _if_json(file)
        raw = raw and replace(raw, findings=(*text.assumptions(), *raw.findings))
    return raw and with_fifths(raw, parts_of(file, STRETCH), reading)


def _if_json(file: File) -> Raw | None:
    try:
        return _read(file)
    except msgspec.ValidationError:
        raise
    except (*NOT_JSON, RecursionError):
        return None


def _read(file: File) -> Raw | None:
    opening = _OPENING.match(bytes_of(file, 0, 2**16))
    if not opening or not (first := opening.end() if opening[1] else _start_of_list(file)):
        return None
    # Once it has freed a block this large, glibc stops giving each stretch's memory back to the system.
    bytes(8 * STRETCH)
    are_results, parts, starts = bool(opening[1]), list[coco.Part | _Faulty](), _starts_of_shares(file, first)
    decode = _with_polygons if isinstance(file, OnDisk) and not are_results else _DECODERS[are_results].decode

    def part_at(start: int, text: bytes) -> coco.Part | _Faulty:
        listed = b"[%b]" % text
        try:
            part = _part(file, start, text, coco.despite_nan(decode, listed), are_results)
            return part.packed() if size_of(file) > _WORTH_PACKING else part
        except (msgspec.ValidationError, InputError) as error:
            if start == first and "`$[0]" in str(error):
                raise msgspec.DecodeError("the first record is not COCO's") from error
        coco.despite_nan(partial(msgspec.json.decode, type=msgspec.Raw), listed)
        return _Faulty(start, start + len(text))

    def read(start: int) -> tuple[list[coco.Part | _Faulty], int]:
        """Up to the start of the next share, or else to the end of the list."""
        own, last, stop = [], start, min((n for n in starts if n > start), default=0)
        for part, last in _stretches(file, start, part_at, stop):
            own.append(part)
            tell_read(file, first + (last - start) * len(starts))
        return own, last

    # A share counts only if the one before it ended just there. Otherwise its start was a wrong guess.
    with closing(forks.in_copies(read, starts)) as shares:
        for following in [*starts[1:], 0]:
            own, end = next(shares)
            parts += own
            own.clear()
            if end + 1 != following:
                break
    if (rest := _around(file, first, end)) is None:
        return None
    raw = coco.catalogued(
        file.name, None if isinstance(rest, list) else rest, _sound(file, parts, are_results)
    )
    return replace(raw, files=(file,)) if len(raw.boxes) else None


def _around(file: File, start: int, end: int) -> coco.Document | None:
    """The rest of the file. None if the list was not that of the records, but another of that name."""
    stand_in = msgspec.json.encode({"image_id": _STAND_IN, "category_id": 0})
    text = (
        bytes_of(file, 0, start).removeprefix(b"\xef\xbb\xbf") + stand_in + bytes_of(file, end, size_of(file))
    )
    try:
        rest = coco.document_of(text)
    except msgspec.ValidationError:
        members = coco.despite_nan(partial(msgspec.json.decode, type=dict[str, msgspec.Raw]), text)
        if stand_in in bytes(members.get("annotations", b"")):
            raise
        return None
    records = rest if isinstance(rest, list) else rest.annotations
    return rest if [one.image_id for one in records] == [_STAND_IN] else None


def _sound(file: File, parts: list[coco.Part | _Faulty], are_results: bool) -> list[coco.Part]:
    """A faulty stretch is read again, now that its records' numbers are known. It empties `parts`."""
    sound, done = [], 0
    for part in parts:
        if isinstance(part, _Faulty):
            with counting_from(done, "" if are_results else ".annotations"):
                records = coco.despite_nan(_DECODERS[are_results].decode, b"[%b]" % bytes_of(file, *part))
            part = coco.part_of(file.name, records, coco.shapes_of(records, are_results), done + 1)
        sound.append(part)
        done += len(part.scores)
    parts.clear()
    return sound


def _with_polygons(text: bytes) -> list[Any]:
    """Or with them left as text, if one is malformed, or there are keypoints, or a `bbox` is missing."""
    if b"k" not in text or b'"keypoints"' not in text:  # A letter is ruled out far sooner than a word.
        with suppress(msgspec.ValidationError):
            if all(map(attrgetter("bbox"), records := _OUTLINED.decode(text))):
                return records
    return _DECODERS[False].decode(text)


def _part(file: File, at: int, text: bytes, records: list[Any], are_results: bool) -> coco.Part:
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


def _stretches(file: File, start: int, read: Callable[[int, bytes], T], stop: int) -> Iterator[tuple[T, int]]:
    """Of the list whose first record is at `start`: what `read` makes of each stretch, and where that ends.

    A guess at a cut costs nothing, and is right if what precedes it decodes. The last stretch ends at the
    closing bracket, or before `stop` if a record starts there.
    """
    while start != stop:
        text, made = bytes_of(file, start, start + STRETCH + STRETCH // 8), None
        between = _BETWEEN.search(text, STRETCH)
        end = stop - 1 - start if start < stop <= start + len(text) else between.start(1) if between else 0
        with suppress(msgspec.DecodeError):
            made = read(start, text[:end]) if end else None
        if made is None:
            text, end = _with_cut(file, start, text)
            made = read(start, text[:end])
        yield made, start + end
        if text[end] != ord(","):
            return
        start += end + 1


def _with_cut(file: File, start: int, text: bytes) -> tuple[bytes, int]:
    """The text, lengthened to hold a whole record, and a place where a record does end."""
    while (end := late_cut(text)) is None:
        if len(text) > max(_LONGEST_RECORD, size_of(file) // 16) or start + len(text) >= size_of(file):
            raise msgspec.DecodeError("no end of a record was found")
        text = bytes_of(file, start, start + 2 * len(text))
    return text, end


def _bounds(text: bytes, total: int) -> Ints:
    """A record opens with a brace that follows no colon. If no other brace does, these are the records."""
    codes = np.frombuffer(text, np.uint8)
    braces = np.flatnonzero(codes == ord("{"))
    before, before_that = (codes.take(braces - back, mode="clip") for back in (1, 2))
    starts = braces[np.where(before == ord(" "), before_that, before) != ord(":")]
    return np.append(starts if len(starts) == total else 0, len(text) + 1)
