"""The variables of a Python config, such as OpenMMLab's, worked out from its syntax tree. Nothing is run.

What cannot be worked out becomes an `Unknown`, which matters only if a value that is needed holds it.
"""

import ast
import operator
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from geomviz.core.errors import InputError

BASE = "_base_"
_MOST_STEPS = 1_000_000
_ARITHMETIC: Mapping[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}
_CALLS: Mapping[str, Callable[..., Any]] = {
    "dict": dict,
    "int": int,
    "float": float,
    "tuple": tuple,
    "list": list,
}
_METHODS = ("update", "append", "insert", "extend", "pop", "copy")
_FAILURES = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError)


@dataclass(frozen=True)
class Unknown:
    place: str


def syntax_tree(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # of escapes in Windows paths
            return ast.parse(text)
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        line = f" at line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        raise InputError(f"It is not valid Python{line}. Check that it is complete.") from error


def bases_of(tree: ast.Module) -> list[str]:
    """The paths in `_base_`, as written."""
    for node in tree.body:
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == BASE:
            parts = (part.value for part in ast.walk(node.value) if isinstance(part, ast.Constant))
            return [part for part in parts if isinstance(part, str)]
    return []


class Evaluator:
    """One budget of steps covers a config and all of its bases."""

    def __init__(self) -> None:
        self._steps, self._file = 0, ""
        self._names: dict[str, Any] = {}

    def variables(self, file: str, tree: ast.Module, base: dict[str, Any]) -> dict[str, Any]:
        """The file's own variables merged into `base`, which its statements may also change."""
        self._file, self._names = file, {BASE: base}
        self._run_all(tree.body)
        return dict(self._merged(base, {key: value for key, value in self._names.items() if key != BASE}))

    def _run_all(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            try:
                self._run(node)
            except _FAILURES:
                self._forget(node)

    def _spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise InputError("It has too many values to be a config.")

    def _merged(self, base: Any, own: Any) -> Any:
        if not isinstance(own, dict):
            return own
        self._spend(len(own) + len(base if isinstance(base, dict) else ()))
        if isinstance(base, Unknown) and not own.get("_delete_"):
            return base
        kept = base if isinstance(base, dict) and not own.get("_delete_") else {}
        return kept | {key: self._merged(kept.get(key), own[key]) for key in own if key != "_delete_"}

    def _copied(self, value: Any) -> Any:
        self._spend()
        if isinstance(value, dict):
            return {key: self._copied(item) for key, item in value.items()}
        return type(value)(map(self._copied, value)) if isinstance(value, list | tuple) else value

    def _run(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets, value):
                result = self._value(value)
                for target in targets:
                    self._assign(target, result)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value))
            case ast.Delete(targets):
                for holder, key in map(self._slot, targets):
                    del holder[key]
            case ast.Expr(value):
                self._known(value)
            case ast.If(test, body, orelse):
                for inner in body if self._known(test) else orelse:
                    self._run(inner)
            case (
                ast.Import()
                | ast.ImportFrom()
                | ast.FunctionDef()
                | ast.ClassDef()
                | ast.Pass()
                | ast.Assert()
            ):
                pass
            case _:
                raise ValueError

    def _forget(self, node: ast.stmt) -> None:
        """All that a statement which cannot be followed may have changed."""
        unknown = Unknown(f"line {node.lineno} of {self._file}")
        for part in ast.walk(node):
            match part:
                case ast.Call(function, arguments) if getattr(function, "id", "") != "print":
                    for changed in (getattr(function, "value", function), *arguments):
                        self._spoil(changed, unknown, in_place=True)
                case ast.For(iter=changed) | ast.AugAssign(target=changed):
                    self._spoil(changed, unknown, in_place=True)
                case ast.expr() if isinstance(getattr(part, "ctx", None), ast.Store | ast.Del):
                    self._spoil(part, unknown, in_place=False)

    def _spoil(self, node: ast.expr, unknown: Unknown, in_place: bool) -> None:
        """With `in_place`, the content of a list or dict, which can have other names too."""
        with suppress(*_FAILURES):
            holder, key = self._slot(node)
            if holder is self._names and key == BASE:
                return
            if not in_place:
                holder[key] = unknown
            elif isinstance(old := holder[key], list):
                old[:] = [unknown]
            elif isinstance(old, dict):
                old.update(dict.fromkeys(old, unknown))

    def _assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for part, item in zip(target.elts, value, strict=True):
                self._assign(part, item)
        elif getattr(target, "id", "") != BASE:
            holder, key = self._slot(target)
            holder[key] = value

    def _slot(self, node: ast.expr) -> tuple[Any, Any]:
        match node:
            case ast.Name(name):
                return self._names, name
            case ast.Attribute(holder, name):
                return self._known(holder), name
            case ast.Subscript(holder, index):
                return self._known(holder), self._known(index)
        raise ValueError

    def _value(self, node: ast.expr) -> Any:
        self._spend()
        try:
            value = self._evaluated(node)
        except _FAILURES:
            return Unknown(f"line {node.lineno} of {self._file}")
        if isinstance(value, tuple):
            self._copied(value)  # for its cost: hashing a tuple visits all that it holds
        if isinstance(value, list | dict | str):
            self._spend(len(value) // 8)
        return value

    def _known(self, node: ast.expr) -> Any:
        if isinstance(value := self._value(node), Unknown):
            raise ValueError
        return value

    def _items(self, nodes: list[ast.expr]) -> list[Any]:
        parts = (self._known(n.value) if isinstance(n, ast.Starred) else [self._value(n)] for n in nodes)
        return [item for part in parts for item in part]

    def _pairs(self, keys: list[Any], values: list[ast.expr]) -> dict[Any, Any]:
        pairs: dict[Any, Any] = {}
        for key, value in zip(keys, values, strict=True):
            pairs |= self._known(value) if key is None else {key: self._value(value)}
        return pairs

    def _evaluated(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name() | ast.Attribute() | ast.Subscript():
                holder, key = self._slot(node)
                return holder[key]
            case ast.Slice(lower, upper, step):
                return slice(*(part and self._known(part) for part in (lower, upper, step)))
            case ast.List(items):
                return self._items(items)
            case ast.Tuple(items):
                return tuple(self._items(items))
            case ast.Set([ast.Set([inner])]):  # {{_base_.name}}
                return self._copied(self._value(inner))
            case ast.Dict(keys, values):
                return self._pairs([key and self._known(key) for key in keys], values)
            case ast.IfExp(test, body, orelse):
                return self._value(body if self._known(test) else orelse)
            case ast.UnaryOp(ast.USub(), operand):
                return -self._known(operand)
            case ast.BinOp(left, sign, right):
                return _computed(type(sign), self._known(left), self._known(right))
            case ast.Call(function, arguments, keywords):
                named = self._pairs([word.arg for word in keywords], [word.value for word in keywords])
                return self._called(function, self._items(arguments), named)
        raise ValueError

    def _called(self, function: ast.expr, arguments: list[Any], named: dict[str, Any]) -> Any:
        match function:
            case ast.Name("deepcopy") | ast.Attribute(_, "deepcopy"):
                return self._copied(*arguments)
            case ast.Name(name):
                return _CALLS[name](*arguments, **named)
            case ast.Attribute(owner, name) if name in _METHODS:
                target = self._known(owner)
                if name == "update" and ast.unparse(owner).startswith(BASE):  # a base's dicts update deeply
                    return target.update(self._merged(target, dict(*arguments, **named)))
                return getattr(target, name)(*arguments, **named)
        raise ValueError


def _computed(sign: type, left: Any, right: Any) -> Any:
    numbers = [side for side in (left, right) if isinstance(side, int | float)]
    repeats = sign is ast.Mult and len(numbers) == 1
    if any(abs(number) > 2**40 for number in numbers) or (repeats and numbers[0] > 8):
        raise ValueError
    return _ARITHMETIC[sign](left, right)
