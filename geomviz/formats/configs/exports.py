"""The configs of timm, Ultralytics and MLC LLM."""

import re
from collections.abc import Mapping
from typing import Any

from geomviz.core.errors import InputError, quoted
from geomviz.core.words import listed
from geomviz.formats.configs.documents import section
from geomviz.formats.configs.parsed import ParsedConfig
from geomviz.recipes.families.common import both_sides
from geomviz.recipes.families.registry import family_named


def read_timm(document: Mapping[str, Any]) -> ParsedConfig:
    values, parsed = section(document, "pretrained_cfg") or document, ParsedConfig(family_named("Timm")())
    parsed.take({key: values[key] for key in parsed.config.fields() if values.get(key) is not None})
    if unused := [key for key in ("test_input_size", "test_crop_pct") if values.get(key)]:
        parsed.note(f"timm's transform leaves out {listed(unused)} unless asked for its test size.")
    return parsed


def read_mlc(values: Mapping[str, Any]) -> ParsedConfig:
    if (kind := values.get("model_type")) != "phi3_v":
        raise InputError(f"Its model_type is {quoted(kind)}. Of MLC LLM's models, geomviz knows only phi3_v.")
    parsed = ParsedConfig(family_named("MlcPhi3V")())
    parsed.note("MLC's config has no crop budget: 4 is built into its code.", about="num_crops")
    return parsed


def read_ultralytics(values: Mapping[str, Any]) -> ParsedConfig:
    """An export's metadata.yaml, or a run's args.yaml."""
    if values.get("channels", 3) != 3:
        raise InputError(f"It has {quoted(values['channels'])} channels. geomviz models RGB input, with 3.")
    parsed = ParsedConfig(family_named("Ultralytics")())
    given = {key: values[key] for key in ("imgsz", "stride") if values.get(key) is not None}
    if isinstance(size := given.get("imgsz"), list) and len(size) == 1:
        given["imgsz"] = size[0]
    parsed.take(given)
    _round_to_stride(parsed)
    if values.get("task") == "classify":
        classifier = family_named("UltralyticsClassify").of({"imgsz": parsed.config.values()["imgsz"]})
        return ParsedConfig(classifier, {"imgsz": "file"}, parsed.notes)
    if re.search("rt-?detr", f"{values.get('model')} {values.get('description')}", re.IGNORECASE):
        parsed.take({"scale_fill": True})
        parsed.note("Ultralytics stretches the image for RT-DETR, and does not pad it.", about="scale_fill")
    elif section(values, "args").get("dynamic") is True:
        parsed.take({"auto": True})
        parsed.note("The export is dynamic, so prediction pads only to the stride.", about="auto")
    elif "mode" in values:
        parsed.take({"auto": values.get("rect") is True})
        parsed.note(
            "A run's arguments do not say how the model is deployed. An export pads to the whole imgsz; "
            "prediction with the .pt file pads only to the stride (auto). "
            "Training's augmentation is not shown.",
            "warning",
            "auto",
        )
    return parsed


def _round_to_stride(parsed: ParsedConfig) -> None:
    values = parsed.config.values()
    size, stride = values["imgsz"], values["stride"]
    sides = both_sides(size)
    if (rounded := tuple(side + -side % stride for side in sides)) != sides:
        parsed.take({"imgsz": rounded})
        parsed.note(
            f"Ultralytics raises imgsz {size} to {rounded}, multiples of the stride.", "warning", "imgsz"
        )
