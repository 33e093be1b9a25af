"""The configs of open_clip and DeepStream's nvinfer."""

from collections.abc import Mapping
from typing import Any

from geomviz.core.errors import InputError
from geomviz.formats.configs.documents import section
from geomviz.formats.configs.onnx import image_input
from geomviz.formats.configs.parsed import ParsedConfig
from geomviz.recipes.families.exported import DeepStream, OpenClip


def read_open_clip(values: Mapping[str, Any]) -> ParsedConfig:
    """open_clip_config.json, or one of its blocks. The model's image_size beats the other block's size."""
    values = {"preprocess_cfg": values} if "resize_mode" in values else values
    model, given = section(values, "model_cfg") or values, section(values, "preprocess_cfg")
    vision, parsed = section(model, "vision_cfg"), ParsedConfig(OpenClip())
    size = vision.get("image_size") if vision else given.get("size")
    patch = None if vision.get("timm_model_name") else vision.get("patch_size")
    given = {**given, "image_size": size, "patch_size": None if isinstance(patch, list) else patch or None}
    parsed.take({key: given[key] for key in parsed.config.fields() if given.get(key) is not None})
    if "preprocess_cfg" not in values:
        parsed.note(
            "It has no preprocess_cfg, so open_clip's defaults are shown. Pretrained weights can bring "
            "another resize_mode, mean and std: give their open_clip_config.json.",
            "warning",
        )
    return parsed


def read_deepstream(values: Mapping[str, Any], onnx: Mapping[str, Any] | None = None) -> ParsedConfig:
    """`onnx` is the summary of the model, which has the size if the config has none."""
    if not (group := section(values, "property")):
        raise InputError(
            "It configures deepstream-app, or has no [property] group. Give the file that config-file names "
            "under [primary-gie]."
        )
    given = DeepStream.normalise_keys({str(key): value for key, value in group.items()})
    if "network_input_shape" in given or str(given.get("input_tensor_from_meta")) in ("1", "True"):
        raise InputError(
            "Here nvdspreprocess makes the tensor, in a library of its own, which geomviz does not model. "
            "Build a pipeline of your own."
        )
    if given.get("mean_file"):
        raise InputError("mean-file subtracts a whole image, which geomviz does not model. Use offsets.")
    for old in ("input_dims", "uff_input_dims"):  # their fourth number is an order
        if old in given:
            given.setdefault("infer_dims", ";".join(str(given[old]).split(";")[:3]))
    parsed = ParsedConfig(DeepStream())
    taken = {key: given[key] for key in parsed.config.fields() if given.get(key) is not None}
    parsed.take({key: value.strip("; ") if isinstance(value, str) else value for key, value in taken.items()})
    if onnx and (size := image_input(onnx).size()):
        if "infer_dims" not in taken:
            parsed.take({"infer_dims": (3, *size)})
            parsed.note("The config has no infer-dims, so the ONNX file's input is used.", about="infer_dims")
        elif parsed.config.values()["infer_dims"] != (3, *size):
            parsed.note(
                f"infer-dims is not the ONNX file's input, {image_input(onnx)}.", "warning", "infer_dims"
            )
    if str(given.get("process_mode")) == "2":
        parsed.note("process-mode is 2: the model gets each detected object, so the image stands for one.")
    return parsed
