"""How many of transformers' image processors geomviz equals from a config: `python -m benchmarks.fidelity`.

Each class is saved on its defaults and held against the real object at the sizes that Check chooses. Then
each key is edited in turn, at odd sizes; then many at once, saved again, at Check's sizes. Shapes and
tokens must be equal, and the values for an image of noise within `vectors.tolerance`. Where the real
processor runs, geomviz may refuse only a config, and only by naming an edited key.
"""

import argparse
import json
import logging
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

import geomviz as gv
from benchmarks.fidelity import upstream, vectors
from benchmarks.fidelity.changes import Config, changes
from benchmarks.fidelity.upstream import Subject
from geomviz.features.check.choosing import sizes_for

Size = tuple[int, int]

_ODD = ((517, 333), (155, 803))
_APART = ("do_resize", "do_rescale", "do_normalize", "pad_size")
"""Edits that would hide the others."""
_CHEAPLY = {"resample", "pad_size", "data_format", "do_convert_rgb", "do_rescale", "do_normalize"}
_CHEAPLY |= {"image_mean", "image_std", "rescale_factor"}
"""Edits that one size shows."""
_MOST_PIXELS, _MOST_VALUES = 2_200_000, 16_000_000


@dataclass
class Trial:
    subject: Subject
    most_sizes: int
    faults: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    lenient: list[str] = field(default_factory=list)
    """Where transformers raises, and geomviz gives an answer."""
    cases: list[dict[str, Any]] = field(default_factory=list)
    tensors: int = 0

    def run(self) -> None:
        saved, together = self.subject.saved, Config()
        plain = self.hold({})
        keys = set(self.subject.kind.valid_kwargs.__annotations__)
        for change in changes(saved, keys):
            found = self.hold(change, _ODD[:1] if change.keys() & _CHEAPLY else _ODD)
            is_new = found and found != plain[: len(found)] and not change.keys() & {*together, *_APART}
            if is_new and self.runs(together | change):
                together |= change
            if found and [row[:4] for row in found] == [row[:4] for row in plain[: len(found)]]:
                self.cases.pop()  # without values, it would repeat the defaults
        resaved = json.loads(upstream.built(self.subject, saved | together).to_json_string())
        self.hold({key: value for key, value in resaved.items() if value != saved.get(key)})

    def runs(self, change: Config) -> bool:
        config = self.subject.saved | change
        try:
            vectors.loaded(config).plan_one(_ODD[0])
        except gv.InputError:
            return False
        return bool(upstream.run(self.subject, upstream.built(self.subject, config), vectors.noise(_ODD[0])))

    def hold(self, change: Config, sizes: Sequence[Size] = ()) -> list[list[Any]]:
        """What transformers gives at each size, unless it or geomviz refuses the config."""
        config, about = self.subject.saved | change, json.dumps(change)
        processor = upstream.built(self.subject, config)
        try:
            recipe = vectors.loaded(config)
        except gv.InputError as error:
            if upstream.run(self.subject, processor, vectors.noise(_ODD[0])):
                is_named = any(key in str(error) for key in change)
                (self.refused if is_named else self.faults).append(f"{about}: {error}")
            return []
        chosen = sizes or [*_ODD, *islice(_chosen(recipe), self.most_sizes)]
        if not hasattr(self.subject.kind, "backend"):  # these take 1 or 3 rows of pixels for channels
            chosen = [size for size in chosen if size[1] not in (1, 3)]
        if self.subject.name == "Idefics2" and config["do_image_splitting"]:  # it makes up the empty quarters
            chosen = [size for size in chosen if min(size) > 1]
        rows = [row for size in chosen if (row := self._compared(recipe, processor, size, about))]
        if not any(row[2] for row in rows):
            return []
        kept = [row if not sizes and row is rows[0] else row[:4] for row in rows]
        self.cases.append({"change": change, "sizes": kept})
        return rows

    def _compared(self, recipe: gv.Recipe, processor: Any, size: Size, about: str) -> list[Any] | None:
        image, about = vectors.noise(size), f"{about} at {size[0]}x{size[1]}"
        real, plan = upstream.run(self.subject, processor, image), recipe.plan([size])
        if not real:
            self.lenient += [] if plan.refused[0] else [about]
            return [*size, None, None] if plan.refused[0] else None
        self.tensors += 1
        if plan.refused[0]:
            self.faults.append(f"{about}: refused. {plan.refusal()}")
        elif recipe.shape(plan) != real.tensor.shape:
            self.faults.append(f"{about}: shape {recipe.shape(plan)}, not {real.tensor.shape}")
        elif real.tokens not in (None, plan.tokens[0]):
            self.faults.append(f"{about}: {plan.tokens[0]} tokens, not {real.tokens}")
        elif (
            off := np.abs(recipe.tensor(image) - real.tensor).max() / vectors.level(recipe)
        ) > vectors.tolerance(recipe):
            self.faults.append(f"{about}: values up to {off:.2f} levels off")
        return [*size, real.tensor.shape, real.tokens, vectors.digest(real.tensor)]


