"""Records written as YAML."""

import re
from typing import Any

from geomviz.core.errors import InputError
from geomviz.core.words import byte_size
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.names import MAX_YAML_BYTES

_BLOCK = re.compile(r"^ *- +(\{|[\w\"'./-]+:\s)|^[^\n:]{1,200}: *\r?\n( +\S|- )", re.MULTILINE)
_PRINTED = re.compile(r"\w\(\[|\A\s*[\[{<]")


def is_yaml(content: Content) -> bool:
    """Whether it is laid out in YAML's blocks. A list in prose may be so too."""
    return bool(_BLOCK.search(content.head)) and not _PRINTED.search(content.head)


def yaml_records(content: Content) -> Any:
    """Its value, with every scalar as text. None if it is not valid, or repeats a key and so loses boxes."""
    import yaml

    if len(content.text) > MAX_YAML_BYTES:
        limit = byte_size(MAX_YAML_BYTES)
        raise InputError(f"{content.name} is YAML, which is read only up to {limit}. Give it as JSON or CSV.")
    left = 10 * len(content.text)  # Aliases can make a small file stand for a vast one.

    def value(node: yaml.Node) -> Any:
        nonlocal left
        if (left := left - 1) < 0:
            raise InputError(f"{content.name} repeats too much by YAML's aliases. Give it as JSON or CSV.")
        if isinstance(node, yaml.SequenceNode):
            return list(map(value, node.value))
        if not isinstance(node, yaml.MappingNode):
            return None if node.value in ("", "null", "~") else node.value
        record = {str(value(key)): value(item) for key, item in node.value}
        if len(record) < len(node.value):
            raise yaml.YAMLError
        return record

    try:
        documents = list(map(value, yaml.compose_all(content.text, yaml.BaseLoader)))
    except yaml.YAMLError:
        return None
    return documents[0] if len(documents) == 1 else documents
