import numpy as np
import pytest
from PIL import Image

import geomviz as gv
from geomviz.features.window.cells import sweep
from geomviz.features.window.convolution_figure import element_at
from geomviz.figures.scene import MAX_FRAMES, Labels, Picture, Rects
from geomviz.geometry.rectangles import area


def drawn(panel, legend):
    (mark,) = (mark for mark in panel.marks if isinstance(mark, Rects) and mark.legend == legend)
    return np.reshape(mark.xyxy, (-1, 4))


def test_a_small_tensor_shows_what_is_missing_and_what_is_lost():
    source, output = gv.window("20x10", resizable="input").scene().panels
    assert area(drawn(source, "Needed padding")).sum() == 24 * 12 - 200
    assert drawn(output, "Missing padding").tolist() == [[20, 0, 24, 10]]
    assert drawn(output, "Never computed").tolist() == [[16, 0, 20, 10]]
    assert drawn(output, "Original window").tolist() == [[0, 0, 24, 10]]
    assert (
        drawn(output, "Shrunk window").tolist() == drawn(output, "Valid region").tolist() == [[0, 0, 16, 10]]
    )


@pytest.mark.parametrize(
    ("settings", "amounts"),
    [
        ({}, ["+1", "+7", "+1", "+1"]),
        ({"resizable": "neither", "input_padding": 1}, ["−6"]),
        ({"kernel": 7}, ["+2", "+3", "+3", "+2"]),
    ],
)
def test_a_photo_has_its_padding_spelt_out_and_its_boxes_whole(settings, amounts):
    panel = gv.window("600x400", boxes=[[-30, 300, 50, 430]], **settings).scene().panels[0]
    assert amounts in [mark.texts for mark in panel.marks if isinstance(mark, Labels)]
    assert (panel.extent[0], panel.extent[3]) == (-30, 430)


def test_the_motion_visits_every_iteration_of_a_small_tensor():
    motion = gv.window("20x10", iteration=2).scene().motion
    assert len(motion.captions) == 30
    assert (
        motion.captions[motion.start]
        == "2 of 30: x 8, y 0 · reads 16 bytes at 8, 40 and 72 · writes 8 bytes at 8"
    )
    assert [track.rects[motion.start].tolist() for track in motion.tracks] == [
        [[7, -1, 23, 2]],
        [[8, 0, 16, 1]],
    ]


@pytest.mark.parametrize("grid", [(504, 3024), (3, 20000), (20000, 1), (15, 15)])
def test_a_long_sweep_keeps_its_edges_and_the_chosen_cell(grid):
    chosen = grid[0] // 3, grid[1] // 3
    cells, start = sweep(grid, chosen)
    assert len(cells) <= MAX_FRAMES and tuple(cells[start]) == chosen
    for axis, length in enumerate(grid):
        assert {*range(length)[:3], *range(length)[-3:]} <= set(cells[:, axis].tolist())


def test_close_ups_show_the_photos_own_pixels():
    pixels = np.random.default_rng(0).integers(0, 256, (300, 2000, 3), dtype=np.uint8)
    scene = gv.window(Image.fromarray(pixels), iteration=30_100).scene()
    titles = [panel.title for panel in scene.rows[-1]]
    assert titles == [
        "Input, top left",
        "Input, iteration 30,100",
        "Input, bottom right",
        "Output, bottom right",
    ]
    for panel in scene.rows[-1]:
        (picture,) = (mark for mark in panel.marks if isinstance(mark, Picture))
        x1, y1, x2, y2 = map(int, picture.rect)
        assert np.array_equal(picture.raster.render(), pixels[y1:y2, x1:x2])


@pytest.mark.parametrize("size", ["20x10", "600x400", "900x30"])
def test_a_click_at_either_end_of_the_ties_picks_the_same_output(size):
    report = gv.window(size, kernel=3, stride=2, element=(4, 2))
    motion = report.scene().motion
    ties = motion.tracks[0].rects[motion.start]
    assert ties[:, :2].tolist() == [[8, 4], [11, 4], [11, 7], [8, 7]]
    for centre in ties.mean(axis=0).reshape(2, 2):
        assert element_at(report.result, centre) == (4, 2)


def test_an_export_names_its_kernel():
    assert (
        gv.window("20x10", preset="5x5-16")
        .scene()
        .title.startswith("Kernel 5x5-16: reads 32×5 and writes 16×1")
    )
    assert (
        gv.window("20x10", read_rect=(0, 0, 9, 2))
        .scene()
        .title.startswith("Kernel 3x3-8, changed: reads 9×2")
    )
