"""Token counts of a million sizes for Qwen2.5-VL, against transformers' counting helper."""

import numpy as np

import geomviz as gv
from benchmarks.row import Row, median_seconds


def tokens() -> Row:
    from transformers import Qwen2VLImageProcessorPil

    sizes = np.random.default_rng(0).integers(32, 5000, (1_000_000, 2))
    pairs, recipe = sizes.tolist(), gv.load_recipe("qwen2.5-vl")
    count_patches = Qwen2VLImageProcessorPil(min_pixels=3136, max_pixels=12845056).get_number_of_image_patches
    answers = {}

    def ours() -> None:
        answers["ours"] = recipe.plan(sizes).tokens

    def theirs() -> None:
        answers["theirs"] = [count_patches(height, width, {}) // 4 for width, height in pairs]

    our_time, their_time = median_seconds(ours, theirs, repeats=3)
    np.testing.assert_array_equal(answers["ours"], answers["theirs"])
    return Row(
        "tokens", their_time / our_time, 50, 150, f"{our_time * 1e3:.0f} ms against {their_time:.1f} s"
    )
