"""Reads each file of a data set that may hold labels, in whatever format, with the class names near it."""

import gc
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, groupby, islice
from typing import NamedTuple

import msgspec
import numpy as np

from geomviz.core.arrays import CHUNK, Ints
from geomviz.core.errors import InputError
from geomviz.core.files import File, short_content
from geomviz.core.long_arrays import LongArray, packed
from geomviz.core.progress import tracked
from geomviz.core.texts import held
from geomviz.formats import account
from geomviz.formats.account import Outcome
from geomviz.formats.boxes.merge import joined
from geomviz.formats.boxes.names import Names, find_names
from geomviz.formats.boxes.on_disk import OnDisk, left_on_disk, parts_of, size_of
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.read import read_raw, read_together
from geomviz.formats.boxes.reading import LINE_FORMATS, Format, Reading
from geomviz.formats.class_names import ClassNames
from geomviz.formats.folders import Folder, Source, as_file, folder_of, suffix_of, with_suffix
from geomviz.formats.inventory import Inventory, is_read_me
from geomviz.formats.listing import Listing, Picked
from geomviz.formats.pairing import ImageIndex

_FILES_THAT_VOTE = 25
_TOGETHER = 256
_BYTES_TOGETHER = 2**19
_GATHERED = 2**11
"""Arrays of fewer files are so small that the system gets none of their memory back when they are joined."""
_SHORT = 2**15
_TWO_NUMBERS = re.compile(rb"(?<![\w.])\.?\d[\d.]*[ \t,;]+-?\.?\d[\d.]*(?![\w.])")
_NUMBER = re.compile(rb"\d[\d.]*")
_TOOLS_OWN = re.compile(r"labelmap\.txt|label_colors\.txt|(notes|dataset_meta|captions_\w+)\.json")
"""What CVAT, Label Studio, Datumaro and COCO keep beside the labels."""


class LabelFile(NamedTuple):
    raw: Raw
    files: Ints
    """The places among the inventory's labels of the file, or of those that it holds together."""
    names: Names | None = None
    """Not yet applied."""


def read_labels(
    files: Inventory, index: ImageIndex, reading: Reading, names: Names | None
) -> tuple[list[LabelFile], dict[str, Outcome]]:
    """The files that hold labels; and the outcome of those that do not, and of the files of class names."""
    if files.only is not None:
        only, files.only = files.only, None
        return [LabelFile(only, np.zeros(1, dtype=np.int32))], {}
    texts = with_suffix(files.labels, [".txt"])
    classes = ClassNames(files.class_names, set(map(folder_of, texts)), reading.encoding)
    if names is None and not classes and isinstance(first := next(iter(texts.values()), None), str):
        above = find_names(first, reading.encoding)
    else:
        above = None
    common = _with_common_format(texts, reading)
    # Names of images are applied to each file, with findings of its own.
    apart = bool(reading.columns or (names and names.images))
    formats: dict[str, Format] = {".txt": common.format, ".xml": "voc"} if not apart else {}
    if reading.format not in ("auto", "voc"):
        formats.pop(".xml", None)

    def kind(item: tuple[str, File | Outcome]) -> tuple[Format, str, str]:
        name, file = item
        together = type(file) is File and (not _as_other_file(file) or index.has_namesake(name))
        suffix = suffix_of(name)
        return formats.get(suffix, "auto") if together else "auto", folder_of(name), suffix

    def alone(file: File) -> Raw | Outcome:
        try:
            return _labels_in(file, index, reading, common if suffix_of(file.name) == ".txt" else reading)
        except InputError as error:
            return account.unreadable(error)

    def each_read() -> Iterator[LabelFile]:
        done = 0
        for (format, folder, suffix), run in groupby(_loaded(files.labels), kind):
            for name, read in _read_run(run, format, reading.encoding, alone):
                if isinstance(read, Outcome):
                    outcomes[name], done = read, done + 1
                    continue
                first, done = done, done + (len(read.read_together) or 1)
                near = (classes.of(folder) or above) if suffix == ".txt" and not names else None
                yield LabelFile(read.unsaved(), np.arange(first, done, dtype=np.int32), names or near)

    outcomes: dict[str, Outcome] = {}
    if names and names.images:  # They name the images of COCO results, which the pairing needs.
        found = [_lean([LabelFile(names.applied(one.raw), one.files)], files.labels) for one in each_read()]
    else:
        found = [_lean(some, files.labels) for some in _gathered(each_read())]
    return found, outcomes | classes.outcomes()


