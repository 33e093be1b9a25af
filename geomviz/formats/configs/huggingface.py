"""transformers' preprocessor_config.json and processor_config.json, read as its Processor reads them."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from types import NoneType
from typing import Any

from geomviz.core.errors import InputError, quoted
from geomviz.core.settings import as_text
from geomviz.core.words import listed
from geomviz.formats.configs.documents import Document, naming, section
from geomviz.formats.configs.parsed import ParsedConfig
from geomviz.recipes.config import Family
from geomviz.recipes.families.aliases import ALIASES
from geomviz.recipes.families.common import IMAGENET_MEAN, square
from geomviz.recipes.families.registry import BASES, FAMILIES, family_named
from geomviz.recipes.origins import CLASS_KEY

_FOREIGN = {
    "MlcPhi3V",
    *(name for name in FAMILIES if FAMILIES[name] in ("detection", "exported", "torchvision", "ultralytics")),
}
_REMOTE = ("Phi3V", "Phi4MM")
"""The classes that are modelled from a repository's own code."""
_STEMS = sorted({*FAMILIES, *ALIASES} - _FOREIGN - {*BASES})
CLASSES = tuple(f"{stem}ImageProcessor" for stem in _STEMS)

_MODEL_TYPES = {
    "Beit": "data2vec-vision",
    "Bit": "dinov2 focalnet hiera",
    "Blip": "blip-2 instructblip",
    "CLIP": "aimv2 altclip florence2 git groupvit kosmos-2 vipllava xclip",
    "ConvNext": "convnextv2 cvt regnet resnet",
    "DeformableDetr": "lw_detr",
    "Detr": "table-transformer",
    "Donut": "donut-swin",
    "DPT": "depth_anything",
    "EfficientNet": "align",
    "GotOcr2": "aya_vision internvl qianfan_ocr",
    "GroundingDino": "mm-grounding-dino",
    "LayoutLMv2": "layoutxlm",
    "LayoutLMv3": "udop",
    "MobileViT": "mobilevitv2",
    "Pixtral": "mistral3",
    "Qwen2VL": "qwen3_vl qwen3_5 qwen3_5_moe qwen2_5_omni qwen3_omni_moe qwen2_5_vl",
    "PPOCRV5ServerDet": "pp_ocrv5_mobile_det pp_ocrv6_medium_det pp_ocrv6_small_det",
    "PPOCRV5ServerRec": "pp_ocrv5_mobile_rec",
    "Pvt": "pvt_v2",
    "Sam": "sam_hq",
    "Sam2": "edgetam sam2_video",
    "Sam3": "sam3_tracker sam3_video",
    "Segformer": "upernet",
    "Siglip": "colpali paligemma",
    "VideoMAE": "timesformer",
    "ViT": "clipseg dinat ijepa swiftformer swin swinv2 trocr vit_mae vit_msn",
}
"""The model types that are not spelt like the stem of their class."""
_TILING_PROCESSORS = {
    "internvl": "InternVLProcessor",
    "aya_vision": "AyaVisionProcessor",
    "qianfan_ocr": "QianfanOCRProcessor",
}
"""By model type: those that turn on the tiles of GotOcr2ImageProcessor."""
_BOOKKEEPING = re.compile(
    r"_.*|.*_(type|class|version|token|token_id|format)|auto_map|device|return_tensors|disable_grouping"
    r"|default_to_square|image_seq_length"
)


class UnnamedClass(InputError):
    """The config names no class. Ask for one of `CLASSES`, and pass it as `image_processor_type`."""


