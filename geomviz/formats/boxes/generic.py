"""What no format claims: records, a table, or bare numbers, told apart by their syntax."""

import re
from dataclasses import replace

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.formats.boxes import prose, tokens
from geomviz.formats.boxes.bare import read_numbers
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.fields import IMAGE, IMAGE_SUFFIX, plain
from geomviz.formats.boxes.literals import literals
from geomviz.formats.boxes.long_json import as_json
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.records import Records
from geomviz.formats.boxes.tables import find_header, read_table
from geomviz.formats.boxes.yaml_records import is_yaml, yaml_records

_KEY = re.compile(r"^[ -]*(\w+): ", re.MULTILINE)
_HEADING = re.compile(r": *\r?$", re.MULTILINE)
_IMAGES = re.compile(rf"\S{{1,200}}{IMAGE_SUFFIX}\b", re.IGNORECASE)
_BRACKETED = re.compile(r"^[^#\n]*?(\{|\[\s*[\[(\]]|[\[(]\s*[-+\d.e]+(\)?[\s,;]+[-\d.n]|\s*$))", re.MULTILINE)


def read_generic(content: Content, reading: Reading) -> Raw:
    name, head, records = content.name, content.head, Records(content.name, reading)
    if not (head.strip() or content.text.strip()):
        raise InputError(
            f"{name} is empty. If it is YOLO's mark for an image without objects, choose format yolo."
        )
    if tokens.GLM_TAGS.search(head) and content.json is None:
        answer = tokens.GLM_TAGS.sub(" ", re.sub("</?answer>", " ", content.text.rpartition("</think>")[2]))
        raw = read_generic(Content(File(name, answer.encode())), reading)
        return replace(raw, reading=tokens.GLM.over(raw.reading))
    if prose.REPLY_KEY.search(head) and (content.json is None or content.holds("```")):
        text = prose.without_prose(content.text)
        if (value := as_json(text)) is not None:
            records.walk(value, "")
        else:
            prose.add_literals(records, literals(name, text))
        return records.raw()
    if content.json is not None:
        records.walk(content.json, "")
        is_empty = content.json == []
        content.forget_json()
        return records.raw(may_be_empty=is_empty)
    if "┆" in head:
        raise InputError(
            f"{name} is a printed Polars table, which cuts its cells short. Give it as CSV or JSON."
        )
    if tokens.LOCATIONS.search(head):
        return tokens.read_paligemma(name, content.written_lines())
    if content.is_xml_document and not tokens.has_box_tags(head):
        records.walk(content.xml_record() or {content.root_tag: ""}, "")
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
        prose.add_named_numbers(records, content.written_lines(), names)
        return records.raw()
    if header := find_header(content.opening):
        return read_table(content, header, reading)
    if tokens.has_box_tags(head):
        return tokens.read_box_tags(name, content.text)
    if head.lstrip().startswith("[") or _BRACKETED.search(head):
        prose.add_literals(records, content.literals)
        return records.raw()
    return read_numbers(content, reading)
