"""Recipes from presets, config files, folders, saved pipelines, Hub ids and the user's own code."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from geomviz.core import errors
from geomviz.core.errors import InputError, quoted, unknown
from geomviz.core.files import File, PathLike, writing
from geomviz.core.signature import Input
from geomviz.measuring import Takes, names_code
from geomviz.recipes.presets import PRESETS, preset
from geomviz.recipes.recipe import Recipe

ModelLike: TypeAlias = Annotated[
    Recipe | PathLike | File | Sequence[File] | Callable[..., Any], Input("model", "MODEL")
]


def load_recipe(model: ModelLike, /, **overrides: Any) -> Recipe:
    """One model's preprocessing.

    Args:
        model: A preset, a config file or folder, a saved pipeline, or a Hub id such as "microsoft/resnet-50".
            Only a Hub id uses the network. Also anything that `measure` takes.
        **overrides: Settings, under the library's own names.

    Example:
        >>> gv.load_recipe("qwen2.5-vl", max_pixels=200704).plan([[1000, 1000]]).tokens
        array([256])
    """
    if isinstance(model, Recipe):
        return model.with_settings(**overrides).loaded()
    if names_code(model) or callable(model) or hasattr(model, "transforms"):
        return measure(model, **overrides)
    if isinstance(model, str) and model in PRESETS:
        return preset(model, **overrides)
    if isinstance(model, str | os.PathLike):
        return _from_elsewhere(model, overrides)
    files = [model] if isinstance(model, File) else model
    if not isinstance(files, Sequence) or not all(isinstance(file, File) for file in files):
        raise InputError(
            f"{quoted(model)} is not a model. Give a preset's name, a path, a Hub id, a Recipe or a function."
        )
    from geomviz.formats.configs.read import read_configs

    return read_configs(files, overrides)


def measure(function: Any, /, takes: Takes | None = None, **settings: Any) -> Recipe:
    """Your own preprocessing as a model. It is run on test images to find out what it does.

    Args:
        function: Any function of one image; an object of transformers, torchvision, timm, Albumentations or
            Ultralytics; "py:FILE_OR_MODULE:NAME"; or "cmd:PROGRAM {image} {tensor}".
        takes: What the function is given: "pillow", an "rgb" or "bgr" array, or the "path" of a PNG. By
            default a Pillow image, or what the object's library expects.
        **settings: `seed`, which chooses the draw of random code, and `timeout`, the seconds for one call.

    Example:
        >>> model = gv.measure(lambda pixels: pixels[10:, 20:], takes="rgb")
        >>> model.plan_one((100, 60)).kept().tolist()
        [[20.0, 10.0, 100.0, 60.0]]
    """
    from geomviz.measuring.code import Code
    from geomviz.measuring.naming import code_named
    from geomviz.measuring.objects import function_of
    from geomviz.measuring.recipe import MeasuredRecipe

    code: Code
    if not names_code(function):
        code = function_of(function, takes)
    elif errors.interface == "python":
        code = code_named(function, takes)
    else:  # the command has turned its own arguments into recipes, so this text came from a page or a file
        raise InputError(
            f"{quoted(function)} names code. Only the command line, or a Python program, can do that."
        )
    return MeasuredRecipe.of_code(code).with_settings(**settings).loaded()


def optional_recipe(model: ModelLike | None, settings: Mapping[str, Any] | None) -> Recipe | None:
    """For the calls that work without a model."""
    if model is None and settings:
        raise InputError("Model settings were given without a model. Name the model too.")
    return None if model is None else load_recipe(model, **(settings or {}))


def hub_recipe(model: str, use_token: bool, /, **overrides: Any) -> Recipe:
    """A Hub model, and never a path. This machine's login is used only with `use_token`."""
    from geomviz.formats.configs.hub import files_on_hub
    from geomviz.formats.configs.read import read_configs

    return read_configs(files_on_hub(model, use_token), overrides, model.strip())


def save_recipe(recipe: ModelLike, path: PathLike) -> None:
    """Write a pipeline file, which loads as a model that gives the same answers.

    Args:
        recipe: Any model. Of your own code, rules that equal it are inferred; if none do, that raises
            `InputError`.
        path: The JSON file. A model's config there is never replaced.

    Example:
        >>> gv.save_recipe(gv.load_recipe("yolo", imgsz=320), "own.json")
        >>> gv.load_recipe("own.json").settings["imgsz"]
        320
    """
    from geomviz.formats.configs.disk import kind_at
    from geomviz.formats.pipelines import write_pipeline

    if kind_at(Path(path)) not in (None, "pipeline"):
        raise InputError(f"{path} is a model's config. Choose another name for the pipeline.")
    data = write_pipeline(load_recipe(recipe))
    with writing(path) as stream:
        stream.write(data)


def _from_elsewhere(model: PathLike, overrides: dict[str, Any]) -> Recipe:
    from geomviz.formats.configs.disk import files_at
    from geomviz.formats.configs.hub import HubPlace
    from geomviz.formats.configs.read import read_configs

    name, hub = os.fspath(model), ""
    if os.path.lexists(name):
        return read_configs(files_at(Path(name)), overrides, name)
    if isinstance(model, str):
        if name.strip().lower() in PRESETS:
            return preset(name.strip().lower(), **overrides)
        is_hub = HubPlace.of(name) or name.strip().startswith(("hf:", "https://", "http://"))
        is_local = os.path.lexists(name.partition("/")[0])
        if is_hub and not is_local:
            return hub_recipe(name, True, **overrides)
        if not any(sign in name for sign in ("/", os.sep, ".json", ".yml", ".yaml", ".txt", ".py", ".onnx")):
            raise unknown("model", name, PRESETS)
        if not (Path(name).suffix or is_local) and HubPlace.of(f"hf:{name}"):
            hub = f" For a folder on the Hub, write hf:{name}."
    raise InputError(f"There is no file or folder {quoted(name, 200)}.{_nearest_beside(Path(name))}{hub}")


def _nearest_beside(path: Path) -> str:
    with suppress(OSError, ValueError):
        names = [entry.name for entry in islice(path.parent.iterdir(), 2000)]
        if close := get_close_matches(path.name, names, n=1):
            return f" Did you mean {str(path.parent / close[0])!r}?"
    return " Check the path."