def read_huggingface(
    image: Document | None, processor: Document | None, model: Document | None, chosen_class: str
) -> ParsedConfig:
    """At least one of `image` and `processor` must hold the image processor's keys."""
    outer, about_model = (document.values if document else {} for document in (processor, model))
    nested = section(outer, "image_processor")
    source = processor if nested else image or processor
    assert source
    with naming(source.name):
        if not (values := nested or (image.values if image else {})):
            raise InputError("It has only the Processor's keys. Add the preprocessor_config.json beside it.")
        named = chosen_class or _named_class(values)
        stem = _stem(named) if named else _stem_of_model(about_model)
        processor_class = str(outer.get("processor_class") or values.get("processor_class") or "")[:60]
        if stem == "GotOcr2" and not processor_class:
            processor_class = _TILING_PROCESSORS.get(str(about_model.get("model_type")), "")
        start = family_named(_as_used(stem, processor_class, values))()
        family, parsed = type(start), ParsedConfig(start, processor=processor_class)
        by_processor = family.processor_keys + family.forced_keys
        own = {key: value for key, value in values.items() if key not in by_processor}
        _take_image_keys(parsed, family, family.normalise_keys(_with_size_spelt_out(own, family)), stem)
    with naming(processor.name if processor else source.name):
        parsed.take({key: outer[key] for key in family.processor_keys if outer.get(key) is not None})
    _take_from_model(parsed, family, about_model)
    if nested and image:
        parsed.note(
            f"{image.name} is ignored: the image_processor block of {source.name} beats it.", "warning"
        )
    if not named:
        parsed.note(f"{source.name} names no class. By the model's config it is {stem}ImageProcessor.")
    if (remote := section(values, "auto_map").get("AutoImageProcessor")) and stem not in _REMOTE:
        parsed.note(
            f"With trust_remote_code, the repository's own {quoted(remote)} runs. What is shown is "
            f"transformers' {stem}ImageProcessor, which may differ. To be sure, measure that processor.",
            "warning",
        )
    _note_processor(parsed, family, values, processor is not None)
    if family.family == "Qwen2VL":
        _note_qwen(parsed, values)
    if family.family == "CLIP" and _is_original_internvl(parsed, about_model):
        parsed.note(
            "InternVL's original repositories ship this file. It is a plain centre crop, and does not "
            "describe that model's tiles: for those, use the preset internvl.",
            "warning",
        )
    return parsed


def _named_class(values: Mapping[str, Any]) -> str:
    remote = section(values, "auto_map").get("AutoImageProcessor")
    dotted = values.get(CLASS_KEY) or values.get("feature_extractor_type") or remote or ""
    return str(dotted).rpartition(".")[2]


def _as_used(stem: str, processor_class: str, values: Mapping[str, Any]) -> str:
    """The family that models a class together with its Processor, which may count tokens or cut tiles."""
    if stem == "GotOcr2" and processor_class not in (*_TILING_PROCESSORS.values(), "GotOcr2Processor"):
        return "GotOcr2Alone"
    if values.get("use_square_size"):
        return stem
    if (stem, processor_class) == ("CLIP", "LlavaProcessor") and not values.get("do_pad"):
        return "Llava"
    counted = {"Siglip": "PaliGemma", "CLIP": "Florence2"} if values.get("image_seq_length") else {}
    return counted.get(stem, stem)


def _stem(class_name: str) -> str:
    stem = re.sub(r"(ImageProcessor|FeatureExtractor)(Fast|Pil)?$", "", class_name)
    for known in _STEMS:
        if known.lower() == stem.lower():  # some were renamed, as GroundingDINO was to GroundingDino
            return known
    raise InputError(
        f"geomviz does not model the class {quoted(class_name)}. Measure the real one instead. In load.py, "
        'write processor = transformers.AutoImageProcessor.from_pretrained("ID or folder"), and run '
        "geomviz crops IMAGE --model py:load.py:processor. In Python, pass that object as the model."
    )


def _stem_of_model(model: Mapping[str, Any]) -> str:
    if named := _named_class(model):
        return _stem(named)
    kind = model.get("model_type")
    for stem in (*_MODEL_TYPES, *_STEMS):
        if kind in _MODEL_TYPES.get(stem, "").split() or _letters(str(kind)) == _letters(stem):
            return stem
    lacking = f"geomviz knows none for the model type {quoted(kind)}" if kind else "no config.json says which"
    raise UnnamedClass(
        f"It names no class, and {lacking}. Which is it? Add the model's config.json, or set {CLASS_KEY}, "
        f"as in {CLASS_KEY}=ViTImageProcessor."
    )


def _letters(name: str) -> str:
    return re.sub("[-_]", "", name).lower()


def _with_size_spelt_out(values: dict[str, Any], family: type[Family]) -> dict[str, Any]:
    """`default_to_square` overrules how most classes read an int size, and a null edge is none."""
    size = values.get("size")
    if isinstance(size, dict):
        return {**values, "size": {edge: side for edge, side in size.items() if side is not None}}
    if (
        "default_to_square" in values
        and isinstance(size, int)
        and "default_to_square" not in family.idle_keys
    ):
        return {**values, "size": square(size) if values["default_to_square"] else {"shortest_edge": size}}
    return values


