"""The models that geomviz knows by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, Literal, get_args

from geomviz.core.errors import unknown
from geomviz.core.result import Finding
from geomviz.recipes.families import common
from geomviz.recipes.families.common import CLIP_VALUES, HALF_VALUES, IMAGENET_VALUES, square
from geomviz.recipes.families.registry import CHAINS, config_of
from geomviz.recipes.origins import PRESET_KEY, Note
from geomviz.recipes.recipe import Recipe

DEFAULT_MODEL = "mlc-phi3v"
_UNCONFIRMED = (
    "The preset {} is unconfirmed: its settings were not compared with the model's published config. "
    "Load that config to be sure."
)

Kind = Literal["Tiles", "Patches", "Detectors and segmenters", "Classifiers and encoders", "Documents"]


@dataclass(frozen=True)
class Preset:
    kind: Kind
    summary: str
    family: str
    values: Mapping[str, Any] = field(default_factory=dict)
    """What differs from the family's defaults. For a list of operators, each one's arguments."""
    checked: bool = True
    """Whether the values were compared with the model's published config. If not, its results say so."""
    processor: str = ""
    """Where several of transformers' Processors share the family: this model's."""


_tiler = partial(Preset, "Tiles")
_patcher = partial(Preset, "Patches")
_detector = partial(Preset, "Detectors and segmenters")
_encoder = partial(Preset, "Classifiers and encoders")
_reader = partial(Preset, "Documents")
_IMAGENET_STEP = {"mean": common.IMAGENET_MEAN, "std": common.IMAGENET_STD}
_LLAVA_336 = {
    "size": {"shortest_edge": 336},
    "crop_size": square(336),
    "patch_size": 14,
    "num_additional_image_tokens": 1,
    "vision_feature_select_strategy": "default",
}
_QWEN2_VL = _patcher("A token for each 28×28, up to 12.8 megapixels", "Qwen2VL", {"max_pixels": 12845056})
_TORCHVISION_DETECTOR = _detector("torchvision: short side 800, padded to 32", "GeneralizedRCNN")

