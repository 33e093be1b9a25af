"""A long JSON object, most of whose values are decoded only when the walk comes to them."""

import re
from typing import Any

from msgspec import Raw, json

from geomviz.formats.boxes.keys import keys_of

_FILLED = re.compile(rb"[\[{]\s*[^\s\]}]")


def opened(members: dict[str, Raw]) -> dict[str, Any]:
    """A list or an object stays `Raw` if it is not empty, and says nothing of the record that holds it."""
    record = {name: raw if _FILLED.match(raw) else json.decode(raw) for name, raw in members.items()}
    keys = keys_of(tuple(name for name, value in record.items() if value is not None))
    waiting = set() if keys.box or keys.numbers or keys.via or keys.shapes else set(keys.others)
    waiting -= {*keys.images, *keys.files, *keys.size, *keys.about_image, *keys.class_maps}
    for name, value in record.items():
        if isinstance(value, Raw) and (name not in waiting or name.endswith("-metadata")):
            record[name] = json.decode(value)
    return record
