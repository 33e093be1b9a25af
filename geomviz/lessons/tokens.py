"""Lessons on what an image costs in tokens."""

from geomviz.core.words import count, number, size_text
from geomviz.features.crops.result import Crops
from geomviz.features.diagnose.tokens import diagnose_tokens
from geomviz.features.diagnose.tokens.diagnosis import TokenDiagnosis
from geomviz.lessons.lesson import Script, lesson, rising
from geomviz.lessons.views import on, on_crops


@lesson(
    "portrait",
    "The portrait that MLC tiles differently",
    "A Phi-3 vision model answers alike on phone and server, except for upright photos.",
    on_crops("example:portrait", "mlc-phi3v"),
    on_crops("example:portrait", "phi-3.5-vision"),
    cover=(0, 1),
)
def portrait(mlc: Crops, microsoft: Crops) -> Script:
    rows, columns = mlc.grid
    grids = [(columns, columns), (columns, rows), mlc.grid, microsoft.grid]
    return Script(
        f"Microsoft's processor cuts a {size_text(mlc.photo.size)} portrait into {size_text(microsoft.grid)} "
        "tiles (rows × columns). With the same budget, which grid does MLC LLM choose?",
        [size_text(grid) for grid in grids],
        size_text(mlc.grid),
        "Both search for the widest grid within the budget. Microsoft's processor first lays a portrait on "
        f"its side; MLC does not, and finds room for only {count(columns, 'column')}. The model gets the "
        f"picture at {size_text(mlc.plan.resized.at(0))} instead of "
        f"{size_text(microsoft.plan.resized.at(0))}.",
        "Try Microsoft's processor",
        f"The padding moves to the sides, and the same photo is {microsoft.tokens:,} tokens, not "
        f"{mlc.tokens:,}. On landscape photos the two agree, which is how this gets past a test.",
    )


@lesson(
    "one-more-pixel",
    "One more pixel",
    "Two images look the same size, yet one of them overflows the context window.",
    on_crops("634x634", "internvl"),
    on_crops("633x633", "internvl"),
    cover=(1,),
)
def one_more_pixel(larger: Crops, smaller: Crops) -> Script:
    assert larger.tokens and smaller.tokens
    tiles = larger.token_parts["tiles"]
    return Script(
        f"InternVL spends {smaller.tokens:,} tokens on a {size_text(smaller.photo.size)} image. How many on "
        f"{size_text(larger.photo.size)}?",
        rising(smaller.tokens, 2 * smaller.tokens, tiles, larger.tokens),
        f"{larger.tokens:,}",
        "Every square grid fits a square image equally well. The larger grid wins the tie once the image "
        f"covers over half of its {size_text(larger.canvas)} canvas, and that happens at this very pixel. "
        f"{tiles // smaller.tokens} tiles and an overview cost {larger.tokens // smaller.tokens} times as "
        "much.",
        "Take the pixel away",
        f"One tile, no overview, {smaller.tokens:,} tokens. For any size of your own, the All models tab "
        "names the nearest jump.",
    )


@lesson(
    "pixel-budget",
    "The pixels that Qwen answers in",
    "A model's boxes all crowd toward the top left corner of a large screenshot.",
    on_crops("3840x2160", "qwen2.5-vl", max_pixels=1003520),
    on_crops("3840x2160", "qwen2.5-vl"),
    cover=(1,),
)
def pixel_budget(capped: Crops, free: Crops) -> Script:
    (width, _), size = capped.canvas, capped.photo.size
    return Script(
        f"Qwen2.5-VL, with max_pixels {capped.recipe.settings['max_pixels']:,}, points at the right edge of "
        f"a {size_text(size)} screenshot. Which x does it give?",
        rising(1, 1000, width, size[0]),
        f"{width:,}",
        f"The screenshot is shrunk to fit the budget, in whole patches: {size_text(capped.canvas)}. The "
        "model never learns the original size, and answers in the pixels that it saw. Multiply x by "
        f"{number(size[0] / width, 3)} and y by {number(size[1] / capped.canvas[1], 3)}: they differ.",
        "Use the model's own budget",
        f"Now the input is {size_text(free.canvas)}, so unscaled boxes look right and the bug hides. The "
        f"price is {free.tokens:,} tokens instead of {capped.tokens:,}.",
    )


@lesson(
    "token-mismatch",
    "Tokens and features do not match",
    "A server rejects images, with two counts that are close but never equal.",
    on(diagnose_tokens, "960x544", model="pixtral", got=2074),
    on(diagnose_tokens, "480x640", model="phi-3.5-vision", got=1921, settings={"num_crops": 16}),
    cover=(1,),
)
def token_mismatch(pixtral: TokenDiagnosis, phi: TokenDiagnosis) -> Script:
    assert pixtral.ours and phi.ours  # both were given a size
    features, got = pixtral.ours.tokens, pixtral.counts[0].tokens
    rows = got - features
    answer = "A separator for each row"
    return Script(
        f"Pixtral makes {features:,} features of a {size_text(pixtral.ours.size)} image, and the prompt has "
        f"{got:,} image tokens. What are the extra {rows}?",
        [answer, "An overview image", "Padding to a whole batch"],
        answer,
        f"The image is {rows} rows of {features // rows} patches, and the prompt ends each row with a "
        "separator that has no feature behind it. One side counts those and the other does not. When two "
        "counts differ a little, compare the gap with the rows and columns of the grid.",
        "Try another mismatch",
        f"Phi-3.5 gives {phi.ours.tokens:,} for {size_text(phi.ours.size)}, and a runtime expects "
        f"{phi.counts[0].tokens:,}. {phi.causes[0].text}",
    )
