"""RKNN tensor attribute lines, as sherpa-onnx and Rockchip's demos print them, and custom strings."""

import math
import re
from dataclasses import dataclass, replace

from geomviz.core.errors import InputError, quoted
from geomviz.geometry.layout import Layout, Order, likely_order

FORMATS = ("NCHW", "NHWC", "NC1HWC2", "UNDEFINED")
"""In the order of `rknn_tensor_format`."""
TYPES = {
    "FP32": ("float32", 32),
    "FP16": ("float16", 16),
    "INT8": ("int8", 8),
    "UINT8": ("uint8", 8),
    "INT16": ("int16", 16),
    "UINT16": ("uint16", 16),
    "INT32": ("int32", 32),
    "UINT32": ("uint32", 32),
    "INT64": ("int64", 64),
    "BOOL": ("bool", 8),
    "INT4": ("int4", 4),
    "BF16": ("bfloat16", 16),
}
"""The usual name and the bits of each, in the order of `rknn_tensor_type`."""
QUANTISATIONS = ("NONE", "DFP", "AFFINE")
"""In the order of `rknn_tensor_qnt_type`."""
UNKNOWN = "UNKNOW"
"""Upstream's spelling."""
MAX_DIMS = 16
MAX_CUSTOM_BYTES = 1023

_BLOCKS = (4, 8, 16, 32, 64)
_MAX_LINE = 100_000
_DIMS = re.compile(r"\b(?:dims|shape)\s*[=:]\s*[\[(]([^\[\]()]*)[\])]", re.IGNORECASE)
_NAME = re.compile(r"\bname\s*[=:] ?(.{0,255}?),\s*(?:n_dims|dims|shape)\s*[=:]", re.IGNORECASE)
_FIELD = re.compile(r"\b(\w+)\s*[=:]\s*([-+.\w]+)")
_EXAMPLE = "dims=[1, 640, 640, 3], fmt=NHWC, type=INT8, zp=-128, scale=0.003922"


