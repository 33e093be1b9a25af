import numpy as np
import pytest

from geomviz.features.crops.motion import MAX_RECTANGLES, recipe_motion_scene
from geomviz.figures.scene import MAX_FRAMES, Picture, Rects
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.rectangles import area, clipped
from geomviz.geometry.views import views
from geomviz.pixels.photo import Photo
from geomviz.recipes.presets import PRESETS, preset

BOX = np.array([[300.0, 200, 700, 500]])


def scene_of(recipe, size=(1000, 700), boxes=BOX):
    plan = recipe.plan_one(size)
    return recipe_motion_scene(Photo.of_size(*size), Boxes.of(boxes), plan), plan


def at_rest(scene, kind):
    return [mark for mark in scene.moving(0, scene.motion.start) if isinstance(mark, kind)]


def drawn(scene, legend):
    return next(mark.xyxy for mark in at_rest(scene, Rects) if mark.legend == legend)


@pytest.mark.parametrize(
    "recipe",
    [
        *map(preset, PRESETS),
        preset("donut", do_align_long_axis=True),
        preset("gemma-3", do_pan_and_scan=True),
    ],
    ids=lambda recipe: recipe.name,
)
def test_the_last_frame_has_every_view_with_its_part_of_the_box(recipe):
    scene, plan = scene_of(recipe)
    assert len(at_rest(scene, Picture)) == sum(area(view.content) > 0 for view in views(plan))

    parts = np.vstack([clipped(view.mapping.boxes(BOX), view.content) for view in views(plan)])
    expected, shown = np.sort(area(parts[area(parts) > 0])), np.sort(area(drawn(scene, "Box")))
    assert shown / shown.sum() == pytest.approx(expected / expected.sum())


def test_captions_follow_the_plan_and_the_motion_has_no_jerk():
    scene, _ = scene_of(preset("phi-3.5-vision"), (640, 480))
    captions = list(dict.fromkeys(scene.motion.captions))
    assert [caption.split(":")[0] for caption in captions[-4:]] == [
        "Pad",
        "Cut into tiles",
        "Overview",
        "Tokens",
    ]
    assert captions[0] == "Source: 640×480"
    assert captions[-1].startswith("Tokens: 757")
    first_piece = scene.motion.tracks[0].rects[:, 0]
    assert np.abs(np.diff(first_piece, axis=0)).max() < 0.06


def test_a_turn_takes_the_top_left_corner_to_the_top_right():
    scene, _ = scene_of(preset("donut", do_align_long_axis=True), boxes=[[0, 0, 100, 100]])
    (picture,) = at_rest(scene, Picture)
    _, top, right, _ = drawn(scene, "Box")[0]
    assert picture.turned
    assert (top, right) == pytest.approx(picture.rect[1:3])


def test_padding_and_the_discarded_part_have_their_true_share():
    for name, legend, share in (("yolo", "Padding", 192 / 448), ("clip", "Discarded", 144 / 480)):
        scene, _ = scene_of(preset(name))
        picture = scene.motion.tracks[0].clips[-1, 0]
        assert area(drawn(scene, legend)).sum() / area(picture) == pytest.approx(share)


@pytest.mark.parametrize(
    ("recipe", "size"),
    [
        (preset("phi-3.5-vision", num_crops=1000), (4000, 3000)),
        (preset("llava-onevision"), (4000, 3000)),
        (preset("mlc-phi3v"), (100, 401)),
        (preset("yolo"), (20, 20000)),
    ],
)
def test_frames_and_rectangles_are_capped(recipe, size):
    scene, _ = scene_of(recipe, size, np.tile([0.0, 0, *size], (50_000, 1)))
    assert len(scene.motion.captions) <= MAX_FRAMES
    assert max(track.rects.shape[1] for track in scene.motion.tracks) <= MAX_RECTANGLES
    assert np.isfinite(scene.panels[0].extent).all()
