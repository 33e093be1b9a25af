"""One call of the API, which can be run and written out as a command, as Python and as a test."""

import json
import math
import shlex
from collections.abc import Callable, Iterator, Mapping
from pprint import pformat
from typing import Any, Generic

from geomviz.core.files import File
from geomviz.core.settings import as_text
from geomviz.core.signature import Argument, signature_of
from geomviz.figures.report import R, Report
from geomviz.geometry.boxes import Boxes
from geomviz.measuring.recipe import MeasuredRecipe
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe

_MOST_TEST_CHARACTERS = 1500


class Call(Generic[R]):
    """A feature and its arguments by name. None is left out."""

    def __init__(self, function: Callable[..., Report[R]], /, **values: Any) -> None:
        self._function, self._signature = function, signature_of(function)
        self.name = self._signature.name
        self.values = {
            name: values[name] for name in self._signature.arguments if values.get(name) is not None
        }

    def run(self, **instead: Any) -> Report[R]:
        return self._function(**self.values | instead)

    def with_values(self, **instead: Any) -> "Call[R]":
        return Call(self._function, **self.values | instead)

    def command(self) -> str:
        words, arguments = ["geomviz", *self.name.split("_")], self._signature.arguments
        for argument, value in self._shown():
            if argument.positional:
                words.append(f"./{word}" if (word := _word(value)).startswith("-") else word)
            else:
                words += _flags(argument.flag, value)
        for name, value in self.values.items():
            if isinstance(value, Recipe):
                words += _flags(arguments[self._signature.overrides_of(name)].flag, dict(value.overrides))
        for takes in {*filter(None, map(_takes, self.values.values()))}:
            words += ["--takes", takes]
        return shlex.join(words)

    def python(self) -> str:
        return f"import geomviz as gv\n\nreport = {self._expression()}\nprint(report)\n"

    def test(self, report: Report[R], renamed: Mapping[str, str] | None = None) -> str:
        """A pytest case that holds a port of the pipeline to the current numbers.

        `renamed` has this call's name for each model that the report knows by another.
        """
        numbers = {
            key: value
            for key, value in _renamed(report.to_dict(), renamed or {}).items()
            if key not in ("steps", "findings")
        }
        expected = {key: value for key, value in numbers.items() if len(repr(value)) <= _MOST_TEST_CHARACTERS}
        call = self._expression().replace("\n", "\n    ")
        return (
            f"import geomviz as gv\n\n"
            f"EXPECTED = {pformat(expected, width=100, compact=True, sort_dicts=False)}\n\n\n"
            f"def test_{self.name}():\n"
            f"    # Put the answer of your own code here.\n"
            f"    actual = {call}.to_dict()\n"
            f"    assert {{key: actual[key] for key in EXPECTED}} == EXPECTED\n"
        )

    def _shown(self) -> Iterator[tuple[Argument, Any]]:
        for name, value in self.values.items():
            argument = self._signature.arguments[name]
            if argument.required or not isinstance(value, Boxes) or len(value):
                yield argument, value

    def _expression(self) -> str:
        parts = [("" if one.positional else f"{one.name}=") + _literal(value) for one, value in self._shown()]
        if len(one_line := ", ".join(parts)) < 70:
            return f"gv.{self.name}({one_line})"
        return f"gv.{self.name}(\n" + "".join(f"    {part},\n" for part in parts) + ")"


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(item, names) for key, item in value.items()}
    return names.get(value, value) if isinstance(value, str) else value


def box_records(boxes: Boxes) -> list[dict[str, Any]]:
    records = []
    for xyxy, label, score in zip(boxes.xyxy.tolist(), boxes.labels, boxes.scores.tolist(), strict=True):
        record: dict[str, Any] = {"xyxy": [int(n) if n.is_integer() else n for n in xyxy]}
        if label:
            record["label"] = label
        if not math.isnan(score):
            record["score"] = score
        records.append(record)
    return records


def inline(boxes: Boxes) -> str:
    return json.dumps(box_records(boxes), separators=(",", ":"), ensure_ascii=False)


def _word(value: Any) -> str:
    if isinstance(value, Boxes):
        return inline(value)
    return value.name if isinstance(value, Photo | File | Recipe) else as_text(value)


def _flags(flag: str, value: Any) -> Iterator[str]:
    if isinstance(value, bool):
        yield flag if value else f"--no-{flag[2:]}"
    elif isinstance(value, Mapping):
        yield from (word for key, item in value.items() for word in (flag, f"{key}={as_text(item)}"))
    else:
        yield from (flag, _word(value))


def _takes(value: Any) -> str | None:
    return value.takes if isinstance(value, MeasuredRecipe) else None


def _literal(value: Any) -> str:
    if takes := _takes(value):
        settings = ", ".join(f"{key}={item!r}" for key, item in {"takes": takes, **value.overrides}.items())
        return f"gv.measure({value.name!r}, {settings})"
    if isinstance(value, Recipe) and value.overrides:
        overrides = (
            f"{k}={v!r}" if k.isidentifier() else f"**{{{k!r}: {v!r}}}" for k, v in value.overrides.items()
        )
        return f"gv.load_recipe({value.name!r}, {', '.join(overrides)})"
    return repr(_word(value) if isinstance(value, Photo | File | Recipe | Boxes) else value)
