"""Finds the format that claims a box file, and has it read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from geomviz.core.errors import InputError, spelt
from geomviz.core.files import File
from geomviz.core.words import listed
from geomviz.formats.boxes.coco_streamed import read_streamed
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.described import read_described
from geomviz.formats.boxes.generic import read_generic
from geomviz.formats.boxes.known import FORMATS, reader_of
from geomviz.formats.boxes.on_disk import bytes_of, loaded
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import AUTO, FORMAT_TITLES, Format, Reading, Undecided


def read_raw(file: File, reading: Reading = AUTO) -> Raw:
    """The file's numbers as written."""
    may_be_coco = reading.format in ("auto", "coco") and not reading.columns
    try:
        if may_be_coco and (streamed := read_streamed(file, reading)):
            return streamed
        if bytes_of(file, 0, 4) == b"PK\3\4":
            from geomviz.formats.boxes.archive import read_archive

            return read_archive(loaded(file), reading, read_raw)
        raw = _read(content := Content(file, reading.encoding), reading)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{file.name} has a faulty field: {error}. Mend it. If the file only resembles a known format, "
            f"say what its keys are, as in {spelt('read', 'xyxy=KEY,label=KEY', 'columns')}."
        ) from error
    except RecursionError as error:
        raise InputError(f"{file.name} is nested too deeply to hold boxes. Check the file.") from error
    if not reading.columns and reading.format not in ("auto", raw.reading.format):
        raise InputError(
            f"{file.name} holds {FORMAT_TITLES[raw.reading.format]}, not {FORMAT_TITLES[reading.format]}. "
            "Leave the format on auto; order, form and units can be chosen by themselves."
        )
    raw, assumed = replace(raw, files=raw.files or (content.file,)), content.assumptions()
    return replace(raw, findings=(*assumed, *raw.findings)) if assumed else raw


def read_together(files: Sequence[File], format: Format, encoding: str = "") -> Raw:
    """Files of one image each, which are not kept. `InputError` means that they are to be read one by one."""
    if not ((reader := reader_of(format)) and reader.read_together):
        raise InputError(f"Files of {FORMAT_TITLES[format]} are read one by one.")

    def contents() -> Iterator[Content]:
        for file in files:
            yield (content := Content(file, encoding))
            if content.assumptions():
                raise InputError(f"{file.name} has findings of its own.")

    names = tuple(file.name for file in files)
    return replace(reader.read_together(contents()), name=names[0], read_together=names)


def _read(content: Content, reading: Reading) -> Raw:
    if reading.columns:
        return read_described(content, reading)
    if reading.format != "auto":
        if (chosen := reader_of(reading.format)) is None:
            return read_generic(content, reading)
        if FORMATS[reading.format].unmarked or chosen.claims(content):
            return chosen.read(content, reading)
    claimants = {name: reader for name in FORMATS if (reader := reader_of(name)) and reader.claims(content)}
    if not claimants:
        return read_generic(content, reading)
    readings, refusals = {}, []
    for name, reader in claimants.items():
        try:
            readings[name] = reader.read(content, reading)
        except (InputError, msgspec.ValidationError) as refusal:
            refusals.append(refusal)
    if not readings:
        raise refusals[0]
    first, *others = readings.values()
    if not all(_agree(first, other) for other in others):
        titles = listed([FORMAT_TITLES[name] for name in readings])
        raise Undecided(f"{content.name} fits {titles}, which read it differently.", "format", list(readings))
    return first


def _agree(one: Raw, other: Raw) -> bool:
    return (
        replace(one.reading, format="auto") == replace(other.reading, format="auto")
        and np.array_equal(one.boxes.xyxy, other.boxes.xyxy)
        and one.boxes.labels == other.boxes.labels
    )
