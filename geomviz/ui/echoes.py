"""Tells a user's change of a widget from the echo of a value that the server has just replaced.

With each action the browser sends what all its widgets show. A second click on Undo that comes before
the first is drawn thus brings the undone value, which Streamlit reports as a change. A hidden field
travels with the others, and says how many replacements the browser had drawn.
"""

from time import monotonic

import streamlit as st

from geomviz.ui.session import current

_FIELD = "replacements"
_LONGEST = 2
"""Seconds. A slow run draws its widgets long before the hidden field."""


class Echoes:
    def __init__(self) -> None:
        self._count = 0
        self._undrawn: list[tuple[str, object, float]] = []

    def expect(self, key: str, old: object) -> None:
        self._undrawn = [*self._expected(), (key, old, monotonic() + _LONGEST)]
        self._count += 1

    def includes(self, key: str, value: object) -> bool:
        return any(entry[:2] == (key, value) for entry in self._expected())

    def draw(self) -> None:
        """After all other widgets."""
        self._undrawn = self._expected()
        if st.session_state.get(_FIELD) != str(self._count):
            st.session_state[_FIELD] = str(self._count)
        st.text_input(_FIELD, key=_FIELD)

    def _expected(self) -> list[tuple[str, object, float]]:
        is_behind = st.session_state.get(_FIELD) != str(self._count)
        return [entry for entry in self._undrawn if is_behind and monotonic() < entry[2]]


def echoes() -> Echoes:
    return current().kept("echoes", Echoes)
