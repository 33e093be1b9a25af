import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from geomviz.geometry.convolution import Slide

slides = st.builds(Slide, st.integers(1, 40), st.integers(1, 7), st.integers(1, 6), st.integers(1, 3))


@pytest.mark.parametrize(
    ("rule", "expected"), [("same", (2, 3, 112)), ("symmetric", (3, 3, 112)), ("valid", (0, 0, 109))]
)
def test_the_first_layer_of_resnet(rule, expected):
    slide = Slide(224, kernel=7, stride=2).padded(rule)
    assert (slide.before, slide.after, slide.outputs) == expected


@given(slides)
def test_same_is_the_least_padding_that_gives_length_over_stride(slide):
    same = slide.padded("same")
    assert same.outputs == math.ceil(slide.length / slide.stride)
    assert same.after - same.before in (0, 1)
    assert same.after == 0 or same.spare == 0


@given(slides, st.sampled_from(["same", "valid", "symmetric"]))
def test_taps_are_those_of_numpys_sliding_window(slide, rule):
    slide = slide.padded(rule)
    indices = np.arange(-slide.before, slide.length + slide.after)
    if len(indices) < slide.span:
        assert slide.outputs == 0
        return
    windows = sliding_window_view(indices, slide.span)[:: slide.stride, :: slide.dilation]
    assert slide.taps(np.arange(slide.outputs)).tolist() == windows.tolist()
    assert slide.touched().tolist() == np.isin(np.arange(slide.length), windows).tolist()
