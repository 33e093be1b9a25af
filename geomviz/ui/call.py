"""One call of the API, which can be run and written out as a command, as Python and as a test."""

import inspect
import json
import math
import shlex
from collections.abc import Callable, Iterator, Mapping
from pprint import pformat
from typing import Any, Generic

from geomviz.core.files import File
from geomviz.core.settings import as_text
from geomviz.figures.report import R, Report
from geomviz.geometry.boxes import Boxes
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe

MOST_INLINE_BOXES = 200
BOX_FILE = "boxes.csv"
_MOST_TEST_CHARACTERS = 1500


class Call(Generic[R]):
    """Positional arguments become the command's arguments, and keywords its flags. None is left out."""

    def __init__(self, function: Callable[..., Report[R]], /, *arguments: Any, **keywords: Any) -> None:
        self._function = function
        self._arguments = dict(zip(inspect.signature(function).parameters, arguments, strict=False))
        self._keywords = {name: value for name, value in keywords.items() if value is not None}

    @property
    def name(self) -> str:
        return self._function.__name__

    @property
    def values(self) -> list[Any]:
        return [*self._arguments.values(), *self._keywords.values()]

    def run(self) -> Report[R]:
        return self._function(*self._arguments.values(), **self._keywords)

    def command(self) -> str:
        words = ["geomviz", *self.name.split("_")]
        arguments = [_word(value) for value in self._arguments.values() if value is not None]
        words += [f"./{word}" if word.startswith("-") else word for word in arguments]
        for name, value in self._shown_keywords().items():
            words += _flags(name, value)
        for name, value in (self._arguments | self._keywords).items():
            if isinstance(value, Recipe):
                words += _flags(name.replace("model", "set"), dict(value.overrides))
        return shlex.join(words)

    def python(self) -> str:
        return f"import geomviz as gv\n\nreport = {self._expression()}\nprint(report)\n"

    def test(self, report: Report[R]) -> str:
        """A pytest case that holds a port of the pipeline to the current numbers."""
        numbers = {key: value for key, value in report.to_dict().items() if key not in ("steps", "findings")}
        expected = {key: value for key, value in numbers.items() if len(repr(value)) <= _MOST_TEST_CHARACTERS}
        call = self._expression().replace("\n", "\n    ")
        return (
            "import geomviz as gv\n\n"
            f"EXPECTED = {pformat(expected, width=100, compact=True, sort_dicts=False)}\n\n\n"
            f"def test_{self.name}():\n"
            f"    # Put the answer of your own code here.\n"
            f"    actual = {call}.to_dict()\n"
            f"    assert {{key: actual[key] for key in EXPECTED}} == EXPECTED\n"
        )

    def _shown_keywords(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self._keywords.items()
            if not isinstance(value, Boxes) or len(value)
        }

    def _expression(self) -> str:
        parts = [_literal(value) for value in self._arguments.values()]
        parts += [f"{name}={_literal(value)}" for name, value in self._shown_keywords().items()]
        if len(one_line := ", ".join(parts)) < 70:
            return f"gv.{self.name}({one_line})"
        return f"gv.{self.name}(\n" + "".join(f"    {part},\n" for part in parts) + ")"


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


def _word(value: Any) -> str:
    if isinstance(value, Boxes):
        if len(value) > MOST_INLINE_BOXES:
            return BOX_FILE
        return json.dumps(box_records(value), separators=(",", ":"), ensure_ascii=False)
    return value.name if isinstance(value, Photo | File | Recipe) else as_text(value)


def _flags(name: str, value: Any) -> Iterator[str]:
    flag = {"settings": "set"}.get(name, name).replace("_", "-")
    if isinstance(value, bool):
        yield f"--{flag}" if value else f"--no-{flag}"
    elif isinstance(value, Mapping):
        yield from (word for key, item in value.items() for word in (f"--{flag}", f"{key}={as_text(item)}"))
    else:
        yield from (f"--{flag}", _word(value))


def _literal(value: Any) -> str:
    if isinstance(value, Recipe) and value.overrides:
        overrides = (
            f"{k}={v!r}" if k.isidentifier() else f"**{{{k!r}: {v!r}}}" for k, v in value.overrides.items()
        )
        return f"gv.load_recipe({value.name!r}, {', '.join(overrides)})"
    return repr(_word(value) if isinstance(value, Photo | File | Recipe | Boxes) else value)
