"""Classes of transformers that do what one of our families does, with other defaults."""

from collections.abc import Mapping
from typing import Any

from geomviz.geometry.rules.draft import length
from geomviz.recipes.config import fixed
from geomviz.recipes.families import common
from geomviz.recipes.families.common import (
    CLIP_VALUES,
    HALF_VALUES,
    IMAGENET_VALUES,
    NO_CROP,
    NO_PAD,
    TORCH,
    square,
)


def _cropped(side: int) -> dict[str, Any]:
    return {"do_center_crop": True, "crop_size": length(square(side), common.CROP_HELP)}


def _short_side(size: dict[str, int]) -> dict[str, Any]:
    return {"default_to_square": False, "size": length(size, common.EDGE_HELP)}


_NOT_NORMALISED = {"do_normalize": fixed(False), "image_mean": fixed(0.0), "image_std": fixed(1.0)}
_LABELS = {"idle_keys": common.LABEL_KEYS}
_SQUASHED_224 = {"resample": 3, **_cropped(224)}
_CLIP = {"resample": 3, **_short_side({"shortest_edge": 224}), **_cropped(224), **CLIP_VALUES}
_SIGLIP = {"resample": 3, **_short_side(square(224))}
_MOBILENET = {**_short_side({"shortest_edge": 256}), **_cropped(224)}
_OLD_STYLE = {
    "forms": (common.EXACT, common.SHORTEST),
    "default_to_square": fixed(False),
    "idle_keys": ("default_to_square",),
    **NO_PAD,
}
_IN_FLOATS = {2: "float-linear", 3: "float-cubic"}
_NOT_ANTIALIASED = {2: "torch-linear", 3: "torch-cubic"}

