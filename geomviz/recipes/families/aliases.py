"""Classes of transformers that do what one of our families does, with other defaults."""

from collections.abc import Mapping
from typing import Any

from geomviz.recipes.families.common import CLIP_VALUES, square

ALIASES: Mapping[str, tuple[str, Mapping[str, Any]]] = {
    "Blip": ("ViT", {"resample": 3, "size": square(384), **CLIP_VALUES}),
    "ChineseCLIP": ("Bit", {}),
    "ConditionalDetr": ("Detr", {}),
    "DeformableDetr": ("Detr", {}),
    "DeiT": ("ViT", {"resample": 3, "size": square(256), "do_center_crop": True, "crop_size": square(224)}),
    "Glm46V": ("Glm4v", {}),
    "GroundingDino": ("Detr", {}),
    "OwlViT": ("ViT", {"resample": 3, "size": square(768), "crop_size": square(768), **CLIP_VALUES}),
    "Qwen2_5_VL": ("Qwen2VL", {}),  # in early Qwen2.5-VL files; transformers has since merged the two
}
"""By the stem of the class: its family, and the defaults that differ."""
