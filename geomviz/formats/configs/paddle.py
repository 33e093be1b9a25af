"""The configs of PaddleDetection and PaddleOCR."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from geomviz.core.errors import InputError, quoted
from geomviz.formats.configs.documents import section
from geomviz.formats.configs.parsed import ParsedConfig
from geomviz.geometry.rules.draft import MAX_SIDE
from geomviz.recipes.config import MAX_RULES
from geomviz.recipes.families.paddle import PaddleDetection
from geomviz.recipes.families.paddleocr import PaddleOcr

_PADDLE_IDLE = ("type", "resize_box", "is_channel_first", "use_cv2", "use_padded_im_info")
_OCR_IDLE = ("order", "channel_num", "ignore_orientation", "infer_mode", "eval_mode", "character_dict_path")
_PADDLEX_WIDEST, _PADDLEX_LONGEST = 3200, 4000


def read_paddle(values: Mapping[str, Any]) -> ParsedConfig:
    steps = values["Preprocess"]
    is_list = isinstance(steps, list) and all(isinstance(step, dict) for step in steps)
    if not is_list or len(steps) > MAX_RULES:
        raise InputError(f"Preprocess must be a list of up to {MAX_RULES} operators, each with a type.")
    parsed = ParsedConfig.of_chain(
        PaddleDetection, (_paddle_step(step, values.get("arch")) for step in steps)
    )
    if parsed.config.values().get("Resize.interp") == 2:
        parsed.note(
            "interp 2 is OpenCV's cubic filter. In Pillow, 2 would be bilinear.", about="Resize.interp"
        )
    return parsed


def _paddle_step(step: Mapping[Any, Any], arch: Any) -> tuple[str, dict[str, Any]]:
    name = str(step.get("type"))
    arguments = {str(key): value for key, value in step.items() if key not in _PADDLE_IDLE}
    if step.get("use_cv2") is False or step.get("is_channel_first") is True:
        raise InputError(f"geomviz does not model {quoted(name)} with use_cv2 off or is_channel_first on.")
    if name == "Resize" and "target_size" not in step:
        raise InputError("Resize has no target_size, which PaddleDetection needs. Add it.")
    if name == "Resize" and "max_size" in step:
        return name, {"keep_ratio": arch in ("RCNN", "RetinaNet", "FCOS"), **arguments}
    if name == "Resize":
        arguments.pop("image_shape", None)  # early 2.0 exports repeat the model's input shape here
    if name == "NormalizeImage" and "norm_type" in step and step["norm_type"] is None:
        arguments["norm_type"] = "none"
    return name, arguments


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
