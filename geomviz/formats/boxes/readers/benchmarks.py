"""The text of benchmarks and training scripts, with no header: KITTI, DOTA and YOLO Keras."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from geomviz.core.errors import InputError, quoted
from geomviz.formats.boxes.bare import label_first
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.fields import IMAGE_FILE
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.line_cells import most
from geomviz.formats.boxes.numerals import NUMBER, floats
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Format, Reading, stated
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

_CORNERS = ("left", "top", "right", "bottom")
_ICDAR = re.compile(r"\s*(?:-?[\d.]+ ?, ?){8}(?![^,]+,[012]\s*$)(.+)")
_KERAS_BOXES = re.compile(r"\s+((?:-?[\d.]+,){4}[^\s,]+(?:\s.*)?)$")


def _kitti_parts(cells: list[str]) -> tuple[str, str, list[str]]:
    """The frame, which only tracking labels have, the type, and the numbers."""
    tracked = len(cells) > 2 and cells[0].isdigit() and not NUMBER.fullmatch(cells[2])
    return (f"{cells[0]:0>6}" if tracked else "", *label_first(cells[2 * tracked :]))


def _is_kitti(cells: list[str]) -> bool:
    """A type, a truncation, an occlusion state and an angle, then a box and seven numbers in 3D."""
    _, label, values = _kitti_parts(cells)
    if not label or IMAGE_FILE.search(label) or len(numbers := floats(values)) not in (14, 15):
        return False
    truncation, occlusion, alpha = numbers[:3]
    return -1 <= truncation <= 2 and occlusion in (-1, 0, 1, 2, 3, 4) and abs(alpha) <= 10


def _add_kitti(rows: Rows, content: Content, image: str) -> None:
    rows.unused.update(("truncation", "occlusion", "alpha", "the 3D box"))
    for line in rows.body(content):
        frame, label, values = _kitti_parts(line.cells)
        if len(values) not in (14, 15):
            problem = f"there are {len(line.cells)} fields, and KITTI has 15, or 16 with a score"
            raise rows.refusal(line.where, problem)
        rows.image(frame or image)
        rows.unused.update(["track id"] * bool(frame))
        rows.add(
            line.where, values[3:7], label, values[14] if values[14:] else None, _CORNERS, line.number - 1
        )


def _is_dota(cells: list[str]) -> bool:
    """Four points that go round an outline, then a name."""
    if len(cells) < 9 or NUMBER.fullmatch(cells[8]) or not (numbers := floats(cells[:8])):
        return False
    a, b, c, d = map(complex, numbers[::2], numbers[1::2])

    def parts(start: complex, end: complex, one: complex, other: complex) -> bool:
        """Whether a diagonal runs between the other two points."""
        across = (end - start).conjugate()
        return ((one - start) * across).imag * ((other - start) * across).imag <= 0

    return parts(a, c, b, d) or parts(b, d, a, c)


def _add_dota(rows: Rows, content: Content, _: str) -> None:
    """ICDAR writes the same with commas, and then the rest of the line is the text, whatever it holds."""
    written = enumerate(content.written_lines(), 1)
    for line in rows.body(content):
        cells = line.cells
        if text := _ICDAR.match(next(one for number, one in written if number == line.number)):
            cells, label = text[0].split(","), text[1]
        elif len(cells) < 9:
            raise rows.refusal(
                line.where, f"there are {len(cells)} fields, and DOTA has 8 numbers and a label"
            )
        else:
            graded = len(cells) > 9 and cells[-1] in ("0", "1", "2")
            rows.unused.update(["difficult"] * graded)
            label = " ".join(cells[8 : -1 if graded else None])
        rows.add_shape(line.where, ShapeKind.ROTATED, cells[:8], label, record=line.number - 1)


def _claims_keras(content: Content) -> bool:
    """Each line is an image's file, then x1,y1,x2,y2,class for each of its boxes."""
    if content.keys or not most(lambda line: "." in line, content.first_lines):
        return False
    parts = [_KERAS_BOXES.split(line[:2000].strip(), maxsplit=1) for line in content.first_lines]
    return any(len(one) > 1 for one in parts) and most(lambda one: IMAGE_FILE.search(one[0]), parts)


def _read_keras(content: Content, reading: Reading) -> Raw:
    rows = Rows(content.name)
    for number, line in enumerate(content.written_lines(), 1):
        if not (words := line.split()) or words[0].startswith("#"):
            continue
        where, end = f"line {number}", next((n for n, word in enumerate(words) if IMAGE_FILE.search(word)), 0)
        rows.image(" ".join(words[: end + 1]))
        for box in words[end + 1 :]:
            if len(values := box.split(",")) != 5:
                raise rows.refusal(where, f"{quoted(box)} is not x1,y1,x2,y2,class")
            rows.add(where, values[:4], values[4], fields=_CORNERS)
    return rows.raw(Reading(format="keras", order="xy", form="corners", origin=0))


def _file_for_each_image(
    format: Format, fits: Callable[[list[str]], bool], add: Callable[[Rows, Content, str], None]
) -> Reader:
    """`add` is told what the file's own image is called among the rows."""

    def read(content: Content, _: Reading) -> Raw:
        add(rows := Rows(content.name), content, "")
        return rows.raw(stated(format))

    def read_together(contents: Iterable[Content]) -> Raw:
        rows, names = Rows(""), []
        for content in contents:
            names.append(content.name)
            rows.image(content.name)
            add(rows, content, content.name)
        if not rows.is_plain() or (raw := rows.raw(stated(format))).image_names != (*names,):
            raise InputError("The files differ in how they write numbers, or one has frames.")
        return replace(raw, image_names=("",) * len(names))

    return Reader(lambda content: content.mostly(fits), read, read_together)


KITTI = _file_for_each_image("kitti", _is_kitti, _add_kitti)
DOTA = _file_for_each_image("dota", _is_dota, _add_dota)
KERAS = Reader(_claims_keras, _read_keras)
