"""Recognises a box file from its content and hands it to its reader."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.boxes import coco, editors, lines, prose, tokens
from geomviz.formats.boxes.literals import MAX_CHARACTERS, literals
from geomviz.formats.boxes.markup import read_markup
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import AUTO, FORMAT_TITLES, LINE_FORMATS, Reading
from geomviz.formats.boxes.records import Records
from geomviz.formats.boxes.tables import find_header, read_table

_XML = re.compile(r"\s*<(\?xml|!|annotation)", re.IGNORECASE)
_BRACKETED = re.compile(r"^[^#\n]*?(\{|\[\s*[\[(\]]|[\[(]\s*[-+\d.e]+(\)?[\s,;]+[-\d.n]|\s*$))", re.MULTILINE)
_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")
_HEAD = 2**18
_JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]")


def read_raw(file: File, reading: Reading = AUTO) -> Raw:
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
    return raw


def _read(file: File, reading: Reading) -> Raw:
    name, wanted = file.name, reading.format
    may_be_coco = wanted in ("auto", "coco") and _JSON_START.match(file.data)
    if may_be_coco and (raw := coco.read_coco_bytes(name, file.data)):
        return raw
    if len(file.data) > MAX_CHARACTERS and _JSON_START.match(file.data):
        _check_json(file)
    text = _COLOUR_CODES.sub("", file.text())
    if wanted in LINE_FORMATS:
        return _from_lines(name, text, reading)
    if not text.strip():
        raise InputError(
            f"{name} is empty. If it is YOLO's mark for an image without objects, choose format yolo."
        )
    return _from_text(name, text, reading)


def _from_text(name: str, text: str, reading: Reading) -> Raw:
    """The most distinctive marks are looked for first."""
    head = text[:_HEAD]
    if _XML.match(head):
        return read_markup(name, text)
    if is_reply := bool(prose.REPLY_KEY.search(head)):
        text = prose.without_prose(text)
    if (value := _as_json(text)) is not None:
        return _from_value(name, value, reading)
    if is_reply:
        return _from_prose(name, text, reading)
    if tokens.LOCATIONS.search(head):
        return tokens.read_paligemma(name, text)
    if names := prose.box_names(head):
        records = Records(name, reading)
        prose.add_named_numbers(records, text, names)
        return records.raw()
    if header := find_header(text):
        return read_table(name, text, header, reading)
    if tokens.BOX_TAGS.search(head):
        return tokens.read_box_tags(name, text)
    if head.lstrip().startswith("[") or _BRACKETED.search(head):
        return _from_prose(name, text, reading)
    is_xml = re.match(r"\s*<[a-z]", head, re.IGNORECASE)
    return read_markup(name, text) if is_xml else _from_lines(name, text, reading)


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
    return records.raw(may_be_empty=value == [])


def _from_prose(name: str, text: str, reading: Reading) -> Raw:
    found = literals(name, text)
    for literal in found:
        if raw := _tool_export(name, literal.value, reading):
            return raw
    records = Records(name, reading)
    prose.add_literals(records, found)
    return records.raw()


def _tool_export(name: str, value: Any, reading: Reading) -> Raw | None:
    if reading.format == "records":
        return None
    if coco.is_coco(value):
        return coco.read_coco(name, value)
    if editors.is_labelme(value):
        return editors.read_labelme(name, value)
    return editors.read_label_studio(name, value) if editors.is_label_studio(value) else None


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
