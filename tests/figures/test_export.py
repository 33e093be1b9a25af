import io
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from geomviz import InputError
from geomviz.figures.arrange import arrange
from geomviz.figures.drawing import Drawing
from geomviz.figures.export import render
from geomviz.figures.lettering import place_labels
from geomviz.figures.overlay import overlay
from geomviz.figures.scene import Labels, Lines, Motion, Panel, Picture, Polygons, Raster, Rects, Scene, Track
from geomviz.figures.theme import PAPERS, Style

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
AWKWARD = '<b>$x^2$ & "猫"\x00</b>'


def scene_of(*marks, **options):
    return Scene([[Panel("", (0, 0, 2, 2), marks)]], **options)


def middle_of(image, colour):
    rows, columns = np.nonzero((np.asarray(image.convert("RGB")) == colour).all(axis=-1))
    return np.array([columns.mean(), rows.mean()])


@pytest.mark.parametrize(("turned", "red_to_green"), [(False, (1, 0)), (True, (0, 1))])
def test_pictures_and_shapes_share_their_coordinates(turned, red_to_green):
    pixels = Image.fromarray(np.array([[RED, GREEN], [(0, 0, 0), (0, 0, 0)]], dtype=np.uint8))
    x = 1.5 if turned else 0.5
    dot = Rects((x - 0.1, 0.4, x + 0.1, 0.6), Style(fill="#0000ff"))
    picture = Picture(Raster("test", (2, 2), lambda: pixels), (0, 0, 2, 2), turned=turned)
    image = Image.open(io.BytesIO(render(scene_of(picture, dot), "png")))
    np.testing.assert_allclose(middle_of(image, BLUE), middle_of(image, RED), atol=2)
    assert tuple(np.round((middle_of(image, GREEN) - middle_of(image, RED)) / 600)) == red_to_green


def test_the_overlay_s_rectangles_lie_where_matplotlib_puts_their_diagonals():
    corners = [(0.25, 0.5, 1.5, 1.75), (0.1, 0.2, 0.3, 1.9)]
    [cell], _ = arrange(scene_of(Rects(corners, Style("#ff0000")), Lines(corners, Style("#0000ff"))))
    rectangles, diagonals = (
        np.array(re.findall(r"[\d.]+", path.get("d")), float).reshape(2, -1)
        for path in ElementTree.fromstring(overlay(cell)).findall("{*}g/{*}path")
    )
    np.testing.assert_allclose(rectangles, diagonals[:, [0, 1, 2, 3, 0]], atol=1e-6)


@pytest.mark.parametrize(("kind", "is_filled"), [(Polygons, True), (Lines, False)])
def test_polygons_are_filled_and_lines_are_not(kind, is_filled):
    triangle = [(0, 0, 2, 0), (2, 0, 0, 2), (0, 2, 0, 0)]
    scene = scene_of(kind(triangle, Style("#ff0000", "#0000ff", hatch="/")))
    [cell], _ = arrange(scene)
    assert ("fill: #0000ff" in overlay(cell), "fill: url(" in overlay(cell)) == (is_filled, is_filled)
    pixels = np.asarray(Image.open(io.BytesIO(render(scene, "png"))).convert("RGB"))
    assert (pixels == BLUE).all(axis=-1).any() == is_filled


def test_a_label_is_left_out_only_for_one_that_it_would_overlap():
    points = np.random.default_rng(0).uniform(0, 2, (300, 2))
    [cell], _ = arrange(scene_of())
    alone = [place_labels([Labels(xy, ["a label"])], cell.to_stage, cell.stage)[0].rect for xy in points]
    kept = []
    for x1, y1, x2, y2 in alone:
        if all(x2 <= a or c <= x1 or y2 <= b or d <= y1 for a, b, c, d in kept):
            kept.append((x1, y1, x2, y2))
    together = place_labels([Labels(points, ["a label"] * 300)], cell.to_stage, cell.stage)
    assert [label.rect for label in together] == kept
    assert 50 < len(kept) < 300


def test_users_text_stays_text():
    scene = scene_of(Labels((1, 1), [AWKWARD]), title=AWKWARD)
    [cell], _ = arrange(scene)
    assert AWKWARD.replace("\x00", " ") in ElementTree.fromstring(overlay(cell)).itertext()
    assert not ElementTree.fromstring(render(scene, "svg")).findall(".//{*}b")
    assert render(scene, "pdf").startswith(b"%PDF")


def test_a_thumbnails_long_subtitle_is_wrapped_and_not_cut():
    subtitle = "xyxy, letterboxed to 640×640, with y counted from the bottom"
    drawing = Drawing(Scene([[Panel("A", (0, 0, 2, 2), [], subtitle)] * 6]), (1040, 300), 1, PAPERS["light"])
    drawing.words()
    lines = [text.get_text() for text in drawing.figure.artists if text.get_text()]
    assert " ".join(lines) == " ".join([f"A {subtitle}"] * 6)


def test_a_label_that_would_overlap_is_left_out():
    [cell], _ = arrange(scene_of(Labels([(1, 1), (1.01, 1), (1, 1.5)], ["first", "second", "third"])))
    assert [label.text for label in place_labels(cell.panel.marks, cell.to_stage, cell.stage)] == [
        "first",
        "third",
    ]


def test_a_gif_follows_its_tracks():
    rects = np.array([[(0, 0, 1, 1)], [(1, 0, 2, 1)], [(1, 1, 2, 2)]], dtype=float)
    moving = scene_of(motion=Motion(["a", "b", "c"], [Track(0, rects, Style(fill="#ff0000"))]))
    gif, places = Image.open(io.BytesIO(render(moving, "gif"))), []
    for frame in range(gif.n_frames):
        gif.seek(frame)
        rows, columns = np.nonzero(np.ptp(np.asarray(gif.convert("RGB")), axis=-1) > 200)
        places.append((columns.mean(), rows.mean()))
    assert np.round(np.diff(places, axis=0) / 230).tolist() == [[1, 0], [0, 1]]
    with pytest.raises(InputError, match="does not move"):
        render(scene_of(), "gif")


def test_threads_draw_what_one_thread_draws():
    scenes = [
        scene_of(Labels((1, 1), [f"user {n}"]), Rects((0, 0, n / 4, 1), Style("red"))) for n in range(6)
    ]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(render, scenes, ["png"] * 6)) == [render(scene, "png") for scene in scenes]


@pytest.mark.parametrize("width", [1040, 370])
@pytest.mark.parametrize("extent", [(0, 0, 20, 20_000), (0, 0, 20_000, 20), (0, 0, 1, 1), (0, 0, 0, 0)])
def test_cells_stay_apart_and_on_the_sheet(width, extent):
    panel, other = Panel("a", extent, [], "b"), Panel("c", (0, 0, 4, 3), [])
    cells, height = arrange(Scene([[panel, other], [panel]]), (width, 600))
    for n, cell in enumerate(cells):
        bottom = cell.y + cell.heading + cell.height
        assert cell.x + cell.width <= width + 1e-6 and bottom <= height + 1e-6
        assert all(later.x >= cell.x + cell.width or later.y >= bottom for later in cells[n + 1 :])
