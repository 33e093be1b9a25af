"""The configs of open_clip, DeepStream's nvinfer and PaddleOCR."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from geomviz.core.errors import InputError, quoted
from geomviz.formats.configs.documents import ParsedConfig, section
from geomviz.formats.configs.onnx import image_input
from geomviz.geometry.rules.draft import MAX_SIDE
from geomviz.recipes.config import MAX_RULES
from geomviz.recipes.families.exported import DeepStream, OpenClip
from geomviz.recipes.families.paddleocr import PaddleOcr

_OCR_IDLE = ("order", "channel_num", "ignore_orientation", "infer_mode", "eval_mode", "character_dict_path")
_PADDLEX_WIDEST, _PADDLEX_LONGEST = 3200, 4000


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


def read_paddleocr(values: Mapping[str, Any]) -> ParsedConfig:
    """An export's inference.yml, or the Eval block of a training config."""
    exported = "PreProcess" in values
    block = section(values, "PreProcess") if exported else section(section(values, "Eval"), "dataset")
    listed = block.get("transform_ops" if exported else "transforms")
    if not isinstance(listed, list) or len(listed) > MAX_RULES:
        place = "PreProcess.transform_ops" if exported else "Eval.dataset.transforms"
        raise InputError(f"{place} must be a list of up to {MAX_RULES} operators.")
    steps, notes = list(_ocr_steps(listed)), list[tuple[str, str]]()
    model = str(section(values, "Global").get("model_name")) if exported else ""
    for name, arguments in steps:
        if name == "DetResizeForTest":
            notes += _settle_detector(arguments, model)
        elif name == "RecResizeImg":
            notes += _settle_recogniser(arguments, exported)
    kept = ((name, {key: own[key] for key in own if key not in _OCR_IDLE}) for name, own in steps)
    parsed = ParsedConfig.of_chain(PaddleOcr, kept)
    for text, key in notes:
        parsed.note(text, about=key)
    return parsed


def _ocr_steps(listed: list[Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for step in listed:
        if not (
            isinstance(step, dict) and len(step) == 1 and isinstance(next(iter(step.values())) or {}, dict)
        ):
            raise InputError(f"{quoted(step)} is not one operator with its arguments. Check the indentation.")
        name = str(next(iter(step)))
        arguments = {str(key): value for key, value in section(step, name).items() if value is not None}
        if arguments.pop("channel_first", False):
            raise InputError("geomviz does not model DecodeImage with channel_first on.")
        if fraction := re.fullmatch(r"(\d+\.?\d*) */ *([1-9]\d*\.?\d*)", str(arguments.get("scale"))):
            arguments["scale"] = float(fraction[1]) / float(fraction[2])
        if not re.fullmatch(r"KeepKeys|\w*LabelEncode\w*", name):
            yield name, arguments


def _settle_detector(arguments: dict[str, Any], model: str) -> Iterator[tuple[str, str]]:
    """PaddleX, which runs PaddleOCR 3's exports, reads the operator in its own way for its own models."""
    if "image_shape" in arguments:
        return
    is_official, key = model.startswith("PP-OCR"), "DetResizeForTest.limit_side_len"
    if "limit_side_len" in arguments:
        arguments.pop("resize_long", None)
        if is_official:
            yield (
                "The file's limit is shown. PaddleOCR 3 ignores it unless it is also passed as an argument.",
                key,
            )
    elif is_official:
        side, limit = (736, "min") if "seal" in model else (960, "max")
        arguments |= {"limit_side_len": arguments.pop("resize_long", side), "limit_type": limit}
        arguments["max_side_limit"] = _PADDLEX_LONGEST
        text = (
            f"For this model, PaddleOCR 3's TextDetection takes resize_long, or else {side}, as "
            f"limit_side_len, with limit_type {limit}. Its OCR pipeline passes its own: by default 64, min."
        )
        yield text, key
    else:
        arguments.pop("limit_type", None)  # upstream reads it only beside limit_side_len


def _settle_recogniser(arguments: dict[str, Any], exported: bool) -> Iterator[tuple[str, str]]:
    if exported or arguments.get("eval_mode") or arguments.get("infer_mode"):
        arguments |= {"max_width": _PADDLEX_WIDEST if exported else MAX_SIDE, "padding": True}
    else:
        text = "Evaluation squeezes a long line into image_shape. Prediction widens it: set max_width."
        yield text, "RecResizeImg.max_width"
