"""The calls of torchvision's transforms in a printed `Compose` or in source. Nothing is run."""

import ast
import re
from dataclasses import dataclass
from itertools import accumulate
from textwrap import dedent
from typing import Any, get_args

from geomviz.core.errors import InputError, quoted
from geomviz.formats.configs.documents import within_depth
from geomviz.formats.configs.python_values import Evaluator, Unknown, syntax_tree
from geomviz.geometry.stages import Extension
from geomviz.recipes.families.common import CLIP_MEAN, CLIP_STD, FILTER_NAMES, IMAGENET_MEAN, IMAGENET_STD

FILTERS = (*FILTER_NAMES, "nearest_exact")
"""The first six in the order of Pillow's numbers."""
PRESETS = ("ImageClassification", "SemanticSegmentation", "ObjectDetection")
CHAINS = ("Compose", "Sequential")
_OPENING = rf"\b({'|'.join(CHAINS + PRESETS)}) ?\("
_CONSTANTS = {
    "IMAGENET_DEFAULT_MEAN": IMAGENET_MEAN,
    "IMAGENET_DEFAULT_STD": IMAGENET_STD,
    "OPENAI_CLIP_MEAN": CLIP_MEAN,
    "OPENAI_CLIP_STD": CLIP_STD,
    **{name: name for name in (*FILTERS, *get_args(Extension))},
}
_ENUMERATIONS = ("torch", "InterpolationMode", "Image", "Resampling")
_TO_RGB = r"lambda (\w+): \1\.convert\('RGB'\)( if \1\.mode != 'RGB' else \1)?"
_AS_SOURCE = (
    (r"#.*", ""),
    (r"<function _?convert_\w*rgb at \w+>|\bMaybeConvertMode\(mode=RGB\)", "RGB()"),
    (r"<(\w+\.\w+): [\w']+>", r"\1"),
    (r"<class '[\w.]*\.(\w+)'>,?", r"\1("),
    (r"\(\d+\): ", ""),
    (r"(?<=[\w\]])[ \t]*\n\s*(?=\w+=)", ", "),
    (r"\)\s+(?=[A-Za-z])", "), "),
)


@dataclass(frozen=True, eq=False)
class Call:
    name: str
    arguments: list[Any]
    named: dict[str, Any]
    line: int = 0
    module: str = ""

    def __repr__(self) -> str:
        return f"{self.name}(…)"


def pipelines_in(text: str) -> list[Call]:
    """Each `Compose` or weights' transform that is no step of another; failing those, each `Sequential`."""
    text = re.sub(r"(?m)^(>>>|\.\.\.) ?", "", re.sub(r"\r\n?", "\n", text))
    text = text.replace("nearest-exact", "nearest_exact")
    try:
        tree = syntax_tree(dedent(text))
    except InputError:
        tree = _printed(text)
    reader = _CallReader()
    with within_depth("Compose"):
        reader.variables("the text", tree, {})
    found = [*reader.outermost]
    return [call for call in found if call.name != "Sequential"] or found


def _printed(text: str) -> ast.Module:
    """From the first opening to its closing bracket, with the commas that printing leaves out."""
    for pattern, replacement in _AS_SOURCE:
        text = re.sub(pattern, replacement, text)
    if function := re.search(r"<function (\S+)", text):
        raise InputError(
            f"geomviz cannot know what the function {quoted(function[1])} does. If it only converts to RGB, "
            "leave it out."
        )
    if not (openings := [*re.finditer(_OPENING, text)]):
        return ast.Module([], [])
    start, inside = openings[0].span()
    depths = [*accumulate(((sign == "(") - (sign == ")") for sign in text[inside:]), initial=1)]
    end = inside + depths.index(0) if 0 in depths else len(text)
    try:
        return syntax_tree(text[start : end if openings[-1].start() < end else None])
    except InputError as error:
        raise InputError(
            "It cannot be read as a Compose. Paste all of what print(transform) shows, for one transform."
        ) from error


class _CallReader(Evaluator):
    """A call of a class is a value too, and blocks that hold a pipeline are entered."""

    def __init__(self) -> None:
        super().__init__()
        self.outermost: dict[Call, None] = {}

    def _run(self, node: ast.stmt) -> None:
        if isinstance(node, ast.Return) and node.value:
            self._value(node.value)
        elif hasattr(node, "body") and any(map(_is_pipeline, self._walked(node))):
            self._enter(node)
        else:
            super()._run(node)

    def _walked(self, node: ast.AST) -> list[ast.AST]:
        self._spend(len(parts := [*ast.walk(node)]))
        return parts

    def _enter(self, node: Any) -> None:
        """Any of its blocks may run, so each starts from the same variables, and none is known to have."""
        outside, unknown = self._names, Unknown(f"line {node.lineno} of {self._file}")
        header = [getattr(node, part) for part in ("args", "target") if hasattr(node, part)]
        bound = {getattr(one, "arg", None) or getattr(one, "id", "") for n in header for one in ast.walk(n)}
        for block in (node.body, getattr(node, "orelse", [])):
            self._names = self._copied(outside) | {name: {} if name == "self" else unknown for name in bound}
            self._run_all(block)
        self._names = outside
        if not isinstance(node, ast.FunctionDef | ast.ClassDef):
            self._forget(node)

    def _evaluated(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(name) if name not in self._names:
                return _CONSTANTS[name]
            case ast.Attribute(owner, name) if _last_name(owner) in _ENUMERATIONS:
                return name
            case ast.Lambda() if re.fullmatch(_TO_RGB, ast.unparse(node)):
                return Call("RGB", [], {})
        return super()._evaluated(node)

    def _called(self, function: ast.expr, arguments: list[Any], named: dict[str, Any]) -> Any:
        name = _last_name(function)
        if name in ("tensor", "Tensor", "array") or (name == "Lambda" and isinstance(arguments[0], Call)):
            return arguments[0]
        if not name[:1].isupper():
            return super()._called(function, arguments, named)
        module = _last_name(getattr(function, "value", function))
        call = Call(name, self._copied(arguments), self._copied(named), function.lineno, module)
        if name in CHAINS + PRESETS:
            for step in steps_of(call):
                if isinstance(step, Call):
                    self.outermost.pop(step, None)
            self.outermost[call] = None
        return call


def steps_of(chain: Call) -> list[Any]:
    given = (*chain.arguments, *chain.named.values())
    return [step for one in given for step in (one if isinstance(one, list | tuple) else [one])]


def _is_pipeline(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and _last_name(node.func) in CHAINS + PRESETS


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""
