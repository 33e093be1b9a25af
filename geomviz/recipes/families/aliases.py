"""Classes of transformers that do what one of our families does, with other defaults."""

from collections.abc import Mapping
from typing import Any

from geomviz.geometry.rules.draft import length
from geomviz.recipes.families.common import CLIP_VALUES, CROP_HELP, EDGE_HELP, square

_SHORT_SIDE = {"default_to_square": False, "size": length(square(224), EDGE_HELP)}
_CROPPED = {"do_center_crop": True, "crop_size": length(square(224), CROP_HELP)}

ALIASES: Mapping[str, tuple[str, Mapping[str, Any]]] = {
    "Bit": ("Siglip", {"family": "Bit", "size": {"shortest_edge": 224}, **_CROPPED, **CLIP_VALUES}),
    "Blip": ("ViT", {"resample": 3, "size": square(384), **CLIP_VALUES}),
    "ChineseCLIP": ("Bit", {}),
    "CLIP": ("Bit", {"family": "CLIP"}),
    "ConditionalDetr": ("Detr", {}),
    "DeformableDetr": ("Detr", {}),
    "DeiT": ("ViT", {"resample": 3, "size": square(256), "do_center_crop": True, "crop_size": square(224)}),
    "Glm46V": ("Glm4v", {}),
    "GroundingDino": ("Detr", {}),
    "OwlViT": ("ViT", {"resample": 3, "size": square(768), "crop_size": square(768), **CLIP_VALUES}),
    "Qwen2_5_VL": ("Qwen2VL", {}),  # in early Qwen2.5-VL files; transformers has since merged the two
    "Siglip": ("ViT", {"family": "Siglip", "resample": 3, **_SHORT_SIDE}),
    "SmolVLM": ("Idefics3", {"family": "SmolVLM"}),
}
"""By the stem of the class: a family or another row, and what differs from it.

That is a key's default, a key declared anew, or an attribute of `Family`, such as `family` or `idle_keys`.
"""
