"""From the bytes of a tensor to how they are stored, and what was done to the image in them."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from numpy.typing import NDArray

from geomviz.core.errors import unknown
from geomviz.core.files import File, PathLike
from geomviz.core.limits import MAX_TENSOR_BYTES
from geomviz.core.settings import Option
from geomviz.core.signature import Input, Pairs, feature
from geomviz.features.diagnose.tensor.diagnosis import TensorDiagnosis, diagnose
from geomviz.features.diagnose.tensor.examples import EXAMPLES
from geomviz.features.diagnose.tensor.figure import diagnose_tensor_scene
from geomviz.features.diagnose.tensor.hints import PictureType, TensorSettings
from geomviz.figures.report import Report
from geomviz.formats.dumps import npy_file, read_dump
from geomviz.formats.models import ModelLike, optional_recipe
from geomviz.geometry.layout import Order
from geomviz.pixels import examples
from geomviz.pixels.decode import ImageLike, as_photo
from geomviz.pixels.loaders import as_handed_on
from geomviz.pixels.photo import Photo

DumpLike = Annotated[PathLike | File | bytes | NDArray[Any], Input("file", "DUMP")]
_count = partial(Option, low=1, advanced=True)


@feature
def diagnose_tensor(
    dump: DumpLike,
    *,
    image: ImageLike | None = None,
    model: ModelLike | None = None,
    settings: Pairs = None,
    attribute: Annotated[str, Option(label="RKNN attribute line")] = "",
    shape: Annotated[Sequence[int] | None, Option(low=1)] = None,
    dtype: Annotated[PictureType | None, Option(label="Type", advanced=True)] = None,
    layout: Annotated[Order | None, Option(advanced=True)] = None,
    width: Annotated[int | None, _count()] = None,
    height: Annotated[int | None, _count()] = None,
    channels: Annotated[int | None, _count(high=4096)] = None,
    block: Annotated[int | None, _count(high=256, label="Block (C2)")] = None,
    row_stride: Annotated[int | None, _count()] = None,
    zero_point: Annotated[int | None, Option(advanced=True)] = None,
    scale: Annotated[float | None, Option(low=1e-12, advanced=True)] = None,
) -> Report[TensorDiagnosis]:
    """Find the type, layout, size and stride of a tensor dump, and what was done to its image.

    Args:
        dump: A .npy file, a file with no header, or a faulty dump made from the image, such as
            example:means. From Python, also bytes or an array.
        image: The photo that it was made from.
        model: The model that it is meant for.
        settings: Overrides of the model's settings, by their names in its config.
        attribute: An RKNN attribute line, from sherpa-onnx or Rockchip's demos.
        shape: The shape you expect, such as 1,3,640,640. It is tested against the bytes.
        dtype: Read the bytes as this type.
        layout: Read the bytes in this layout.
        width: Pixels in a row, without padding.
        height: Rows in one image.
        channels: Channels, without padding.
        block: C2, the channels in a block of NC1HWC2.
        row_stride: Bytes from one row to the next.
        zero_point: Of a quantised tensor: real = (stored − zero point) × scale.
        scale: Of a quantised tensor.

    Example:
        >>> swapped = gv.load_recipe("vit").tensor("example:cat")[:, ::-1]
        >>> gv.diagnose_tensor(swapped, image="example:cat").to_dict()["readings"][0]["channel_order"]
        'BGR'
    """
    chosen = TensorSettings(
        attribute, shape, dtype, layout, width, height, channels, block, row_stride, zero_point, scale
    )
    recipe, photo = optional_recipe(model, settings), None if image is None else as_photo(image)
    source = as_handed_on(photo, recipe.loader) if photo and recipe else photo
    result = diagnose(read_dump(dump_file(dump, photo)), source, recipe, chosen)
    return Report(result, partial(diagnose_tensor_scene, result))


def dump_file(dump: DumpLike, photo: Photo | None) -> File:
    if isinstance(dump, str) and dump.startswith(examples.PREFIX):
        if (name := dump.removeprefix(examples.PREFIX)) not in EXAMPLES:
            raise unknown("example dump", name, EXAMPLES)
        return EXAMPLES[name][1](photo or examples.photo(examples.DEFAULT))
    if isinstance(dump, str | os.PathLike):
        return File.read(dump, MAX_TENSOR_BYTES)
    if isinstance(dump, bytes | bytearray | memoryview):
        return File("dump.bin", bytes(dump))
    return dump if isinstance(dump, File) else npy_file("dump.npy", dump)
