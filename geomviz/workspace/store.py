"""Histories by their tab's secret key, for a tab that comes back after its connection has gone."""

import time
from collections.abc import Callable
from threading import Lock

from geomviz.workspace.history import History

MOST_SECONDS = 24 * 3600
MOST_BYTES = 2 * 2**30
MOST_TABS = 200


class Store:
    """Past a bound, the history that was used longest ago goes first."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock, self._lock = clock, Lock()
        self._kept: dict[str, tuple[float, History]] = {}

    def put(self, key: str, history: History) -> None:
        with self._lock:
            self._kept.pop(key, None)
            self._kept[key] = self._clock(), history
            self._trim()

    def get(self, key: str) -> History | None:
        with self._lock:
            self._trim()
            return self._kept[key][1] if key in self._kept else None

    def _trim(self) -> None:
        oldest, seen, total = self._clock() - MOST_SECONDS, set[int](), 0
        for newer, (key, (used, history)) in enumerate(reversed(list(self._kept.items()))):
            size = sum(history.sizes[part] for part in history.sizes.keys() - seen)
            if newer >= MOST_TABS or used < oldest or total + size > MOST_BYTES:
                del self._kept[key]
            else:
                total += size
                seen.update(history.sizes)