def read_again(label: LabelFile, places: Ints, labels: Listing[Source], reading: Reading) -> LabelFile:
    """Only some of the files that it holds together."""
    files = [as_file(name, source) for name, source in labels.at(places).items()]
    reading = replace(reading, format=label.raw.reading.format)
    try:
        raws, parts = [read_together(files, reading.format, reading.encoding)], [places]
    except InputError:
        raws, parts = [read_raw(file, reading) for file in files], np.split(places, len(places))
    return _lean([LabelFile(raw, own, label.names) for raw, own in zip(raws, parts, strict=True)], labels)


def _gathered(labels: Iterator[LabelFile]) -> Iterator[list[LabelFile]]:
    """Alike files of one image each, whatever lies between them, since a `Raw` takes 4 kB whatever it holds.

    Those that will be decided together keep their order.
    """
    waiting, boxes = dict[object, list[LabelFile]](), Counter[object]()

    def taken(key: object) -> list[LabelFile]:
        del boxes[key]
        return waiting.pop(key)

    for label in labels:
        raw, key = label.raw, (label.raw.reading, id(label.names))
        one_each = len(raw.image_names) == len(label.files)
        if key in waiting and not (one_each and _kind(waiting[key][0].raw) == _kind(raw)):
            yield taken(key)
        (some := waiting.setdefault(key, [])).append(label)
        boxes[key] += len(raw.boxes)
        if not one_each or boxes[key] >= CHUNK or label.files[-1] + 1 - some[0].files[0] >= _GATHERED:
            yield taken(key)
    yield from waiting.values()


def _kind(raw: Raw) -> object:
    return raw.declared, suffix_of(raw.name)


def _lean(some: Sequence[LabelFile], labels: Listing[Source]) -> LabelFile:
    """As one, and in the least memory. The names of the files are left to the listing."""
    raws, files = [label.raw for label in some], np.concatenate([label.files for label in some])
    raw = raws[0]
    if raws[1:]:
        images = held(chain.from_iterable(one.image_names for one in raws))
        raw = replace(joined(raws), name=raw.name, image_names=images)
    raw = raw.unsaved()
    corners, classes = raw.boxes.corners, raw.boxes.classes.astype(np.int32, copy=False)
    corners = corners if isinstance(corners, LongArray) else packed(corners)
    raw = replace(
        raw,
        boxes=replace(raw.boxes, corners=corners, classes=classes),
        image_of=raw.image_of.astype(np.int32, copy=False),
        read_together=Picked(labels.names, files) if len(files) > 1 else (),
    )
    return LabelFile(raw, files, some[0].names)


def _loaded(files: Folder) -> Iterator[tuple[str, File | Outcome]]:
    for done, (name, source) in enumerate(tracked("Reading labels", files.items(), len(files)), 1):
        if done % _TOGETHER == 0:
            gc.collect(0)  # The collector is paused, and reading a file may leave cycles behind.
        try:
            yield name, _load(name, source)
        except InputError as error:
            yield name, account.unreadable(error)


def _load(name: str, source: Source) -> File:
    if isinstance(source, str) and (data := short_content(source, _SHORT)) is not None:
        return File(name, data)
    return left_on_disk(name, source) or as_file(name, source)


