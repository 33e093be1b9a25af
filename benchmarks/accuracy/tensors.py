"""How often `diagnose_tensor` is right, and how often it is sure and wrong.

Run `python -m benchmarks.accuracy.tensors PHOTOS`. Dumps and ports share no code with geomviz.
"""

import argparse
import io
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

import geomviz as gv
from benchmarks.accuracy.dumps import Fault, make_fault, make_foreign, part_of
from benchmarks.ports import development, held_out
from benchmarks.ports.models import REFERENCES
from benchmarks.ports.right import PORTS

SLIPS = [slip for slip in (*development.SLIPS, *held_out.SLIPS) if slip[2] != "error"]
RIGHT = [port for port in PORTS if "torch" not in port[0]]
_ROUNDING = 3


class Outcome(NamedTuple):
    right: bool
    sure: bool
    groups: tuple[str, ...]
    note: str


def wrong_keys(truth: dict[str, Any], readings: list[dict[str, Any]]) -> list[str]:
    """Where the first reading departs from the truth. Values may be off by 3% of their range."""
    if not readings:
        return ["no reading"]
    first, span = readings[0], 255 * truth.get("scale", 1)
    tolerances = {"scale": 0.03 * span / 255, "offset": 0.03 * span, "pad_value": 3}

    def agrees(key: str, value: Any) -> bool:
        if key not in tolerances:
            return bool(first[key] == value)
        if not first["source_found"] or len(first[key] or ()) != 3:
            return False
        return bool((np.abs(np.subtract(first[key], value)) <= tolerances[key]).all())

    return [key for key, value in truth.items() if not agrees(key, value)]


def read(fault: Fault) -> Outcome:
    """Of bytes that no reading describes, the right answer is not to be sure."""
    answer = gv.diagnose_tensor(fault.file, image=fault.source).to_dict()
    groups = ("with the source" if fault.source else "bytes alone", *fault.groups)
    if fault.truth is None:
        return Outcome(
            not answer["sure"], answer["sure"], groups, "".join(r["text"] for r in answer["readings"][:1])
        )
    wrong = wrong_keys(fault.truth, answer["readings"])
    return Outcome(not wrong, answer["sure"], groups, ", ".join(wrong))


def _source(photo: Image.Image, random: Random) -> Image.Image:
    part = part_of(photo, random)
    scale = random.uniform(300, 1100) / max(part.size)
    return part.resize((round(part.width * scale), round(part.height * scale)), Image.Resampling.LANCZOS)


def _compared(tensor: Any, source: Image.Image, model: Any, random: Random) -> dict[str, Any]:
    preset, settings = REFERENCES[model]
    dump = tensor if random.random() < 0.7 else np.ascontiguousarray(tensor).tobytes()
    comparison = gv.diagnose_tensor(dump, image=source, model=preset, settings=settings).to_dict()[
        "comparison"
    ]
    return comparison or {"verdict": "none", "explained": False, "steps": [], "differences": []}


def slip(photo: Image.Image, seed: int) -> Outcome:
    """Draws until the slip shows in the tensor. Another filter must move a value by more than rounding."""
    random = Random(seed)
    while True:
        (name, port, step), source = random.choice(SLIPS), _source(photo, random)
        try:
            got, wanted = port(source), port.func(source)
        except ValueError:  # the slip makes the port fail at this size
            continue
        least = _ROUNDING * np.ptp(wanted) / 255 if step == "resampler" else 0
        if (got.shape, got.dtype) != (wanted.shape, wanted.dtype) or np.abs(got - wanted).max() > least:
            break
    found = _compared(got, source, port.func, random)
    note = f"{name}, {source.size}: {found['verdict']}. {' '.join(found['differences'])}"
    missed = "called identical or noise" if found["verdict"] in ("identical", "noise") else "called a fault"
    return Outcome(found["steps"][:1] == [step], found["explained"], (step, missed), note)


def right_port(photo: Image.Image, seed: int) -> Outcome:
    random = Random(seed)
    (name, port, _), source = random.choice(RIGHT), _source(photo, random)
    got, wanted = port(source), port.func(source)
    found = _compared(got, source, port.func, random)
    verdict = "identical" if np.abs(got - wanted).max() < 5e-6 else "noise"
    note = f"{name}, {source.size}: {found['verdict']}. {' '.join(found['differences'])}"
    return Outcome(found["verdict"] == verdict, found["explained"], (verdict,), note)


