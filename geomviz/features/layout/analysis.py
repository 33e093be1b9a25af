"""One tensor in NCHW and in NHWC: where an element lies in each, and what a wrong guess does to a photo."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from geomviz.core.errors import InputError, quoted
from geomviz.core.result import Finding, Metric, Result, Step, Table
from geomviz.core.settings import as_text
from geomviz.core.words import byte_size, count, number
from geomviz.features.layout.attribute_words import (
    line_warnings,
    offset_formula,
    overruled,
)
from geomviz.formats.rknn import MAX_DIMS, Attribute, parse_custom_string, read_attribute
from geomviz.geometry.layout import Layout, Shape
from geomviz.pixels.photo import Photo

Element = tuple[int, int, int, int]
Show = Literal["all", "memory", "misread", "stride"]

MAX_ROW_PADDING = 4096
_ROW_PADDING = 3
_INT32_MAX = 2**31 - 1
_MAX_ELEMENTS = 2**53


@dataclass(frozen=True, kw_only=True, eq=False)
class LayoutResult(Result):
    show: Show
    row_padding: int
    attribute: Attribute
    shape: Shape
    element: Element
    custom_fields: Mapping[str, str] | None
    photo: Photo | None

    @property
    def layouts(self) -> tuple[Layout, Layout]:
        """NCHW and NHWC, counted in elements."""
        return Layout("NCHW", self.shape), Layout("NHWC", self.shape)

    def answer(self) -> str:
        nchw, nhwc = (f"{layout.offset(*self.element):,}" for layout in self.layouts)
        return (
            f"Element ({', '.join(map(str, self.element))}) is at index {nchw} in NCHW, and {nhwc} in NHWC."
        )

    def headline(self) -> Sequence[Metric]:
        elements = math.prod(self.shape)
        return [
            *(Metric(f"{one.order} index", f"{one.offset(*self.element):,}") for one in self.layouts),
            Metric("Traced element", ", ".join(map(str, self.element)), "n, c, h, w"),
            Metric("Elements", f"{elements:,}", byte_size(elements * self.attribute.itemsize)),
        ]

    def numbers(self) -> Mapping[str, Any]:
        lines = {"sherpa_onnx": self.attribute.sherpa_line(), "rockchip": self.attribute.rockchip_line()}
        return {
            "shape": self.shape._asdict(),
            "element": self.element,
            "index": {one.order: one.offset(*self.element) for one in self.layouts},
            "strides": {one.order: one.strides for one in self.layouts},
            "attribute": self.attribute,
            "lines": lines,
            "custom_fields": self.custom_fields,
        }

    def settings_used(self) -> Mapping[str, Any]:
        return {
            "order": self.attribute.layout().order,
            "type": self.attribute.type,
            "element": self.element,
            "row_padding": self.row_padding if self.photo and self.show in ("all", "stride") else None,
        }

    def tables(self) -> Sequence[Table]:
        fields = self.custom_fields or {}
        columns = {"key": list(fields), "value": list(fields.values())}
        return [Table("Custom string", lambda: columns)] if fields else []


def rgb_rows(size: tuple[int, int], row_padding: int = 0) -> Layout:
    """An 8-bit RGB image of this width and height, as most decoders leave it."""
    return Layout("NHWC", Shape(1, 3, size[1], size[0]), row_padding=row_padding)


def analyse_layout(
    shape: str | Sequence[int],
    order: str,
    type: str,
    photo: Photo | None,
    show: Show,
    element: Element | None,
    row_padding: int | Literal["auto"],
    custom: str | None,
) -> LayoutResult:
    given = _attribute_of(shape, order, type)
    chosen = {key: value for key, value in (("fmt", order), ("type", type)) if value != "auto"}
    attribute = replace(given, **chosen)  # type: ignore[arg-type]
    declared = attribute.layout()
    if math.prod(declared.shape) > _MAX_ELEMENTS:
        raise InputError(f"A tensor of shape {quoted(attribute.dims)} fits in no memory. Give smaller sizes.")
    if photo is None and show in ("misread", "stride"):
        raise InputError(f"show is {show!r}, which needs a photo. Give an image.")
    wanted = element or (0, 1, 1, 2)
    n, c, h, w = (min(index, size - 1) for index, size in zip(wanted, declared.shape, strict=True))
    fields, refusal = (None, []) if custom is None else _custom(custom)
    result = LayoutResult(
        show=show,
        row_padding=_photo_padding(attribute) if row_padding == "auto" else row_padding,
        attribute=attribute,
        shape=declared.shape,
        element=(n, c, h, w),
        custom_fields=fields,
        photo=photo,
    )
    warnings = (
        Finding(text, "warning") for text in (*overruled(given, attribute), *line_warnings(attribute))
    )
    findings = (*refusal, *warnings, *_about_tensor(result, element), *_about_photo(result))
    return replace(result, findings=findings, steps=tuple(_steps(result)))


def is_line(text: str) -> bool:
    return "=" in text or ":" in text


def _attribute_of(shape: str | Sequence[int], order: str, type: str) -> Attribute:
    """From an attribute line, or from sizes as text or numbers."""
    text = shape if isinstance(shape, str) else " ".join(map(str, shape))
    if is_line(text):
        return read_attribute(text)
    sizes = re.findall(r"[^\s,;x×*()\[\]]+", text.lower().removeprefix("torch.size"))
    if not 0 < len(sizes) <= MAX_DIMS or not all(re.fullmatch(r"0*[1-9][0-9]{0,9}", size) for size in sizes):
        raise InputError(
            f"The shape is {quoted(shape)}. Give sizes from 1 up, like 1,3,224,224, or an attribute line."
        )
    dims = tuple(map(int, sizes))
    order, type = order.replace("auto", "NCHW"), type.replace("auto", "FP32")
    typed = Attribute(dims, order, type, name="input", n_elems=math.prod(dims))
    return replace(typed, size=typed.n_elems * typed.itemsize)


def _photo_padding(attribute: Attribute) -> int:
    """As many pixels as the line's rows are padded by, in the photo's three bytes each."""
    if not attribute.w_stride:
        return _ROW_PADDING
    return 3 * min(max(attribute.w_stride - attribute.layout().shape.width, 0), MAX_ROW_PADDING // 3)


def _custom(text: str) -> tuple[dict[str, str] | None, list[Finding]]:
    try:
        fields = parse_custom_string(text)
    except InputError as error:
        return None, [Finding(str(error), "fault")]
    traps = {
        "A key of the custom string comes twice. The last value wins.": len(fields) <= text.count(";"),
        "A key of the custom string has spaces around it. They are kept, so a look-up will miss it.": any(
            key != key.strip() for key in fields
        ),
    }
    return fields, [Finding(trap, "warning") for trap, applies in traps.items() if applies]


def _about_tensor(result: LayoutResult, asked: Element | None) -> Iterator[Finding]:
    _, channels, height, width = result.shape
    if asked not in (None, result.element):
        nearest = as_text(result.element)
        yield Finding(f"That element is outside the tensor. The nearest is {nearest}.", "warning")
    if math.prod(result.shape) > _INT32_MAX:
        yield Finding("sherpa-onnx computes each index in 32 bits, which this tensor overflows.", "fault")
    if result.attribute.fmt == "NCHW" and width <= 4 and channels >= 32:
        text = f"This is {channels:,} channels of width {width}. If it is NHWC, set the order."
        yield Finding(text, "warning")
    if channels == 1 or height * width == 1:
        yield Finding(
            "With one channel or one pixel, both orders are the same bytes. A mix-up will not show."
        )
    else:
        yield Finding(
            f"The next channel of a pixel is {count(height * width, 'element')} away in NCHW, and 1 in NHWC. "
            "Converting moves the values; a reshape only renames them."
        )


def _about_photo(result: LayoutResult) -> Iterator[Finding]:
    if result.photo is None:
        return
    show, buffer = result.show, rgb_rows(result.photo.size, result.row_padding)
    if show in ("all", "misread"):
        yield Finding("Nine grey copies mean NCHW bytes read as NHWC. Striped ghosts mean NHWC read as NCHW.")
    if show in ("all", "stride") and buffer.row_padding:
        split_pixel = buffer.row_padding % 3
        colours = " Colours change from row to row, as that is not a whole pixel." if split_pixel else ""
        yield Finding(
            f"A slanted picture means a wrong row stride. Rows of {buffer.row_stride:,} bytes read as "
            f"{buffer.row_bytes:,} slip {number(buffer.row_padding / 3)} px each.{colours}"
        )
    yield from result.photo.findings


def _steps(result: LayoutResult) -> Iterator[Step]:
    for layout in result.layouts:
        yield Step(f"{layout.order} index", _formula(layout, result.element))
    declared = result.attribute.layout()
    yield Step(f"Byte offset in {declared.order}", _formula(declared, result.element))
    yield Step("As sherpa-onnx prints it", result.attribute.sherpa_line())
    yield Step("As Rockchip's demos print it", result.attribute.rockchip_line())


def _formula(layout: Layout, element: Element) -> str:
    offset = layout.offset(*element)
    filled = " + ".join(f"{layout.indices(offset)[axis]}×{stride}" for axis, stride in layout.strides.items())
    return f"{offset_formula(layout)} = {filled} = {offset}"
