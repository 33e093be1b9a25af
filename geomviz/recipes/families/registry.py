"""Every family by name. A module is imported only when one of its families is wanted."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from string import digits
from typing import Any, cast

from geomviz.core.errors import InputError, unknown
from geomviz.recipes.config import MAX_RULES, BoxUnits, Family, ProcessorConfig
from geomviz.recipes.families.aliases import ALIASES

_MODULES = {
    "plain": ("ViT", "ConvNext", "Detr", "RTDetr", "Sam", "Owlv2", "Donut"),
    "encoders": (
        *("Counted", "Flipping", "Tvp", "Offset", "EfficientNet", "Idefics", "Levit", "PoolFormer"),
        *("Sapiens2", "Vilt", "BridgeTower", "Janus"),
    ),
    "dense": ("Yolos", "MaskFormer", "Eomt", "Depth", "ZoeDepth", "GLPN", "Swin2SR"),
    "text": ("TextNet", "PPLCNet", "PPOCRV5ServerDet", "TextRecogniser"),
    "native": ("HunYuanVL", "PaddleOCRVL", "Kimi_K25", "Gemma4Unified", "Emu3", "Apertus1p5"),
    "local": ("DeepseekOcr2", "Lfm2Vl", "Molmo2", "Idefics2"),
    "patches": ("Merged", "Qwen2VL", "Ernie4_5_VLMoe", "Glm4v", "Pixtral", "Gemma4", "Siglip2"),
    "llava": ("Llava", "LlavaNext", "LlavaOnevision"),
    "tilers": (
        *("GotOcr2", "Cohere2Vision", "GraniteDocling", "Aria", "Idefics3", "Mllama", "Llama4"),
        *("Gemma3", "MiniCPMV4_6"),
    ),
    "phi": ("Phi3V", "MlcPhi3V", "Phi4Multimodal"),
    "torchvision": ("Timm",),
    "detection": ("GeneralizedRCNN",),
    "exported": ("OpenClip", "DeepStream", "OnnxInput"),
    "ultralytics": ("Ultralytics", "UltralyticsClassify"),
}
FAMILIES = {name: module for module, names in _MODULES.items() for name in names}
"""For transformers, a name is the stem of the image processor's class."""
BASES = (
    *("Counted", "Flipping", "Offset", "Depth", "TextRecogniser", "Merged"),
    *("GotOcr2Alone", "Florence2", "PaliGemma"),
)
"""The names that are no class's stem: what rows share, and a class as one Processor uses it."""
CHAINS = {
    "PaddleDetection": ("paddle", "PaddleDetection"),
    "torchvision": ("torchvision", "Compose"),
    "MMDetection": ("openmmlab", "MMDetection"),
    "PaddleOCR": ("paddleocr", "PaddleOcr"),
}


@cache
def family_named(name: str) -> type[Family]:
    if name in FAMILIES:
        return cast(type[Family], _class_in(FAMILIES[name], name))
    if name not in ALIASES:
        raise unknown("family", name, [*FAMILIES, *ALIASES, *CHAINS])
    base, differences = family_named(ALIASES[name][0]), ALIASES[name][1]
    defaults = {key: value for key, value in differences.items() if key in base.declared()}
    attributes = {key: value for key, value in differences.items() if key not in defaults}
    attributes.setdefault("family", name if differences else base.family)
    attributes["__reduce__"] = lambda self: (config_of, (name, self.changed()))  # no module holds the class
    return dataclass(frozen=True)(type(name, (base,), attributes, **defaults))


def config_of(family: str, values: Mapping[str, Any]) -> ProcessorConfig:
    """`values` differ from the family's defaults. For a chain, they are each operator's, by its label."""
    if family not in CHAINS:
        return family_named(family).of(values)
    if len(values) > MAX_RULES or not all(isinstance(arguments, Mapping) for arguments in values.values()):
        raise InputError(f"{family} takes up to {MAX_RULES} operators, each with its arguments by name.")
    chain = _class_in(*CHAINS[family])
    operators = tuple(chain.operator(label.rstrip(digits), arguments) for label, arguments in values.items())
    return cast(ProcessorConfig, chain(operators))


def _class_in(module: str, name: str) -> Any:
    return getattr(import_module(f"geomviz.recipes.families.{module}"), name)


def box_units(family: str, processor: str) -> BoxUnits | None:
    """The units in which a model replies with boxes, if they are known."""
    known = family in FAMILIES or family in ALIASES
    return dict(family_named(family).box_units).get(processor) if known else None
