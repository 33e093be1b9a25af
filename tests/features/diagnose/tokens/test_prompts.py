"""Causes that lie in the prompt. The counts of images come from the formulas of the accuracy benchmark."""

import pytest

import geomviz as gv
from benchmarks.accuracy.tokens import llava, pixtral, qwen


def transformers(placeholders, features):
    return f"Image features and image tokens do not match: tokens: {placeholders}, features {features}"


def vllm(terms, total, placeholders):
    return f"Attempted to assign {terms} = {total} multimodal tokens to {placeholders} placeholders"


A, B = qwen(1120, 840).tokens, qwen(700, 560).tokens
NEXT = llava(640, 480).tokens


@pytest.mark.parametrize(
    ("image", "model", "message", "words"),
    [
        ("1120x840", "qwen2.5-vl", transformers(256, A), "was cut: 256 of 1,200"),
        ("1120x840", "qwen2.5-vl", transformers(1009, A), "fits a limit of 1,024"),
        (None, "qwen2.5-vl", "max_length=777 " + transformers(760, A), "fits max_length of 777"),
        ("700x560", "qwen2-vl", transformers(1620, 4 * B), "for 4 images are left"),
        ("700x560", "qwen2-vl", transformers(3 * B, 4 * B), "placeholders for 3, and 4 images"),
        (None, "qwen2-vl", transformers(3 * 391, 4 * 391), "for 3, and 4 images of 391"),
        (None, "qwen2-vl", vllm("400 + 690 + 391", 1481, 1081), "for 2, and 3 images"),
        ("560x560", "qwen2.5-vl", vllm("400 + 690 + 400", 1490, 1513), "23 stray placeholders"),
        ("840x700", "qwen2-vl", vllm(750, 750, 751), "1 stray placeholder,"),
        (None, "internvl", vllm("13 x 256", 3328, 1018), "was cut"),
        ("3000x4000", "smolvlm", transformers(64, 832), "1 view of 64, while 13 views"),
        (None, "qwen2-vl", transformers(1, 391), "never expanded"),
        (None, "qwen2-vl", vllm("36 + 36 + 81", 153, 71 + 71 + 161), "expanded twice: one placeholder"),
        (None, "llava-1.5", transformers(576 + 575, 576), "expanded twice: one placeholder"),
        (None, "qwen2-vl", transformers(391 * 391, 391), "expanded twice: every placeholder"),
        (
            None,
            "smolvlm",
            "number of images in the text [1, 1] and images [1, 3] should",
            "1 image placeholder for 3",
        ),
        (
            None,
            "qwen2-vl",
            "do not match, tokens: 1010, features: torch.Size([1369, 3584])",
            "1,010 of 1,369",
        ),
        (None, "qwen2-vl", transformers(391, 0), "No image was passed"),
        (None, "llava-1.5", transformers(0, 576 * 4096), "no image placeholder"),
        ("640x480", "llava-next", transformers(NEXT - 1, NEXT * 4096), "num_additional_image_tokens is 0"),
        (None, "llava-next", transformers(NEXT + 2144 - 2, NEXT + 2144), "1 less for each of 2 images"),
        (None, "pixtral", transformers(30 * 41, 30 * 40), "one separator for each of 30 rows"),
        (None, "llava-next", "Got ids=[2339] and text=[2340]. Likely due to `truncation=True`", "was cut"),
        (
            None,
            "llava-1.5",
            "number of image tokens is 576 while the number of image given to the model is 1",
            "same version",
        ),
        (
            "640x480",
            "qwen2-vl",
            "Error: Video features and video tokens do not match, tokens: 0, features: 7",
            "no video",
        ),
    ],
)
def test_the_first_cause(image, model, message, words):
    result = gv.diagnose_tokens(image, model=model, got=message).result
    assert words in result.causes[0].text
    assert result.findings[0].text == result.causes[0].text


@pytest.mark.parametrize("hidden", [896, 2048, 3584, 4096, 5120])
@pytest.mark.parametrize("image", [None, "640x480"])
def test_a_count_of_elements_is_divided_by_the_hidden_size(image, hidden):
    answer = gv.diagnose_tokens(
        image, model="llava-next", got=transformers(NEXT - 1, NEXT * hidden)
    ).to_dict()
    assert answer["got"] == [NEXT - 1, NEXT]
    assert any(f"hidden size of {hidden:,}" in text for text in answer["findings"])


def test_images_of_given_sizes_are_counted_together():
    counts = [pixtral(640, 480), pixtral(800, 600)]
    features, rows = sum(one.tokens for one in counts), sum(one.rows for one in counts)
    message = transformers(features + rows, features)
    answer = gv.diagnose_tokens("640x480", batch=[(800, 600)], model="pixtral", got=message).to_dict()
    assert answer["tokens"] == features
    assert answer["causes"][0]["text"].startswith("One separator is counted for each of")


def test_a_setting_is_solved_for_several_images_of_one_size():
    message = transformers(3 * qwen(3840, 2160, 1003520).tokens, 3 * qwen(3840, 2160).tokens)
    first = gv.diagnose_tokens("3840x2160", model="qwen2.5-vl", got=message).result.causes[0]
    assert first.text.startswith("For each of 3 images, the setting max_pixels is 1003520")


def test_a_cut_that_nothing_corroborates_is_not_sure():
    result = gv.diagnose_tokens(model="qwen3-vl", got=transformers(5422, 8779)).result
    assert "was cut" in result.causes[0].text
    assert result.causes[0].probability < 0.9
    assert any("do not prove it" in finding.text for finding in result.findings)


def test_counts_that_nothing_explains_get_no_cause():
    report = gv.diagnose_tokens(model="qwen3-vl", got=transformers(3001, 1298))
    assert report.result.answer().startswith(
        "No likely cause was found for why the prompt has 1,703 placeholders too many"
    )
    assert report.to_dict()["tokens"] is None
    assert len(report.scene().panels) == 1


def test_a_bare_count_needs_a_size_unless_every_size_costs_the_same():
    assert gv.diagnose_tokens(model="llava-1.5", got=575).to_dict()["tokens"] == 24 * 24
    with pytest.raises(gv.InputError, match="Give the image or its size"):
        gv.diagnose_tokens(model="qwen2-vl", got=575)


def test_a_setting_is_not_blamed_for_one_of_several_listed_images():
    """700×420 is 25 × 15 tokens, and a larger min_pixels would make it 26 × 16, which is 41 more."""
    message = "Attempted to assign 375 + 1224 = 1599 multimodal tokens to 1640 placeholders"
    cause = gv.diagnose_tokens("700x420", model="qwen2-vl", got=message).result.causes[0]
    assert "41 stray placeholders" in cause.text


def test_four_times_the_features_may_be_images_or_unmerged_patches():
    causes = gv.diagnose_tokens("560x560", model="qwen2-vl", got="tokens: 1600, features: 400").result.causes
    assert causes[0].probability < 0.9 and any("merge" in cause.text for cause in causes[:3])
