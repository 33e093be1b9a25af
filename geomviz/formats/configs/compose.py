"""A torchvision `Compose` as `print` shows it, or as it is written in source. It is parsed, never run."""

import ast
import re
from collections.abc import Mapping
from typing import Any

from geomviz.core.errors import InputError, quoted
from geomviz.formats.configs.documents import ParsedConfig, naming
from geomviz.recipes.families.torchvision import Compose

_MAX_LENGTH = 8192
_POSITIONAL = {
    "Resize": ("size", "interpolation", "max_size"),
    "CenterCrop": ("size",),
    "Normalize": ("mean", "std"),
}
_IDLE = ("antialias", "inplace")  # on a Pillow image torchvision always antialiases
_REWRITES = (
    (r"#.*", ""),
    (r"<function _?convert_\w*rgb at \w+>,?|\bMaybeConvertMode\(mode=RGB\),?", ""),
    (r"\bMaybeToTensor\b", "ToTensor"),
    (r"\bToImage\(\)[\s,]*(\w+\.)*ToDtype\((dtype=)?(torch\.float32, *)?scale=True\)", "ToTensor()"),
    (r"\(\d+\): ", ""),
    (r"\)\s+(?=[A-Za-z])", "), "),
)


def read_compose(values: Mapping[str, Any]) -> ParsedConfig:
    text = str(values["Compose"])
    parsed = ParsedConfig.of_chain(Compose, map(_step, _calls(text)))
    if "antialias=False" in text:
        parsed.note("antialias=False has no effect on a Pillow image, which is what is shown.", "warning")
    if "tensor([" in text:
        parsed.note(
            "A printed tensor has four decimals, so mean and std may be rounded.", about="Normalize.mean"
        )
    return parsed


def _calls(text: str) -> list[ast.expr]:
    if len(text) > _MAX_LENGTH:
        raise InputError("It is too long to be a printed Compose. Paste only that.")
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    if function := re.search(r"<function ([^\s>]+)", text):
        raise InputError(f"geomviz cannot know what the function {quoted(function[1])} does. Leave it out.")
    try:
        outer = ast.parse("Compose" + re.split(r"\b(?:Compose|Sequential)", text, maxsplit=1)[-1]).body[0]
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(
            "It cannot be read as a Compose. Paste all of what print(transform) shows."
        ) from error
    if not (isinstance(outer, ast.Expr) and isinstance(outer.value, ast.Call)) or outer.value.keywords:
        raise InputError("It must hold one Compose, with the transforms inside it.")
    return [item for arg in outer.value.args for item in (arg.elts if isinstance(arg, ast.List) else [arg])]


def _step(node: ast.expr) -> tuple[str, dict[str, Any]]:
    if not isinstance(node, ast.Call):
        raise InputError(f"{quoted(_last_name(node))} is not a call of a transform. Write it out.")
    with naming(name := _last_name(node.func)):
        return name, _arguments(name, node) if name in Compose.kinds else {}


def _arguments(name: str, call: ast.Call) -> dict[str, Any]:
    given = dict(zip(_POSITIONAL.get(name, ()), call.args, strict=False))
    given |= {str(keyword.arg): keyword.value for keyword in call.keywords if keyword.arg not in _IDLE}
    for key in _POSITIONAL.get(name, ()):
        if key in ("size", "mean", "std") and key not in given:
            raise InputError(f"It has no {key}. Paste all of what print(transform) shows.")
    return {key: _value(node) for key, node in given.items()}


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
