import io
import struct
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageFile

from geomviz import InputError
from geomviz.core.files import File
from geomviz.pixels.decode import as_photo
from geomviz.pixels.image_files import heif_plugin, probe

heif_plugin("a test").register_heif_opener()

# `noise` and the STORED pictures under their tags, encoded by pillow-heif: pi-heif only decodes.
HEIC = Path(__file__).with_name("heic")
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF"]
CORNERS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], dtype=np.uint8)
UPRIGHT = CORNERS.repeat(32, axis=0).repeat(48, axis=1)
# How a camera stores the upright picture under each tag, from the EXIF table of row 0 and column 0.
STORED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: a[:, ::-1].swapaxes(0, 1),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: a[::-1].swapaxes(0, 1),
}


def saved(image, kind="PNG", **options):
    stream = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(stream, kind, **options)
    return stream.getvalue()


def read(data):
    return as_photo(File("photo", data))


def said(photo):
    return " ".join(finding.text for finding in photo.findings)


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags.tobytes()


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def error_of(image, expected):
    return np.abs(np.asarray(image, dtype=int) - expected).mean()


@cache
def noise(kind):
    if kind == "HEIF":
        return (HEIC / "noise.heic").read_bytes()
    return saved(np.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype=np.uint8), kind)


@pytest.mark.parametrize("kind", FORMATS)
def test_pixels_are_pillows(kind):
    assert read(noise(kind)).image().tobytes() == Image.open(io.BytesIO(noise(kind))).convert("RGB").tobytes()


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_orientation_is_applied_once(kind, orientation, tmp_path):
    stored = STORED[orientation](UPRIGHT)
    path = tmp_path / "photo"
    heic = HEIC / f"orientation-{orientation}.heic"
    path.write_bytes(heic.read_bytes() if kind == "HEIF" else saved(stored, kind, exif=exif(orientation)))
    photo, header = as_photo(path), probe(path)
    assert (photo.size, photo.orientation) == (header.size, header.orientation) == ((96, 64), orientation)
    assert probe(File.read(path)) == header
    assert header.stored_size == stored.shape[1::-1]
    assert error_of(photo.image(), UPRIGHT) < 8
    assert (f"orientation {orientation}" in said(photo)) == (orientation != 1)
    assert "exif" not in photo.image().info


def test_probe_finds_a_png_orientation_after_the_pixels_without_decoding(tmp_path, monkeypatch):
    data = saved(STORED[6](UPRIGHT))
    path = tmp_path / "late.png"
    path.write_bytes(data[:-12] + chunk(b"eXIf", exif(6)[6:]) + data[-12:])
    assert error_of(as_photo(path).image(), UPRIGHT) == 0
    monkeypatch.delattr(ImageFile.ImageFile, "load_prepare")
    assert (probe(path).size, probe(path).orientation) == ((96, 64), 6)


@pytest.mark.parametrize("tags", [exif(0), exif(9), b"Exif\0\0nonsense"])
def test_a_meaningless_orientation_is_none(tags):
    photo = read(saved(UPRIGHT, "JPEG", exif=tags))
    assert (photo.size, photo.orientation) == ((96, 64), 1)


def test_a_large_jpeg_has_a_quick_preview_and_exact_pixels():
    upright = CORNERS.repeat(101, axis=0).repeat(1701, axis=1)
    data = saved(STORED[6](upright), "JPEG", exif=exif(6))
    photo = read(data)
    assert photo.load_preview
    assert error_of(photo.preview(), np.asarray(Image.fromarray(upright).resize((1600, 95)))) < 4
    assert np.array_equal(photo.image(), np.rot90(np.asarray(Image.open(io.BytesIO(data))), -1))


@pytest.mark.parametrize(
    ("mode", "kind", "word"),
    [("L", "JPEG", "grey"), ("1", "PNG", "grey"), ("P", "GIF", "palette"), ("CMYK", "JPEG", "CMYK")],
)
def test_conversions_are_pillows_and_are_named(mode, kind, word):
    data = saved(Image.fromarray(UPRIGHT).convert(mode), kind)
    assert read(data).image().tobytes() == Image.open(io.BytesIO(data)).convert("RGB").tobytes()
    assert word in said(read(data))


