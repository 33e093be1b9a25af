"""How often `diagnose_tokens` finds the right cause: `python -m benchmarks.accuracy.tokens [SEED] [CASES]`.

The counts come from formulas written here for one image at a time, and from none of geomviz's rules.
"""

import math
import random
import re
import sys
from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

import geomviz as gv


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


def random_size(rng):
    if rng.random() < 0.3:
        return rng.choice([(640, 480), (1280, 720), (1920, 1080), (1024, 1024), (4032, 3024), (1080, 1920)])
    return rng.randint(300, 5000), rng.randint(300, 4000)


def cut(counts, rng):
    """A limit of any size, a usual one more often than not, with text before the images."""
    usual = [2**n for n in range(8, 15) if 2**n < sum(counts)]
    limit = rng.choice(usual) if usual and rng.random() < 0.7 else rng.randint(100, sum(counts) + 100)
    left = limit - int(rng.lognormvariate(3.2, 1))
    return left if 8 < left < sum(counts) else None, [r"\bcut\b"]


def stray(counts, rng):
    extra = 1 + int(rng.expovariate(0.3))
    return sum(counts) + extra, [f"{extra} stray"]


def missing_image(counts, rng):
    return sum(counts) - rng.choice(counts) or None, ["number of images|for \\d+ views"]


def unexpanded(counts, rng):
    return len(counts), ["never expanded"]


def no_template(counts, rng):
    return 0, ["no image placeholder"]


def stale_cache(counts, rng):
    """Not modelled: the placeholders of some other request."""
    return round(sum(counts) * rng.lognormvariate(0, 0.7)), None


def dropped_tokens(counts, rng):
    """Not modelled: a share of the placeholders is pruned or repeated."""
    return round(sum(counts) * rng.uniform(0.85, 1.15)), None


OF_THE_COUNT = {
    setting: 8,
    swapped: 6,
    separators: 2,
    overview: 3,
    line: 2,
    sibling: 2,
    images: 1,
    two_at_once: 6,
}
"""Some change the count for only a few models and sizes, and so are drawn more often."""
OF_THE_PROMPT = {
    cut: 5,
    stray: 1.5,
    missing_image: 2,
    unexpanded: 1,
    no_template: 1,
    stale_cache: 1,
    dropped_tokens: 1,
}


def count_case(rng):
    """Another program counts one image of a known size in another way."""
    model, (w, h) = rng.choice(list(MODELS)), random_size(rng)
    make = rng.choices(list(OF_THE_COUNT), list(OF_THE_COUNT.values()))[0]
    got, patterns = make(model, w, h, rng)
    ours = MODELS[model](w, h).tokens
    message = f"Image features and image tokens do not match, tokens: {got}, features: {ours}"
    arguments = {"image": (w, h), "model": model, "got": rng.choice([got, message])}
    return (make.__name__, arguments, patterns) if got not in (None, ours) else None


def prompt_case(rng):
    """One image or several, with all, one or none of their sizes, in one of three wordings."""
    model, sizes = rng.choice(list(MODELS)), [random_size(rng) for _ in range(rng.choice([1, 1, 1, 2, 3, 4]))]
    sizes = sizes[:1] * len(sizes) if rng.random() < 0.5 else sizes
    counts = [MODELS[model](*size).tokens for size in sizes]
    make = rng.choices(list(OF_THE_PROMPT), list(OF_THE_PROMPT.values()))[0]
    (got, patterns), total = make(counts, rng), sum(counts)
    terms = " + ".join(map(str, counts))
    message = rng.choice(
        [
            f"Image features and image tokens do not match: tokens: {got}, features {total}",
            f"Image features and image tokens do not match, tokens: {got}, features: {total * 4096}",
            f"Attempted to assign {terms} = {total} multimodal tokens to {got} placeholders",
        ]
    )
    given = rng.choice([{}, {}, {"image": sizes[0]}, {"image": sizes[0], "batch": sizes[1:]}])
    arguments = {**given, "model": model, "got": message}
    return (make.__name__, arguments, patterns) if got not in (None, total) else None


def case(rng):
    """A fault that changes a count: its kind, the arguments, and patterns that the right cause matches."""
    make = rng.choice([count_case, prompt_case])
    return next(filter(None, (make(rng) for _ in range(1000))))


def measure(seed, cases):
    """For each kind of fault: how many were tried, right first, right among three, and sure and wrong."""
    rng, rows = random.Random(seed), defaultdict(Counter)
    for _ in range(cases):
        kind, arguments, patterns = case(rng)
        causes = gv.diagnose_tokens(**arguments).result.causes
        right = [bool(patterns) and all(re.search(p, cause.text) for p in patterns) for cause in causes]
        misled = bool(causes) and causes[0].probability > 0.9 and not right[0]
        for key in (kind, "all modelled" if patterns else "all not modelled", "all"):
            rows[key].update(tried=1, first=any(right[:1]), three=any(right[:3]), misled=misled)
    return dict(sorted(rows.items()))


def main(seed=31415, cases=1000):
    print(f"{'fault':20}{'cases':>7}{'right first':>13}{'top 3':>8}{'sure and wrong':>16}")
    for kind, row in measure(seed, cases).items():
        first, three, misled = (row[key] / row["tried"] for key in ("first", "three", "misled"))
        print(f"{kind:20}{row['tried']:7}{first:13.1%}{three:8.1%}{misled:16.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