ALIASES: Mapping[str, tuple[str, Mapping[str, Any]]] = {
    # Resize, crop, pad.
    "Beit": ("ViT", {"resample": 3, "crop_size": square(224), **NO_PAD, **_LABELS}),
    "Bit": ("ViT", _CLIP),
    "Blip": ("ViT", {"resample": 3, "size": square(384), **CLIP_VALUES}),
    "ChineseCLIP": ("Bit", {}),
    "CLIP": ("ViT", _CLIP),
    "DeiT": ("ViT", {**_SQUASHED_224, "size": square(256)}),
    "DepthPro": ("ViT", {"size": square(1536), "resamplers": _IN_FLOATS, **NO_CROP, **NO_PAD}),
    "DINOv3ViT": ("ViT", {"resamplers": common.ANTIALIASED_IN_FLOATS, **IMAGENET_VALUES, **NO_PAD}),
    "Flava": (
        "ViT",
        {
            **_SQUASHED_224,
            **CLIP_VALUES,
            **NO_PAD,
            "idle_keys": ("codebook_*", "mask_group_*", "return_*", "*_patches"),
        },
    ),
    "LayoutLMv2": (
        "LayoutLMv3",
        {"do_rescale": fixed(False), "stored": {"channel_order": "BGR"}, **_NOT_NORMALISED, **NO_CROP},
    ),
    "LayoutLMv3": ("ViT", {"idle_keys": ("apply_ocr", "ocr_lang", "tesseract_config"), **NO_PAD}),
    "MobileNetV1": ("ViT", _MOBILENET),
    "MobileNetV2": ("ViT", {**_MOBILENET, **NO_PAD, **_LABELS}),
    "MobileViT": (
        "Flipping",
        {**_CLIP, **_cropped(256), **_NOT_NORMALISED, **NO_PAD, "idle_keys": ("*_labels", "image_*")},
    ),
    "OwlViT": ("ViT", {"resample": 3, "size": square(768), "crop_size": square(768), **CLIP_VALUES}),
    "PPChart2Table": ("Blip", {"size": square(1024)}),
    "PPDocLayoutV2": (
        "ViT",
        {"resample": 3, "size": square(800), "image_mean": 0, "image_std": 1, "resamplers": _NOT_ANTIALIASED},
    ),
    "PPDocLayoutV3": ("PPDocLayoutV2", {}),
    "PPDocLayoutV4": ("PPDocLayoutV2", {"resamplers": common.ROUNDED}),
    "Pvt": ("ViT", {"resample": 3, **IMAGENET_VALUES}),
    "Sam2": (
        "ViT",
        {"size": square(1024), "resamplers": TORCH, "idle_keys": ("mask_*",), **IMAGENET_VALUES},
    ),
    "Sam3": ("Sam2", {"size": square(1008), **HALF_VALUES}),
    "Segformer": ("ViT", {"size": square(512), **IMAGENET_VALUES, **NO_CROP, **NO_PAD, **_LABELS}),
    "SegGpt": (
        "Segformer",
        {
            "resample": 3,
            "size": square(448),
            "do_convert_rgb": fixed(False),
            "idle_keys": ("do_convert_rgb", "num_labels"),
        },
    ),
    "Siglip": ("ViT", _SIGLIP),
    "SuperPoint": (
        "ViT",
        {
            **_short_side({"height": 480, "width": 640}),
            **_NOT_NORMALISED,
            **NO_CROP,
            **NO_PAD,
            "only": {"do_grayscale": False},
        },
    ),
    "Tipsv2": ("ViT", {"size": square(448), "do_normalize": False, "resamplers": TORCH}),
    "Tipsv2Dpt": ("Tipsv2", {}),
    "UVDoc": (
        "ViT",
        {
            "size": {"height": 712, "width": 488},
            "forms": (common.EXACT,),
            "do_normalize": False,
            "do_rescale": fixed(True),
            "only": {"do_rescale": True},
            "resample": fixed(2),
            "resamplers": {2: "float-linear-corners"},
            "stored": {"channel_order": "BGR"},
            **NO_CROP,
            **NO_PAD,
        },
    ),
    "VideoLlava": ("ViT", {**_CLIP, **_OLD_STYLE}),
    "VideoMAE": ("MobileNetV2", {"size": {"shortest_edge": 224}, "stored": {"packing": "1NCHW"}}),
    "Vivit": ("Offset", {**_MOBILENET, **_OLD_STYLE, "stored": {"packing": "1NCHW"}}),
    # The same, and a fixed number of tokens.
    "Chameleon": (
        "Counted",
        {
            **_short_side({"shortest_edge": 512}),
            **_cropped(512),
            "resample": 1,
            "rescale_factor": 0.0078,
            "image_mean": 1,
            "image_std": 1,
            "image_seq_length": 1024,
            "processor_keys": ("image_seq_length",),
        },
    ),
    "Florence2": ("Counted", {**_CLIP, "image_seq_length": 577, "processors": ("Florence2Processor",)}),
    "PaliGemma": ("Counted", {**_SIGLIP, "processors": ("PaliGemmaProcessor", "ColPaliProcessor")}),
    "PI0": (
        "Counted",
        {
            **_short_side({"max_height": 224, "max_width": 224}),
            "resample": 3,
            "resamplers": TORCH,
            "do_pad": True,
            "pad_size": square(224),
        },
    ),
    # Detectors, segmenters and depth.
    "CHMv2": (
        "Depth",
        {
            "do_resize": False,
            "do_pad": True,
            "keep_aspect_ratio": True,
            "ensure_multiple_of": 16,
            "size_divisor": 16,
            "image_mean": (0.42, 0.411, 0.296),
            "image_std": (0.213, 0.156, 0.143),
            "resamplers": TORCH,
        },
    ),
    "ConditionalDetr": ("Detr", {}),
    "DeformableDetr": ("Detr", {}),
    "DPT": ("Depth", NO_CROP),
    "GroundingDino": ("Detr", {}),
    "Mask2Former": ("MaskFormer", {}),
    "OneFormer": (
        "ViT",
        {
            **_short_side({"shortest_edge": 800, "longest_edge": 1333}),
            **IMAGENET_VALUES,
            **NO_CROP,
            "do_pad": fixed(True),
            "pad_size": fixed(None),
            "idle_keys": (*common.LABEL_KEYS, "repo_path", "class_info_file", "num_text", "metadata"),
        },
    ),
    "PromptDepthAnything": ("DPT", {"idle_keys": ("prompt_scale_to_meter",)}),
    "RfDetr": ("Detr", {"resamplers": _IN_FLOATS}),
    # Patches.
    "CohereCompass": ("Merged", {"family": "CohereCompass"}),
    "Ernie4_5_VL_Moe": ("Ernie4_5_VLMoe", {}),
    "Glm46V": ("Glm4v", {}),
    "Glmga": ("Glm4v", {"idle_keys": ("patch_expand_factor",)}),
    "HYV4VL": ("HunYuanVL", {"cat_extra_token": fixed(False), "processor_keys": (), "processors": ()}),
    "MiniMaxM3VL": ("Merged", {"max_pixels": 451584, "resamplers": TORCH}),
    "Qwen2_5_VL": ("Qwen2VL", {}),  # in early Qwen2.5-VL files; transformers has since merged the two
    "VideoLlama3": ("Merged", {"merge_size": 1, "temporal_patch_size": 1, **HALF_VALUES}),
    # Tiles, and other readers of pages.
    "DeepseekVL": ("Janus", {}),
    "GotOcr2Alone": ("GotOcr2", {"family": "GotOcr2", "crop_to_patches": False, "forced_keys": ()}),
    "MiniCPMOcr": (
        "MiniCPMV4_6",
        {
            "downsample_mode": "4x",
            "resamplers": TORCH,
            "only": {"small_image_upsize": "always"},
            "processors": ("MiniCPMOcrProcessor",),
        },
    ),
    "Phi4MM": (
        "Phi4Multimodal",
        {
            "family": "Phi4Multimodal",
            "processors": ("Phi4MMProcessor",),
            "main_resampler": "pillow-bilinear",
            "idle_keys": ("audio_*",),
            **{key: fixed(value) for key, value in HALF_VALUES.items()},
            "size": fixed(448),
            "patch_size": fixed(14),
            "resample": fixed(3),
            "do_rescale": fixed(True),
            "rescale_factor": fixed(1 / 255),
            "do_normalize": fixed(True),
        },
    ),
    "PPOCRV5ServerRec": ("TextRecogniser", {"resamplers": common.ANTIALIASED_IN_FLOATS}),
    "PPOCRV6SmallRec": ("TextRecogniser", {"resamplers": _NOT_ANTIALIASED, "flips_first": True}),
    "SmolVLM": ("Idefics3", {"family": "SmolVLM"}),
}
"""By the stem of the class: a family or another row, and what differs from it.

That is a key's default, a key declared anew or `fixed`, or an attribute of `Family`, such as `idle_keys`.
A row in which something differs is a family of its own name, unless it gives another.
"""
