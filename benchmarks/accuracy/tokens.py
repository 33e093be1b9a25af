"""How often `diagnose_tokens` finds the right cause: `python -m benchmarks.accuracy.tokens [SEED] [CASES]`.

The counts come from formulas written here for one image at a time, and from none of geomviz's rules.
"""

import math
import random
import re
import sys
from collections import Counter
from functools import partial
from typing import NamedTuple

import geomviz as gv
from benchmarks.accuracy.boxes import print_rates, random_size


class Count(NamedTuple):
    rows: int
    columns: int
    each: int = 1
    per_row: int = 0
    overview: int = 0
    other: int = 0

    @property
    def tokens(self):
        return self.rows * (self.columns * self.each + self.per_row) + self.overview + self.other


def qwen(w, h, max_pixels=12845056, min_pixels=3136, patch_size=14, merge_size=2):
    cell = patch_size * merge_size
    rows, columns = round(h / cell), round(w / cell)
    if rows * columns * cell**2 > max_pixels:
        rows, columns = (max(1, math.floor(n / math.sqrt(h * w / max_pixels) / cell)) for n in (h, w))
    elif rows * columns * cell**2 < min_pixels:
        rows, columns = (math.ceil(n * math.sqrt(min_pixels / (h * w)) / cell) for n in (h, w))
    return Count(rows, columns)


def pixtral(w, h, size=1024, patch_size=16, spatial_merge_size=1):
    shrink = max(w / size, h / size, 1)
    return Count(*(math.ceil(math.floor(n / shrink) / (patch_size * spatial_merge_size)) for n in (h, w)))


def internvl(w, h, max_patches=12, min_patches=1, crop_to_patches=True):
    sides = range(1, max_patches + 1)
    grids = [(c, r) for c in sides for r in sides if min_patches <= c * r <= max_patches]
    best, least = (1, 1), math.inf
    for c, r in sorted(grids, key=math.prod) if crop_to_patches else ():
        gap = abs(w / h - c / r)
        if gap < least or (gap == least and w * h > 0.5 * 448**2 * c * r):
            best, least = (c, r), gap
    return Count(best[1], best[0], 256, overview=256 * (best != (1, 1)))


def phi(w, h, num_crops=4):
    ratio = max(w, h) / min(w, h)
    long = max(n for n in range(1, num_crops + 1) if n * math.ceil(n / ratio) <= num_crops)
    short = math.ceil(int(long * 336 / ratio) / 336)
    return Count(*((long, short) if w < h else (short, long)), 144, 12, 144, 13)


def llava(w, h, num_additional_image_tokens=1, vision_feature_select_strategy="default"):
    def merit(grid):
        scale = min(grid[1] * 336 / w, grid[0] * 336 / h)
        return min(int(w * scale) * int(h * scale), w * h), -math.prod(grid)

    rows, columns = (24 * n for n in max([(1, 2), (2, 1), (2, 2), (3, 1), (1, 3)], key=merit))
    if w / h > columns / rows:
        rows -= (rows - int(round(h * (columns / w), 7))) // 2 * 2
    else:
        columns -= (columns - int(round(w * (rows / h), 7))) // 2 * 2
    extra = num_additional_image_tokens - (vision_feature_select_strategy == "default")
    return Count(rows, columns, 1, 1, 576, extra)


def idefics(w, h, size=1456, tile=364, image_seq_len=169, do_image_splitting=True):
    short = int(size / (max(w, h) / min(w, h)))
    along = math.ceil(size / tile)
    across = math.ceil(int(along * tile / (size / (short + short % 2))) / tile)
    if not do_image_splitting or along * across == 1:
        return Count(1, 1, image_seq_len)
    return Count(*((across, along) if w >= h else (along, across)), image_seq_len, overview=image_seq_len)


MODELS = {
    "qwen2.5-vl": qwen,
    "qwen3-vl": partial(qwen, max_pixels=16777216, min_pixels=65536, patch_size=16),
    "pixtral": pixtral,
    "mistral-small-3.1": partial(pixtral, size=1540, patch_size=14, spatial_merge_size=2),
    "internvl": internvl,
    "phi-3.5-vision": phi,
    "llava-next": llava,
    "idefics3": idefics,
    "smolvlm": partial(idefics, size=2048, tile=512, image_seq_len=64),
}
SIBLINGS = [{"qwen2.5-vl", "qwen3-vl"}, {"pixtral", "mistral-small-3.1"}, {"idefics3", "smolvlm"}]


