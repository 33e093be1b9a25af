"""The size and orientation of an ordinary JPEG. Pillow takes several times as long to open one."""

import re
import struct
from typing import BinaryIO

_SEGMENT = struct.Struct(">HH")
_FRAME = struct.Struct(">BHHB")
_FRAMES = (0xFFC0, 0xFFC1, 0xFFC2)
_HUFFMAN, _SCAN, _QUANTISATION, _RESTARTS, _COMMENT = 0xFFC4, 0xFFDA, 0xFFDB, 0xFFDD, 0xFFFE
_APPLICATIONS, _METADATA = range(0xFFE0, 0xFFF0), 0xFFE1
_EXIF, _XMP = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0"
_IN_XMP = re.compile(rb'tiff:Orientation(?:="|>)([0-9])')
_BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_TYPE_BYTES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4), 1))
_ORIENTATION, _SHORT = 274, 3
_MOST_SEGMENTS = 64


class _Unusual(Exception):
    pass


def plain_jpeg_size(stream: BinaryIO) -> tuple[tuple[int, int], int] | None:
    """The stored size and the orientation, leaving the stream at the pixels. None if anything is unusual."""
    if stream.read(2) != b"\xff\xd8":
        return None
    size, exif, xmp = None, b"", b""
    for _ in range(_MOST_SEGMENTS):
        marker, length = _SEGMENT.unpack(stream.read(4).rjust(4, b"\0"))
        if length < 2 or len(body := stream.read(length - 2)) < length - 2:
            return None
        if marker == _SCAN:
            try:
                return size and (size, _orientation(exif, xmp))
            except (_Unusual, KeyError, struct.error):
                return None
        if marker in _FRAMES and len(body) > _FRAME.size and not size:
            bits, height, width, channels = _FRAME.unpack_from(body)
            if not (bits == 8 and width and height and channels in (1, 3) and len(body) == 6 + 3 * channels):
                return None
            size = width, height
        elif marker == _METADATA and body.startswith(_EXIF):
            exif += body[len(_EXIF) :]
        elif marker == _METADATA and body.startswith(_XMP):
            xmp = body
        elif not (
            marker in (_HUFFMAN, _RESTARTS, _COMMENT)
            or (marker == _QUANTISATION and len(body) % 65 == 0 and max(body[::65], default=0) < 16)
            or (marker in _APPLICATIONS and (len(body) >= 14 or (len(body) == 12 and body[:5] == b"Adobe")))
        ):
            return None
    return None


def _orientation(exif: bytes, xmp: bytes) -> int:
    """XMP counts only where EXIF has no such tag."""
    found = _in_exif(exif) if exif else None
    if found is None:
        found = int(match[1]) if (match := _IN_XMP.search(xmp)) else 1
    return found if 1 <= found <= 8 else 1


def _in_exif(exif: bytes) -> int | None:
    """Every tag of the first directory must be sound, since Pillow stops at one that is not."""
    order, found = _BYTE_ORDERS[exif[:4]], None
    (start,) = struct.unpack_from(f"{order}L", exif, 4)
    (total,) = struct.unpack_from(f"{order}H", exif, start)
    if (end := start + 2 + 12 * total) > len(exif):
        raise _Unusual
    for tag, kind, count, value in struct.iter_unpack(f"{order}HHLL", exif[start + 2 : end]):
        if tag == _ORIENTATION:
            if (kind, count) != (_SHORT, 1):
                raise _Unusual
            found = value & 0xFFFF if order == "<" else value >> 16
        elif (length := count * _TYPE_BYTES[kind]) > 4 and value + length > len(exif):
            raise _Unusual
    return found
