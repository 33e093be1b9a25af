"""The wrong parts that the development slips put into the models."""

import cv2
import numpy as np
from PIL import Image, ImageOps

from benchmarks.ports.models import BICUBIC, OPENAI, nchw, normalise, pillow, pillow_in_floats


def warped(pixels, size):
    """As CUDA ports often do it: an affine warp, with no half-pixel offset."""
    matrix = np.array([[size[0] / pixels.shape[1], 0, 0], [0, size[1] / pixels.shape[0], 0]])
    return cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)


def corners(pixels, size):
    x, y = (
        np.linspace(0, old - 1, new, dtype=np.float32)
        for old, new in zip(pixels.shape[1::-1], size, strict=True)
    )
    return cv2.remap(pixels, *np.meshgrid(x, y), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def signed(pixels):
    return pixels.view(np.int8).astype(np.float32) / 255


def after(first, then):
    return lambda pixels, size: then(first(pixels), size)


def padded(picture, across, down, **options):
    return np.pad(picture, [down, across, (0, 0)], **options)


def margins(picture, left, top):
    return (left, 640 - left - picture.shape[1]), (top, 640 - top - picture.shape[0])


def to_stride(canvas, picture, left, top):
    """Ultralytics' `auto=True`, for a model that was exported with a square input."""
    spare = (-length % 32 for length in picture.shape[1::-1])
    return padded(picture, *((n // 2, n - n // 2) for n in spare), constant_values=114)


def same_margins(canvas, picture, left, top):
    return padded(picture, (left, left), (top, top), constant_values=114)


def replicated(canvas, picture, left, top):
    return padded(picture, *margins(picture, left, top), mode="edge")


def grey_not_divided(canvas, picture, left, top):
    return padded(picture.astype(np.float32), *margins(picture, left, top), constant_values=114 * 255)


def squashed(pixels, size, side=336):
    return pillow(BICUBIC)(pixels, (side, side))


def cropped_first(pixels, size, side=336):
    height, width = pixels.shape[:2]
    short = min(width, height)
    left, top = (width - short) // 2, (height - short) // 2
    return squashed(pixels[top : top + short, left : left + short], size, side)


def at_a_fractional_box(pixels, size, side=336):
    """Resizes and crops in one call, about the exact centre."""
    ends = np.array([np.subtract(size, side), np.add(size, side)]) / 2
    box = ends * pixels.shape[1::-1] / size
    return np.asarray(Image.fromarray(pixels).resize((side, side), BICUBIC, box=tuple(box.ravel())))


def quantised(scale, zero):
    return lambda views: np.clip(np.rint(nchw(views) / scale) + zero, -128, 127).astype(np.int8)


def a_byte_late(pixels):
    return np.roll(pixels, -1)


def wrapped(pixels, size):
    return np.rint(pillow_in_floats(BICUBIC)(pixels, size)).astype(np.int32).astype(np.uint8)


def no_brackets(pixels):
    mean, std = np.array(OPENAI, np.float32)
    return pixels.astype(np.float32) / 255 - mean / std


def gamma(pixels, size):
    """As a GPU does with an sRGB texture: the filter runs in linear light."""
    linear = pillow_in_floats(BICUBIC)((pixels / np.float32(255)) ** 2.2, size)
    return np.rint(linear.clip(0, 1) ** (1 / 2.2) * 255).astype(np.uint8)


def square(views):
    return nchw(np.pad(views, [(0, 0), *((0, max(1333 - n, 0)) for n in views.shape[1:3]), (0, 0)]))


def refuses_small(pixels, size):
    if min(pixels.shape[:2]) < 28:
        raise ValueError("The height and width must be at least 28.")
    return pillow(BICUBIC)(pixels, size)


def bfloat16(pixels):
    bits = normalise(OPENAI)(pixels).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


def tile_by_tile(pixels, size, side=224):
    """Cuts the source, then resizes each piece."""
    height, width = pixels.shape[:2]

    def spans(length, count):
        starts = [length * i // count for i in range(count + 1)]
        return [slice(starts[i], max(starts[i + 1], starts[i] + 1)) for i in range(count)]

    return np.vstack(
        [
            np.hstack([pillow(BICUBIC)(pixels[y, x], (side, side)) for x in spans(width, size[0] // side)])
            for y in spans(height, size[1] // side)
        ]
    )


def fitted(pixels, size):
    """Keeps the shape and pads, as LLaVA-NeXT does."""
    height, width = pixels.shape[:2]
    scale = min(size[0] / width, size[1] / height)
    picture = Image.fromarray(pixels).resize([max(round(n * scale), 1) for n in (width, height)], BICUBIC)
    left, top = (size[0] - picture.width) // 2, (size[1] - picture.height) // 2
    margins = left, top, size[0] - picture.width - left, size[1] - picture.height - top
    return np.asarray(ImageOps.expand(picture, margins))


def thirteen(views):
    return nchw(np.pad(views, [(0, 13 - len(views)), (0, 0), (0, 0), (0, 0)]))


def edited(where, value):
    def pack(views):
        views[where] = value
        return nchw(views)

    return pack


def unwritten_bottom(canvas, picture, left, top):
    canvas[top + len(picture) :] = 0
    return canvas


def stale(canvas, picture, left, top):
    """What the frame before left in the buffer."""
    old = np.random.default_rng(0).integers(0, 256, canvas.shape, np.uint8)
    return pasted(old, picture, left, top)


def pasted(canvas, picture, left, top):
    canvas[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return canvas


def nan_padding(canvas, picture, left, top):
    return pasted(np.full(canvas.shape, np.nan, np.float32), picture, left, top)


def column_short(canvas, picture, left, top):
    return pasted(np.full_like(canvas, 114), picture[:, :-1], left, top)


def one_warp(pixels, size):
    """The border's colour bleeds into the picture's edge."""
    x, y = np.divide(size, pixels.shape[1::-1])
    return cv2.warpAffine(pixels, np.array([[x, 0, x / 2 - 0.5], [0, y, y / 2 - 0.5]]), size)


def rgba_as_rgb(pixels):
    rgba = np.pad(pixels, [(0, 0)] * (pixels.ndim - 1) + [(0, 1)], constant_values=255)
    return rgba.ravel()[: pixels.size].reshape(pixels.shape)


def ignores_stride(pixels):
    """Rows are stored at multiples of 16 pixels, and read as if they were packed."""
    rows = np.pad(pixels, [(0, 0), (0, -pixels.shape[1] % 16), (0, 0)])
    return rows.ravel()[: pixels.size].reshape(pixels.shape)


def subsampled_chroma(pixels):
    """As a camera's NV21."""
    luma, *chroma = Image.fromarray(pixels).convert("YCbCr").split()
    halved = (plane.reduce(2).resize(luma.size, Image.Resampling.NEAREST) for plane in chroma)
    return np.asarray(Image.merge("YCbCr", (luma, *halved)).convert("RGB"))


def display_p3(pixels):
    return cv2.transform(pixels, np.array([[0.822, 0.178, 0], [0.033, 0.967, 0], [0.017, 0.072, 0.911]]))


def own_statistics(pixels):
    values = pixels.astype(np.float32)
    return (values - values.mean()) / (values.std() + np.float32(1e-6))


def by_position(pixels):
    """The constants are indexed as for HWC, in a buffer that is CHW."""
    planar = pixels.transpose(2, 0, 1)
    return normalise(OPENAI)(planar.reshape(-1, 3)).reshape(planar.shape).transpose(1, 2, 0)


def int8(views):
    return nchw(np.rint(views * 20) / 20)


def tail_unwritten(views):
    """A kernel whose grid of blocks is rounded down."""
    flat = nchw(views).reshape(3, -1)
    flat[:, flat.shape[1] // 1024 * 1024 :] = 0
    return flat.reshape(1, 3, *views.shape[1:3])


def in_two_steps(pixels, size):
    return pillow(BICUBIC)(pillow(BICUBIC)(pixels, (size[0] * 3 // 2, size[1] * 3 // 2)), size)


def shuffled(patches):
    return np.random.default_rng(0).permutation(patches)


def to_multiple_of_64(patches):
    return np.pad(patches, [(0, -len(patches) % 64), (0, 0)])


def tiles_a_pixel_off(pixels, size):
    return np.pad(pillow(BICUBIC)(pixels, size), [(0, 0), (0, 1), (0, 0)], "edge")[:, 1:]


def overview_of_the_middle(source, canvas):
    height, width = source.shape[:2]
    side = min(width, height)
    return source[(height - side) // 2 :, (width - side) // 2 :][:side, :side]
