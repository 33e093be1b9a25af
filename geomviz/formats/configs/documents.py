"""A config file as plain values."""

import ast
import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.words import byte_size

MAX_CONFIG_BYTES = 8 * 2**20
_MAX_TEXT_LENGTH = 2**17
_MAX_VALUES = 500_000
_MAX_DEPTH = 32
PYTHON = "Python source"
_ONNX = re.compile(rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]")
"""The IR version, then the tag of one of the fields that can follow it."""
_OPENMMLAB = r"""(?m)^[ \t]*(_base_|\w*pipeline|\w+_dataloader|model) *= *([\[('"]|dict\()"""
_TORCHVISION = (
    r"[^:{]{0,400}?\b(Compose|Sequential|ImageClassification|SemanticSegmentation|ObjectDetection)( ?\(|'>)"
    r"|[^\n]{0,200}\.transforms\(\)\s*\Z"
)
_COMPOSE_FURTHER_ON = r"""(?m)^[^#\n]*(?<!["'])\bCompose\((\s*\[|\w+\)|\r?$)"""
_NVINFER_KEYS = r"(?m)^[ \t]*(net-scale-factor|infer-dims)[ \t]*="


@dataclass(frozen=True, eq=False)
class Document:
    file: File
    values: Mapping[str, Any]
    """For a `Compose`, its text under that key; for other Python source, under `PYTHON`."""

    @property
    def name(self) -> str:
        """The summary of an ONNX file goes by the name of that file."""
        return self.file.name.replace(".onnx.json", ".onnx")


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Refusals inside say where they arose."""
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {error}",)
        raise


def section(values: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    """A nested block; empty if there is none."""
    block = values.get(key)
    return block if isinstance(block, dict) else {}


def is_onnx(name: str, start: bytes) -> bool:
    return name.lower().endswith(".onnx") or bool(_ONNX.match(start))


def parse(file: File) -> Document:
    """JSON, YAML, INI, Python, ONNX, or a printed dict or `Compose`; also in a code fence or after a name."""
    if is_onnx(file.name, file.data):
        from geomviz.formats.configs.onnx import summary

        file = summary(file.name, io.BytesIO(file.data))
    if len(file.data) > MAX_CONFIG_BYTES:
        raise InputError(f"{file.name} is past the limit of {byte_size(MAX_CONFIG_BYTES)} for a config.")
    text = re.sub(r"\A\s*```\w*|```\Z", "", file.text().rstrip()) if file.data else ""
    text = re.sub(r"(?m)^//.*", "", text).replace("\N{NO-BREAK SPACE}", " ")
    with naming(file.name):
        if not text.strip():
            raise InputError("It is empty. Give the config's content.")
        with within_depth():
            if start := re.match(r"\s*(\w+\s*)?(?=\{)", text):
                body = text[start.end() :]
                values = _printed_dict(body) if re.match(r"\{\s*'", body) else _json(body)
            elif re.search(_OPENMMLAB, text):
                values = {PYTHON: dedent(_short(text, "Python"))}
            elif re.match(_TORCHVISION, text) or re.search(_COMPOSE_FURTHER_ON, text):
                values = {"Compose": _short(text, "Python")}
            elif file.name.lower().endswith(".py"):
                values = {PYTHON: dedent(_short(text, "Python"))}
            elif re.search(r"(?m)^[ \t]*\[(property|primary-gie)\]", text):
                values = _ini(text)
            elif re.search(_NVINFER_KEYS, text):  # TAO's export writes the keys without their group
                values = _ini(text, "[property]")
            else:
                values = _yaml(text)
        if not isinstance(values, dict):
            raise InputError(
                "It is not a config, which is JSON, YAML, INI or Python with keys, or a printed Compose."
            )
        check_extent(values)
    return Document(file, {str(key): value for key, value in values.items()})


@contextmanager
def within_depth(what: str = "config") -> Iterator[None]:
    """Refuses what is nested past Python's limit."""
    try:
        yield
    except RecursionError as error:
        raise InputError(f"It is nested too deeply to be a {what}.") from error


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(f"It is not valid JSON: {str(error)[:100]}. Check that it is complete.") from error


def _short(text: str, language: str) -> str:
    if len(text) > _MAX_TEXT_LENGTH:
        raise InputError(
            f"It is not JSON, and is past the limit of {byte_size(_MAX_TEXT_LENGTH)} for {language}."
        )
    return text


def _ini(text: str, *heading: str) -> dict[str, dict[str, str]]:
    import configparser

    parser = configparser.ConfigParser(strict=False, interpolation=None, inline_comment_prefixes="#")
    try:
        parser.read_file(line.strip() for line in (*heading, *_short(text, "INI").splitlines()))
    except configparser.ParsingError as error:
        line = (getattr(error, "lineno", None) or error.errors[0][0]) - len(heading)
        raise InputError(
            f"Line {line} is not a [group], a key=value in one, or a comment. Correct it."
        ) from error
    return {name: dict(parser[name]) for name in parser.sections()}


def _yaml(text: str) -> Any:
    import yaml

    # A recogniser lists its alphabet, of up to 20,000 lines.
    text = _short(re.sub(r"(?m)^( +character_dict:)\r?\n(?: +- .*\n?)+", r"\1\n", text), "YAML")
    if re.search(r"<<\s*:|!!merge|:merge", text):  # chains of merges grow exponentially as they are read
        raise InputError("It uses YAML merge keys, which no exported config has. Write the values out.")
    try:
        return yaml.safe_load(text.replace("!!python/tuple", "").expandtabs(2))
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)  # a tag on the wrong value raises a plain error
        where = f" at line {mark.line + 1}" if mark else ""
        raise InputError(
            f"It is not valid YAML{where}, nor JSON or a printed Compose. Correct it."
        ) from error


def _printed_dict(text: str) -> Any:
    try:
        return ast.literal_eval(text[:_MAX_TEXT_LENGTH])
    except (ValueError, SyntaxError, TypeError, MemoryError) as error:
        raise InputError("It is not a Python dict of plain values. Paste the JSON file instead.") from error


def check_extent(values: dict[Any, Any]) -> None:
    """YAML's aliases can make a short text endless, and nothing after this need guard against that."""
    level: list[Any] = [values]
    total = 0
    for _ in range(_MAX_DEPTH):
        if any(isinstance(item, int) and item.bit_length() > 1024 for item in level):
            raise InputError("It has a number with hundreds of digits. Correct it.")
        nests = [item for item in level if isinstance(item, dict | list | tuple | set)]
        texts = [item for item in level if isinstance(item, str | bytes)]
        total += sum(map(len, nests)) + sum(len(text) // 32 for text in texts)
        if total > _MAX_VALUES:
            break
        if not nests:
            return
        level = [
            item for nest in nests for item in ([*nest, *nest.values()] if isinstance(nest, dict) else nest)
        ]
    raise InputError("It is too deeply nested, or has too many values, to be a config.")
