import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import geomviz as gv
from geomviz.geometry.rules.resizes import Fit, Stretch
from geomviz.geometry.rules.tiles import AddOverview, Tiles
from geomviz.geometry.rules.turns import QuarterTurn
from geomviz.geometry.rules.windows import CentreCrop, Pad, PadToMultiple, PadToSquare
from geomviz.pixels.output import Output
from geomviz.recipes.presets import preset
from geomviz.recipes.recipe import Recipe


def noise(width, height):
    return np.random.default_rng(1).integers(1, 255, (height, width, 3), dtype=np.uint8)


def differences(a, b, image="640x480"):
    return [difference["step"] for difference in gv.compare(a, b, image).to_dict()["differences"]]


def test_a_yolo_pt_and_its_export_differ_at_the_padding():
    answer = gv.compare("yolo-pt", "yolo", "1920x1080", boxes=[[300, 300, 600, 900]]).to_dict()
    assert (answer["same"], answer["same_geometry"]) == (False, False)
    assert answer["differences"] == [
        {
            "step": "Padding",
            "a": "pads 12 above and 12 below, to 640×384",
            "b": "pads 140 above and 140 below, to 640×640",
        }
    ]
    assert (answer["worst_box_shift"], answer["worst_box_shift_in_source"]) == (128, 384)
    assert answer["findings"][0].startswith("They first differ at padding")


def test_they_are_the_same_on_a_square():
    assert gv.compare("yolo-pt", "yolo", "900x900").result.same


def test_resampling_counts_for_a_photo_and_is_only_mentioned_for_a_size():
    size, photo = (gv.compare("mlc-phi3v", "phi-3.5-vision", image) for image in ("640x480", noise(640, 480)))
    assert (size.result.same, size.result.same_tensor, photo.result.same) == (True, False, False)
    assert "a photo would show a difference in resampler" in size.findings[0]
    assert photo.to_dict()["first_difference"] == "Resampler"


def test_pixels_are_compared_with_the_pictures_aligned():
    answer = gv.compare("yolo-pt", "yolo", noise(960, 540)).to_dict()
    assert answer["pixel_difference"] == {"canvas": {"share": 0, "mean": 0, "max": 0}}


def test_pillow_against_opencv_shows_in_the_pixels_alone():
    import cv2

    pixels = noise(500, 300)
    pillow = Recipe.of([Stretch(width=100, height=80)])
    answer = gv.compare(pillow, pillow.with_output(resampler="opencv-linear"), pixels).to_dict()
    by_pillow = np.asarray(Image.fromarray(pixels).resize((100, 80), Image.Resampling.BILINEAR), dtype=int)
    gap = np.abs(by_pillow - cv2.resize(pixels, (100, 80))).max(axis=2)
    assert (answer["same"], answer["same_geometry"], answer["first_difference"]) == (False, True, "Resampler")
    assert answer["pixel_difference"]["canvas"] == pytest.approx(
        {"share": (gap > 0).mean(), "mean": gap.mean(), "max": gap.max()}
    )


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"mean": (0.5, 0.5, 0.5)}, ["Normalisation"]),
        ({"channel_order": "BGR", "packing": "NHWC"}, ["Channel order", "Packing"]),
        ({"rescale": 1, "std": (255, 255, 255)}, []),
        ({"packing": "CHW"}, []),
        ({"resampler": "pillow-lanczos"}, []),  # 640x480 is not resized
    ],
)
def test_only_what_the_model_would_see_counts(change, expected):
    assert differences("yolo", preset("yolo").with_output(**change)) == expected


def test_a_fill_counts_only_where_there_is_padding():
    black, white = (Recipe.of([PadToSquare(colour=(level,) * 3)]) for level in (0, 255))
    assert differences(black, white) == ["Padding value"]
    assert differences(black, white, "500x500") == []
    assert differences(black, Recipe.of([PadToSquare(zero=True)])) == []


def test_different_lists_of_stages_line_up():
    letterbox = [Fit(width=320, height=320), Pad(width=320, height=320)]
    assert differences(Recipe.of(letterbox), Recipe.of([QuarterTurn(to="landscape"), *letterbox])) == []
    turned = gv.compare(Recipe.of(letterbox), Recipe.of([QuarterTurn(), *letterbox]), "640x480").result
    assert [aspect.name for aspect in turned.differences] == ["Turn", "Resize", "Padding"]

    once = Recipe.of([Stretch(width=100, height=100)])
    twice = Recipe.of([Stretch(width=300, height=300), *once.rules])
    assert differences(once, twice) == ["Resampler"]


def test_a_refusal_by_one_side_is_an_answer_and_by_both_an_error():
    report = gv.compare("detr", "yolo", "3000x1")
    assert report.to_dict()["first_difference"] == "Refusal"
    assert "cannot be 0" in report.findings[0]
    with pytest.raises(gv.InputError, match="Both detr and sam refuse"):
        gv.compare("detr", "sam", "3000x1")


lengths = st.sampled_from([16, 32])
rules = st.one_of(
    st.builds(Stretch, width=lengths, height=lengths),
    st.builds(Fit, width=lengths, height=lengths),
    st.builds(
        CentreCrop, width=lengths, height=lengths, like=st.sampled_from(["transformers", "torchvision"])
    ),
    st.builds(PadToMultiple, multiple=lengths, centre=st.booleans()),
    st.builds(PadToSquare, colour=st.sampled_from([(0, 0, 0), (255, 255, 255)])),
    st.just(QuarterTurn()),
)
tilings = st.sampled_from([[], [PadToMultiple(multiple=16), Tiles(side=16), AddOverview(made_from="canvas")]])


@given(st.lists(rules, max_size=3), rules, st.integers(0, 3), tilings, st.sampled_from([16, 32, 35]), lengths)
def test_same_means_equal_tensors(shared, extra, place, tiling, width, height):
    a = Recipe.of([*shared, *tiling], Output())
    b = Recipe.of([*shared[:place], extra, *shared[place:], *tiling], Output())
    pixels = noise(width, height)
    result = gv.compare(a, b, pixels).result
    assert result.same == (not result.differences)
    if result.same:
        assert np.array_equal(a.tensor(pixels), b.tensor(pixels))
    if not result.same_geometry:
        assert any(aspect.kind for aspect in result.differences)
