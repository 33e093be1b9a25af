"""Config files, each recognised from its content, as one recipe."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.words import listed
from geomviz.formats.configs.compose import read_compose
from geomviz.formats.configs.deployed import read_deepstream, read_open_clip
from geomviz.formats.configs.documents import PYTHON, Document, naming, parse, section
from geomviz.formats.configs.exports import read_mlc, read_timm, read_ultralytics
from geomviz.formats.configs.huggingface import read_huggingface
from geomviz.formats.configs.onnx import read_onnx
from geomviz.formats.configs.openmmlab import heir_first, read_openmmlab
from geomviz.formats.configs.paddle import read_paddle, read_paddleocr
from geomviz.formats.configs.parsed import ParsedConfig
from geomviz.formats.pipelines import FORMAT, pipeline_of
from geomviz.recipes.origins import CLASS_KEY
from geomviz.recipes.recipe import Recipe

Kind = Literal[
    "pipeline",
    "compose",
    "paddle",
    "ultralytics",
    "mlc",
    "timm",
    "model",
    "image",
    "processor",
    "open_clip",
    "openmmlab",
    "deepstream",
    "paddleocr",
    "onnx",
]

USUAL_NAMES: Mapping[Kind, str] = {
    "image": "preprocessor_config.json",
    "processor": "processor_config.json",
    "model": "config.json",
}
"""Of transformers' three files."""
MAX_FILES = 16
CODE_AND_WEIGHTS = (".py", ".onnx")
_READERS: Mapping[Kind, Callable[..., ParsedConfig]] = {
    "compose": read_compose,
    "paddle": read_paddle,
    "ultralytics": read_ultralytics,
    "mlc": read_mlc,
    "timm": read_timm,
    "open_clip": read_open_clip,
    "deepstream": read_deepstream,
    "paddleocr": read_paddleocr,
    "onnx": read_onnx,
}
_SIGNS: Sequence[tuple[Kind, set[str]]] = (
    ("compose", {"Compose"}),
    ("paddle", {"Preprocess"}),
    ("onnx", {"onnx_inputs"}),
    ("openmmlab", {PYTHON, "test_pipeline", "test_dataloader"}),
    ("paddleocr", {"PreProcess", "Eval"}),
    ("open_clip", {"model_cfg", "preprocess_cfg", "vision_cfg"}),
    ("ultralytics", {"imgsz"}),
    ("timm", {"pretrained_cfg"}),
    ("model", {"architectures"}),
    ("image", {CLASS_KEY, "feature_extractor_type", "image_mean", "do_resize"}),
    ("mlc", {"conv_template", "model_config"}),
    ("model", {"model_type"}),
    ("timm", {"input_size"}),
    ("image", {"size", "crop_size", "max_pixels"}),
    ("processor", {"processor_class", "image_seq_len", "image_seq_length", "patch_size"}),
)
"""The keys that give a kind of file away, the surest first."""


def kind_of(document: Document) -> Kind:
    values = document.values
    if values.get("format") == FORMAT:
        return "pipeline"
    if section(values, "image_processor"):
        return "processor"
    if "primary-gie" in values or any("-" in str(key) for key in section(values, "property")):
        return "deepstream"
    if {"resize_mode", "fill_color"} <= values.keys():  # a printed preprocess_cfg
        return "open_clip"
    for kind, signs in _SIGNS:
        if signs & values.keys():
            return kind
    raise InputError(
        f"{document.name} is no preprocessing config that geomviz knows. It reads its own pipelines, "
        "an ONNX file, a torchvision Compose and the configs of transformers, timm, open_clip, Ultralytics, "
        "MMDetection, MMYOLO, DeepStream, PaddleDetection, PaddleOCR and MLC LLM."
    )


