"""Millions of short texts, such as a data set's file names, in a fifth of the memory of so many strings."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, count, filterfalse, islice
from operator import eq
from typing import overload

import numpy as np

BLOCK = 2**10
_RECENT = 2**15


class Texts(Sequence[str]):
    """They are joined, a block at a time. It equals a tuple of the same texts."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._blocks: list[tuple[str, array[int]]] = []
        """Each one's texts, and where they start and end."""
        self._last: list[str] = []
        self.extend(texts)

    def append(self, text: str) -> None:
        if len(self._last) == BLOCK:
            self._blocks.append(
                ("".join(self._last), array("I", accumulate(map(len, self._last), initial=0)))
            )
            self._last = []
        self._last.append(text)

    def extend(self, texts: Iterable[str]) -> None:
        for text in (following := iter(texts)):
            self.append(text)
            self._last += islice(following, BLOCK - len(self._last))

    def pop(self) -> str:
        if not self._last:
            self._last = list(_apart(self._blocks.pop()))
        return self._last.pop()

    def __len__(self) -> int:
        return BLOCK * len(self._blocks) + len(self._last)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> tuple[str, ...]: ...
    def __getitem__(self, at: int | slice) -> str | tuple[str, ...]:
        if isinstance(at, slice):
            return tuple(map(self.__getitem__, range(len(self))[at]))
        block, place = divmod(at if at >= 0 else range(len(self))[at], BLOCK)
        if block == len(self._blocks):
            return self._last[place]
        joined, bounds = self._blocks[block]
        return joined[bounds[place] : bounds[place + 1]]

    def __iter__(self) -> Iterator[str]:
        return chain(chain.from_iterable(map(_apart, self._blocks)), self._last)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Texts | tuple) and len(self) == len(other) and all(map(eq, self, other))

    def __repr__(self) -> str:
        return f"<{len(self):,} texts from {self[:3]}>"


def _apart(block: tuple[str, "array[int]"]) -> Iterator[str]:
    joined, bounds = block
    return map(joined.__getitem__, map(slice, bounds, bounds[1:]))


def held(texts: Iterable[str]) -> Sequence[str]:
    """As a tuple if they are few."""
    found = texts if isinstance(texts, Texts) else Texts(texts)
    return found if len(found) > BLOCK else tuple(found)


class Numbering:
    """Gives each different text a number, in the order that they come.

    Only the latest are in a dictionary. The others are found by hashes, which hold in one process alone.
    """

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.texts = Texts()
        self._recent: dict[str, int] = {}
        self._hashes, self._numbers = np.empty(0, np.int64).data, np.empty(0, np.uint32).data
        for text in texts:
            self.add(text)

    def __len__(self) -> int:
        return len(self.texts)

    def __reduce__(self) -> tuple[type, tuple[Texts]]:
        return Numbering, (self.texts,)

    def find(self, text: str) -> int | None:
        if (number := self._recent.get(text)) is not None or not self._hashes:
            return number
        at = bisect_left(self._hashes, code := hash(text))
        while at < len(self._hashes) and self._hashes[at] == code:
            if self.texts[number := self._numbers[at]] == text:
                return number
            at += 1
        return None

    def add(self, text: str) -> int:
        """Its number, whether it is new or not."""
        if (number := self.find(text)) is None:
            self._make_room()
            self._recent[text] = number = len(self.texts)
            self.texts.append(text)
        return number

    def add_all(self, texts: Sequence[str]) -> list[int]:
        """As `add` for each, and quicker."""
        self._make_room()
        recent, distinct = self._recent, dict.fromkeys(texts)
        new, earlier = list(filterfalse(recent.__contains__, distinct)), dict[str, int]()
        if self._hashes:
            codes, hashes = np.fromiter(map(hash, new), np.int64, len(new)), np.asarray(self._hashes)
            suspects = np.flatnonzero(hashes.take(hashes.searchsorted(codes), mode="clip") == codes).tolist()
            earlier = {new[at]: number for at in suspects if (number := self.find(new[at])) is not None}
            new = list(filterfalse(earlier.__contains__, new))
        recent.update(zip(new, count(len(self.texts))))
        self.texts.extend(new)
        if earlier:
            return [earlier[text] if text in earlier else recent[text] for text in texts]
        return list(map(recent.__getitem__, texts))

    def pop(self) -> str:
        """Forget the newest."""
        if self._recent:
            self._recent.popitem()
        else:
            kept = np.asarray(self._numbers) < len(self) - 1
            self._hashes, self._numbers = (
                np.asarray(one)[kept].data for one in (self._hashes, self._numbers)
            )
        return self.texts.pop()

    def _make_room(self) -> None:
        if (total := len(self._recent)) < _RECENT:
            return
        codes = np.fromiter(map(hash, self._recent), np.int64, total)
        order = np.argsort(codes)
        places = np.searchsorted(self._hashes, codes[order])
        self._hashes = np.insert(self._hashes, places, codes[order]).data
        self._numbers = np.insert(self._numbers, places, len(self) - total + order).data
        self._recent = {}
