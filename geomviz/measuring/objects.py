"""Live objects of the usual libraries, as functions. Each is known by its classes; no library is imported."""

import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from geomviz.core.errors import InputError, quoted
from geomviz.measuring import Takes
from geomviz.measuring.code import Function, checked_takes
from geomviz.measuring.generators import Generators


def is_code(model: object) -> bool:
    """Whether a model, as it was passed in Python, is something to run."""
    return callable(model) or _is(model, "torchvision", "WeightsEnum")


def function_of(thing: Any, takes: str | None, name: str | None = None) -> Function:
    name = name or getattr(thing.func if isinstance(thing, partial) else thing, "__name__", None)
    name = name or type(thing).__name__
    if not is_code(thing):
        raise InputError(f"{name} is {quoted(thing)}, which cannot be called. Give a function of one image.")
    if isinstance(thing, type):
        raise InputError(f"{name} is a class. Give an object of it, as in {thing.__name__}(...).")
    function, usual = _adapted(thing, name)
    merge = getattr(getattr(thing, "image_processor", thing), "merge_size", None)
    token = getattr(thing, "image_token_id", None)
    return Function(
        "lambda" if name == "<lambda>" else name,
        function,
        checked_takes(takes) or usual,
        Generators(),
        token if isinstance(token, int) else None,
        merge if isinstance(merge, int) else None,
    )


def _adapted(thing: Any, name: str) -> tuple[Callable[[Any], Any], Takes]:
    if _is(thing, "transformers", "ProcessorMixin"):
        if not hasattr(thing, "image_processor"):
            raise InputError(
                f"{name} has no image processor. Give the processor of a model that sees images."
            )
        return partial(_processor, thing), "pillow"
    if _is(thing, "transformers", "ImageProcessingMixin"):
        return partial(_image_processor, thing), "pillow"
    if _is(thing, "torchvision", "WeightsEnum"):
        return thing.transforms(), "pillow"
    if _is(thing, "albumentations", "BaseCompose", "BasicTransform"):
        return partial(_albumentations, thing), "rgb"
    if _is(thing, "ultralytics", "LetterBox"):
        return partial(_by_keyword, thing), "bgr"
    if _is(thing, "ultralytics", "Model"):
        return partial(_predictor, thing), "bgr"
    if _is(thing, "ultralytics", "ClassifyLetterBox", "CenterCrop"):
        return thing, "bgr"
    if hasattr(thing, "pretrained_cfg") and hasattr(thing, "forward"):
        return _timm_transform(thing), "pillow"
    if _is(thing, "torchvision"):
        return partial(_torchvision, thing), "pillow"
    return thing, "pillow"


def _is(thing: object, library: str, *names: str) -> bool:
    return any(
        str(kind.__module__).partition(".")[0] == library and (kind.__name__ in names or not names)
        for kind in type(thing).__mro__
    )


def _image_processor(processor: Any, image: Any) -> Any:
    return processor(image, return_tensors="pt" if _has_torch() else "np")


def _processor(processor: Any, image: Any) -> Any:
    """With a prompt of one placeholder, `input_ids` shows the token count."""
    prompt = getattr(processor, "boi_token", None) or getattr(processor, "image_token", None)
    if prompt is None:
        return _image_processor(processor.image_processor, image)
    tensors = "pt" if _has_torch() else "np"
    placeholder = getattr(processor, "image_token", prompt)
    # Gemma 3 expands its opening token; the others that have one expand the placeholder.
    text = prompt if type(processor).__name__.startswith("Gemma3Proc") else placeholder
    return processor(images=[image], text=[str(text)], return_tensors=tensors)


def _has_torch() -> bool:
    return find_spec("torch") is not None


def _by_keyword(transform: Any, image: Any) -> Any:
    return transform(image=image)


def _albumentations(transform: Any, image: Any) -> Any:
    """A Compose that also moves boxes or keypoints wants their lists, which may be empty."""
    targets = getattr(transform, "processors", {})
    labels = (field for one in targets.values() for field in one.params.label_fields or ())
    return transform(image=image, **{name: [] for name in (*targets, *labels)})


def _predictor(model: Any, image: Any) -> Any:
    """What `predict` feeds the network. One prediction sets the predictor up, if none was made yet."""
    if getattr(model.predictor, "imgsz", None) is None:
        model.predict(np.zeros((32, 32, 3), np.uint8), verbose=False, save=False)
    return model.predictor.preprocess([image])


def _timm_transform(model: Any) -> Callable[[Any], Any]:
    data = sys.modules["timm.data"]
    transform: Callable[[Any], Any] = data.create_transform(**data.resolve_model_data_config(model))
    return transform


def _torchvision(transform: Any, image: Any) -> Any:
    """A pipeline that has no step from Pillow to torch expects a tensor, as `decode_image` gives."""
    try:
        result = transform(image)
        if not (isinstance(result, type(image)) and "ToDtype" in repr(transform)):  # v2 skips it for Pillow
            return result
    except TypeError as error:
        if "PIL" not in str(error) and "Tensor" not in str(error):
            raise
    return transform(sys.modules["torch"].from_numpy(np.array(image)).permute(2, 0, 1))