@dataclass(frozen=True)
class Attribute:
    """The printed fields of an `rknn_tensor_attr`. A count that a line leaves out is 0."""

    dims: tuple[int, ...]
    fmt: str = "UNDEFINED"
    type: str = UNKNOWN
    index: int = 0
    name: str = ""
    n_elems: int = 0
    size: int = 0
    pass_through: bool = False
    w_stride: int = 0
    """Pixels in a row, padding included."""
    zp: int = 0
    scale: float = 1.0
    """A tensor that is not quantised may print 0."""
    qnt_type: str = ""
    fl: int | None = None
    """The fractional length, of dynamic fixed point."""
    size_with_stride: int = 0
    n_dims: int = 0

    @property
    def dtype(self) -> str | None:
        return TYPES[self.type][0] if self.type in TYPES else None

    @property
    def itemsize(self) -> int:
        return max(1, TYPES[self.type][1] // 8) if self.type in TYPES else 1

    def layout(self) -> Layout:
        """The memory that the line describes."""
        orders: dict[str, Order] = {"NCHW": "NCHW", "NHWC": "NHWC", "NC1HWC2": "NC1HWC2"}
        order = orders.get(self.fmt) or likely_order(self.dims)
        if order == "NC1HWC2" and len(self.dims) == 4:
            # Most demos print four dims whatever n_dims is. The size in bytes still tells C2.
            block = max(1, self.size // self.itemsize // max(1, math.prod(self.dims)))
            return replace(self, dims=(*self.dims, block)).layout()
        layout = Layout.of_dims(order, self.dims, self.itemsize)
        return replace(layout, row_padding=max(0, self.w_stride - layout.shape.width) * layout.strides["w"])

    def native_layouts(self) -> list[Layout]:
        """The layouts that take exactly `size_with_stride` bytes, if the declared one takes fewer."""
        declared = self.layout()
        if self.size_with_stride <= declared.nbytes:
            return []
        (_, _, _, width), packed = declared.shape, replace(declared, row_padding=0)
        blocks = () if declared.order == "NC1HWC2" else _BLOCKS
        in_blocks = [replace(packed, order="NC1HWC2", block=block) for block in blocks]
        strides = [self.w_stride] if self.w_stride else [width + -width % n for n in (1, *_BLOCKS)]
        layouts = (
            replace(layout, row_padding=max(stride - width, 0) * layout.strides["w"])
            for stride in dict.fromkeys(strides)
            for layout in (*in_blocks, packed)
        )
        fitting = [layout for layout in layouts if layout.nbytes == self.size_with_stride]
        # A block is usually 16 bytes.
        return sorted(fitting, key=lambda one: (one.row_padding > 0, abs(one.block * self.itemsize - 16)))

    def sherpa_line(self) -> str:
        return (
            f"{{{self.index}, name: {self.name}, shape: ({','.join(map(str, self.dims))}), "
            f"n_elems: {self.n_elems}, size: {self.size}, fmt: {self.fmt}, type: {self.type}, "
            f"pass_through: {str(self.pass_through).lower()}}}"
        )

    def rockchip_line(self) -> str:
        stride = f"w_stride = {self.w_stride}, " if self.w_stride else ""
        stride += f"size_with_stride={self.size_with_stride}, " if self.size_with_stride else ""
        quantisation = self.qnt_type or ("NONE" if (self.zp, self.scale or 1) == (0, 1) else "AFFINE")
        fl = "" if self.fl is None else f"fl={self.fl}, "
        scale = f"{self.scale:f}" if round(self.scale, 6) == self.scale else repr(self.scale)
        return (
            f"index={self.index}, name={self.name}, n_dims={self.n_dims or len(self.dims)}, "
            f"dims={list(self.dims)}, n_elems={self.n_elems}, size={self.size}, {stride}fmt={self.fmt}, "
            f"type={self.type}, qnt_type={quantisation}, {fl}zp={self.zp}, scale={scale}"
        )


def read_attribute(text: str) -> Attribute:
    """The first tensor that a pasted line or log describes, in either form. Only its dims are required."""
    text = text[:_MAX_LINE]
    tensors = list(_DIMS.finditer(text))
    if not tensors:
        raise InputError(f"The attribute line {quoted(text)} has no dims. Paste one like: {_EXAMPLE}")
    dims = tensors[0]
    before = text[text.rfind("\n", 0, dims.start()) + 1 : dims.end()]
    after = text[dims.end() : tensors[1].start() if tensors[1:] else None]
    name = _NAME.search(before)
    pairs = _FIELD.findall((before[: name.start()] + before[name.end(1) :] if name else before) + after)
    fields = {key.lower(): value.upper() for key, value in reversed(pairs)}
    if index := re.search(r"\{(\d+),", before):
        fields["index"] = index[1]
    sizes = [_whole("dims", size) for size in dims[1].replace(",", " ").split()]
    if len(sizes) > MAX_DIMS or min(sizes, default=0) < 0:
        raise InputError(
            f"The attribute line has dims {quoted(sizes)}. Give up to {MAX_DIMS}, none negative."
        )
    while sizes and not sizes[-1]:
        sizes.pop()  # A fixed format prints the unused dims as 0.
    counted = ("index", "n_elems", "size", "w_stride", "zp", "size_with_stride", "n_dims")
    counts = {key: _whole(key, fields.get(key, "0")) for key in counted}
    return Attribute(
        tuple(sizes),
        _named("fmt", fields.get("fmt", "UNDEFINED"), FORMATS),
        _named("type", fields.get("type", UNKNOWN), tuple(TYPES)),
        name=name[1] if name else "",
        pass_through=fields.get("pass_through", "0") not in ("0", "FALSE"),
        scale=_scale(fields.get("scale", "1")),
        qnt_type=_quantisation(fields.get("qnt_type", "")),
        fl=_whole("fl", fields["fl"]) if "fl" in fields else None,
        **counts,
    )


def parse_custom_string(text: str) -> dict[str, str]:
    """The fields of `k=v;k=v` as sherpa-onnx reads them: nothing is trimmed and the last duplicate wins."""
    if len(text.encode(errors="replace")) > MAX_CUSTOM_BYTES:
        raise InputError(
            f"The custom string is longer than the {MAX_CUSTOM_BYTES:,} bytes RKNN holds. Shorten it."
        )
    fields = {}
    for position, field in enumerate(text.split(";"), 1):
        if field.count("=") != 1:
            remedy = "Give it exactly one '='." if field else "Remove the spare ';', or fill the field."
            raise InputError(
                f"Field {position} of the custom string, '{field}', makes sherpa-onnx exit "
                f"with status 255. {remedy}"
            )
        key, value = field.split("=")
        fields[key] = value
    return fields


def _whole(key: str, text: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,10}", text):
        raise InputError(f"The attribute line has {quoted(text)} in {key}. It must be a 32-bit whole number.")
    return int(text)


def _scale(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,10}\.?[0-9]*(E[-+]?[0-2]?[0-9])?", text):
        raise InputError(f"The attribute line has scale {quoted(text)}. It must be a number like 0.003922.")
    return float(text)


def _quantisation(text: str) -> str:
    """Nothing depends on it, so a name that is not known is kept."""
    name = text.removeprefix("RKNN_TENSOR_QNT_").removesuffix("_ASYMMETRIC")
    return _named("qnt_type", name, QUANTISATIONS) if name.isdecimal() else name


def _named(key: str, text: str, names: tuple[str, ...]) -> str:
    """An enum's name, from the name, the constant or the code."""
    name = text.removeprefix("RKNN_TENSOR_").replace("BFLOAT", "BF").replace("FLOAT", "FP")
    if re.fullmatch(r"-?[0-9]{1,10}", name):
        return dict(enumerate(names)).get(int(name), UNKNOWN)
    if name not in (*names, UNKNOWN):
        raise InputError(f"The attribute line has {key} {quoted(text)}. Choose from: {', '.join(names)}.")
    return name