PRESETS: Mapping[str, Preset] = {
    "mlc-phi3v": _tiler("Phi-3.5-vision in MLC LLM: up to 4 crops of 336", "MlcPhi3V"),
    "phi-3.5-vision": _tiler("Microsoft's processor: up to 4 crops of 336", "Phi3V", {"num_crops": 4}),
    "phi-4-multimodal": _tiler("Up to 36 tiles of 448, padded white", "Phi4Multimodal"),
    "llava-next": _tiler("LLaVA 1.6: one of five grids of 336, padded", "LlavaNext", _LLAVA_336),
    "llava-onevision": _tiler(
        "Up to 6×6 tiles of 384, pooled to about 9",
        "LlavaOnevision",
        {"num_image_tokens": 729, "vision_feature_select_strategy": "full", **HALF_VALUES},
    ),
    "internvl": _tiler(
        "InternVL 3.5: stretched to at most 12 tiles of 448",
        "GotOcr2",
        {"size": square(448), **IMAGENET_VALUES},
    ),
    "idefics3": _tiler("Long side 1456, in tiles of 364", "Idefics3", checked=False),
    "smolvlm": _tiler(
        "SmolVLM 256M: long side 2048, in tiles of 512",
        "Idefics3",
        {"size": {"longest_edge": 2048}, "max_image_size": {"longest_edge": 512}, "image_seq_len": 64},
    ),
    "smolvlm2": _tiler(
        "SmolVLM2 2.2B: long side 1536, in tiles of 384",
        "SmolVLM",
        {"size": {"longest_edge": 1536}, "max_image_size": {"longest_edge": 384}, "image_seq_len": 81},
        processor="SmolVLMProcessor",
    ),
    "llama-3.2-vision": _tiler(
        "Up to 4 tiles of 560, no overview", "Mllama", {"size": square(560), "patch_size": 14, **CLIP_VALUES}
    ),
    "llama-4": _tiler("Up to 16 tiles of 336", "Llama4", checked=False),
    "gemma-3": _tiler("Squashed to 896; crops only with pan and scan", "Gemma3", {"size": square(896)}),
    "minicpm-v-4.6": _tiler("Up to 9 slices of about 448² pixels", "MiniCPMV4_6"),
    "idefics2": _tiler(
        "Four quarters and the whole, each side from 378 to 980",
        "Idefics2",
        {"do_image_splitting": True},
        checked=False,
    ),
    "molmo2": _tiler("Up to 8 overlapping tiles of 378", "Molmo2", checked=False),
    "lfm2-vl": _tiler(
        "Up to 256 tokens; a large image gets up to 10 tiles of 512", "Lfm2Vl", {"resample": 3}
    ),
    "qwen2-vl": _QWEN2_VL,
    "qwen2.5-vl": replace(_QWEN2_VL, processor="Qwen2_5_VLProcessor"),
    "qwen3-vl": _patcher(
        "A token for each 32×32, up to 16.8 megapixels",
        "Qwen2VL",
        {"min_pixels": 65536, "max_pixels": 16777216, "patch_size": 16, **HALF_VALUES},
        processor="Qwen3VLProcessor",
    ),
    "glm-4.1v": _patcher(
        "A token for each 28×28, up to 4.8 megapixels",
        "Glm4v",
        {"size": {"shortest_edge": 12544, "longest_edge": 9633792}},
    ),
    "gemma-4": _patcher("Scaled to at most 280 tokens of 48×48", "Gemma4"),
    "pixtral": _patcher(
        "Pixtral 12B: a token for each 16×16, long side up to 1024", "Pixtral", checked=False
    ),
    "mistral-small-3.1": _patcher(
        "A token for each 28×28, long side up to 1540",
        "Pixtral",
        {"size": {"longest_edge": 1540}, "patch_size": 14, "spatial_merge_size": 2},
    ),
    "siglip2-naflex": _patcher("Scaled to at most 256 patches of 16", "Siglip2"),
    "kimi-k2.5": _patcher("A token for each 28×28, padded, up to 3.2 megapixels", "Kimi_K25"),
    "paligemma": _patcher(
        "The 448 checkpoints: squashed, always 1,024 tokens",
        "PaliGemma",
        {"size": square(448), "image_seq_length": 1024},
    ),
    "florence-2": _patcher(
        "Squashed to 768: always 577 tokens",
        "Florence2",
        {"size": square(768), "do_center_crop": False, "crop_size": square(768), **IMAGENET_VALUES},
    ),
    "llava-1.5": _patcher("Short side 336, centre crop: always 576 tokens", "Llava", _LLAVA_336),
    "yolo": _detector("Ultralytics export: letterboxed to a 640 square", "Ultralytics"),
    "yolo-pt": _detector("Ultralytics .pt: long side 640, padded to 32", "Ultralytics", {"auto": True}),
    **dict.fromkeys(("faster-rcnn", "fcos", "retinanet"), _TORCHVISION_DETECTOR),
    "detr": _detector("Short side 800, long side up to 1333", "Detr"),
    "rt-detr": _detector("Squashed to 640", "RTDetr"),
    "owlv2": _detector("Padded to a square, then resized to 960", "Owlv2", {"patch_size": 16}),
    "sam": _detector("Long side 1024, padded to a square", "Sam", {"patch_size": 16}),
    "sam2": _detector("Squashed to 1024", "Sam2"),
    "sam3": _detector("Squashed to 1008", "Sam3"),
    "rf-detr": _detector("RF-DETR base: squashed to 560", "RfDetr", {"size": square(560)}),
    "yolos": _detector("YOLOS small: as DETR, rounded down to 16", "Yolos"),
    "mask2former": _detector("Squashed to 384", "Mask2Former", {"size": square(384)}, checked=False),
    "segformer": _detector("Squashed to 512", "Segformer"),
    "depth-anything": _detector(
        "Depth Anything V2: one side 518, both multiples of 14",
        "DPT",
        {"size": square(518), "keep_aspect_ratio": True, "ensure_multiple_of": 14, **IMAGENET_VALUES},
    ),
    "depth-pro": _detector("Squashed to 1536", "DepthPro"),
    "ppyoloe": _detector(
        "PaddleDetection PP-YOLOE+: squashed to 640",
        "PaddleDetection",
        {
            "Resize": {"target_size": (640, 640), "keep_ratio": False, "interp": 2},
            "NormalizeImage": {"norm_type": "none"},
            "Permute": {},
        },
    ),
    "paddle-faster-rcnn": _detector(
        "PaddleDetection: short side 800, padded to 32",
        "PaddleDetection",
        {
            "Resize": {"target_size": (800, 1333), "interp": 2},
            "NormalizeImage": _IMAGENET_STEP,
            "Permute": {},
            "PadStride": {"stride": 32},
        },
    ),
    "clip": _encoder(
        "CLIP ViT-L/14: short side 336, centre crop",
        "CLIP",
        {"size": {"shortest_edge": 336}, "crop_size": square(336), "patch_size": 14},
    ),
    "dinov2": _encoder(
        "Short side 256, centre crop of 224",
        "Bit",
        {"size": {"shortest_edge": 256}, "patch_size": 14, **IMAGENET_VALUES},
    ),
    "dinov3": _encoder("Squashed to 224", "DINOv3ViT", {"patch_size": 16}),
    "mobilenet-v2": _encoder("Short side 256, centre crop of 224", "MobileNetV2"),
    "siglip": _encoder("Squashed to 224", "Siglip", {"patch_size": 16}),
    "vit": _encoder("Squashed to 224", "ViT", {"patch_size": 16}),
    "convnext": _encoder("ConvNeXt base 384: squashed to 384", "ConvNext", IMAGENET_VALUES),
    "resnet-50": _encoder(
        "In transformers: short side 256, centre crop of 224",
        "ConvNext",
        {"size": {"shortest_edge": 224}, **IMAGENET_VALUES},
    ),
    "timm-resnet50": _encoder("Short side 235, centre crop of 224", "Timm", {"crop_pct": 0.95}),
    "torchvision-imagenet": _encoder(
        "Short side 256, centre crop of 224",
        "torchvision",
        {"Resize": {"size": 256}, "CenterCrop": {"size": 224}, "ToTensor": {}, "Normalize": _IMAGENET_STEP},
    ),
    "donut": _reader(
        "Donut for DocVQA: fitted and centred on 1920×2560, never turned", "Donut", checked=False
    ),
    "layoutlmv3": _reader("Squashed to 224", "LayoutLMv3", {"patch_size": 16}),
    "paddleocr-vl": _reader(
        "A token for each 28×28, up to 2.8 megapixels",
        "PaddleOCRVL",
        {"min_pixels": 147384, "max_pixels": 2822400, **HALF_VALUES},
    ),
    "deepseek-ocr-2": _reader("Letterboxed to 1024, and up to 6 tiles of 768", "DeepseekOcr2"),
    "pp-ocrv5-det": _reader(
        "In transformers: long side up to 960, rounded to 32", "PPOCRV5ServerDet", checked=False
    ),
    "pp-ocrv5-rec": _reader("In transformers: a line, 48 high", "PPOCRV5ServerRec", checked=False),
    "trocr": _reader("Squashed to 384", "ViT", {"size": square(384), "patch_size": 16}),
}


