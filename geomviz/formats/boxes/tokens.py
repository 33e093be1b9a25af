"""Boxes written as special tokens: PaliGemma's `<loc0123>`, Qwen2-VL's `<box>`, DeepSeek's `<|det|>`."""

import re
from collections.abc import Iterable

from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.rows import Rows

PALIGEMMA = Reading(format="paligemma", order="yx", form="corners", units=1024, origin=0)
_QWEN2 = Reading(format="qwen", order="xy", form="corners", units=1000, origin=0)
_DEEPSEEK = Reading(format="numbers", order="xy", form="corners", units=999, origin=0)
GLM = Reading(order="xy", form="corners", units=1000, origin=0)

GLM_TAGS = re.compile(r"<\|(begin|end)_of_box\|>")
LOCATIONS = re.compile(r"((?:<loc\d{4}> ?)+)(?:<seg\d+> ?)*([^<;`\"\n]*)")
BOX_TAGS = re.compile(
    r"(?:(?:<\|object_ref_start\|>|<\|ref\|>|<ref>)([^<]*)<[^<>]*>\s*)?"
    r"(?:<\|box_start\|>|<\|det\|>|<box>)([^<]*)"
)
_AFTER_REF = re.compile(r"(?<=</ref>)\s*(\[\[[\d\s,.\[\]]*\])")


def has_box_tags(text: str) -> bool:
    """InternVL may leave out the `<box>` after its `<ref>`."""
    return bool(BOX_TAGS.search(text) or _AFTER_REF.search(text))


def read_paligemma(name: str, lines: Iterable[str]) -> Raw:
    rows = Rows(name)
    for number, line in enumerate(lines, 1):
        add_locations(rows, line, f"line {number}")
    return rows.raw(PALIGEMMA)


def add_locations(rows: Rows, text: str, where: str) -> None:
    for run, label in LOCATIONS.findall(text):
        _add_fours(rows, where, re.findall(r"\d+", run), label.strip(" ']}),"))


def read_box_tags(name: str, text: str) -> Raw:
    rows, label = Rows(name), ""
    text = _AFTER_REF.sub(r"<box>\1</box>", text)
    for number, (named, inside) in enumerate(BOX_TAGS.findall(text), 1):
        label = named or label
        _add_fours(rows, f"box {number}", re.findall(r"[^\s,\[\]()]+", inside), label)
    return rows.raw(_DEEPSEEK if "<|det|>" in text else _QWEN2)


def _add_fours(rows: Rows, where: str, values: list[str], label: str) -> None:
    if len(values) % 4:
        raise rows.refusal(where, f"there are {len(values)} positions, and a box is 4")
    for start in range(0, len(values), 4):
        rows.add(where, values[start : start + 4], label, fields=("a position",) * 4)