def other_setting(model, rng):
    """Round values and arbitrary ones."""
    area = rng.choice([rng.choice([256, 512, 768, 1280, 2048]) * 784, 2**20, rng.randint(50_000, 6_000_000)])
    edge = rng.choice([rng.choice([512, 768, 1280, 2048]), rng.randint(300, 2500)])
    formula = getattr(MODELS[model], "func", MODELS[model])
    options = {
        qwen: [("max_pixels", area)] * 4
        + [("min_pixels", area), ("patch_size", rng.choice([14, 16])), ("merge_size", 1)],
        pixtral: [("size", edge)] * 3
        + [("patch_size", rng.choice([14, 16])), ("spatial_merge_size", rng.choice([1, 2]))],
        internvl: [("max_patches", rng.randint(2, 40))] * 4
        + [("min_patches", rng.randint(2, 10)), ("crop_to_patches", False)],
        phi: [("num_crops", rng.randint(1, 36))],
        llava: [("num_additional_image_tokens", 0), ("vision_feature_select_strategy", "full")],
        idefics: [("size", edge)] * 3
        + [("do_image_splitting", False), ("image_seq_len", rng.choice([64, 81, 169]))],
    }
    return rng.choice(options[formula])


def setting(model, w, h, rng):
    key, value = other_setting(model, rng)
    return MODELS[model](w, h, **{key: value}).tokens, [rf"\b{key}\b"]


def swapped(model, w, h, rng):
    return MODELS[model](h, w).tokens, ["swapped"]


def separators(model, w, h, rng):
    count = MODELS[model](w, h)
    if count.per_row:
        return count._replace(per_row=0, other=rng.choice([0, count.other])).tokens, ["leaves out.*separator"]
    return count.tokens + rng.choice([count.rows, count.rows, count.rows - 1, 2]), ["separator"]


def overview(model, w, h, rng):
    count = MODELS[model](w, h)
    other = rng.choice([0, count.other]) if count.overview else count.other
    return count._replace(overview=0, other=other).tokens, ["leaves out the overview"]


def line(model, w, h, rng):
    count, axis = MODELS[model](w, h), rng.choice(["rows", "columns"])
    lines = max(getattr(count, axis) + rng.choice([1, 1, -1]), 1)
    return count._replace(**{axis: lines}).tokens, [f"1 {axis[:-1]} (more|less)"]


def sibling(model, w, h, rng):
    other = next((min(pair - {model}) for pair in SIBLINGS if model in pair), model)
    return MODELS[other](w, h).tokens, [re.escape(other)]


def images(model, w, h, rng):
    return MODELS[model](w, h).tokens * rng.choice([0, 2, 2, 3, 4]), ["number of images|no image"]


def two_at_once(model, w, h, rng):
    key, value = other_setting(model, rng)
    count = MODELS[model](h, w, **{key: value}).tokens
    both_matter = count not in (MODELS[model](w, h, **{key: value}).tokens, MODELS[model](h, w).tokens)
    return count if both_matter else None, ["swapped", rf"\b{key}\b"]


FAULTS = {setting: 8, swapped: 6, separators: 2, overview: 3, line: 2, sibling: 2, images: 1, two_at_once: 6}
"""Some change the count for only a few models and sizes, and so are drawn more often."""


def case(rng):
    """A fault that changes the count: its kind, the arguments, and patterns that the right cause matches."""
    while True:
        model, (w, h) = rng.choice(list(MODELS)), random_size(rng)
        make = rng.choices(list(FAULTS), list(FAULTS.values()))[0]
        got, patterns = make(model, w, h, rng)
        ours = MODELS[model](w, h).tokens
        if got not in (None, ours):
            message = f"Image features and image tokens do not match, tokens: {got}, features: {ours}"
            return (
                make.__name__,
                {"image": (w, h), "model": model, "got": rng.choice([got, message])},
                patterns,
            )


def measure(seed, cases):
    """For each kind of fault and for "all": how many were tried, right first, and right among three."""
    rng, tried, first, among_three = random.Random(seed), Counter(), Counter(), Counter()
    for _ in range(cases):
        kind, arguments, patterns = case(rng)
        causes = gv.diagnose_tokens(**arguments).result.causes
        right = [all(re.search(pattern, cause.text) for pattern in patterns) for cause in causes]
        for key in (kind, "all"):
            tried[key] += 1
            first[key] += any(right[:1])
            among_three[key] += any(right[:3])
    return {key: (tried[key], first[key], among_three[key]) for key in sorted(tried)}


if __name__ == "__main__":
    print_rates(measure, *map(int, sys.argv[1:]))
