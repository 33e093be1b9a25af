"""Recognises a box file from its content and hands it to its reader."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.boxes import coco, editors, lines, tokens
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.literals import MAX_CHARACTERS, literals
from geomviz.formats.boxes.markup import read_markup
from geomviz.formats.boxes.match import entry_named
from geomviz.formats.boxes.names import Names, read_names
from geomviz.formats.boxes.prose import add_literals
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import AUTO, FORMAT_TITLES, Reading
from geomviz.formats.boxes.records import Records
from geomviz.formats.boxes.resolve import resolve
from geomviz.formats.boxes.tables import find_header, read_table

if TYPE_CHECKING:
    from geomviz.recipes.recipe import Recipe

_LINE_FORMATS = ("yolo", "kitti", "dota")
_XML = re.compile(
    r"\s*<(\?xml|!|annotation|(?!loc\d|ref>|box>|think|answer|tool_call|points?\b)[a-z])", re.IGNORECASE
)
_BRACKETED = re.compile(r"^[^#\n]*?(\{|\[\s*[\[(\]]|[\[(]\s*[-+\d.e]+(\)?[\s,;]+[-\d.n]|\s*$))", re.MULTILINE)
_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")
_HEAD = 2**18
_JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]")


def read_annotations(
    file: File,
    reading: Reading = AUTO,
    *,
    size: tuple[int, int] | None = None,
    names: File | None = None,
    model: "Recipe | None" = None,
) -> Annotations:
    """The file's boxes in source pixels. `size` stands in for each image that declares none."""
    raw = read_raw(file, reading, read_names(names) if names else None)
    if reading.entry:
        raw = raw.only(entry_named(raw, reading.entry))
    return resolve(raw, reading, sizes=size, model=model)


def read_raw(file: File, reading: Reading = AUTO, names: Names | None = None) -> Raw:
    """The file's numbers as written. Of the reading, only the format and the score column matter here."""
    try:
        raw = _read(file, reading)
    except msgspec.ValidationError as error:
        raise InputError(f"{file.name} has a faulty field: {error}. Correct it or remove it.") from error
    except RecursionError as error:
        raise InputError(f"{file.name} is nested too deeply to hold boxes. Check the file.") from error
    if reading.format not in ("auto", raw.says.format):
        raise InputError(
            f"{file.name} holds {FORMAT_TITLES[raw.says.format]}, not {FORMAT_TITLES[reading.format]}. "
            "Leave the format on auto; order, form and units can be chosen by themselves."
        )
    return names.applied(raw) if names else raw


def _read(file: File, reading: Reading) -> Raw:
    name, wanted = file.name, reading.format
    may_be_coco = wanted in ("auto", "coco") and _JSON_START.match(file.data)
    if may_be_coco and (raw := coco.read_coco_bytes(name, file.data)):
        return raw
    if len(file.data) > MAX_CHARACTERS and _JSON_START.match(file.data):
        _check_json(file)
    text = _COLOUR_CODES.sub("", file.text())
    if wanted in _LINE_FORMATS:
        return _from_lines(name, text, reading)
    if not text.strip():
        raise InputError(
            f"{name} is empty. If it is YOLO's mark for an image without objects, choose format yolo."
        )
    if _XML.match(text):
        return read_markup(name, text)
    if (value := _as_json(text)) is not None:
        return _from_value(name, value, reading)
    if tokens.LOCATIONS.search(text, 0, _HEAD):
        return tokens.read_paligemma(name, text)
    if header := find_header(text):
        return read_table(name, text, header, reading)
    if tokens.BOX_TAGS.search(text, 0, _HEAD):
        return tokens.read_box_tags(name, text)
    if text.lstrip().startswith("[") or _BRACKETED.search(text, 0, _HEAD):
        return _from_prose(name, text, reading)
    return _from_lines(name, text, reading)


def _check_json(file: File) -> None:
    """Refuse broken JSON that is too big for the lenient parser, without building anything from it."""
    try:
        msgspec.json.decode(coco.without_bom(file.data), type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        if "trailing characters" not in str(error):  # JSON Lines
            raise InputError(f"{file.name} is not valid JSON: {error}. Check that it is complete.") from error


def _as_json(text: str) -> Any:
    """The value of a JSON or JSON Lines text; None for any other text."""
    if not text.lstrip().startswith(("[", "{")):
        return None
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text)
    with suppress(msgspec.DecodeError):
        return msgspec.json.Decoder(dict[str, Any] | list[Any]).decode_lines(text)
    return None


def _from_value(name: str, value: Any, reading: Reading) -> Raw:
    if raw := _tool_export(name, value, reading):
        return raw
    records = Records(name, reading)
    records.walk(value, "")
    return _unless_nothing(records, nothing_expected=value == [])


def _from_prose(name: str, text: str, reading: Reading) -> Raw:
    found = literals(name, text)
    for literal in found:
        if raw := _tool_export(name, literal.value, reading):
            return raw
    records = Records(name, reading)
    add_literals(records, found)
    return _unless_nothing(records)


def _tool_export(name: str, value: Any, reading: Reading) -> Raw | None:
    if reading.format == "records":
        return None
    if coco.is_coco(value):
        return coco.read_coco(name, value)
    if editors.is_labelme(value):
        return editors.read_labelme(name, value)
    return editors.read_label_studio(name, value) if editors.is_label_studio(value) else None


def _unless_nothing(records: Records, nothing_expected: bool = False) -> Raw:
    raw = records.raw()
    if len(raw.numbers) or nothing_expected or records.names_boxes:
        return raw
    raise InputError(
        f"{raw.name} holds no boxes. Give lists of 4 numbers, or records such as "
        '[{"xyxy": [10, 20, 110, 220], "label": "cup"}].'
    )


def _from_lines(name: str, text: str, reading: Reading) -> Raw:
    if len(text) > _HEAD:  # A big file of the wrong kind is refused by its head.
        _from_lines(name, text[:_HEAD].rpartition("\n")[0] or text[:_HEAD], reading)
    found = lines.split_lines(text)
    match lines.line_format(found) if reading.format == "auto" else reading.format:
        case "yolo":
            return lines.read_yolo(name, found)
        case "kitti":
            return lines.read_kitti(name, found)
        case "dota":
            return lines.read_dota(name, found)
        case _:
            return lines.read_numbers(name, found, reading)
