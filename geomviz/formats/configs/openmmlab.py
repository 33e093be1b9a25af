"""A config of MMDetection or MMYOLO, with the files that it inherits from."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from geomviz.core.errors import InputError, quoted
from geomviz.core.words import listed
from geomviz.formats.configs.documents import PYTHON, Document, check_extent, naming, within_depth
from geomviz.formats.configs.parsed import ParsedConfig
from geomviz.formats.configs.python_values import Evaluator, Unknown, bases_of, syntax_tree
from geomviz.recipes.config import MAX_RULES
from geomviz.recipes.families.openmmlab import MMDetection

_DUMP = "the config as dumped in the work_dir, or by tools/misc/print_config.py"
_LOADERS = ("LoadImageFromFile", "LoadImageFromNDArray", "LoadImageFromWebcam")
_BOOKKEEPING = (
    "Load",
    "Pack",
    "Collect",
    "ImageToTensor",
    "ToTensor",
    "DefaultFormatBundle",
    "ConvertBoxType",
)
_WRAPPERS = ("MultiScaleFlipAug", "TransformBroadcaster", "ProposalBroadcaster")
_IDLE = (
    "type",
    "_scope_",
    "clip_object_border",
    "bbox_clip_border",
    "half_pad_param",
    "multiscale_mode",
    "override",
)
_PREPROCESSORS = ("", "Det", "YOLOv5Det", "PPYOLOEDet", "BoxInst", "Track", "Img")
_MOST_FILES_READ = 64


def base_paths(document: Document) -> list[str]:
    """Its `_base_` files, each relative to the place that the document's own name is relative to."""
    with naming(document.name):
        paths = bases_of(syntax_tree(document.values[PYTHON])) if PYTHON in document.values else []
    folder = posixpath.dirname(document.name)
    return [path if "::" in path else posixpath.normpath(posixpath.join(folder, path)) for path in paths]


def _find(path: str, heir: Document, documents: Sequence[Document]) -> Document | None:
    """Uploaded files have lost their folders, so the file's name alone will do."""
    others = [other for other in documents if other is not heir]
    named = [other for other in others if other.name == posixpath.basename(path)]
    return next(iter([other for other in others if other.name == path] or named), None)


def heir_first(documents: Sequence[Document]) -> list[Document]:
    """The one that no other inherits from, then the others."""
    bases = [_find(path, heir, documents) for heir in documents for path in base_paths(heir)]
    if len(heirs := [document for document in documents if document not in bases]) != 1:
        names = listed([document.name for document in heirs or documents])
        raise InputError(f"{names} are not one config and its _base_ files. Give only those.")
    return [*heirs, *(document for document in documents if document in bases)]


@dataclass
class _Inheritance:
    documents: Sequence[Document]
    missing: list[str] = field(default_factory=list)
    evaluator: Evaluator = field(default_factory=Evaluator)
    read: int = 0

    def variables(self, document: Document) -> dict[str, Any]:
        self.read += 1
        if self.read > _MOST_FILES_READ:
            raise InputError("Its _base_ files inherit from each other in a circle. Correct them.")
        if PYTHON not in document.values:
            return dict(document.values)
        if "with read_base" in document.values[PYTHON]:
            raise InputError(f"It inherits by read_base(), which only running it can follow. Give {_DUMP}.")
        base: dict[str, Any] = {}
        for path in base_paths(document):
            if found := _find(path, document, self.documents):
                base |= self.variables(found)
            else:
                self.missing.append(quoted(path, 100))
        return self.evaluator.variables(document.name, syntax_tree(document.values[PYTHON]), base)

    def lacking(self) -> str:
        return (
            f"These _base_ files are missing: {listed(self.missing, 4)}. "
            f"Add them, in their places or beside the config, or give {_DUMP}."
        )

    def at(self, values: Any, *keys: str) -> Any:
        for key in keys:
            values = self.known(values).get(key) if isinstance(values, dict | Unknown) else None
        return self.known(values)

    def known(self, value: Any) -> Any:
        if isinstance(value, Unknown):
            cause = f"A value that is needed, from {value.place}, cannot be worked out"
            raise InputError(
                f"{cause}. {self.lacking()}"
                if self.missing
                else f"{cause} without running the file. Write it out, or give {_DUMP}."
            )
        return value

    def plain(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.plain(item) for key, item in value.items()}
        return [*map(self.plain, value)] if isinstance(value, list | tuple) else self.known(value)


