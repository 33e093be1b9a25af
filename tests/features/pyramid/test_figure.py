import numpy as np
import pytest

import geomviz as gv
from geomviz.figures import theme
from geomviz.figures.arrange import arrange
from geomviz.figures.lettering import place_labels
from geomviz.figures.scene import Dots, Picture, Rects
from geomviz.geometry.rectangles import area, clipped, sides


def marks(report, kind):
    return [mark for mark in report.scene().panels[0].marks if isinstance(mark, kind)]


def frames(report):
    return np.array([mark.xyxy for mark in marks(report, Rects) if mark.style == theme.FRAME])


@pytest.mark.parametrize("size", ["4000x3000", "320x427", "20x20000", "20000x20", "9x7"])
@pytest.mark.parametrize(("scale", "levels"), [("half", 5), ("orb", 8), ("half", 64), (0.97, 64), (1.5, 4)])
def test_levels_are_to_scale_apart_and_all_captioned(size, scale, levels):
    report = gv.pyramid(size, scale=scale, levels=levels)
    drawn = frames(report)
    assert drawn[0].tolist() == [0, 0, *report.result.photo.size]
    assert np.allclose(sides(drawn), report.result.sizes)
    assert np.count_nonzero(area(clipped(drawn[:, None], drawn[None]))) == levels
    cell = arrange(report.scene())[0][0]
    assert len(place_labels(cell.panel.marks, cell.to_stage, cell.stage)) == levels


def test_a_box_keeps_its_place_on_each_level_until_it_is_a_dot():
    report = gv.pyramid("64x64", boxes=[[8, 16, 12, 20]], levels=4)
    corners = frames(report)[:, :2]
    boxes = [mark.xyxy for mark in marks(report, Rects) if mark.style.halo and len(mark.xyxy)]
    assert np.allclose(boxes[0] - np.tile(corners[1], 2), [4, 8, 6, 10])
    assert np.allclose(np.vstack([dots.xy for dots in marks(report, Dots)]) - corners[3], [[1.25, 2.25]])
    assert report.scene().panels[0].boxes.tolist() == [[8, 16, 12, 20]]


def test_a_box_that_sticks_out_of_level_0_covers_no_other_level():
    box = [-30, -30, 440, 340]
    assert not area(clipped(frames(gv.pyramid("400x300", boxes=[box], auto_padding=False))[1:], box)).any()


def test_the_readout_gives_the_pixel_of_the_level_under_the_pointer():
    report = gv.pyramid("153x96")
    panel, frame = report.scene().panels[0], frames(report)[2]
    assert np.allclose(panel.readout["level 2"].boxes(frame), [0, 0, 39, 24])
    assert np.allclose(panel.regions["level 2"] - frame, [-4, -4, 36, 4])


def test_same_size():
    assert np.allclose(sides(frames(gv.pyramid("153x96", same_size=True))), (153, 96))


def test_equal_keys_mean_equal_pixels():
    photo = gv.pyramid(np.random.default_rng(0).integers(0, 256, (5, 1500), dtype=np.uint8)).result.photo
    variants = [{}, {"levels": 2}, {"border": "constant"}, {"scale": 0.51}, {"scale": 0.2}, {"scale": 1.2}]
    seen = {}
    for view in ("filtered", "unfiltered", "laplacian"):
        for settings in variants:
            for picture in marks(gv.pyramid(photo, view=view, **settings), Picture):
                image = picture.raster.render()
                assert image.size == picture.raster.size
                assert seen.setdefault(picture.raster.key, image.tobytes()) == image.tobytes()


def test_a_large_photo_needs_only_its_own_preview_until_zoomed():
    report = gv.pyramid("4000x3000", scale="orb", levels=8)
    at_once = {picture.raster.key for picture in marks(report, Picture) if not picture.detail}
    assert at_once == {report.result.photo.key}


@pytest.mark.parametrize("scale", ["half", 0.51])
def test_what_the_screen_fetches_at_once_aliases_as_the_level_does(scale):
    stripes = 127.5 + 127 * np.sin(2 * np.pi * np.arange(4000) / (2.01 if scale == "half" else 1.97))
    report = gv.pyramid(np.tile(stripes.astype(np.uint8), (8, 1)), view="unfiltered", scale=scale, levels=2)
    [shown] = [p for p in marks(report, Picture) if not p.detail and np.allclose(p.rect, frames(report)[1])]
    assert np.asarray(shown.raster.small().resize((300, 1))).std() > 60


def test_an_export_states_the_threshold_and_names_the_boxes_that_vanish():
    boxes = gv.Boxes.of([[0, 0, 5, 40], [0, 0, 9, 40], [0, 0, 64, 64]], ["pin", "pole", "wall"])
    scene = gv.pyramid("64x64", boxes=boxes, levels=3, min_side=3).scene()
    assert scene.notes == ["A box vanishes once a side is under 3 px. At level 1: “pin”. At level 2: “pole”."]
