"""A tool's records inside the lists and dictionaries in which a script has gathered them."""

from collections.abc import Callable, Iterator
from typing import Any

from geomviz.formats.boxes.fields import IMAGE_FILE


def gathered(
    value: Any, is_wanted: Callable[[dict[str, Any]], object], image: str = ""
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each wanted record, with the image file that a key above it or a value beside it names.

    The lists in a list are a batch, whose images are numbered.
    """
    if isinstance(value, dict):
        files = (item for item in value.values() if isinstance(item, str) and IMAGE_FILE.search(item[-9:]))
        image = next(files, image)
        if is_wanted(value):
            yield image, value
            return
        for key, item in value.items():
            yield from gathered(item, is_wanted, key if IMAGE_FILE.search(str(key)) else image)
    elif isinstance(value, list):
        batch = len(value) > 1 and not image and all(isinstance(item, list) for item in value)
        for number, item in enumerate(value, 1):
            yield from gathered(item, is_wanted, f"image {number}" if batch else image)


def has_keys(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and value.keys() >= set(keys)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def first_record(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else value