def read_openmmlab(documents: Sequence[Document]) -> ParsedConfig:
    """The first inherits from the others."""
    config = _Inheritance(documents)
    with within_depth():
        values = config.variables(documents[0])
    dataset = config.at(values, "test_dataloader", "dataset") or config.at(values, "data", "test")
    for _ in range(4):  # wrappers, such as RepeatDataset and ConcatDataset
        dataset = dataset[0] if isinstance(dataset, list) and dataset else dataset
        if not config.at(dataset, "pipeline"):
            dataset = config.at(dataset, "dataset") or config.at(dataset, "datasets") or dataset
    pipeline = config.at(dataset, "pipeline") or config.at(values, "test_pipeline")
    if not isinstance(pipeline, list | tuple):
        raise InputError(
            f"It has no test pipeline of its own. {config.lacking()}"
            if config.missing
            else "It has no test_pipeline, so it is no whole config of MMDetection or MMYOLO. Python files "
            "are parsed, never run: to run your own code from the command line, name it as py:FILE:NAME."
        )
    check_extent({"used": pipeline, "named": values.get("test_pipeline")})
    steps = list(_steps(config, pipeline))
    preprocessor = config.at(values, "model", "data_preprocessor") or config.at(values, "data_preprocessor")
    if preprocessor := config.at(preprocessor, "data_preprocessor") or preprocessor:
        steps.append(_preprocessor(config, preprocessor))
    if len(steps) > MAX_RULES:
        raise InputError(f"Its test pipeline has {len(steps):,} steps. The limit is {MAX_RULES}.")
    parsed = ParsedConfig.of_chain(MMDetection, steps)
    if config.missing:
        parsed.note(
            f"A base may add padding or normalisation that is not shown. {config.lacking()}", "warning"
        )
    elif not any(name in ("Normalize", "data_preprocessor") for name, _ in steps):
        parsed.note(
            "It has no data_preprocessor, so the values stay BGR from 0 to 255, with no more padding."
        )
    if values.get("test_pipeline", pipeline) != pipeline:
        parsed.note(
            "test_pipeline has no effect: the test data set has another pipeline, which is shown.",
            "warning",
        )
    if isinstance(dataset, dict) and dataset.get("batch_shapes_cfg"):
        parsed.note(
            "This is inference on one image. In tools/test.py, batch_shapes_cfg pads to other shapes."
        )
    if any(config.at(step, "to_float32") for step in pipeline):
        parsed.note("to_float32 resizes in floats, so values can differ from these by an 8-bit level.")
    return parsed


def _steps(
    config: _Inheritance, pipeline: Any, old_scale: Any = None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """`old_scale` is that of MultiScaleFlipAug, inside which steps are read as in MMDetection 2."""
    for step in pipeline if isinstance(pipeline, list | tuple) else [pipeline]:
        if not isinstance(config.at(step, "type"), str):
            raise InputError(f"The step {quoted(step)} has no type. Write it as dict(type='Resize', ...).")
        name = step["type"].rpartition(".")[2]
        if name in _LOADERS:
            is_colour = str(config.at(step, "color_type") or "color").startswith("color")
            if not is_colour or config.at(step, "channel_order") not in (None, "bgr"):
                raise InputError(f"geomviz models {name} only as it loads BGR colour.")
        elif name in _WRAPPERS:
            scale = _one_scale(config.plain(step.get("img_scale"))) if name == _WRAPPERS[0] else None
            yield from _steps(config, config.at(step, "transforms"), scale)
            if config.at(step, "flip"):
                raise InputError("MultiScaleFlipAug has flip on, which makes several inputs. Turn it off.")
        elif name.startswith("LoadImage") or not (
            name.startswith(_BOOKKEEPING) or (old_scale and name == "RandomFlip")
        ):
            given = step if name in (*MMDetection.kinds, "FixShapeResize") else {}
            own = {
                key: value
                for key, value in config.plain(given).items()
                if key not in _IDLE and value is not None
            }
            yield _operator(name, own, old_scale)


def _one_scale(scale: Any) -> Any:
    scales = scale if isinstance(scale, list) and scale and isinstance(scale[0], list) else [scale]
    if len(scales) != 1 or not scales[0]:
        raise InputError(f"MultiScaleFlipAug has img_scale {quoted(scale)}. geomviz models a single one.")
    return scales[0]


def _operator(name: str, arguments: dict[str, Any], old_scale: Any) -> tuple[str, dict[str, Any]]:
    if old_scale and name == "Resize":
        arguments.pop("img_scale", None)  # the wrapper's has been chosen by then
        arguments = {"keep_ratio": True, **arguments, "scale": old_scale}
    if old_scale and isinstance(arguments.get("size"), list):
        arguments["size"] = arguments["size"][::-1]
    if name == "FixShapeResize":
        if arguments.get("keep_ratio"):
            raise InputError("geomviz does not model FixShapeResize with keep_ratio. Use Resize and Pad.")
        arguments.pop("pad_val", None)
        name, arguments["scale"] = "Resize", (arguments.pop("width", None), arguments.pop("height", None))
    if name == "YOLOv5KeepRatioResize":
        arguments.pop("keep_ratio", None)
    if name.endswith("Resize") and name in MMDetection.kinds and "scale" not in arguments:
        raise InputError(f"{name} has no scale. geomviz does not model scale_factor: give a scale.")
    if isinstance(value := arguments.get("pad_val"), dict):
        arguments["pad_val"] = value.get("img", 0)
    return name, _single(arguments)


def _single(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A list of one number stands for all channels."""
    return {key: own[0] if isinstance(own, list) and len(own) == 1 else own for key, own in arguments.items()}


def _preprocessor(config: _Inheritance, given: Any) -> tuple[str, dict[str, Any]]:
    check_extent({"given": given})
    kind = str(config.at(given, "type") or "").rpartition(".")[2]
    if kind.removesuffix("DataPreprocessor") not in _PREPROCESSORS:
        raise InputError(f"geomviz does not model {quoted(kind)}, only the data preprocessors of detectors.")
    if config.at(given, "pad_value") and config.at(given, "pad_size_divisor") not in (None, 1):
        raise InputError("geomviz models the data_preprocessor's padding only with a pad_value of 0.")
    own = {key: config.at(given, key) for key in ("mean", "std", "pad_size_divisor")}
    own["bgr_to_rgb"] = config.at(given, "bgr_to_rgb") or config.at(given, "rgb_to_bgr")
    return "data_preprocessor", _single({key: config.plain(own[key]) for key in own if own[key] is not None})
