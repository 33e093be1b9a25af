"""What no format claims: records, a table, or bare numbers, told apart by their syntax."""

import re
from contextlib import suppress
from dataclasses import replace

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.formats.boxes import prose, tokens
from geomviz.formats.boxes.bare import read_numbers
from geomviz.formats.boxes.content import NOT_JSON, Content, as_json, as_record
from geomviz.formats.boxes.deferred import opened
from geomviz.formats.boxes.fields import IMAGE, IMAGE_SUFFIX, plain
from geomviz.formats.boxes.literals import literals
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.records import Records
from geomviz.formats.boxes.tables import find_header, read_table
from geomviz.formats.boxes.yaml_records import is_yaml, yaml_records

_LONG = 2**16
_KEY = re.compile(r"^[ -]*(\w+): ", re.MULTILINE)
_HEADING = re.compile(r": *\r?$", re.MULTILINE)
_IMAGES = re.compile(rf"\S{{1,200}}{IMAGE_SUFFIX}\b", re.IGNORECASE)
_BRACKETED = re.compile(r"^[^#\n]*?(\{|\[\s*[\[(\]]|[\[(]\s*[-+\d.e]+(\)?[\s,;]+[-\d.n]|\s*$))", re.MULTILINE)


def _streamed(content: Content, reading: Reading) -> Raw | None:
    """A long list or object of records in strict JSON or JSON Lines, which is never held whole."""
    if len(content.file.data) < _LONG or prose.REPLY_KEY.search(content.head) or "┆" in content.head:
        return None
    records = Records(content.name, reading)
    if content.members:
        with suppress(*NOT_JSON, InputError):  # A refusal quotes the whole value, so it is left to that.
            records.walk(opened(content.members), "")
            return records.raw()
        return None
    with suppress(*NOT_JSON):
        if records.walk_batches(content.json_batches()):
            return records.raw()
    return None


def read_generic(content: Content, reading: Reading) -> Raw:
    if streamed := _streamed(content, reading):
        return streamed
    name, text, head = content.name, content.text, content.head
    records = Records(name, reading)
    if not text or text.isspace():
        raise InputError(
            f"{name} is empty. If it is YOLO's mark for an image without objects, choose format yolo."
        )
    if tokens.GLM_TAGS.search(head) and content.json is None:
        answer = tokens.GLM_TAGS.sub(" ", re.sub("</?answer>", " ", text.rpartition("</think>")[2]))
        raw = read_generic(Content(File(name, answer.encode())), reading)
        return replace(raw, reading=tokens.GLM.over(raw.reading))
    if prose.REPLY_KEY.search(head):
        text = prose.without_prose(text)
        if (value := as_json(text)) is not None:
            records.walk(value, "")
        else:
            prose.add_literals(records, literals(name, text))
        return records.raw()
    if "┆" in head:
        raise InputError(
            f"{name} is a printed Polars table, which cuts its cells short. Give it as CSV or JSON."
        )
    if content.json is not None:
        records.walk(content.json, "")
        return records.raw(may_be_empty=content.json == [])
    if tokens.LOCATIONS.search(head):
        return tokens.read_paligemma(name, text)
    if content.is_xml_document and not tokens.has_box_tags(head):
        records.walk(as_record(content.xml) or {content.root_tag: ""}, "")
        return records.raw()
    if is_yaml(content):
        records.walk(yaml_records(content), "")
        if records.has_boxes():
            return records.raw()
        # Read line by line, the boxes of several images would be merged.
        if len(set(_IMAGES.findall(head))) > 1 or sum(plain(key) in IMAGE for key in _KEY.findall(head)) > 1:
            raise records.without_boxes()
        records = Records(name, reading)
        if len(_HEADING.findall(head)) > 1:
            doubt = f"The boxes under all the headings of {name} are taken as one image's."
            records.rows.findings.append(Finding(doubt, "warning"))
    if names := prose.box_names(head):
        prose.add_named_numbers(records, text, names)
        return records.raw()
    if header := find_header(text):
        del text  # so that the reader can free it
        return read_table(content, header, reading)
    if tokens.has_box_tags(head):
        return tokens.read_box_tags(name, text)
    if head.lstrip().startswith("[") or _BRACKETED.search(head):
        prose.add_literals(records, content.literals)
        return records.raw()
    del text
    content.forget_text()
    return read_numbers(content, reading)
