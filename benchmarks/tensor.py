"""The exact tensor of a decoded 12 MP photo, against both of transformers' backends."""

import statistics
from functools import partial

import numpy as np

import geomviz as gv
from benchmarks.row import Row, median_seconds
from geomviz.pixels import examples

PEERS = {
    "qwen2.5-vl": ("Qwen2VL", {"min_pixels": 3136, "max_pixels": 12845056}),
    "llava-next": ("LlavaNext", {"size": 336, "crop_size": 336}),
    "clip": ("CLIP", {"size": 336, "crop_size": 336}),
    "detr": ("Detr", {}),
}


def tensor() -> Row:
    import transformers

    image = examples.photo("example:coffee").image().resize((4000, 3000))
    against_pillow, against_torchvision, times = [], [], []
    for name, (stem, settings) in PEERS.items():
        ours = partial(gv.load_recipe(name).tensor, image)
        pillow = partial(
            getattr(transformers, f"{stem}ImageProcessorPil")(**settings), image, return_tensors="np"
        )
        torch = partial(
            getattr(transformers, f"{stem}ImageProcessor")(**settings), image, return_tensors="pt"
        )
        if not np.array_equal(ours(), pillow()["pixel_values"]):
            raise AssertionError(f"The tensors of {name} differ.")
        our_time, pillow_time, torch_time = median_seconds(ours, pillow, torch)
        against_pillow.append(pillow_time / our_time)
        against_torchvision.append(torch_time / our_time)
        times.append(f"{name} {our_time * 1e3:.0f} ms against {pillow_time * 1e3:.0f}")
    detail = (
        f"{', '.join(times)}; {statistics.geometric_mean(against_torchvision):.1f}x the torchvision backend"
    )
    return Row("tensor", statistics.geometric_mean(against_pillow), 3, None, detail)
