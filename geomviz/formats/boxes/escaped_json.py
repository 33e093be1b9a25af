"""A large JSON file in another encoding than UTF-8, seen as the same JSON in ASCII."""

import codecs
import json
import re
from bisect import bisect
from itertools import takewhile

from geomviz.formats.boxes.on_disk import OnDisk, tell_read

PIECE = 2**16
_ASTRAL = re.compile(r"[\U00010000-\U0010ffff]+")
_FALSE_ESCAPE = re.compile(r"\\[^\0-\x7f]")


class EscapedJson(OnDisk):
    """It notes where each piece starts, and the decoder's state there, so a part is decoded by itself."""

    def __init__(self, source: OnDisk, codec: str) -> None:
        object.__setattr__(self, "name", source.name)
        self.path, self._source, self._codec = source.path, source, codec
        self.size, self._starts, self._states = 0, list[int](), list[tuple[bytes, int]]()
        self.has_false_escape = False
        """A lone backslash before a character outside ASCII. That is not JSON, but would be once escaped."""
        decoder, unpaired = codecs.getincrementaldecoder(codec)(), ""
        for number, done in enumerate(range(0, source.size, PIECE)):
            tell_read(source, done)
            self._starts.append(self.size)
            self._states.append(decoder.getstate())
            self.size += len(_escaped(text := self._piece(number, decoder)))
            unpaired = (unpaired[-1:] + text).replace("\\\\", " ")
            self.has_false_escape |= bool(_FALSE_ESCAPE.search(unpaired))

    def part(self, start: int, end: int) -> bytes:
        first, decoder = bisect(self._starts, start) - 1, codecs.getincrementaldecoder(self._codec)()
        decoder.setstate(self._states[first])
        numbers = takewhile(lambda number: self._starts[number] < end, range(first, len(self._starts)))
        text = b"".join(_escaped(self._piece(number, decoder)) for number in numbers)
        origin = self._starts[first]
        return text[start - origin : max(end - origin, 0)]

    def _piece(self, number: int, decoder: codecs.IncrementalDecoder) -> str:
        return decoder.decode(self._source.part(number * PIECE, (number + 1) * PIECE))


def _escaped(text: str) -> bytes:
    """A file's text has no NUL, which therefore stands in for its own backslashes meanwhile."""
    if text.isascii():
        return text.encode()
    text = _ASTRAL.sub(lambda run: json.dumps(run[0])[1:-1], text.replace("\\", "\0"))
    return text.encode("ascii", "backslashreplace").replace(b"\\x", b"\\u00").replace(b"\0", b"\\")
