"""What a benchmark returns, and how it times things."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    name: str
    ratio: float
    """The peer's time over ours."""
    must: float
    aim: float | None
    detail: str
    """The times behind the ratio."""


def median_seconds(*works: Callable[[], object], repeats: int = 7) -> list[float]:
    """The median time of each work after a warm-up. They take turns, so that noise hits all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(repeats + 1):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]
