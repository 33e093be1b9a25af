"""The route for a phone or a board: test images out, saved tensors back."""

import shutil
from functools import partial

import numpy as np
import pytest
from PIL import Image

import geomviz as gv
from benchmarks.ports import models

cv2 = pytest.importorskip("cv2")

YOLO = gv.load_recipe("yolo", imgsz=128)
DETR = gv.load_recipe("detr", size={"shortest_edge": 100, "longest_edge": 167})
letterbox = partial(models.letterbox, side=128)
LIMIT = 6


def saved(folder, reference, port, suffix=".npy"):
    names = gv.check(reference, write_images=folder / "images", limit=LIMIT).to_dict()["images"]
    (outputs := folder / "outputs").mkdir()
    for name in names:
        with Image.open(folder / "images" / name) as image:
            tensor, path = port(image), (outputs / name).with_suffix(suffix)
        np.save(path, tensor) if suffix == ".npy" else tensor.tofile(path)
    return outputs


def checked(reference, outputs):
    return gv.check(reference, outputs, limit=LIMIT).result


@pytest.mark.parametrize("suffix", [".npy", ".bin", ".png.raw"])
def test_right_outputs_pass_in_a_folder_and_in_a_zip(suffix, tmp_path):
    outputs = saved(tmp_path, YOLO, letterbox, suffix)
    assert checked(YOLO, outputs).passed
    assert (
        checked(YOLO, shutil.make_archive(tmp_path / "all", "zip", tmp_path, "outputs")).sizes_tried == LIMIT
    )


@pytest.mark.parametrize(
    ("reference", "port", "step", "words"),
    [
        (YOLO, partial(letterbox, whole=int), "resize", "truncated"),
        (YOLO, partial(letterbox, before=lambda spare: 0), "placement", "not centred"),
        (YOLO, partial(letterbox, resize=models.pillow(models.BILINEAR)), "resampler", "Pillow's BILINEAR"),
        (YOLO, partial(letterbox, grey=0), "pad-value", "black"),
        (YOLO, partial(letterbox, pack=lambda v: models.nchw(v[..., ::-1])), "channel-order", "BGR"),
        (YOLO, partial(letterbox, values=lambda p: p / np.float32(256)), "normalisation", "256"),
        (YOLO, partial(letterbox, pack=lambda v: v), "layout", "channels last"),
        (YOLO, partial(letterbox, pack=lambda v: models.nchw(v).astype(np.float16)), "dtype", "float16"),
        (DETR, partial(models.detr, shortest=100, longest=167, whole=round), "resize", "truncates"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_slip_is_named_from_raw_bytes(reference, port, step, words, tmp_path):
    (slip,) = checked(reference, saved(tmp_path, reference, port, ".bin")).differences
    assert slip.step == step
    assert words in slip.text


@pytest.mark.parametrize("suffix", [".npy", ".bin"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "no output for 1 of the 11 test images: 640x480-plaid"),
        (lambda path: path.rename(path.with_stem("out_3")), "It holds out_3.*named after none"),
        (lambda path: path.write_bytes(path.read_bytes()[:98304]), "640x480-plaid.*copied in full"),
        (lambda path: path.write_bytes(b""), "640x480-plaid.*holds no data"),
        (lambda path: shutil.copy(path, path.with_suffix(".raw")), "two outputs for 640x480-plaid"),
    ],
)
def test_an_output_that_is_missing_short_or_misnamed_is_refused(spoil, message, suffix, tmp_path):
    outputs = saved(tmp_path, YOLO, letterbox, suffix)
    spoil(outputs / f"640x480-plaid{suffix}")
    with pytest.raises(gv.InputError, match=message):
        checked(YOLO, outputs)


def test_the_images_themselves_are_not_outputs(tmp_path):
    gv.check(YOLO, write_images=tmp_path, limit=1)
    with pytest.raises(gv.InputError, match="no output for any test image"):
        checked(YOLO, tmp_path)