def _take_image_keys(
    parsed: ParsedConfig, family: type[Family], values: Mapping[str, Any], stem: str
) -> None:
    """Upstream keeps a null as it is: a switch is then off, and anything else fails when it is needed."""
    declared, defaults, taken, ignored = family.declared(), parsed.config.values(), {}, []
    for key, value in values.items():
        if key in family.only:
            if value not in (None, family.only[key]):
                raise InputError(
                    f"{key} is {quoted(value)}, which changes the tensor in a way that geomviz does not "
                    f"model. Set it to {as_text(family.only[key])}, or measure the real processor."
                )
        elif key not in declared:
            idle = _BOOKKEEPING.fullmatch(key) or any(fnmatchcase(key, one) for one in family.idle_keys)
            if value is not None and not idle and value != getattr(parsed.config, key, None):
                ignored.append(key)
        elif value is not None or NoneType in declared[key].kinds:
            taken[key] = value
        elif declared[key].type is bool:
            taken[key] = False
            if defaults[key]:
                parsed.note(f"{key} is null: to transformers that is off, not the default.", "warning", key)
        else:
            text = f"{key} is null. Its default is shown, but transformers keeps the null and can fail on it."
            parsed.note(text, "warning", key)
    parsed.take(taken)
    if values.get("do_center_crop") and not values.get("crop_size", defaults.get("crop_size")):
        raise InputError("do_center_crop is on without a crop_size, which transformers refuses. Turn it off.")
    if ignored:
        names = [key if key.isidentifier() and len(key) < 50 else quoted(key, 30) for key in ignored[:5]]
        close = get_close_matches(names[0], declared, n=1, cutoff=0.85)
        parsed.note(
            f"{stem}ImageProcessor ignores {listed(names + ignored[5:])}."
            + "".join(f" Did the file mean {key}?" for key in close),
            "warning",
        )


def _take_from_model(parsed: ParsedConfig, family: type[Family], model: Mapping[str, Any]) -> None:
    """An encoder's patch size is in the model's config, and lets its grid be drawn."""
    patch = (section(model, "vision_config") or model).get("patch_size")
    unset = parsed.config.values().get("patch_size", 0) is None and "patch_size" not in family.processor_keys
    if unset and type(patch) is int and 0 < patch <= 1024:
        parsed.take({"patch_size": patch})


def _note_processor(
    parsed: ParsedConfig, family: type[Family], values: Mapping[str, Any], has_file: bool
) -> None:
    """Where the Processor overrules the image processor's keys, or supplies its own."""
    if parsed.processor == "GotOcr2Processor" and family.family == "GotOcr2":
        parsed.take({"crop_to_patches": False, "min_patches": 1, "max_patches": 12}, "Processor")
    effective = parsed.config.values()
    if family.__name__ == "GotOcr2Alone" and not effective["crop_to_patches"]:
        text = (
            "Nothing here names InternVL, whose Processor would cut tiles. For it, set crop_to_patches=true."
        )
        parsed.note(text, about="crop_to_patches")
    for key in family.forced_keys + family.processor_keys:
        said, used = values.get(key), effective[key]
        if said not in (None, used, {"height": used, "width": used}):
            text = f"The file has {key} {quoted(said)}, but the Processor replaces it with {used}."
            parsed.note(f"{text} The image processor alone would follow the file.", "warning", key)
        elif key in family.processor_keys and not has_file and used is not None:
            parsed.note(
                f"{key} is the Processor's default, {used}: no processor_config.json was given.", about=key
            )
    if family.processors and parsed.processor and parsed.processor not in family.processors:
        text = f"Tokens are counted as {family.processors[0]} does. {quoted(parsed.processor)} may differ."
        parsed.note(text, "warning")


def _note_qwen(parsed: ParsedConfig, values: Mapping[str, Any]) -> None:
    size = section(values, "size")
    for key, edge in (("min_pixels", "shortest_edge"), ("max_pixels", "longest_edge")):
        if values.get(key) is not None and size.get(edge, size.get(key)) not in (None, values[key]):
            parsed.note(f"The top-level {key} beats the different value in size.", "warning", key)
    if "longest_edge" in size:
        parsed.note("shortest_edge and longest_edge are areas here, shown as min_pixels and max_pixels.")
    missing = [key for key in ("patch_size", "image_mean", "image_std") if key not in parsed.given]
    if missing and parsed.processor.startswith("Qwen3"):
        text = (
            f"The file lacks {listed(missing)}, so Qwen2-VL's defaults apply, "
            "though Qwen3-VL has patches of 16."
        )
        parsed.note(text, "warning", missing[0])


def _is_original_internvl(parsed: ParsedConfig, model: Mapping[str, Any]) -> bool:
    values = parsed.config.values()
    return model.get("model_type") == "internvl_chat" or (
        not model and values["size"] == 448 and values["image_mean"] == IMAGENET_MEAN
    )
