"""A torchvision `Compose` or `Weights.transforms()` as printed or as written in source. It is never run."""

from collections.abc import Iterator, Mapping
from itertools import dropwhile
from typing import Any

from geomviz.core.errors import InputError, quoted
from geomviz.core.words import listed
from geomviz.formats.configs.documents import check_extent, naming
from geomviz.formats.configs.parsed import ParsedConfig
from geomviz.formats.configs.python_values import Unknown
from geomviz.formats.configs.transform_calls import CHAINS, FILTERS, PRESETS, Call, pipelines_in, steps_of
from geomviz.recipes.config import MAX_RULES
from geomviz.recipes.families.common import IMAGENET_MEAN, IMAGENET_STD
from geomviz.recipes.families.torchvision import Compose, TorchResize

_POSITIONAL = {
    "Resize": ("size", "interpolation", "max_size", "antialias"),
    "CenterCrop": ("size",),
    "Pad": ("padding", "fill", "padding_mode"),
    "Normalize": ("mean", "std", "inplace"),
    "ToDtype": ("dtype", "scale"),
    "ConvertImageDtype": ("dtype",),
}
_SAME_AS = {"MaybeToTensor": "ToTensor", "PILToTensor": "ToImage"}
_IDLE = ("ToPureTensor", "RGB")
_ALBUMENTATIONS = ("A", "alb", "albu", "albumentations")
_PRINT = "Paste what print(transform) shows"
Step = tuple[str, dict[str, Any]]


def read_compose(values: Mapping[str, Any]) -> ParsedConfig:
    text = str(values["Compose"])
    found = pipelines_in(text)
    pipeline = _for_inference(found)
    parsed = ParsedConfig.of_chain(Compose, _steps(pipeline))
    if len(found) > 1:
        parsed.note(f"Of its {len(found)} transforms, that of line {pipeline.line} alone has no random step.")
    assert isinstance(parsed.config, Compose)
    on_pillow = (step for step, form in parsed.config.steps() if form == "Pillow")
    if "antialias=False" in text and any(isinstance(step, TorchResize) for step in on_pillow):
        parsed.note("antialias=False has no effect on a Pillow image, which is what is shown.", "warning")
    if pipeline.name == "ObjectDetection":
        parsed.note(
            "This transform only makes a tensor. torchvision's detectors resize and normalise it inside the "
            "model, as print(model.transform) shows.",
            "warning",
        )
    if "=tensor([" in text:
        parsed.note(
            "A printed tensor has four decimals, so mean and std may be rounded.", about="Normalize.mean"
        )
    return parsed


def _for_inference(found: list[Call]) -> Call:
    if not found:
        raise InputError("Its numbers are inside torchvision. Paste what print(weights.transforms()) shows.")
    if any(call.module in _ALBUMENTATIONS for call in found):
        raise InputError(
            "This Compose is albumentations', whose steps differ from torchvision's. Measure it: from the "
            "command line, name a function that calls it as py:FILE:NAME."
        )
    fixed = [call for call in found if not any("Rand" in getattr(one, "name", "") for one in _flat(call))]
    if len(chosen := fixed or found) > 1:
        lines = listed([str(call.line) for call in chosen], 5)
        raise InputError(f"It holds several transforms, at lines {lines}. Paste only the one for inference.")
    return chosen[0]


def _flat(pipeline: Call) -> list[Any]:
    """Its steps, with those of the chains among them."""
    steps: list[Any] = []
    waiting = [pipeline]
    for _ in range(4 * MAX_RULES):
        if not waiting:
            return steps
        if isinstance(step := waiting.pop(), Call) and step.name in CHAINS:
            waiting += reversed(steps_of(step))
        else:
            steps.append(step)
    raise InputError(f"It has too many steps. The limit is {MAX_RULES}.")


def _steps(pipeline: Call) -> Iterator[Step]:
    """ToPILImage at the start gives the Pillow image from which geomviz starts anyway."""
    calls = _flat(pipeline)
    if strays := [step for step in calls if not isinstance(_known("A step", step), Call)]:
        raise InputError(f"{quoted(strays[0])} is not a call of a transform. {_PRINT}.")
    # A printed ToDtype hides its type. Of several, torchvision's own examples have uint8 in all but the last.
    to_bytes = [call for call in calls if call.name == "ToDtype"][:-1]
    for call in dropwhile(lambda call: call.name == "ToPILImage", calls):
        if call in to_bytes and not call.arguments and "dtype" not in call.named:
            continue
        if (name := _SAME_AS.get(call.name, call.name)) in (*Compose.kinds, *PRESETS, "ConvertImageDtype"):
            with naming(name):
                yield from _spelt_out(name, _arguments(call))
        elif name not in _IDLE:
            yield name, {}


def _spelt_out(name: str, arguments: dict[str, Any]) -> list[Step]:
    if name in PRESETS:
        return _of_weights(name, arguments)
    if name == "ConvertImageDtype":
        name, arguments = "ToDtype", {"scale": True, **arguments}
    if (dtype := arguments.pop("dtype", "float32")) not in ("float32", "float", "uint8"):
        raise InputError(f"Its dtype is {quoted(dtype)}. geomviz models float32.")
    return [] if dtype == "uint8" else [(name, arguments)]


def _of_weights(name: str, given: Mapping[str, Any]) -> list[Step]:
    """What the classes of `torchvision.transforms._presets` do to a Pillow image."""
    if name == "ObjectDetection":
        return [("ToTensor", {})]
    if (needed := "crop_size" if name == "ImageClassification" else "resize_size") not in given:
        raise InputError(f"It has no {needed}. Paste all of what print(weights.transforms()) shows.")
    resize = {"size": given.get("resize_size", 256), "interpolation": given.get("interpolation", "bilinear")}
    steps: list[Step] = [("Resize", resize)] if resize["size"] else []
    steps += [("CenterCrop", {"size": given["crop_size"]})] if "crop_size" in given else []
    values = {"mean": given.get("mean", IMAGENET_MEAN), "std": given.get("std", IMAGENET_STD)}
    return [*steps, ("ToTensor", {}), ("Normalize", values)]


def _arguments(call: Call) -> dict[str, Any]:
    keys = _POSITIONAL.get(call.name, ())
    if len(call.arguments) > len(keys):
        raise InputError(f"It has more arguments than torchvision's takes. {_PRINT}.")
    given = dict(zip(keys, call.arguments, strict=False)) | call.named
    given.pop("inplace", None)
    if "max_size" in given:
        given.setdefault("size", None)  # which v2 does not print
    check_extent(given)
    for key in keys:
        if key in ("size", "mean", "std", "padding") and key not in given:
            raise InputError(f"It has no {key}. {_PRINT}, in full.")
    for key, value in given.items():
        items = [_known(key, item) for item in (value if isinstance(value, list | tuple) else [value])]
        given[key] = items[0] if len(items) == 1 else items
    if given.get("interpolation") in range(6):
        given["interpolation"] = FILTERS[int(given["interpolation"])]
    if given.get("antialias", True) in (None, "warn"):  # as older versions print it; on a tensor it is off
        given["antialias"] = False
    return given


def _known(what: str, value: Any) -> Any:
    if isinstance(value, Unknown):
        raise InputError(
            f"{what}, from {value.place}, cannot be worked out without running it. {_PRINT}, or write it out."
        )
    return value
