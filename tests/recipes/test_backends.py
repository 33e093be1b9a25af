import numpy as np
import pytest

import geomviz as gv
from geomviz.recipes.backends import backend_of


def beside_the_tensor(model, **settings):
    return gv.crops("640x480", model, settings=settings).result.headline()[-1].detail


@pytest.mark.parametrize(
    ("model", "settings", "most"),
    [("vit", {}, 1 / 255 / 0.5), ("vit", {"resample": 3}, 17 / 255 / 0.5), ("owlv2", {}, 79 / 255 / 0.2613)],
)
def test_the_figure_is_that_of_the_filter_in_the_tensors_units(model, settings, most):
    assert beside_the_tensor(model, **settings).endswith(
        f"Pillow backend; torchvision's differs by up to {most:.2g}"
    )


def test_other_libraries_have_no_backend_and_some_classes_only_one():
    assert beside_the_tensor("yolo") == ""
    assert beside_the_tensor("llama-4") == "as transformers' torchvision backend"


def test_a_saved_tensor_comes_with_this_images_difference(tmp_path):
    """transformers' two ViT processors differ by one level on this photo, and not at all on a flat one."""
    findings = gv.crops("example:coffee", "vit", tensor=tmp_path / "tensor.npy").findings
    assert any("by up to 0.008" in text and "torch-bilinear" in text for text in findings)
    flat = gv.crops(np.full((48, 64, 3), 90, np.uint8), "vit").result
    assert backend_of(flat.recipe).sentence(flat.photo).endswith("gives the same.")


def test_a_crop_that_pads_an_odd_margin_moves_the_picture():
    """Of 33 rows of padding, Pillow's backend puts 17 above and torchvision's 16."""
    settings, white = (
        {"size": {"shortest_edge": 191}, "crop_size": 224},
        np.full((191, 300, 3), 255, np.uint8),
    )
    result = gv.crops(white, "clip", settings=settings).result
    backend = backend_of(result.recipe)
    tensors = result.recipe.tensor(white), backend.on_torchvision().tensor(white)
    assert [int(tensor[0, 0, :, 0].argmax()) for tensor in tensors] == [17, 16]
    assert result.headline()[-1].detail.endswith("a pixel further up or left")
    assert "transformers-fast" in backend.sentence(result.photo)
    assert "differs by up to" in beside_the_tensor("clip", size={"shortest_edge": 192}, crop_size=224)
