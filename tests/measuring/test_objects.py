"""Stand-ins that have the libraries' class names and ways of being called, and nothing else of them."""

import random
import sys
import types

import numpy as np
import pytest
from preprocessing import letterbox, qwen

import geomviz as gv

SIZE = (211, 137)


def of(library, name, **members):
    return type(name, (), {"__module__": f"{library}.inner", **members})


def test_a_processor_is_given_its_placeholder():
    def call(self, *, images, text, return_tensors):
        assert text == ["<image>"]
        return {**qwen(images[0]), "input_ids": np.array([[1, 9, 9, 9, 2]])}

    members = {"image_token": "<image>", "image_token_id": 9, "image_processor": None, "__call__": call}
    assert gv.crops(SIZE, of("transformers", "ProcessorMixin", **members)()).result.tokens == 3


def test_a_letterbox_of_ultralytics_is_given_bgr_by_keyword():
    recipe = gv.load_recipe(of("ultralytics", "LetterBox", __call__=lambda _, *, image: letterbox(image))())
    assert (recipe.name, recipe.output.channel_order) == ("LetterBox", "RGB")


def test_albumentations_own_generators_are_held_inside_a_function(monkeypatch):
    def call(self, *, image):
        return {"image": image[self.py_random.randrange(50) :, self.random_generator.integers(50) :]}

    kind = of("albumentations", "BasicTransform", __call__=call)
    monkeypatch.setitem(sys.modules, "albumentations", types.SimpleNamespace(BasicTransform=kind))
    transform = kind()
    transform.py_random, transform.random_generator = random.Random(7), np.random.default_rng(7)
    expected = [np.random.default_rng(0).integers(50), random.Random(0).randrange(50)]
    for model in (transform, lambda image: transform(image=np.array(image))):
        assert gv.load_recipe(model).plan_one(SIZE).kept()[0, :2].tolist() == expected
    assert transform.py_random.random() == random.Random(7).random()
    assert transform.random_generator.random() == np.random.default_rng(7).random()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"function": dict}, "is a class"),
        ({"function": 3}, "cannot be called"),
        ({"function": qwen, "takes": "rbg"}, "Did you mean 'rgb'"),
        ({"function": qwen, "max_pixels": 5}, "in its own code"),
    ],
)
def test_what_cannot_be_measured_is_refused_at_once(arguments, message):
    with pytest.raises(gv.InputError, match=message):
        gv.measure(arguments.pop("function"), **arguments)