def _recompressed(image: Image.Image, amount: float) -> Image.Image:
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=round(90 - 50 * amount))
    return Image.open(stream).convert("RGB")


def _stamped(image: Image.Image, amount: float) -> Image.Image:
    stamped, x, y = image.copy(), image.width / 2, image.height / 2
    ImageDraw.Draw(stamped).rectangle((x, y, x + 3 + 60 * amount, y + 3 + 20 * amount), (255, 0, 255))
    return stamped


def _grainy(image: Image.Image, amount: float) -> Image.Image:
    grain = np.random.default_rng(0).normal(0, 3 + 10 * amount, (image.height, image.width, 3))
    return Image.fromarray((np.asarray(image) + grain).round().clip(0, 255).astype(np.uint8))


CHANGES: dict[str, Callable[[Image.Image, float], Image.Image]] = {
    "blurred": lambda image, amount: image.filter(ImageFilter.GaussianBlur(1 + 2 * amount)),
    "sharpened": lambda image, amount: ImageEnhance.Sharpness(image).enhance(3 + 3 * amount),
    "saturated": lambda image, amount: ImageEnhance.Color(image).enhance(1.3 + amount),
    "tilted": lambda image, amount: image.rotate(0.3 + 5 * amount, Image.Resampling.BICUBIC),
    "recompressed": _recompressed,
    "stamped": _stamped,
    "grainy": _grainy,
}


def changed_photo(photo: Image.Image, seed: int) -> Outcome:
    """A right port of a photo that is not quite the source. No step is to blame, so none may be sure."""
    random = Random(seed)
    name, model, source = random.choice([*CHANGES]), random.choice([*REFERENCES]), _source(photo, random)
    found = _compared(model(CHANGES[name](source, random.random())), source, model, random)
    right = found["verdict"] == "fault" and not found["explained"] and set(found["steps"]) <= {"values"}
    note = f"{model.__name__}, {source.size}: {found['verdict']}. {' '.join(found['differences'])}"
    return Outcome(right, found["explained"], (name,), note)


PARTS: dict[str, tuple[float, Callable[[Image.Image, int], Outcome]]] = {
    "readings": (1, lambda photo, seed: read(make_fault(photo, seed))),
    "foreign": (0.25, lambda photo, seed: read(make_foreign(photo, seed))),
    "slips": (0.5, slip),
    "right": (0.125, right_port),
    "changed": (0.125, changed_photo),
}
"""Each with its share of `--cases`."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEG or PNG photos")
    parser.add_argument("--cases", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=[*PARTS])
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.photos.iterdir() if path.suffix in (".jpg", ".png"))
    photos = [Image.open(path).convert("RGB") for path in paths]
    for part in arguments.parts:
        (share, run), start = PARTS[part], time.process_time()
        tried, right, sure, misled = (Counter[str]() for _ in range(4))
        for seed in range(arguments.seed, arguments.seed + max(round(share * arguments.cases), 1)):
            outcome = run(photos[seed % len(photos)], seed)
            groups = ("all", *outcome.groups)
            if not outcome.right:
                lead = f"seed {seed}, {paths[seed % len(paths)].name}{', SURE' * outcome.sure}"
                print(f"{lead} ({', '.join(outcome.groups)}): {outcome.note}", flush=True)
            tried.update(groups)
            right.update(groups * outcome.right)
            sure.update(groups * outcome.sure)
            misled.update(groups * (outcome.sure and not outcome.right))
        print(f"{part:28} cases  right first   sure  sure and wrong")
        for group in sorted(tried, key=lambda group: (group != "all", group)):
            rates = f"{right[group]:4} {right[group] / tried[group]:7.1%} {sure[group]:6} {misled[group]:15}"
            print(f"  {group:26} {tried[group]:5} {rates}")
        print(f"{(time.process_time() - start) / tried['all']:.2f} s of CPU a case\n", flush=True)


if __name__ == "__main__":
    main()
