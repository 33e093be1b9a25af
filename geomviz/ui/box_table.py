"""The workspace's boxes as a table that can be edited."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from geomviz.core.limits import MAX_COORDINATE
from geomviz.geometry.boxes import Boxes
from geomviz.ui.session import current

_CORNERS = ("x1", "y1", "x2", "y2")
_MOST_ROWS = 100_000


@dataclass
class _Editing:
    """Streamlit reports every edit since `base`, so the table starts afresh when the boxes change."""

    base: Boxes | None = None
    result: Boxes | None = None
    version: int = 0

    @property
    def key(self) -> str:
        return f"box-table-{self.version}"


def box_table() -> None:
    import pandas as pd

    session = current()
    editing = session.kept("box table", _Editing)
    if len(session.boxes) > _MOST_ROWS:
        st.caption(f"The table holds up to {_MOST_ROWS:,} boxes. Edit these in their file.")
        return
    if editing.base is None or editing.result is not session.boxes or editing.key not in st.session_state:
        editing.base = editing.result = session.boxes
        editing.version += 1
    base = editing.base

    def store() -> None:
        editing.result = edited(base, st.session_state[editing.key])
        session.set_boxes(editing.result)

    def number(**options: Any) -> Any:
        return st.column_config.NumberColumn(
            min_value=-MAX_COORDINATE, max_value=MAX_COORDINATE, format="%.6g", width=70, **options
        )

    st.data_editor(
        pd.DataFrame(_columns(base)).astype({"label": "string"}),
        key=editing.key,
        on_change=store,
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        column_config={**{name: number(required=True) for name in _CORNERS}, "score": number()},
    )


def edited(base: Boxes, changes: dict[str, Any]) -> Boxes:
    """The boxes after a data editor's changes. A corner that was emptied keeps its value."""
    columns = _columns(base)
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    for row, cells in changes["edited_rows"].items():
        rows[int(row)] |= {
            name: value for name, value in cells.items() if value is not None or name not in _CORNERS
        }
    deleted = set(changes["deleted_rows"])
    kept = [number for number in range(len(rows)) if number not in deleted]
    rows = [rows[number] for number in kept]
    rows += [row for row in changes["added_rows"] if all(row.get(name) is not None for name in _CORNERS)]
    xyxy = np.array([[row[name] for name in _CORNERS] for row in rows], dtype=np.float64)
    now = Boxes.of(
        xyxy.clip(-MAX_COORDINATE, MAX_COORDINATE),
        [row.get("label") or "" for row in rows],
        np.array([row.get("score") for row in rows], dtype=np.float64),
    )
    return base.edited(kept + [-1] * (len(rows) - len(kept)), now)


def _columns(boxes: Boxes) -> dict[str, Any]:
    return {"label": boxes.labels, **dict(zip(_CORNERS, boxes.xyxy.T, strict=True)), "score": boxes.scores}
