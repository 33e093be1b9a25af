"""Every family by name. A module is imported only when one of its families is wanted."""

from importlib import import_module
from typing import cast

from geomviz.recipes.config import Family

_MODULES = {
    "plain": ("CLIP", "Bit", "ViT", "Siglip", "ConvNext", "Detr", "RTDetr", "Sam", "Owlv2", "Donut"),
    "patches": ("Qwen2VL", "Glm4v", "Pixtral", "Gemma4", "Siglip2"),
    "llava": ("Llava", "LlavaNext", "LlavaOnevision"),
    "tilers": ("GotOcr2", "Idefics3", "SmolVLM", "Mllama", "Llama4", "Gemma3", "MiniCPMV4_6"),
    "phi": ("Phi3V", "MlcPhi3V", "Phi4Multimodal"),
    "timm": ("Timm",),
    "ultralytics": ("Ultralytics", "UltralyticsClassify"),
}
FAMILIES = {name: module for module, names in _MODULES.items() for name in names}
"""For transformers, a name is the stem of the image processor's class."""


def family_named(name: str) -> type[Family]:
    return cast(type[Family], getattr(import_module(f"geomviz.recipes.families.{FAMILIES[name]}"), name))