def _chosen(recipe: gv.Recipe) -> Iterator[Size]:
    """One for each reason in turn, so that a few sizes already have every kind."""
    seen, ranked = Counter[str](), []
    for size, why, values in sizes_for(recipe, None):
        if size[0] * size[1] <= _MOST_PIXELS and values <= _MOST_VALUES:
            largest = max(np.prod(stage.size.at(0)) for stage in recipe.plan([size]).stages)
            if largest <= _MOST_VALUES:
                seen[why] += 1
                ranked.append((seen[why] / (3 if why in ("rounding", "cliff") else 1), size))
    return (size for _, size in sorted(ranked, key=lambda pair: pair[0]))


def _record(trials: Sequence[Trial]) -> None:
    """Those of other classes stay as they are."""
    lines = vectors.PATH.read_text().splitlines() if vectors.PATH.exists() else []
    rows = {json.loads(line)["name"]: line for line in lines}
    for trial in trials:
        config = {key: value for key, value in trial.subject.saved.items() if key != "character_list"}
        row = {"name": trial.subject.name, "config": config, "cases": trial.cases}
        rows[trial.subject.name] = json.dumps(row, separators=(",", ":"))
    vectors.PATH.write_text("".join(f"{rows[name]}\n" for name in sorted(rows)))


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.fidelity", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="such as CLIP; all by default")
    parser.add_argument("--sizes", type=int, default=12, help="the most of Check's sizes for a config")
    parser.add_argument("--record", action="store_true", help="write the vectors that the tests replay")
    parser.add_argument("--verbose", action="store_true", help="list what only one of the two refuses")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    trials, unknown = [], []
    for subject in upstream.subjects():
        if arguments.names and subject.name not in arguments.names:
            continue
        try:
            vectors.loaded(subject.saved)
        except gv.InputError:
            unknown.append(subject.name)
            continue
        trials.append(trial := Trial(subject, arguments.sizes))
        trial.run()
        details = {"WRONG": trial.faults}
        if arguments.verbose:
            details |= {"refuses": trial.refused, "answers where transformers raises": trial.lenient}
        for verdict, lines in details.items():
            print("".join(f"{subject.name} {verdict}: {line}\n" for line in lines), end="", flush=True)
        if arguments.record:
            _record([trial])
    right = Counter(not trial.faults for trial in trials if trial.subject.on_defaults)
    print(f"Not modelled: {', '.join(unknown) or 'none'}.")
    print(
        f"{right[True]} equal, {right[False]} wrong and {len(unknown)} not modelled. "
        f"{sum(trial.tensors for trial in trials):,} tensors were compared, and "
        f"{sum(len(trial.refused) for trial in trials):,} edits refused by name."
    )
    return int(any(trial.faults for trial in trials))


if __name__ == "__main__":
    raise SystemExit(main())
