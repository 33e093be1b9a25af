from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geomviz import InputError
from geomviz.core.settings import Settings, as_text, setting


@dataclass(frozen=True)
class Sample(Settings):
    levels: int = setting(3, "", low=1, high=64)
    scale: Literal["half"] | float = setting("half", "", low=0, high=4)
    padded: bool = setting(False, "")
    format: Literal["U8", "F32"] = setting("U8", "")
    size: int | tuple[int, int] | dict[str, int] | None = setting(None, "", low=1)
    note: str = setting("", "")


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("levels", " 12 ", 12),
        ("levels", np.int64(5), 5),
        ("levels", "1e1", 10),
        ("scale", ".7", 0.7),
        ("scale", "HALF", "half"),
        ("padded", "Yes", True),
        ("format", "f32", "F32"),
        ("size", "640x480", (640, 480)),
        ("size", "(3, 4)", (3, 4)),
        ("size", "{'height': 2}", {"height": 2}),
        ("size", "height=2, width=3", {"height": 2, "width": 3}),
        ("size", "none", None),
        ("note", "true", "true"),
    ],
)
def test_values_as_people_type_them(name, typed, value):
    assert getattr(Sample.of({name: typed}), name) == value


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"levels": 65}, "from 1 to 64"),
        ({"levels": "2.5"}, "a whole number"),
        ({"scale": float("nan")}, "from 0 to 4"),
        ({"size": {"height": 0}}, "from 1 to"),
        ({"size": "[" * 100_000}, "size is"),
        ({"format": "U9"}, "one of U8, F32"),
        ({"level": 2}, "Did you mean 'levels'"),
    ],
)
def test_refusals_name_the_remedy(values, message):
    with pytest.raises(InputError, match=message):
        Sample.of(values)


@given(st.sampled_from(list(Sample.declared().values())), st.text() | st.text("0123456789.,-ex[]{}: "))
def test_any_text_is_refused_or_survives_a_link(declared, text):
    try:
        value = declared.parse(text)
    except InputError:
        return
    assert declared.parse(as_text(value)) == value


def test_changed_leaves_out_defaults():
    assert Sample(levels="3", padded="on").changed() == {"padded": True}
