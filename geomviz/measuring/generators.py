"""Holds the usual random generators at one seed for a call, so that every probe gets the same draw."""

import gc
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

_ONE_AT_A_TIME = RLock()  # the generators belong to the process, and the app has a thread for each user


class _Generator(NamedTuple):
    state: Callable[[], Any]
    restore: Callable[[Any], object]
    seed: Callable[[int], object]


class Generators:
    """Python's, numpy's, and those of torch and of Albumentations' transforms if these are loaded."""

    @contextmanager
    def held(self, seed: int) -> Iterator[Callable[[], bool]]:
        """Gives a way to ask whether anything was drawn. Afterwards each is as it was before."""
        with _ONE_AT_A_TIME:
            generators = [*_global(), *self._of_albumentations]
            before = [generator.state() for generator in generators]
            try:
                for generator in generators:
                    generator.seed(seed)
                seeded = [_comparable(generator.state()) for generator in generators]
                yield lambda: seeded != [_comparable(generator.state()) for generator in generators]
            finally:
                for generator, state in zip(generators, before, strict=True):
                    generator.restore(state)

    @cached_property
    def _of_albumentations(self) -> list[_Generator]:
        """A function may reach its transforms in any way, so all that exist are looked up, once."""
        library = sys.modules.get("albumentations")
        kinds = tuple(filter(None, (getattr(library, n, None) for n in ("BasicTransform", "BaseCompose"))))
        transforms = (
            [one for one in gc.get_objects() if kinds and issubclass(type(one), kinds)] if kinds else []
        )
        owned = {id(value): value for transform in transforms for value in vars(transform).values()}.values()
        return [
            *(_of_python(one) for one in owned if isinstance(one, random.Random)),
            *(_of_numpy(one.bit_generator) for one in owned if isinstance(one, np.random.Generator)),
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return Generators, ()


def _global() -> Iterator[_Generator]:
    yield _of_python(random)
    yield _Generator(np.random.get_state, np.random.set_state, np.random.seed)
    if torch := getattr(sys.modules.get("torch"), "default_generator", None):
        yield _Generator(torch.get_state, torch.set_state, torch.manual_seed)


def _of_python(generator: Any) -> _Generator:
    return _Generator(generator.getstate, generator.setstate, generator.seed)


def _of_numpy(bits: Any) -> _Generator:
    def restore(state: Any) -> None:
        bits.state = state

    return _Generator(lambda: bits.state, restore, lambda seed: restore(type(bits)(seed).state))


def _comparable(state: Any) -> Any:
    if isinstance(state, dict):
        return [_comparable(part) for part in state.values()]
    if isinstance(state, tuple) and len(state) < 8:
        return [_comparable(part) for part in state]
    return state.tolist() if hasattr(state, "tolist") else state
