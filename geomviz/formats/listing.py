"""What is known of each of millions of files, in columns that share one packed list of their names."""

from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, Sequence, ValuesView
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar, overload

import numpy as np

from geomviz.core.arrays import Bools, Ints

V = TypeVar("V")


class Picked(Sequence[V]):
    """The items of a sequence at some places. None is copied."""

    def __init__(self, items: Sequence[V], places: Ints) -> None:
        self._items: Sequence[V] = items._items if isinstance(items, Picked) else items
        self._places: Ints = items._places[places] if isinstance(items, Picked) else places.astype(np.int32)

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, at: int) -> V: ...
    @overload
    def __getitem__(self, at: slice) -> tuple[V, ...]: ...
    def __getitem__(self, at: int | slice) -> V | tuple[V, ...]:
        if isinstance(at, slice):
            return tuple(Picked(self._items, self._places[at]))
        return self._items[self._places.item(at)]

    def __iter__(self) -> Iterator[V]:
        return map(self._items.__getitem__, self._places.data)


class Mapped(Sequence[V]):
    """What a function makes of each item, when it is asked for."""

    def __init__(self, make: Callable[[Any], V], items: Sequence[Any]) -> None:
        self._make, self._items = make, items

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, at: int) -> V: ...
    @overload
    def __getitem__(self, at: slice) -> tuple[V, ...]: ...
    def __getitem__(self, at: int | slice) -> V | tuple[V, ...]:
        if isinstance(at, slice):
            return tuple(map(self._make, self._items[at]))
        return self._make(self._items[at])

    def __iter__(self) -> Iterator[V]:
        return map(self._make, self._items)


class _Columns(Mapping[str, V]):
    """It goes through its items without looking any up."""

    @abstractmethod
    def each_value(self) -> Iterator[V]: ...

    def values(self) -> ValuesView[V]:
        return _Values(self)

    def items(self) -> ItemsView[str, V]:
        return _Items(self)


class _Values(ValuesView[V]):
    _mapping: _Columns[V]

    def __iter__(self) -> Iterator[V]:
        return self._mapping.each_value()

    def __contains__(self, value: object) -> bool:
        return any(one == value for one in self)


class _Items(ItemsView[str, V]):
    _mapping: _Columns[V]

    def __iter__(self) -> Iterator[tuple[str, V]]:
        return zip(self._mapping, self._mapping.each_value(), strict=True)


class Listing(_Columns[V]):
    """Sorted names, and a value for each. A name's place among them stands for it in other columns."""

    def __init__(self, names: Sequence[str] = (), column: Sequence[V] = ()) -> None:
        self.names, self.column = names, column

    @staticmethod
    def of(mapping: Mapping[str, V]) -> "Listing[V]":
        if isinstance(mapping, Listing):
            return mapping
        return Listing(*zip(*sorted(mapping.items(), key=itemgetter(0)), strict=True))

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def each_value(self) -> Iterator[V]:
        return iter(self.column)

    def __getitem__(self, name: str) -> V:
        at = bisect_left(self.names, name)
        if at == len(self.names) or self.names[at] != name:
            raise KeyError(name)
        return self.column[at]

    def where(self, wanted: Iterable[bool] | Bools) -> "Listing[V]":
        """Given, for each name, whether it stays."""
        marks = wanted if isinstance(wanted, np.ndarray) else np.fromiter(wanted, np.bool_, len(self))
        return self.at(np.flatnonzero(marks))

    def at(self, places: Ints) -> "Listing[V]":
        """The places must rise."""
        if len(places) == len(self):
            return self
        return Listing(Picked(self.names, places), Picked(self.column, places))


class Chained(_Columns[V]):
    """Mappings that share no name, one after another."""

    def __init__(self, *parts: Mapping[str, V]) -> None:
        self._parts = parts

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._parts)

    def each_value(self) -> Iterator[V]:
        return chain.from_iterable(part.values() for part in self._parts)

    def __getitem__(self, name: str) -> V:
        for part in self._parts:
            if name in part:
                return part[name]
        raise KeyError(name)