def preset(name: str, /, **overrides: Any) -> Recipe:
    if name not in PRESETS:
        raise unknown("model", name, PRESETS)
    return _built(name).with_settings(**overrides)


@cache
def _built(name: str) -> Recipe:
    row = PRESETS[name]
    config = config_of(row.family, row.values)
    named = {*row.values}
    if row.family in CHAINS:
        named = {f"{label}.{key}" for label, arguments in row.values.items() for key in arguments}
    keys = [key for key in config.fields() if key in named]
    processor = row.processor or next(iter(config.processors), "")
    notes = () if row.checked else (Note(Finding(_UNCONFIRMED.format(name), "warning"), PRESET_KEY),)
    return Recipe(name, config, dict.fromkeys(keys, "preset"), notes, processor, preset=name)


def presets_matching(search: str = "") -> list[str]:
    """By kind. Each word must be in the name, kind, family or summary, whatever its case and punctuation."""

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower().replace("×", "x")))

    def matches(name: str, row: Preset) -> bool:
        texts = (name, row.kind, row.family, row.summary, "" if row.checked else "unconfirmed")
        return all(any(letters(word) in letters(text) for text in texts) for word in search.split())

    rows = PRESETS.items()
    return [name for kind in get_args(Kind) for name, row in rows if row.kind == kind and matches(name, row)]
