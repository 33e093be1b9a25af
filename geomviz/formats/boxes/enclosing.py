"""What a record says of all the boxes in it: that they are one image's, that image's size, their classes."""

from typing import Any

from geomviz.formats.boxes import fields
from geomviz.formats.boxes.fields import label_text
from geomviz.formats.boxes.keys import LISTS_OF_BOXES, Keys, keys_in
from geomviz.formats.boxes.numerals import NUMBER

_OF_ONE_BOX = ("bbox", "box", "bbox2d", "box2d", "boundingbox", "rect", "rectangle", "coordinates")


def is_result(record: dict[str, Any], keys: Keys) -> bool:
    """Whether it holds all of an image's boxes. One with a label or a score of its own is a group of them."""
    columns = [record[key] for key in (keys.label, keys.score) if key]
    if keys.numbers or not all(isinstance(column, list | dict) for column in columns):
        return False
    if not keys.box:
        lists = (record[keys.spelt[key]] for key in LISTS_OF_BOXES if key in keys.spelt)
        return any(isinstance(one, list | dict) for one in lists)
    boxes = record[keys.spelt[keys.box]]
    if not isinstance(boxes, list) or (keys.box in _OF_ONE_BOX and not columns):
        return False
    return all(isinstance(box, dict) or (isinstance(box, list) and len(box) >= 4) for box in boxes[:1])


def is_batch(items: list[Any]) -> bool:
    """Whether it is a list of records for each image."""
    lists = all(isinstance(item, list) and all(isinstance(one, dict) for one in item) for item in items)
    return lists and any(items)


def image_size(record: dict[str, Any], keys: Keys, of_image: bool) -> tuple[tuple[str, ...], list[Any]]:
    """The keys that give it, and its width and height. A plain `width` counts only in an image's record."""
    found = [(keys.size, record, keys.size)]
    for name in keys.about_image:
        inner = record[name][0] if isinstance(record[name], list) and len(record[name]) == 1 else record[name]
        if isinstance(inner, dict) and not (own := keys_in(inner)).numbers:
            found.append(((name,), inner, own.size))
    for names, holder, sides in found:
        size = [holder[side] for side in sides]
        is_meant = size and (of_image or fields.plain(names[0]).startswith(("image", "img")))
        if is_meant and all(NUMBER.fullmatch(label_text(side)) for side in size):
            return names, size
    return (), []


def class_names(value: Any, may_be_list: bool) -> dict[str, str]:
    """By class id. A plain list counts from 0."""
    if isinstance(value, dict):
        return {str(key): name for key, name in value.items() if isinstance(name, str)}
    if not isinstance(value, list):
        return {}
    if all(isinstance(item, str) for item in value):
        return {str(number): name for number, name in enumerate(value)} if may_be_list else {}
    return {label_text(one["id"]): label_text(one) for one in value if isinstance(one, dict) and "id" in one}
