"""Why a tensor looks wrong."""

import os
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from geomviz.core.files import File, PathLike
from geomviz.core.limits import MAX_TENSOR_BYTES
from geomviz.features.diagnose.tensor.diagnosis import TensorDiagnosis, diagnose
from geomviz.features.diagnose.tensor.figure import diagnose_tensor_scene
from geomviz.features.diagnose.tensor.hints import TensorSettings
from geomviz.figures.report import Report
from geomviz.formats.dumps import Dump, npy_file, read_dump
from geomviz.formats.inputs import load_photo
from geomviz.formats.models import ModelLike, optional_recipe
from geomviz.pixels.decode import ImageLike

DumpLike = PathLike | File | bytes | NDArray[Any]


def diagnose_tensor(
    dump: DumpLike,
    *,
    image: ImageLike | None = None,
    model: ModelLike | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Report[TensorDiagnosis]:
    """Rank the ways to read a dump: a `.npy` file, a file with no header, its bytes, or an array.

    `image` is the photo it was made from, `model` the one it is meant for, and `settings` that model's
    overrides. The other keywords are those of `TensorSettings`.
    """
    chosen = TensorSettings.of(options)
    recipe = optional_recipe(model, settings)
    result = diagnose(_load_dump(dump), None if image is None else load_photo(image), recipe, chosen)
    return Report(result, lambda: diagnose_tensor_scene(result))


def _load_dump(dump: DumpLike) -> Dump:
    if isinstance(dump, str | os.PathLike):
        return read_dump(File.read(dump, MAX_TENSOR_BYTES))
    if isinstance(dump, bytes | bytearray | memoryview):
        return read_dump(File("dump.bin", bytes(dump)))
    return read_dump(dump if isinstance(dump, File) else npy_file("dump.npy", dump))
