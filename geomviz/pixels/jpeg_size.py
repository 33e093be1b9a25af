"""The size of a JPEG that has nothing else to tell. Pillow takes ten times as long to open one."""

import struct
from typing import BinaryIO

_SEGMENT = struct.Struct(">HH")
_FRAME = struct.Struct(">BHHB")
_FRAMES = (0xFFC0, 0xFFC1, 0xFFC2)
_HUFFMAN, _SCAN, _QUANTISATION, _RESTARTS, _JFIF, _COMMENT = 0xFFC4, 0xFFDA, 0xFFDB, 0xFFDD, 0xFFE0, 0xFFFE
_PROFILE = 0xFFE2
_MOST_SEGMENTS = 64


def plain_jpeg_size(stream: BinaryIO) -> tuple[int, int] | None:
    """It leaves the stream at the pixels. None for any file with EXIF, XMP, or anything unusual or amiss."""
    if stream.read(2) != b"\xff\xd8":
        return None
    size = None
    for _ in range(_MOST_SEGMENTS):
        marker, length = _SEGMENT.unpack(stream.read(4).rjust(4, b"\0"))
        if length < 2 or len(body := stream.read(length - 2)) < length - 2:
            return None
        if marker == _SCAN:
            return size
        if marker in _FRAMES and len(body) > _FRAME.size and not size:
            bits, height, width, channels = _FRAME.unpack_from(body)
            if not (bits == 8 and width and height and channels in (1, 3) and len(body) == 6 + 3 * channels):
                return None
            size = width, height
        elif not (
            marker in (_HUFFMAN, _RESTARTS, _COMMENT)
            or (marker == _QUANTISATION and len(body) % 65 == 0 and max(body[::65], default=0) < 16)
            or (marker == _JFIF and len(body) >= 14)
            or (marker == _PROFILE and len(body) > 14 and body.startswith(b"ICC_PROFILE\0"))
        ):
            return None
    return None
