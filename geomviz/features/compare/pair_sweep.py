"""Two recipes over a range of sizes: where they disagree, resampling apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from geomviz.core.arrays import Bools, Bytes, Ints
from geomviz.core.result import Columns, Finding, Metric, Result, Table
from geomviz.core.words import listed, percent, size_text
from geomviz.differences.aspects import Aspect, aspects, name_of, names_of, sides_of
from geomviz.differences.values import verdicts_with_values
from geomviz.features.compare.sizes import COMMON_SIZES, Size, SizeBounds, SizeRange, reach_for
from geomviz.geometry.disagreement import Verdict
from geomviz.recipes.recipe import Recipe

VERDICT_NAMES = {
    Verdict.AGREE: "They agree",
    Verdict.VALUES: "Values only",
    Verdict.TOKENS: "Token count",
    Verdict.OVERVIEW: "Overview",
    Verdict.PLACEMENT: "Padding or crop",
    Verdict.SCALE: "Resized size",
    Verdict.GRID: "Tile grid",
    Verdict.A_REFUSES: "Only A refuses",
    Verdict.B_REFUSES: "Only B refuses",
    Verdict.BOTH_REFUSE: "Both refuse",
}
_OTHER_TOKENS = np.uint8(16)
"""Added to a verdict while sweeping, where the token counts differ."""
_MOST_COMMON = 5


@dataclass(frozen=True)
class DifferingSizes:
    """The sizes that share one verdict."""

    verdict: Verdict
    count: int
    ordinary: Size
    smallest: Size


@dataclass(frozen=True, kw_only=True, eq=False)
class PairSweep(Result):
    names: tuple[str, str]
    sizes: SizeRange
    verdicts: Bytes
    regions: tuple[DifferingSizes, ...]
    """The largest first."""
    tokens_differing: int
    examples: tuple[Size, ...]
    """Sizes at which they disagree: ordinary ones first, the smallest last."""
    beyond: tuple[Size, ...]
    """Common sizes outside the range at which they disagree."""

    @property
    def differing(self) -> int:
        return sum(region.count for region in self.regions if _disagree(region.verdict))

    @property
    def share_differing(self) -> float:
        return self.differing / len(self.sizes)

    def answer(self) -> str:
        if not self.examples:
            return f"Geometry, tokens and normalisation agree at every size from {self.sizes}."
        share = "every size" if self.share_differing == 1 else f"{percent(self.share_differing)} of sizes"
        return f"They differ at {share}, such as {size_text(self.examples[0])}."

    def headline(self) -> Sequence[Metric]:
        shown = [Metric("Sizes that differ", percent(self.share_differing), f"from {self.sizes}")]
        if self.examples:
            smallest = size_text(min(self.examples, key=sum))
            shown.append(Metric("For example", size_text(self.examples[0]), f"the smallest is {smallest}"))
        if self.tokens_differing:
            share = percent(self.tokens_differing / len(self.sizes))
            shown.append(Metric("Token counts differ", share, "of sizes"))
        return shown

    def numbers(self) -> Mapping[str, Any]:
        regions = [
            {"kind": r.verdict.name.lower(), "count": r.count, "example": r.ordinary, "smallest": r.smallest}
            for r in self.regions
        ]
        return {
            "share_differing": self.share_differing,
            "examples": self.examples,
            "examples_outside_range": self.beyond,
            "share_tokens_differing": self.tokens_differing / len(self.sizes),
            **self.sizes.numbers(),
            "regions": regions,
        }

    def settings_used(self) -> Mapping[str, Any]:
        return {"show": None, "max_width": self.sizes.widths[-1], "max_height": self.sizes.heights[-1]}

    def tables(self) -> Sequence[Table]:
        regions = self.regions
        columns: Columns = {
            "Difference": [VERDICT_NAMES[region.verdict] for region in regions],
            "Sizes": [region.count for region in regions],
            "Share": [percent(region.count / len(self.sizes)) for region in regions],
            "Example": [size_text(region.ordinary) for region in regions],
            "Smallest": [size_text(region.smallest) for region in regions],
        }
        return [Table("Kinds of difference", lambda: columns)]


def sweep_pair(a: Recipe, b: Recipe, bounds: SizeBounds) -> PairSweep:
    def judge(chunk: Ints) -> Bytes:
        one, other = a.plan(chunk), b.plan(chunk)
        counted = (one.tokens != other.tokens) & ~(one.refused | other.refused)
        return np.asarray(verdicts_with_values(a, one, b, other) | counted * _OTHER_TOKENS)

    for recipe in (a, b):
        SizeRange.of(bounds).prepare(recipe)
    at_common = zip(COMMON_SIZES, judge(np.array(COMMON_SIZES)), strict=True)
    common = [size for size, verdict in at_common if _disagree(verdict)]
    sizes = SizeRange.of(bounds, reach_for(common))
    found = sizes.map(judge)
    tokens_differing = int(np.count_nonzero(found >= _OTHER_TOKENS))
    found &= ~_OTHER_TOKENS
    regions = sorted(_regions(found, sizes), key=lambda region: -region.count)
    differing = [region for region in regions if _disagree(region.verdict)]
    examples = [
        *[size for size in common if size in sizes][:_MOST_COMMON],
        *(region.ordinary for region in differing),
        *sorted((region.smallest for region in differing), key=sum)[:1],
    ]
    beyond = [size for size in common if size not in sizes]
    about = *_about("A", a), *_about("B", b)
    return PairSweep(
        findings=(*_findings(a, b, sizes, regions, beyond), *a.provenance, *b.provenance, *about),
        names=(name_of(a), name_of(b)),
        sizes=sizes,
        verdicts=found,
        regions=tuple(regions),
        tokens_differing=tokens_differing,
        examples=tuple(dict.fromkeys(examples)),
        beyond=tuple(beyond),
    )


def _about(letter: str, recipe: Recipe) -> Iterator[Finding]:
    return (replace(finding, text=f"{letter}: {finding.text}") for finding in recipe.findings)


def _disagree(verdict: int) -> bool:
    return verdict not in (Verdict.AGREE, Verdict.BOTH_REFUSE)


def _regions(found: Bytes, sizes: SizeRange) -> Iterator[DifferingSizes]:
    for verdict in Verdict:
        marked: Bools = found == np.uint8(verdict)
        if count := int(np.count_nonzero(marked)):
            yield DifferingSizes(verdict, count, sizes.ordinary(marked), sizes.smallest(marked))


def _findings(
    a: Recipe, b: Recipe, sizes: SizeRange, regions: Sequence[DifferingSizes], beyond: Sequence[Size]
) -> Iterator[Finding]:
    differing = [region for region in regions if _disagree(region.verdict)]
    if not differing:
        yield Finding(f"Geometry, tokens and normalisation agree at every size from {sizes}.")
    for region in differing:
        found = _differences(a, b, region.ordinary)
        telling = next((aspect for aspect in found if aspect.kind is region.verdict), found[0])
        yield Finding(
            f"{VERDICT_NAMES[region.verdict]}, at {percent(region.count / len(sizes))} of sizes. "
            f"At {size_text(region.ordinary)}, {telling.contrast()}",
            "warning",
        )
    for size in (region.ordinary for region in regions if region.verdict is Verdict.AGREE):
        if rest := names_of(_differences(a, b, size)):
            text = f"Where they agree, as at {size_text(size)}, a photo would still differ in {rest}."
            yield Finding(text, "warning")
    if beyond:
        yield Finding(f"Outside the map, they differ at {listed([size_text(size) for size in beyond], 3)}.")


def _differences(a: Recipe, b: Recipe, size: Size) -> list[Aspect]:
    return [aspect for aspect in aspects(*sides_of(a, b, size)) if not aspect.same]
