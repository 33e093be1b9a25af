"""Where a JSON list or object can be cut between items, found with no Python object for each.

Little is checked here. If the text is not JSON, what lies between two cuts fails to decode.
"""

import re

import msgspec
import numpy as np

from geomviz.core.arrays import Bools

_TRAILING = re.compile(r"trailing characters \(byte (\d+)\)")


def late_cut(text: bytes) -> int | None:
    """In text that starts with an item or a member: the closing bracket, or else one of the last commas.

    None if the first item may go on past the text's end.
    """
    if b"\\" in text:
        text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    codes = np.frombuffer(text, np.uint8)
    quoted, curly = _in_strings(codes == ord('"')), codes | 32  # That turns square brackets into braces.
    brackets = np.flatnonzero((curly == ord("{")) | (curly == ord("}")))
    brackets = brackets[~quoted[brackets]]
    opens = curly[brackets] == ord("{")
    depths = np.cumsum(2 * opens - 1)
    if len(closings := brackets[depths < 0]):
        return int(closings[0])
    openings = brackets[opens & (depths == 1)]
    comma = text.rfind(b",", 0, openings[-1] if len(openings) else None)
    while comma >= 0 and quoted[comma]:
        comma = text.rfind(b",", 0, text.rindex(b'"', 0, comma))
    return comma if comma >= 0 else None


def _in_strings(quotes: Bools) -> Bools:
    """As `np.logical_xor.accumulate`, but 64 at a time."""
    bits = np.packbits(quotes, bitorder="little").tobytes()
    words = np.frombuffer(bits + bytes(-len(bits) % 8), "<i8").copy()
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    words[1:] ^= np.bitwise_xor.accumulate(words[:-1] >> 63)
    return np.unpackbits(words.view(np.uint8), bitorder="little").view(np.bool_)


def mark_after(text: memoryview, start: int) -> int:
    """The place of what follows the value at `start`, however long that is."""
    try:
        msgspec.json.decode(text[start:], type=msgspec.Raw)
    except msgspec.DecodeError as error:
        if trailing := _TRAILING.search(str(error)):
            return start + int(trailing[1]) - 1
        raise
    raise msgspec.DecodeError("Input data was truncated")
