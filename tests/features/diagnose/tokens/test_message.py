from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import geomviz as gv
from geomviz.features.diagnose.tokens.message import read_message


@pytest.mark.parametrize(
    ("message", "counts"),
    [
        (" 1,921 ", [1921]),
        ("2074 against 2040.", [2074, 2040]),
        (
            "line 647\nValueError: Image features and image tokens do not match: tokens: 0, features 7371",
            [0, 7371],
        ),
        ("Image features and image tokens do not match, tokens: 8422,\n features: 8779", [8422, 8779]),
        ("Placeholder tokens (5) and features (6) do not match for token id 7.", [5, 6]),
        ("Mismatch in `image` token count. Got ids=[490, 3] and text=[576, 3].", [490, 576]),
        ("The number of image tokens is 0 while the number of image given to the model is 2.", [0, 2]),
        (
            "[core.py:398] Attempted to assign 25 + 25 + 25 = 75 multimodal tokens to 147 placeholders",
            [147, 75],
        ),
        ("Got ids=[576, 490] and text=[576, 576]. Likely due to `truncation='max_length'`.", [490, 576]),
        ("do not match, tokens: tensor(12, device='cuda:0'), features: 576", [12, 576]),
        (
            "value tensor of shape [3, 5391] cannot be broadcast to indexing result of shape [3, 2048]",
            [2048, 5391],
        ),
        (
            "input_embeds[selected].shape=torch.Size([407, 64]), vit_embeds.shape=torch.Size([512, 64])",
            [407, 512],
        ),
        ("Attempted to assign 4225 = 4225 multimodal tokens to 1 placeholder", [1, 4225]),
        ("[13:53:07 TP2] Got 279 tokens in the text but 260 tokens from multimodal embeddings.", [279, 260]),
        ("clip_image_batch_encode: expected output 187 tokens, got 188", [187, 188]),
        (
            "value tensor of shape [7, 256, 64] cannot be broadcast to indexing result of shape [506, 64]",
            [506, 1792],
        ),
        (
            "ValueError: Number of images does not match number of special image tokens in the input text. "
            "Got tensor([976], device='cuda:0') image tokens in the text but\n"
            "1024 tokens from image embeddings.",
            [976, 1024],
        ),
        (
            "Expected 1 prompt updates corresponding to 2 image items, but instead found 0 prompt updates",
            [0, 2],
        ),
        ("The size of tensor a (1024) must match the size of tensor b (1369) at dimension 1", [1024, 1369]),
    ],
)
def test_error_messages(message, counts):
    assert [count.tokens for count in read_message(message).counts] == counts


@pytest.mark.parametrize(
    ("message", "other"),
    [
        ("The encoder gave 700 embeddings, but the prompt has 30 placeholders", "Features"),
        ("Number of image placeholder tokens (30) does not match the number of features (700)", "Features"),
        ("2031-05-20 14:20:23 [engine.py:160] mismatch: n_image_features=700, n_image_tokens=30", "Features"),
        ("Got 30 image tokens in the text but 700 tokens from image embeddings.", "Features"),
        (
            "{'message': 'The number of image token (30) should be the same as of images (700)', 'code': 4}",
            "Images",
        ),
    ],
)
def test_the_words_beside_a_count_say_whose_it_is(message, other):
    read = read_message(f'  File "run.py", line 12, in main\n{message}\nexit code 1')
    assert [(count.label, count.tokens) for count in read.counts] == [("Placeholders", 30), (other, 700)]
    assert read_message(read.text).counts == read.counts


NO_COUNTS = [
    'File "a.py", line 12, in forward\nFile "b.py", line 520\nKeyError: tokens',
    "Loading the model from its folder took 12 seconds\nand the worker was killed after that by signal 9",
]


@pytest.mark.parametrize("message", ["", "-3", "3.5", "1 2 3", "out of memory", "9" * 5000, *NO_COUNTS])
def test_a_message_without_counts_is_refused(message):
    with pytest.raises(gv.InputError, match="Cannot find the token counts"):
        read_message(message)


@given(st.lists(st.sampled_from(["tokens: ", "features ", ",", "1", "000", "٣"]) | st.text(max_size=4)))
def test_any_message_gives_counts_or_a_refusal(pieces):
    with suppress(gv.InputError):
        assert all(count.tokens >= 0 for count in read_message("".join(pieces)).counts)


@pytest.mark.parametrize(
    ("terms", "total", "each"),
    [
        ("3 x 256", 768, (256,) * 3),
        ("400 + 690", 1090, (400, 690)),
        ("1 x 2 x 64 + 9", 137, (64, 64, 9)),
        ("5 + 5", 11, ()),
    ],
)
def test_listed_terms(terms, total, each):
    assert (
        read_message(f"Attempted to assign {terms} = {total} multimodal tokens to 7 placeholders").terms
        == each
    )


def test_the_gist_of_a_long_log_says_all_that_the_log_does():
    log = "INFO args: cutoff_len=3000, truncation=False\n" + "INFO step 17 loss 0.3\n" * 5000
    log += "ValueError: Video features and video tokens do not match, tokens: 2985, features: 7000\n"
    whole = read_message(log + "INFO shutting down\n" * 100)
    gist = read_message(whole.text)
    assert len(whole.text) < 500
    assert (whole.limits, whole.unit, whole.blames_length) == ({"cutoff_len": 3000}, "video", False)
    assert (gist.counts, gist.limits, gist.unit) == (whole.counts, whole.limits, whole.unit)