def _read_run(
    run: Iterator[tuple[str, File | Outcome]],
    format: Format,
    encoding: str,
    alone: Callable[[File], Raw | Outcome],
    most: int = _TOGETHER,
) -> Iterator[tuple[str, Raw | Outcome]]:
    """Files that are likely of one format, many at a time; around one that must be read alone, fewer."""
    if format == "auto" or most <= 1:
        yield from ((name, alone(file) if isinstance(file, File) else file) for name, file in run)
        return
    while some := list(_batch(run, most)):
        try:
            raw = read_together([file for _, file in some if isinstance(file, File)], format, encoding)
        except InputError:
            yield from _read_run(iter(some), format, encoding, alone, min(most, len(some)) // 8)
        else:
            yield raw.name, raw


def _batch(run: Iterator[tuple[str, File | Outcome]], most: int) -> Iterator[tuple[str, File | Outcome]]:
    """Fewer if they are long, as their cells take ten times their bytes until they are numbers."""
    size = 0
    for name, file in islice(run, most):
        yield name, file
        size += size_of(file) if isinstance(file, File) else 0
        if size >= _BYTES_TOGETHER:
            return


def _labels_in(file: File, index: ImageIndex, reading: Reading, common: Reading) -> Raw | Outcome:
    """A file that is named after an image is a label file, whatever else its name or content suggests."""
    outcome = _as_other_file(file)
    if outcome is None or index.has_namesake(file.name):
        try:
            return _read(file, reading, common)
        except InputError:
            if _is_json_without_numbers(file) and not index.has_namesake(file.name):
                return account.NO_BOXES
            raise
    if outcome == account.NO_BOXES:
        with suppress(InputError):
            if len((raw := read_raw(file, reading)).boxes) and raw.reading.format != "numbers":
                return raw
    return outcome


def _as_other_file(file: File) -> Outcome | None:
    if is_read_me(file.name):
        return account.READ_ME
    if _TOOLS_OWN.fullmatch(file.name.rpartition("/")[2]):
        return account.NO_BOXES
    if suffix_of(file.name) != ".txt":
        return None
    for part in _parts(file):
        if _TWO_NUMBERS.search(part.replace(b"\0", b"")):  # Without its NULs, UTF-16 shows its numbers too.
            return None
    return account.NO_BOXES


def _is_json_without_numbers(file: File) -> bool:
    numbers = chain.from_iterable(map(_NUMBER.finditer, _parts(file)))
    if suffix_of(file.name) != ".json" or len(list(islice(numbers, 4))) == 4:
        return False
    try:
        msgspec.json.decode(file.data)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return False
    return True


def _parts(file: File) -> Iterable[bytes]:
    """Its bytes; of a file that is left on disk, some at a time."""
    return parts_of(file, _BYTES_TOGETHER) if isinstance(file, OnDisk) else [file.data]


def _read(file: File, reading: Reading, common: Reading) -> Raw:
    """As the common format; failing that, as another that the file clearly is."""
    try:
        return read_raw(file, common)
    except InputError:
        if reading.format == "auto" and suffix_of(file.name) == ".txt":
            with suppress(InputError):
                is_blank = not any(map(bytes.strip, _parts(file)))
                raw = read_raw(file, replace(reading, format="yolo") if is_blank else reading)
                if raw.reading.format != "numbers":
                    return raw
        raise


def _with_common_format(texts: Folder, reading: Reading) -> Reading:
    """The first few text files decide for all, so that a faulty one is not taken for another format."""
    if reading.format != "auto":
        return reading
    votes = Counter(islice(_formats(texts), _FILES_THAT_VOTE))
    common = max(LINE_FORMATS, key=votes.__getitem__)
    return replace(reading, format=common) if 2 * votes[common] >= votes.total() else reading


def _formats(texts: Folder) -> Iterator[Format]:
    """Of each file that is readable and has boxes."""
    for name, source in texts.items():
        with suppress(InputError):
            if not _as_other_file(file := _load(name, source)) and len((raw := read_raw(file)).boxes):
                yield raw.reading.format
