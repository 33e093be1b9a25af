import pytest

import geomviz as gv


@pytest.mark.parametrize(("size", "panels"), [("1080x2400", [3]), ("2400x1080", [2, 1])])
def test_the_views_stand_beside_a_tall_picture_and_below_a_wide_one(size, panels):
    assert list(map(len, gv.crops(size, "internvl").scene().rows)) == panels


@pytest.mark.parametrize(
    ("width", "article"), [(8, "an"), (11, "an"), (110, "a"), (800, "an"), (18000, "an"), (640, "a")]
)
def test_a_size_has_the_article_of_its_width(width, article):
    assert f" on {article} {width}×64 image" in gv.crops((width, 64), "yolo").scene().title
