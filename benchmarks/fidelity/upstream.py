"""Runs transformers: an image processor from a config, and its Processor's count of tokens."""

import copy
import inspect
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import transformers
from PIL import Image

from benchmarks.accuracy.measuring import processors, tensor_of
from benchmarks.fidelity.changes import Config

_TOKEN = "\x01"
_COUNTED = """Aria Chameleon Cohere2Vision CohereCompass DeepseekOcr2 DeepseekVL Ernie4_5_VLMoe Gemma4
Gemma4Unified Glm46V Glm4v GraniteDocling HYV4VL HunYuanVL Janus Kimi_K25 Lfm2Vl MiniMaxM3VL Molmo2
PaddleOCRVL Qwen2VL VideoLlama3 PaliGemma Florence2""".split()  # noqa: SIM905
"""The Processors that count without a real tokenizer, and pass their image processor no settings."""


class Subject(NamedTuple):
    name: str
    kind: Any
    """The Pillow backend, where there is one."""
    saved: Config
    on_defaults: bool = True
    """Whether it is one of the classes that run on their defaults, which are the ones counted."""


class Outcome(NamedTuple):
    tensor: np.ndarray[Any, Any]
    tokens: int | None


def subjects() -> Iterator[Subject]:
    for name, _ in processors():
        yield _subject(name, name)
    further: list[tuple[str, str, Config]] = [
        ("LayoutLMv2", "LayoutLMv2", {"apply_ocr": False}),
        ("LayoutLMv3", "LayoutLMv3", {"apply_ocr": False}),
        ("PaliGemma", "Siglip", {"image_seq_length": 256, "processor_class": "PaliGemmaProcessor"}),
        ("Florence2", "CLIP", {"image_seq_length": 577, "processor_class": "Florence2Processor"}),
    ]
    for name, stem, values in further:
        plain = _subject(name, stem)
        yield plain._replace(saved=plain.saved | values, on_defaults=False)


def _subject(name: str, stem: str) -> Subject:
    kind = getattr(transformers, f"{stem}ImageProcessorPil", None) or getattr(
        transformers, f"{stem}ImageProcessor"
    )
    return Subject(name, kind, json.loads(kind().to_json_string()))


def built(subject: Subject, config: Config) -> Any:
    """None if the class refuses the config."""
    with suppress(Exception):
        return subject.kind.from_dict(copy.deepcopy(config))
    return None


def run(subject: Subject, processor: Any, image: Image.Image) -> Outcome | None:
    """None if the processor raises."""
    kept = mock.Mock(side_effect=lambda *given, **more: outputs)
    try:
        more = {"return_row_col_info": True} if subject.name == "Lfm2Vl" else {}
        outputs = processor(image, return_tensors="pt", **more)
        tensor = tensor_of(kept, image)
    except Exception:
        return None
    return Outcome(tensor, _tokens(subject.name, processor, outputs) if subject.name in _COUNTED else None)


def _tokens(name: str, image_processor: Any, outputs: Any) -> int:
    def keep(self: Any, *given: Any, **more: Any) -> None:
        self.image_processor = image_processor

    tokenizer, kind = mock.MagicMock(), getattr(transformers, f"{name}Processor")
    with mock.patch.object(transformers.ProcessorMixin, "__init__", keep):
        needed = (one for one in inspect.signature(kind).parameters.values() if one.default is one.empty)
        others = {one.name: mock.MagicMock() for one in needed if one.kind is one.POSITIONAL_OR_KEYWORD}
        whole = kind(**others | {"image_processor": image_processor, "tokenizer": tokenizer})
    vars(whole).update({key: "" for key, value in vars(whole).items() if isinstance(value, mock.Mock)})
    whole.image_token = whole.IMAGE_TOKEN = _TOKEN
    text = whole.replace_image_token(outputs, 0)
    return int(text.count(_TOKEN) + text.count("<im_patch>"))