def test_alpha_is_dropped():
    alpha = np.full((64, 96, 1), 255, dtype=np.uint8)
    alpha[:16] = 0
    photo = read(saved(np.dstack([UPRIGHT, alpha])))
    assert np.array_equal(photo.image(), UPRIGHT)
    assert "25% of the pixels" in said(photo)


def test_the_alpha_of_an_image_in_memory_is_laid_over_white():
    # 100 x 0.2 + 255 x 0.8, and so on.
    assert as_photo(Image.new("RGBA", (2, 2), (100, 0, 255, 51))).image().getpixel((0, 0)) == (224, 204, 255)


def test_a_picture_held_in_alpha_alone_is_laid_over_white():
    photo = read(saved(np.array([[[0, 0, 0, 255], [0, 0, 0, 0]]], dtype=np.uint8)))
    assert np.asarray(photo.image()).tolist() == [[[0, 0, 0], [255, 255, 255]]]
    assert "over white" in said(photo)


@pytest.mark.parametrize("shape", [(8, 8), (8, 8, 3)])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bits_are_scaled_not_clipped(shape, suffix):
    values = np.random.default_rng(1).integers(0, 2**16, shape, dtype=np.uint16)
    photo = read(cv2.imencode(suffix, values)[1].tobytes())
    assert (np.asarray(photo.image())[..., ::-1] == np.atleast_3d(values) // 256).all()
    assert "16-bit" in said(photo)


@pytest.mark.parametrize(
    ("values", "grey"),
    [([0, 0.2, 1], [0, 51, 255]), ([0, 7.9, 200], [0, 7, 200]), ([-100, np.nan, 400], [0, 51, 255])],
)
def test_floats_are_scaled_by_their_range(values, grey):
    photo = read(saved(np.array([values], dtype=np.float32), "TIFF"))
    assert np.asarray(photo.image())[0, :, 0].tolist() == grey


def test_later_frames_and_foreign_profiles_are_mentioned():
    frames = saved(UPRIGHT, "GIF", save_all=True, append_images=[Image.new("RGB", (96, 64))])
    assert error_of(read(frames).image(), UPRIGHT) == 0
    assert "only the first" in said(read(frames))
    srgb, other = (ImageCms.ImageCmsProfile(ImageCms.createProfile(n)).tobytes() for n in ("sRGB", "LAB"))
    assert said(read(saved(UPRIGHT, icc_profile=srgb))) == ""
    assert "profile" in said(read(saved(UPRIGHT, icc_profile=other)))


@pytest.mark.parametrize("share", [0.1, 0.5, 0.95])
@pytest.mark.parametrize("kind", FORMATS)
def test_a_truncated_file_is_refused(kind, share):
    with pytest.raises(InputError, match=f"truncated or damaged {kind}"):
        read(noise(kind)[: int(len(noise(kind)) * share)])


def test_other_files_are_refused():
    for data, cause in [(b"", "empty"), (b"x,y\n", "known format"), (noise("PPM"), "known format")]:
        with pytest.raises(InputError, match=cause):
            read(data)


@pytest.mark.filterwarnings("error")
def test_the_limit_is_ours_and_comes_from_the_header(tmp_path):
    def claiming(height):
        header = chunk(b"IHDR", struct.pack(">IIBBBBB", 20_000, height, 8, 2, 0, 0, 0))
        (tmp_path / "big.png").write_bytes(noise("PNG")[:8] + header + noise("PNG")[33:])
        return tmp_path / "big.png"

    assert probe(claiming(12_500)).size == (20_000, 12_500)
    for height in (12_501, 2_000_000):
        with pytest.raises(InputError, match=f"20000x{height}, past the limit of 250 megapixels"):
            as_photo(claiming(height))


@pytest.mark.filterwarnings("ignore:::PIL")
@given(st.sampled_from(FORMATS), st.integers(0, 300), st.binary(min_size=1, max_size=2))
def test_damage_gives_a_picture_or_a_refusal(kind, position, junk):
    with suppress(InputError):
        photo = read(noise(kind)[:position] + junk + noise(kind)[position + len(junk) :])
        assert (photo.image().mode, photo.image().size) == ("RGB", photo.size)


def test_heic_without_a_decoder_says_how_to_get_one(monkeypatch):
    for module in ("pi_heif", "pillow_heif"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r"a\.heic is HEIC.*pip install pillow-heif"):
        as_photo(File("a.heic", b"\0\0\0\x18ftypheic" + bytes(60)))
