"""A torchvision `Compose` or `Weights.transforms()` as printed or as written in source. It is never run."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any

from geomviz.core.errors import InputError, quoted
from geomviz.formats.configs.documents import ParsedConfig, naming
from geomviz.recipes.families.common import IMAGENET_MEAN, IMAGENET_STD
from geomviz.recipes.families.torchvision import Compose, Resize

_MAX_LENGTH = 8192
_POSITIONAL = {
    "Resize": ("size", "interpolation", "max_size", "antialias"),
    "CenterCrop": ("size",),
    "Pad": ("padding", "fill", "padding_mode"),
    "Normalize": ("mean", "std"),
    "ToDtype": ("dtype", "scale"),
}
_PRESETS = ("ImageClassification", "SemanticSegmentation", "ObjectDetection")
_IDLE = ("ToPureTensor", "RGB")
_PILLOW_FILTERS = dict(enumerate(("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")))
_REWRITES = (
    (r"\r\n?", "\n"),
    (r"#.*", ""),
    (r"<function _?convert_\w*rgb at \w+>,?|\bMaybeConvertMode\(mode=RGB\),?", ""),
    (r"\bMaybeToTensor\b", "ToTensor"),
    (r"\bPILToTensor\b", "ToImage"),
    (r"\bnearest-exact\b", "nearest_exact"),
    (r"<(\w+\.\w+): [\w']+>", r"\1"),
    (r"<class '[\w.]*\.(\w+)'>,?", r"\1("),
    (r"\(\d+\): ", ""),
    (r"(?<=[\w\]])[ \t]*\n\s*(?=\w+=)", ", "),
    (r"\)\s+(?=[A-Za-z])", "), "),
)
Step = tuple[str, dict[str, Any]]


def read_compose(values: Mapping[str, Any]) -> ParsedConfig:
    text = str(values["Compose"])
    parsed = ParsedConfig.of_chain(Compose, _steps(_outermost(text)))
    assert isinstance(parsed.config, Compose)
    on_pillow = (step for step, form in parsed.config.steps() if form == "Pillow")
    if "antialias=False" in text and any(isinstance(step, Resize) for step in on_pillow):
        parsed.note("antialias=False has no effect on a Pillow image, which is what is shown.", "warning")
    if "ObjectDetection" in text:
        parsed.note(
            "This transform only makes a tensor. torchvision's detectors resize and normalise it inside the "
            "model, as print(model.transform) shows.",
            "warning",
        )
    if "tensor([" in text:
        parsed.note(
            "A printed tensor has four decimals, so mean and std may be rounded.", about="Normalize.mean"
        )
    return parsed


def _outermost(text: str) -> ast.expr:
    if len(text) > _MAX_LENGTH:
        raise InputError("It is too long to be a printed Compose. Paste only that.")
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    if function := re.search(r"<function ([^\s>]+)", text):
        raise InputError(f"geomviz cannot know what the function {quoted(function[1])} does. Leave it out.")
    if not (start := re.search(rf"\b(Compose|Sequential|{'|'.join(_PRESETS)}) ?\(", text)):
        raise InputError("Its numbers are inside torchvision. Paste what print(weights.transforms()) shows.")
    try:
        outer = ast.parse(text[start.start() :]).body[0]
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(
            "It cannot be read as a Compose. Paste all of what print(transform) shows."
        ) from error
    if not (isinstance(outer, ast.Expr) and isinstance(outer.value, ast.Call)):
        raise InputError("It must hold one Compose, with the transforms inside it.")
    return outer.value


def _steps(node: ast.expr) -> Iterator[Step]:
    if not isinstance(node, ast.Call):
        raise InputError(f"{quoted(_last_name(node))} is not a call of a transform. Write it out.")
    if (name := _last_name(node.func)) in ("Compose", "Sequential"):
        for arg in (*node.args, *(keyword.value for keyword in node.keywords)):
            for item in arg.elts if isinstance(arg, ast.List) else [arg]:
                yield from _steps(item)
    elif name in (*Compose.kinds, *_PRESETS, "ConvertImageDtype"):
        with naming(name):
            yield from _spelt_out(name, node)
    elif name not in _IDLE:
        yield name, {}


def _spelt_out(name: str, call: ast.Call) -> list[Step]:
    name, given = ("ToDtype", {"scale": True}) if name == "ConvertImageDtype" else (name, {})
    arguments: dict[str, Any] = given | _arguments(name, call)
    if name in _PRESETS:
        return _of_weights(name, arguments)
    if (dtype := arguments.pop("dtype", "float32")) not in ("float32", "float", "uint8"):
        raise InputError(f"Its dtype is {quoted(dtype)}. geomviz models float32.")
    return [] if dtype == "uint8" else [(name, arguments)]


def _of_weights(name: str, given: Mapping[str, Any]) -> list[Step]:
    """What the classes of `torchvision.transforms._presets` do to a Pillow image."""
    if name == "ObjectDetection":
        return [("ToTensor", {})]
    if (needed := "crop_size" if name == "ImageClassification" else "resize_size") not in given:
        raise InputError(f"It has no {needed}. Paste all of what print(weights.transforms()) shows.")
    resize = {"size": given.get("resize_size", 256), "interpolation": given.get("interpolation", "bilinear")}
    steps: list[Step] = [("Resize", resize)] if resize["size"] else []
    steps += [("CenterCrop", {"size": given["crop_size"]})] if "crop_size" in given else []
    values = {"mean": given.get("mean", IMAGENET_MEAN), "std": given.get("std", IMAGENET_STD)}
    return [*steps, ("ToTensor", {}), ("Normalize", values)]


def _arguments(name: str, call: ast.Call) -> dict[str, Any]:
    nodes = dict(zip(_POSITIONAL.get(name, ()), call.args, strict=False))
    nodes |= {str(keyword.arg): keyword.value for keyword in call.keywords if keyword.arg != "inplace"}
    for key in _POSITIONAL.get(name, ()):
        if key in ("size", "mean", "std", "padding") and key not in nodes:
            raise InputError(f"It has no {key}. Paste all of what print(transform) shows.")
    given = {key: _value(node) for key, node in nodes.items()}
    if isinstance(number := given.get("interpolation"), int):
        given["interpolation"] = _PILLOW_FILTERS.get(number, number)
    if given.get("antialias", True) in (None, "warn"):  # as older versions print it; on a tensor it is off
        given["antialias"] = False
    return given


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name | ast.Attribute):
        return _last_name(node)
    if isinstance(node, ast.Call) and _last_name(node.func) == "tensor" and node.args:
        node = node.args[0]
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError, OverflowError) as error:
        raise InputError("An argument is not a plain value. Write it out in numbers.") from error
    return value[0] if isinstance(value, list | tuple) and len(value) == 1 else value


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else "?"