def read_configs(files: Sequence[File], overrides: Mapping[str, Any], name: str = "") -> Recipe:
    """The recipe that the files of one model describe together.

    `name` is where they came from. Without one, the recipe keeps them and takes the main one's name.
    """
    files = _without_bystanders(files)
    if not 0 < len(files) <= MAX_FILES:
        raise InputError(
            f"{len(files):,} config files were given. Give those of one model, up to {MAX_FILES}."
        )
    kind, documents = _main_first([parse(file) for file in files])
    kept = () if name else _to_save(kind, documents)
    return replace(_recipe(kind, documents, dict(overrides), name or kept[0].name), files=kept)


def _without_bystanders(files: Sequence[File]) -> Sequence[File]:
    """A model's folder holds code and weights too. They count only where no other config says it all."""
    configs = [file for file in files if not file.name.lower().endswith(CODE_AND_WEIGHTS)]
    if len(configs) in (0, len(files)) or len(configs) > MAX_FILES:
        return files
    kinds = {kind_of(parse(file)) for file in configs}
    if "deepstream" in kinds:
        return [file for file in files if not file.name.lower().endswith(".py")]
    return files if kinds <= {"model", "openmmlab"} else configs


def _main_first(given: Sequence[Document]) -> tuple[Kind, list[Document]]:
    """The kind of the config, and the documents that apply."""
    if all(kind_of(document) == "openmmlab" for document in given):
        return "openmmlab", heir_first(given)
    documents = _by_kind(given)
    kinds: list[Kind] = [kind for kind in documents if kind not in ("model", "onnx")]
    kinds = kinds or [kind for kind in documents if kind == "onnx"]  # any config says more
    if not kinds:
        raise InputError(
            f"{given[0].name} describes a model, not its preprocessing. Add its preprocessor_config.json."
        )
    if len(kinds) > 1 and set(kinds) != {"image", "processor"}:
        names = listed([documents[kind].name for kind in kinds])
        raise InputError(f"{names} each describe the preprocessing in their own way. Give only one of them.")
    main: Kind = "image" if "image" in kinds else kinds[0]
    together: Sequence[Kind] = [*USUAL_NAMES] if main in USUAL_NAMES else [main]
    together = [main, "onnx"] if main == "deepstream" else together
    return main, [documents[kind] for kind in together if kind in documents]


def _recipe(kind: Kind, documents: Sequence[Document], overrides: dict[str, Any], name: str) -> Recipe:
    main, chosen_class = documents[0], ""
    if kind == "pipeline":
        return pipeline_of(main, name).with_settings(**overrides)
    if kind in USUAL_NAMES:
        chosen_class = str(overrides.pop(CLASS_KEY, ""))
        image, processor, model = map(_by_kind(documents).get, USUAL_NAMES)
        parsed = read_huggingface(image, processor, model, chosen_class)
    else:
        with naming(main.name):
            values = (document.values for document in documents)
            parsed = _READERS[kind](*values) if kind in _READERS else read_openmmlab(documents)
    # A config may work only with the user's settings. Keys of the rules wait until there are rules.
    own = {key: value for key, value in overrides.items() if "." not in key or key in parsed.config.fields()}
    parsed.take(parsed.config.normalise_keys(own), "user")
    chosen = {CLASS_KEY: chosen_class} if chosen_class else {}
    with naming(main.name):
        recipe = Recipe(name, parsed.config, parsed.given, tuple(parsed.notes), parsed.processor, chosen)
    return recipe.with_settings(**overrides)


def _to_save(main: Kind, documents: Sequence[Document]) -> tuple[File, ...]:
    """transformers' files find each other only under their usual names."""
    if len(documents) == 1 or main not in USUAL_NAMES:
        return tuple(document.file for document in documents)
    return tuple(File(USUAL_NAMES[kind_of(document)], document.file.data) for document in documents)


def _by_kind(given: Sequence[Document]) -> dict[Kind, Document]:
    documents: dict[Kind, Document] = {}
    for document in given:
        other = documents.setdefault(kind_of(document), document)
        if other is not document and other.values != document.values:
            raise InputError(f"{other.name} and {document.name} are the same kind of config. Give only one.")
    return documents
