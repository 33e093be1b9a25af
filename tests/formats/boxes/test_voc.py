import numpy as np
import pytest

from geomviz.core.files import File
from geomviz.formats.inputs import load_annotations
from geomviz.geometry.shapes import ShapeKind

BOX = "<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>30</xmax><ymax>40</ymax></bndbox>"
CORNERS = [[60, 10], [60, 50], [40, 50], [40, 10]]


def read(inside):
    text = f"<annotation><object><name>person</name>{inside}</object></annotation>"
    return load_annotations(File("a.xml", text.encode())).boxes


def tags(pattern, names=range(1, 5)):
    return "".join(pattern.format(n=n, x=x, y=y) for n, (x, y) in zip(names, CORNERS, strict=True))


NUMBERED = "<x{n}>{x}</x{n}><y{n}>{y}</y{n}>"


@pytest.mark.parametrize(
    ("kind", "inside"),
    [
        (ShapeKind.POLYGON, f"<polygon>{tags(NUMBERED)}</polygon>"),
        (ShapeKind.POLYGON, f"<polygon><username/>{tags('<pt><x>{x}</x><y>{y}</y></pt>')}</polygon>"),
        (ShapeKind.ROTATED, f"<bndbox>{tags(NUMBERED, range(4))}</bndbox>"),
        (
            ShapeKind.ROTATED,
            f"<robndbox>{tags(NUMBERED, ['_lt', '_rt', '_rb', '_lb'])}<angle>0</angle></robndbox>",
        ),
        (
            ShapeKind.ROTATED,
            "<robndbox><cx>50</cx><cy>30</cy><w>40</w><h>20</h><angle>1.570796</angle></robndbox>",
        ),
    ],
)
def test_shapes_as_tools_write_them(kind, inside):
    boxes = read(inside)
    assert boxes.shapes.kinds.tolist() == [kind]
    np.testing.assert_allclose(boxes.shapes.xy, CORNERS, atol=1e-4)
    np.testing.assert_allclose(boxes.xyxy, [[40, 10, 60, 50]], atol=1e-4)


def test_a_box_beside_a_shape_stays_as_written_and_a_part_is_a_row():
    boxes = read(
        f"<part><name>head</name>{BOX.replace('40', '9')}</part>{BOX}<polygon>{tags(NUMBERED)}</polygon>"
    )
    assert (boxes.labels, boxes.xyxy.tolist()) == (["person", "head"], [[1, 2, 30, 40], [1, 2, 30, 9]])
    assert boxes.shapes.rows.tolist() == [0]
