"""The URL holds the whole view: image or size, boxes, and every setting that was changed."""

import math
import re
from collections.abc import Mapping

import msgspec
import streamlit as st

from geomviz.core.errors import InputError, quoted, unknown
from geomviz.core.registry import PAGES
from geomviz.core.result import Finding, strict_json
from geomviz.geometry.boxes import Boxes
from geomviz.pixels import examples
from geomviz.pixels.decode import parse_size
from geomviz.pixels.photo import Photo
from geomviz.ui.call import box_records
from geomviz.ui.session import Session, opening

MOST_LINK_BOXES = 60
_MOST_CHARACTERS = 4000  # of one parameter: servers and proxies refuse a long address
_LEFT_OUT = {
    "photo": "The uploaded photo is not part of this link, so its size stands in for it.",
    "boxes": f"This link holds at most {MOST_LINK_BOXES} boxes, so they were left out. Load their file.",
    "file": "An uploaded file is not part of this link, so an example stands in for it.",
    "text": "Some text was too long for this link, so it was left out. Enter it again.",
}
_NAMES = ("image", "boxes", "model", "model_a", "model_b", "lesson")
_GROUPS = ("model", *PAGES)
_SETTING = re.compile(rf"({'|'.join(_GROUPS)})([-_][a-z]+)?\.")
_RENAMED = {
    "layout_tensor.": "layout.",
    "compare_map.": "compare.",
    "diagnose.got": "diagnose_tokens.got",
    "diagnose.numbers": "diagnose_boxes.file",
    "diagnose.with_model": "diagnose_boxes.with_model",
    "diagnose_dump.example": "diagnose_tensor.dump",
    "diagnose_dump.compare": "diagnose_tensor.with_model",
}
"""How names in the links of 0.1 began, and how they begin now."""


class _Box(msgspec.Struct, array_like=True):
    x1: float
    y1: float
    x2: float
    y2: float
    label: str = ""
    score: float | None = None


def follow(session: Session, params: Mapping[str, str]) -> None:
    """Take over a link's view. Each bad parameter gets a message, and the others still apply."""
    served = _still_served(params)
    left_out = [part for part in params.get("without", "").split(",") if part not in served]
    session.notices += [Finding(said) for part, said in _LEFT_OUT.items() if part in left_out]
    for name, text in params.items():
        if name in ("without", "served") or {"image": "photo"}.get(name, name) in served:
            continue
        with session.refusals():
            if name == "image":
                session.set_photo(photo_named(text))
            elif name == "boxes":
                session.set_boxes(_read_boxes(text))
            elif name in _NAMES or _SETTING.match(name):
                session.params[_migrated(name)] = text
            else:
                raise unknown("link parameter", name, [*_NAMES, *(f"{group}.NAME" for group in _GROUPS)])


def _migrated(name: str) -> str:
    return next((new + name.removeprefix(old) for old, new in _RENAMED.items() if name.startswith(old)), name)


def link_of(session: Session) -> dict[str, str]:
    link, without, given = {}, [], opening()
    if given or session.photo.key != examples.DEFAULT:
        link["image"] = _image_text(session.photo)
    if not (session.is_example or session.photo.stand_in):
        without.append("photo")
    if session.own_boxes or without:
        boxes = _write_boxes(session.boxes)
        link["boxes"] = boxes or "[]"
        if not boxes:
            without.append("boxes")
    if session.shows_upload:
        without.append("file")
    settings = {name: text for name, text in session.params.items() if len(text) <= _MOST_CHARACTERS}
    if len(settings) < len(session.params):
        without.append("text")
    unchanged = (
        {"photo": session.photo is given.photo, "boxes": session.boxes is given.boxes} if given else {}
    )
    notes = {"without": without, "served": [part for part in without if unchanged.get(part)]}
    return link | settings | {name: ",".join(parts) for name, parts in notes.items() if parts}


def _still_served(params: Mapping[str, str]) -> list[str]:
    """The photo and boxes of `geomviz serve IMAGE` are in no link, but a reload still finds them here."""
    given = opening()
    is_same = given and params.get("image") == _image_text(given.photo)
    return params.get("served", "").split(",") if is_same else []


def publish(session: Session) -> None:
    if (link := link_of(session)) != st.query_params.to_dict():
        st.query_params.from_dict(link)


def photo_named(text: str) -> Photo:
    """A size or an example. Text from the browser is never taken for a path."""
    if size := parse_size(text):
        return Photo.of_size(*size)
    if text.startswith(examples.PREFIX):
        return examples.photo(text)
    raise InputError(f"The image {quoted(text)} is neither a size nor an example. Write a size as 640x480.")


def _image_text(photo: Photo) -> str:
    return photo.name if photo.key.startswith(examples.PREFIX) else "{}x{}".format(*photo.size)


def _write_boxes(boxes: Boxes) -> str | None:
    """None if they are too many for a link."""
    if len(boxes) > MOST_LINK_BOXES:
        return None
    rows = [
        [*box["xyxy"], box.get("label", ""), *([box["score"]] if "score" in box else [])]
        for box in box_records(boxes)
    ]
    text = strict_json(rows).decode()
    return text if len(text) <= _MOST_CHARACTERS else None


def _read_boxes(text: str) -> Boxes:
    try:
        rows = msgspec.json.decode(text, type=list[_Box])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f'The link\'s boxes must be like [[10,20,50,80,"label"]]: {error}.') from error
    return Boxes.of(
        [(box.x1, box.y1, box.x2, box.y2) for box in rows],
        [box.label for box in rows],
        [math.nan if box.score is None else box.score for box in rows],
    )
