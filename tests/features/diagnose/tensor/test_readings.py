import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sweeps import sampled

import geomviz as gv
from benchmarks.accuracy.dumps import make_fault
from benchmarks.accuracy.tensors import read
from geomviz.cli.main import run
from geomviz.core.files import File
from geomviz.features.diagnose.tensor.examples import EXAMPLES
from geomviz.pixels import examples
from geomviz.pixels.photo import Photo

PHOTO = examples.photo("example:coffee").image()
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def pixels(width=150, height=97):
    return np.asarray(PHOTO.resize((width, height)))


def i422(image):
    packed = cv2.cvtColor(image, cv2.COLOR_RGB2YUV_YUYV)
    return np.concatenate([packed[..., 0], packed[:, ::2, 1], packed[:, 1::2, 1]], axis=None).reshape(
        -1, image.shape[1]
    )


def first(dump, **options):
    return gv.diagnose_tensor(dump, **options).to_dict()["readings"][0]


def storage(reading):
    return tuple(reading[key] for key in ("dtype", "layout", "width", "height", "row_stride_bytes"))


def nv12(rgb):
    yuv = np.asarray(Image.fromarray(rgb).convert("YCbCr"))
    return np.vstack([yuv[..., 0], yuv[::2, ::2, 1:].reshape(len(rgb) // 2, -1)])


def test_a_permuted_tensor_whose_bytes_are_still_hwc():
    reading = first(pixels(224, 224).astype(np.float32).reshape(1, 3, 224, 224))
    assert storage(reading) == ("float32", "NHWC", 224, 224, 2688)
    assert reading["text"].startswith("The shape says NCHW (1, 3, 224, 224), but the bytes are in NHWC order")


def test_rgb_means_applied_to_bgr_data():
    values = (pixels(224, 224)[..., ::-1] / 255 - MEAN) / STD
    reading = first(values.transpose(2, 0, 1).astype(np.float32).tobytes(), image=PHOTO)
    assert (reading["layout"], reading["channel_order"], reading["fit"]) == ("NCHW", "BGR", "squash")
    assert reading["scale"] == pytest.approx(1 / 255 / STD)
    assert reading["offset"] == pytest.approx(-MEAN / STD)
    assert reading["text"].startswith("RGB means were applied to BGR data: the channels are swapped.")


@pytest.mark.parametrize("garbage", [False, True])
def test_720x480_rgb_with_rows_of_2176_bytes(garbage):
    rows = np.random.default_rng(0).integers(0, 256 if garbage else 1, (480, 2176), np.uint8)
    rows[:, :2160] = pixels(720, 480).reshape(480, -1)
    reading = first(rows.tobytes())
    assert storage(reading) == ("uint8", "NHWC", 720, 480, 2176)
    assert "2,176 bytes, not 2,160" in reading["text"]


@pytest.mark.parametrize(("padding", "extra"), [(0, 300), (0, 100), (30, -30), (30, 400)])
def test_bytes_missing_or_spare_after_the_last_row(padding, extra):
    rows = np.pad(pixels().reshape(97, -1), [(0, 0), (0, padding)]).tobytes()
    data = (rows + bytes(500))[: len(rows) + extra]
    assert storage(first(data)) == ("uint8", "NHWC", 150, 97, 450 + padding)


def test_a_feature_map_is_read_as_its_attribute_line_says():
    maps = np.random.default_rng(0).normal(size=(1, 4, 20, 30, 8)).astype(np.float16)
    reading = first(maps.tobytes(), attribute="dims=[1, 4, 20, 30, 8], fmt=NC1HWC2, type=FP16")
    assert (*storage(reading), reading["channels"]) == ("float16", "NC1HWC2", 30, 20, 480, 32)


@pytest.mark.slow
def test_most_generated_faults_get_their_cause_first():
    photos = [examples.photo(f"example:{name}").image() for name in ("cat", "coffee", "rocket", "portrait")]
    wrong = {seed: read(make_fault(photos[seed % 4], seed)).note for seed in range(5000, 5020)}
    assert sum(map(bool, wrong.values())) <= 2, wrong


STORED = {
    "planes, padded": lambda p: np.pad(p.transpose(2, 0, 1) / np.float32(255), [(0, 0), (0, 0), (0, 10)]),
    "bgr halves": lambda p: (p[..., ::-1] / 127.5 - 1).astype(np.float16),
    "doubles": lambda p: (p / 255 - MEAN) / STD,
    "blocks of 8": lambda p: np.pad((p - np.int16(128)).astype(np.int8), [(0, 0), (0, 0), (0, 5)]),
    "blocks of 2": lambda p: np.pad(p, [(0, 0), (0, 0), (0, 1)]).reshape(96, 150, 2, 2).transpose(2, 0, 1, 3),
    "alpha": lambda p: np.pad(p, [(0, 0), (0, 0), (0, 1)], constant_values=255),
    "transposed": lambda p: p.T,
    "upside down": lambda p: p[::-1],
    "turned": lambda p: np.rot90(p),
    "batch": lambda p: np.stack([p, p[::-1, ::-1]]).transpose(0, 3, 1, 2),
    "nv12": nv12,
    "i420": lambda p: cv2.cvtColor(p, cv2.COLOR_RGB2YUV_I420),
    "yv12": lambda p: cv2.cvtColor(p, cv2.COLOR_RGB2YUV_YV12),
    "i422": i422,
    "yuyv": lambda p: cv2.cvtColor(p, cv2.COLOR_RGB2YUV_YUYV).reshape(96, -1),
    "uyvy": lambda p: cv2.cvtColor(p, cv2.COLOR_RGB2YUV_UYVY).reshape(96, -1),
    "big-endian": lambda p: (p / 255).astype(">f4"),
    "signed": lambda p: ((p.view(np.int8) / 255 - MEAN) / STD).astype(np.float32),
}


@pytest.mark.parametrize("header", sampled([False, True], 2))
@pytest.mark.parametrize("kind", STORED)
def test_the_code_of_a_reading_gives_the_image_back(kind, header, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name, image = "it's a dump", pixels(150, 96)
    with (tmp_path / name).open("wb") as stream:
        np.save(stream, STORED[kind](image)) if header else stream.write(STORED[kind](image).tobytes())
    scope = {}
    exec(first(name, image=PHOTO)["code"], scope)
    assert np.abs(scope["rgb"][:, :150] - image).mean() < (
        4 if kind in ("nv12", "i420", "yv12", "i422", "yuyv", "uyvy") else 0.1
    )


@pytest.mark.parametrize(
    ("box", "words"),
    [
        ((100, 0, 500, 400), "centre-cropped to 400×400"),
        ((290, 60, 590, 360), "cropped at 290, 60 to 300×300"),
    ],
)
def test_a_crop_is_located(box, words):
    assert words in first(np.asarray(PHOTO.resize((300, 300), box=box)), image=PHOTO)["text"]


def test_a_letterbox_filled_after_normalising():
    values = np.pad((pixels(192, 128) / 255 - MEAN) / STD, [(0, 64), (0, 0), (0, 0)]).astype(np.float32)
    reading = first(values.tobytes(), image=PHOTO)
    assert reading["source_rect"] == [0, 0, 192, 128]
    assert "zeros after normalising" in reading["text"]


def test_an_attribute_line_gives_the_quantisation():
    line = "dims=[1, 97, 150, 3], fmt=NHWC, type=INT8, zp=-14, scale=0.018658"
    stored = (((pixels() / 255 - MEAN) / STD) / 0.018658 - 14).round().astype(np.int8)
    reading = first(stored.tobytes(), image=PHOTO, attribute=line)
    assert (
        reading["normalisation"] == "ImageNet's mean and std, quantised with scale 0.01866 and zero point -14"
    )
    assert reading["offset"] == pytest.approx(-MEAN / STD / 0.018658 - 14)


@pytest.mark.parametrize(
    ("dtype", "scale", "offset", "order"),
    [
        ("uint8", 1, 0, None),
        ("int8", 1, -128, None),
        ("float32", 1, 0, None),
        ("float32", 1 / 255, 0, None),
        ("float16", 1 / 127.5, -1, None),
        ("float32", 1 / 255 / STD, -MEAN / STD, "RGB"),
        ("float16", 1 / 255 / STD[::-1], (-MEAN / STD)[::-1], "BGR"),
    ],
)
def test_the_values_alone_tell_the_normalisation(dtype, scale, offset, order):
    reading = first((pixels().astype(float) * scale + offset).astype(dtype).tobytes())
    assert reading["scale"] == pytest.approx(np.ones(3) * scale)
    assert reading["offset"] == pytest.approx(np.ones(3) * offset)
    assert (reading["channel_order"], reading["source_found"]) == (order, False)


def test_a_given_quantisation_is_undone_without_the_source():
    stored = (((pixels() / 255 - MEAN) / STD) / 0.018658 - 14).round().astype(np.int8)
    reading = first(stored.tobytes(), zero_point=-14, scale=0.018658)
    assert reading["scale"] == pytest.approx(1 / 255 / STD / 0.018658)
    assert reading["offset"] == pytest.approx(-MEAN / STD / 0.018658 - 14)


def test_values_that_fit_no_normalisation_are_given_none():
    assert first(pixels() * np.float32(3.7))["scale"] is None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_smooth_planes_that_share_no_edges(seed, dtype):
    blobs = Image.fromarray(np.random.default_rng(seed).integers(0, 256, (8, 9, 3), np.uint8))
    planes = np.asarray(blobs.resize((224, 160)), dtype).transpose(2, 0, 1)
    reading = first(planes.tobytes())
    assert (*storage(reading)[:4], reading["channels"]) == (dtype, "NCHW", 224, 160, 3)


def test_rows_are_found_under_heavy_grain():
    y, x = np.mgrid[:300, :400]
    grainy = np.dstack([x / 2, y / 2, (x + y) / 4]) + np.random.default_rng(0).normal(20, 8, (300, 400, 3))
    assert storage(first(grainy.astype(np.float32).tobytes())) == ("float32", "NHWC", 400, 300, 4800)


def test_a_declared_width_keeps_a_blank_band_in_the_picture():
    assert first(np.pad(pixels(64, 64), [(0, 0), (0, 32), (0, 0)]))["width"] == 96


@pytest.mark.parametrize("size", ["1x250000000", "250000000x1"])
def test_a_source_that_is_a_thread_costs_little(size):
    assert not first(pixels(), image=size)["source_found"]


def test_a_declared_shape_with_its_sides_swapped():
    assert first(pixels().tobytes(), shape="1,150,97,3")["text"].startswith("Width and height are swapped")


@pytest.mark.parametrize("size", [(20, 8000), (8000, 20)])
def test_a_declared_strip_is_believed(size):
    assert storage(first(pixels(*size)))[1:4] == ("NHWC", *size)


def test_choices_made_by_hand_are_obeyed():
    reading = first(pixels().tobytes(), dtype="int8", layout="NCHW", width=100, height=40, row_stride=110)
    assert storage(reading) == ("int8", "NCHW", 100, 40, 110)
    with pytest.raises(gv.InputError, match="fits in the 43,650 bytes"):
        first(pixels().tobytes(), width=1000, height=1000)


@pytest.mark.parametrize("size", [1, 7, 4096, 150_528, 1_228_800])
def test_random_bytes_have_no_reading(size):
    report = gv.diagnose_tensor(np.random.default_rng(size).bytes(size), image=PHOTO)
    assert report.to_dict()["readings"] == []
    assert report.findings[0].startswith("No reading fits")
    assert report.scene().panels[0].title == "No reading fits"


@pytest.mark.parametrize(
    "make",
    [
        lambda noise: noise.normal(size=50_176).cumsum().astype(np.float32),
        lambda noise: noise.permutation(pixels(96, 96).reshape(-1, 3)),
        lambda noise: (np.sin(np.arange(110_592) / 17.3) * 9000).astype(np.int16),
    ],
)
def test_bytes_with_a_pattern_and_no_picture_are_not_read_with_confidence(make):
    report = gv.diagnose_tensor(make(np.random.default_rng(0)).tobytes())
    assert not report.to_dict()["sure"]
    assert report.findings[0].startswith("No reading")


@pytest.mark.parametrize(
    ("make", "keys", "words"),
    [
        (lambda p: (p / 127.5 - 1).astype(">f2"), {"dtype": "float16", "byte_order": "big"}, "big-endian"),
        (lambda p: p.transpose(2, 0, 1).astype(">f4"), {"layout": "NCHW", "byte_order": "big"}, "big-endian"),
        (lambda p: p.view(np.int8).astype(np.float32), {"signed_wrap": True}, "signed bytes"),
        (lambda p: p / np.float32(255**2), {"signed_wrap": False}, "twice"),
        (lambda p: ((p / 255**2 - MEAN) / STD).astype(np.float32), {}, "ImageNet's mean and std of pixels"),
        (lambda p: cv2.cvtColor(p, cv2.COLOR_RGB2YUV_I420), {"layout": "I420"}, "planar"),
        (lambda p: cv2.cvtColor(p, cv2.COLOR_RGB2YUV_YUYV), {"layout": "YUYV"}, "4:2:2"),
    ],
)
def test_slips_of_storage_show_without_the_source(make, keys, words):
    reading = first(make(pixels(150, 96)).tobytes())
    assert reading.items() >= {"width": 150, "height": 96, **keys}.items()
    assert words in reading["text"]


def test_print_is_not_taken_for_signed_bytes():
    noise, ink = np.random.default_rng(0), pixels()[..., :1].repeat(3, axis=2) % 64 < 20
    page = np.where(ink, 0, 245) + noise.integers(0, 11, ink.shape)
    assert not first((page / 127.5 - 1).astype(np.float32))["signed_wrap"]


def test_v_before_u_in_planes_is_yv12():
    assert "this is YV12" in first(STORED["yv12"](pixels(150, 96)).tobytes(), image=PHOTO)["text"]


@pytest.mark.parametrize(("batch", "layout", "bars"), [(16, "NCHW", 0), (16, "NHWC", 8), (21, "NHWC", 0)])
def test_a_large_batch_needs_no_shape(batch, layout, bars):
    boxes = ((9 * n, 5 * n, 9 * n + 400, 5 * n + 280) for n in range(batch))
    images = np.stack([PHOTO.resize((64, 64 - 2 * bars), box=box) for box in boxes])
    images = np.pad(images, [(0, 0), (bars, bars), (0, 0), (0, 0)], constant_values=114) / np.float32(255)
    reading = first((images.transpose(0, 3, 1, 2) if layout == "NCHW" else images).tobytes())
    assert [reading[key] for key in ("batch", "layout", "width", "height")] == [batch, layout, 64, 64]


def test_the_command(tmp_path, capsys):
    pixels()[..., ::-1].tofile(tmp_path / "frame")
    arguments = ["diagnose", "tensor", str(tmp_path / "frame"), "--image", "example:coffee", "--json"]
    assert run([*arguments, "--shape", "1,97,150,3", "--dtype", "uint8"]) == 0
    reading = json.loads(capsys.readouterr().out)["readings"][0]
    assert (reading["channel_order"], reading["scale"], reading["offset"]) == ("BGR", [1] * 3, [0] * 3)


def test_a_dark_picture_fits_two_types_equally():
    report = gv.diagnose_tensor((pixels() // 3).tobytes())
    assert [reading["dtype"] for reading in report.to_dict()["readings"][:2]] == ["uint8", "int8"]
    assert "The first 2 readings fit about equally well" in " ".join(report.findings)


def test_another_photo_is_not_taken_for_the_source():
    report = gv.diagnose_tensor(pixels(), image="example:rocket")
    assert report.to_dict()["readings"][0]["channel_order"] is None
    assert "was not found in the tensor" in " ".join(report.findings)


def test_values_that_are_not_finite_are_reported():
    values = pixels(100, 100).astype(np.float32)
    values[40:42] = np.nan
    assert "2% of the values are NaN or infinite." in gv.diagnose_tensor(values, image=PHOTO).findings


@pytest.mark.parametrize("photo", sampled([examples.photo("example:portrait"), Photo.of_size(1280, 720)], 2))
@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_diagnosed_and_drawn(name, photo):
    report = gv.diagnose_tensor(EXAMPLES[name][1](photo), image=photo)
    assert report.result.readings[0].match.placement.fit in ("letterbox", "squash")
    for panel in report.scene().panels:
        raster = panel.marks[0].raster
        assert raster.render().size == raster.size


@settings(max_examples=40)
@given(
    st.binary(min_size=1, max_size=40),
    st.integers(1, 300),
    st.fixed_dictionaries(
        {},
        optional={
            "dtype": st.sampled_from(["int8", "float16", "float64"]),
            "layout": st.sampled_from(["NCHW", "NHWC", "NC1HWC2", "NV12", "I420", "YUYV"]),
            "shape": st.lists(st.integers(1, 9), min_size=1, max_size=6),
            **dict.fromkeys(["width", "height", "channels", "block", "row_stride"], st.integers(1, 12)),
        },
    ),
)
@pytest.mark.filterwarnings("error")
def test_any_bytes_and_settings_give_an_answer_or_a_refusal(pattern, repeats, options):
    try:
        report = gv.diagnose_tensor(File("dump", pattern * repeats), image=pixels(30, 20), **options)
    except gv.InputError:
        return
    assert report.findings and report.to_dict()
    assert all(panel.marks[0].raster.render() for panel in report.scene().panels)


def test_sixteen_bit_colours_are_not_surely_yuv():
    assert not gv.diagnose_tensor((pixels(256, 160) * np.uint16(200)).tobytes()).result.sure


def test_white_is_unwrapped_in_a_channel_that_lacks_127():
    rgb = pixels().copy()
    rgb[..., 2][rgb[..., 2] == 127] = 126
    rgb[:9] = 255
    result = gv.diagnose_tensor(rgb.view(np.int8).astype(np.float32)).result
    assert (result.readings[0].storage.picture(result.dump.data) == rgb).all()


def test_planar_422_is_not_two_grey_images():
    reading = first(i422(pixels(150, 96)).tobytes())
    assert [reading[key] for key in ("layout", "batch", "width", "height")] == ["I422", 1, 150, 96]


def test_planar_444_is_told_by_the_source():
    reading = first(
        np.asarray(Image.fromarray(pixels()).convert("YCbCr")).transpose(2, 0, 1).tobytes(), image=PHOTO
    )
    assert (reading["layout"], reading["channel_order"]) == ("NCHW", "YUV")


@pytest.mark.parametrize("size", [(144, 96), (192, 192), (240, 128)])
def test_planes_that_take_turns_row_by_row_are_only_a_guess(size):
    assert not gv.diagnose_tensor(pixels(*size).swapaxes(1, 2).tobytes()).to_dict()["sure"]
