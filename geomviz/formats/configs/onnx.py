"""The inputs and metadata of an ONNX file. Its weights and nodes are stepped over, and never read."""

import ast
import io
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO

import msgspec

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File
from geomviz.core.words import listed
from geomviz.formats.configs.documents import naming
from geomviz.formats.configs.exports import read_ultralytics
from geomviz.formats.configs.parsed import ParsedConfig
from geomviz.recipes.families.exported import OnnxInput

_GRAPH, _METADATA, _WEIGHT, _WEIGHT_NAME, _INPUT = 7, 14, 5, 8, 11
"""Numbers of fields in onnx.proto."""
_UINT8 = 2
_MOST_FIELDS, _MOST_INPUTS, _LONGEST_TEXT = 2_000_000, 32, 4096
_KEPT = ("imgsz", "stride", "task", "args", "channels", "description")
_DAMAGED = "It is not a whole ONNX file. Check that it was downloaded or copied to its end."


class Input(msgspec.Struct):
    name: str
    shape: list[int | None]
    is_uint8: bool = False

    def packing(self) -> str:
        """How it holds a colour image, or empty if it cannot."""
        batch = "N" * (len(self.shape) - 3)
        if len(self.shape) not in (3, 4) or 3 not in (self.shape[-3], self.shape[-1]):
            return ""
        return f"{batch}CHW" if self.shape[-3] == 3 else f"{batch}HWC"

    def size(self) -> tuple[int, int] | None:
        """Height and width, if both are fixed."""
        height, width = (self.shape[self.packing().index(axis)] for axis in "HW")
        return (height, width) if height and width else None

    def __str__(self) -> str:
        return f"{quoted(self.name)} [{', '.join(str(side or '?') for side in self.shape[:8])}]"


class _Summary(msgspec.Struct):
    onnx_inputs: list[Input]
    metadata: dict[str, str] = {}


@dataclass
class _Reader:
    """Walks protocol buffers. A nested message is known by the range of its bytes."""

    stream: BinaryIO
    seen: int = 0

    def fields(self, span: Any) -> Iterator[tuple[int, Any]]:
        if not isinstance(span, range):
            raise InputError(_DAMAGED)
        at = span.start
        while at < span.stop:
            self.seen += 1
            if self.seen > _MOST_FIELDS:
                raise InputError(f"It has over {_MOST_FIELDS:,} fields, more than any vision model.")
            self.stream.seek(at)
            number, wire = divmod(self._varint(), 8)
            if wire not in (0, 1, 2, 5):
                raise InputError(_DAMAGED)
            value = self._varint() if wire in (0, 2) else 0
            start = self.stream.tell()
            at = start + {0: 0, 1: 8, 2: value, 5: 4}[wire]
            if at > span.stop:
                raise InputError(_DAMAGED)
            yield number, range(start, at) if wire == 2 else value

    def at(self, span: Any, *path: int) -> Any:
        """The first value under these field numbers, or an empty message."""
        for wanted in path:
            span = next((value for number, value in self.fields(span) if number == wanted), range(0))
        return span

    def text(self, span: Any, number: int) -> str:
        if not isinstance(found := self.at(span, number), range):
            raise InputError(_DAMAGED)
        self.stream.seek(found.start)
        return self.stream.read(min(len(found), _LONGEST_TEXT)).decode(errors="replace")

    def _varint(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            if not (byte := self.stream.read(1)):
                break
            value |= (byte[0] & 127) << shift
            if byte[0] < 128:
                return value
        raise InputError(_DAMAGED)


def summary(name: str, stream: BinaryIO) -> File:
    """A small JSON file that stands for the model from here on."""
    with naming(name):
        if stream.read(24) == b"version https://git-lfs.":
            raise InputError("It is a Git LFS pointer, not the model. Run `git lfs pull`.")
        reader, whole = _Reader(stream), range(stream.seek(0, io.SEEK_END))
        if not (graph := reader.at(whole, _GRAPH)):
            raise InputError(_DAMAGED)
        parts = [part for part in reader.fields(graph) if part[0] in (_WEIGHT, _INPUT)]
        weights = {reader.text(span, _WEIGHT_NAME) for number, span in parts if number == _WEIGHT}
        # Old files list their weights among the inputs.
        fed = [span for number, span in parts if number == _INPUT and reader.text(span, 1) not in weights]
        entries = {reader.text(span, 1): span for number, span in reader.fields(whole) if number == _METADATA}
        metadata = {key: reader.text(entries[key], 2) for key in _KEPT if key in entries}
        inputs = [_input(reader, span) for span in fed[:_MOST_INPUTS]]
    return File(f"{name}.json", json.dumps(msgspec.to_builtins(_Summary(inputs, metadata))).encode())


def _input(reader: _Reader, span: range) -> Input:
    tensor = reader.at(span, 2, 1)
    sides = [reader.at(side, 1) for number, side in reader.fields(reader.at(tensor, 2)) if number == 1]
    shape = [side if isinstance(side, int) and 0 < side < 2**63 else None for side in sides]
    return Input(reader.text(span, 1), shape, reader.at(tensor, 1) == _UINT8)


def _checked(values: Mapping[str, Any]) -> _Summary:
    try:
        return msgspec.convert(values, _Summary)
    except msgspec.ValidationError as error:
        raise InputError(f"{str(error)[:200]}. Give the ONNX file itself.") from error


def image_input(values: Mapping[str, Any]) -> Input:
    inputs = _checked(values).onnx_inputs
    if images := [one for one in inputs if one.packing()]:
        return max(images, key=lambda one: len(one.shape))
    found = listed([str(one) for one in inputs], 4) or "none"
    raise InputError(f"No input is an image with 3 channels, which is what geomviz models. It has {found}.")


def read_onnx(values: Mapping[str, Any]) -> ParsedConfig:
    model, image = _checked(values), image_input(values)
    metadata = {key: _literal(text) for key, text in model.metadata.items()}
    if "stride" in metadata and "CHW" in image.packing():  # YOLOv5 writes it too, with no imgsz
        size = image.size()
        known = {"imgsz": list(size)} if size else {"args": {"dynamic": True}}
        parsed = read_ultralytics(metadata | known)
        parsed.note("The file's metadata is that of an Ultralytics export, so its prediction is shown.")
        return parsed
    parsed = ParsedConfig(OnnxInput())
    parsed.take({"packing": image.packing()} | ({"size": image.size()} if image.size() else {}))
    if image.is_uint8:
        parsed.take({"dtype": "uint8", "rescale": 1.0})
    parsed.note(
        f"The file gives only the input {image}. A shape cannot tell whether images are stretched, "
        "letterboxed or cropped, nor the filter, channel order, mean and std: those shown are assumed. "
        "Set them, or give the model's config.",
        "warning",
    )
    if others := [str(one) for one in model.onnx_inputs if one != image]:
        parsed.note(f"The model must also be fed {listed(others, 4)}.")
    return parsed


def _literal(text: str) -> Any:
    """Ultralytics writes `str(value)`."""
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return ast.literal_eval(text)
    return text
