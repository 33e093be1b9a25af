"""Edits of a config: one for each key that a class takes, whether or not geomviz thinks that it matters."""

from collections.abc import Iterator, Mapping
from typing import Any

Config = dict[str, Any]

_SIZES: list[Any] = [
    {"height": 196, "width": 308},
    {"height": 252, "width": 252},
    {"shortest_edge": 250},
    {"shortest_edge": 200, "longest_edge": 300},
    {"longest_edge": 300},
    {"max_height": 20, "max_width": 20},
    {"max_height": 200, "max_width": 312},
    210,
    [196, 308],
]
_AREAS = [{"shortest_edge": 20000, "longest_edge": 90000}, {"min_pixels": 20000, "max_pixels": 90000}]
_BY_KEY: Mapping[str, list[Any]] = {
    "resample": [0, 1, 2, 3],
    "image_mean": [[0.1, 0.4, 0.7]],
    "image_std": [[0.2, 0.3, 0.9]],
    "rescale_factor": [0.01],
    "min_pixels": [300000],
    "max_pixels": [100000],
    "size_divisor": [14],
    "ensure_multiple_of": [14],
    "limit_type": ["min", "resize_long"],
    "max_side_limit": [300],
    "limit_side_len": [200],
    "max_image_width": [70],
    "downsample_mode": ["4x", "16x"],
    "small_image_upsize": ["never"],
    "max_soft_tokens": [70],
    "background_color": [[10, 20, 30]],
    "overlap_margins": [[2, 3]],
    "pooling_size": [[3, 2]],
    "pad_mode": ["reflect"],
    "constant_values": [1],
    "dense_max_patches": [4],
    "data_format": ["channels_last"],
}
_IN_PAIRS: list[Config] = [
    {"do_center_crop": True, "crop_size": {"height": 151, "width": 301}},
    {"do_pad": True, "pad_size": {"height": 1250, "width": 1340}},
    {"size": 210, "default_to_square": True},
    {"size": 210, "default_to_square": False},
]
_WHERE_TAKEN: list[Config] = [
    {"do_pad": True, "size_divisor": 100},
    {"keep_aspect_ratio": True, "ensure_multiple_of": 14, "do_resize": True},
    {"split_image": True, "max_image_size": 490},
    {"max_image_size": 490, "min_image_size": 400},
    {"crop_to_patches": True, "min_patches": 3, "max_patches": 5},
    {"do_image_splitting": True, "size": {"shortest_edge": 200, "longest_edge": 300}},
    {"do_image_splitting": True, "size": {"height": 196, "width": 308}},
    {"tile_size": 256, "max_image_tokens": 100, "use_thumbnail": False},
    {"tile_size": 256, "max_image_tokens": 100},
    {"max_patches": 300, "merge_size": 3},
    {"limit_type": "min", "max_side_limit": 1000},
    {"resize_short": None, "size": {"height": 196, "width": 308}},
    {"rescale_offset": True, "do_normalize": False},
]


def changes(saved: Config, keys: set[str]) -> Iterator[Config]:
    """`keys` are those that the class's constructor takes."""
    sides = saved.get("size")
    is_area = isinstance(sides, dict) and max(filter(None, sides.values())) > 10_000
    yield from ({"size": size} for size in (_AREAS if is_area else _SIZES))
    yield from _IN_PAIRS
    yield from (change for change in _WHERE_TAKEN if change.keys() <= keys | saved.keys())
    if "max_size" in keys or "Former" in saved["image_processor_type"]:
        yield {"size": 200, "max_size": 250}
    for key in sorted(keys | saved.keys()):
        yield from ({key: other} for other in _others(key, saved.get(key)) if other != saved.get(key))


def _others(key: str, value: Any) -> list[Any]:
    if key in _BY_KEY:
        return _BY_KEY[key]
    if isinstance(value, bool) or key.startswith("do_"):
        return [not value]
    if isinstance(value, int):
        return [value // 2 if value > 7 else value + 1]
    return [value * 0.8] if isinstance(value, float) else []
