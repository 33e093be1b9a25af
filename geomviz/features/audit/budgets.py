"""Choosing among the settings that were tried: their costs, their trouble, and the cheapest that will do."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import spelt
from geomviz.core.result import Columns, Finding, Table
from geomviz.core.settings import as_text
from geomviz.core.words import class_name, count, listed, number, percent
from geomviz.features.audit.audited import Audited
from geomviz.features.audit.columns import tally
from geomviz.features.audit.judging import BITS, Trial
from geomviz.features.audit.limits import BY_SETTING, TROUBLE, Limit, limits_text
from geomviz.features.audit.trials import Trials

BUDGETS = "Budgets"
_WORDS = {
    TROUBLE: "in trouble",
    "small": "small",
    "seam": "never whole",
    "no-level": "on no level",
    "cropped-away": "cropped away",
}


@dataclass(frozen=True, eq=False)
class Budgets:
    """Arrays have a row for each of `rows`."""

    result: Audited
    trials: Trials

    @property
    def target(self) -> Mapping[str, Limit]:
        return self.result.target

    @cached_property
    def in_tokens(self) -> bool:
        """Tokens measure the cost, unless the model has none or their number ignores its settings."""
        own = [row.tokens for row in self.trials.rows if row.choice.kind != "slices"]
        return bool(self.result.plan.token_parts) and (len(own) < 2 or len(set(own)) > 1)

    def cost_of(self, row: Trial) -> float:
        """Tokens or megapixels, for the mean image."""
        return (row.tokens if self.in_tokens else row.pixels / 1e6) / max(row.images, 1)

    @cached_property
    def rows(self) -> list[Trial]:
        """The cheapest first."""
        return sorted(self.trials.rows, key=self.cost_of)

    @property
    def present(self) -> int:
        return self.rows.index(self.trials.rows[0])

    @cached_property
    def class_totals(self) -> Ints:
        """The boxes that shares are of: those in images of known size, and of the class if one is chosen."""
        result, boxes = self.result, self.result.annotations.boxes
        return (
            tally(boxes.classes, len(boxes.names), result.sized[result.annotations.image_of])
            * result.of_label
        )

    @cached_property
    def total(self) -> int:
        return int(self.class_totals.sum())

    def by_class(self, names: Sequence[str]) -> Ints:
        """For each setting and class, the boxes that fail any of these.

        A model gets all its own tiles in one pass, so their seams are no trouble unless they are named.
        """
        found = np.zeros((len(self.rows), len(self.class_totals)), dtype=np.int64)
        for row, own in zip(self.rows, found, strict=True):
            trouble = sum(BITS.values()) - BITS["seam"] * (row.choice.kind != "slices")
            bits = np.bitwise_or.reduce([trouble if name == TROUBLE else BITS[name] for name in names])
            classes, verdicts, counts = row.failures
            np.add.at(own, classes, counts * (verdicts & bits > 0))
        return found * self.result.of_label

    @cached_property
    def counts(self) -> dict[str, Ints]:
        return {name: self.by_class([name]).sum(axis=1) for name in (TROUBLE, *BITS)}

    @property
    def shown(self) -> list[str]:
        """What the chart counts: the checks of the target, or else any trouble."""
        return [*self.target] or [TROUBLE]

    @property
    def _words(self) -> dict[str, str]:
        return _WORDS | ({"seam": "cut by a seam"} if self.result.plan.per_pass.split else {})

    @property
    def shown_words(self) -> str:
        """Ends "3 boxes are ..."."""
        return " or ".join(self._words[name] for name in ([TROUBLE] if TROUBLE in self.shown else self.shown))

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(self.by_class(self.shown).sum(axis=1) / max(self.total, 1))

    @cached_property
    def usable(self) -> Bools:
        """A setting that refuses more images than the present one has not mended their boxes."""
        return np.array(
            [bool(row.images) and row.refused <= self.trials.rows[0].refused for row in self.rows]
        )

    @cached_property
    def meets(self) -> Bools:
        within = [self.counts[name] <= limit.allowed(self.total) for name, limit in self.target.items()]
        meets: Bools = self.usable & np.all(within, axis=0) & bool(self.target and self.total)
        return meets

    @property
    def cheapest(self) -> int | None:
        """Of those that meet the target."""
        return int(self.meets.argmax()) if self.meets.any() else None

    @property
    def advised(self) -> int:
        """`cheapest`, or else the cheapest of those with the least trouble."""
        return int(np.argmin(self.shares + ~self.usable)) if self.cheapest is None else self.cheapest

    @cached_property
    def class_shares(self) -> Floats:
        return self.by_class(self.shown) / np.maximum(self.class_totals, 1)

    @cached_property
    def worst_classes(self) -> Ints:
        """All that have boxes, by their share now."""
        order = np.lexsort((-self.class_totals, -self.class_shares[self.present]))
        return order[self.class_totals[order] > 0]

    def cost_text(self, index: int) -> str:
        cost = self.cost_of(self.rows[index])
        return f"{cost:,.0f} tokens" if self.in_tokens else f"{number(cost, 2 if cost > 0.1 else 3)} MP"

    def answer(self) -> str:
        if not self.total:
            return "There is no box in an image of known size, so only costs are compared."
        at, target = self.advised, listed([*map(self._limit_text, self.target)])
        name = self.rows[at].choice.name + " (the present one)" * (at == self.present)
        if self.cheapest is not None:
            return f"The cheapest setting with at most {target} is {name}."
        lead = f"No setting tried has at most {target}. The closest" if target else "The best setting tried"
        return f"{lead} is {name}."

    def _limit_text(self, name: str) -> str:
        limit, words = self.target[name], self._words[name]
        return (
            f"{limit} of boxes {words}"
            if limit.in_percent
            else f"{count(int(limit.most), 'box', 'boxes')} {words}"
        )

    def findings(self) -> list[Finding]:
        def state(at: int) -> str:
            return f"{percent(self.shares[at])} for {self.cost_text(at)}"

        texts = []
        if self.total and self.advised != self.present:
            texts.append(
                f"With {self.rows[self.advised].choice.name}, boxes {self.shown_words} are "
                f"{state(self.advised)} an image; now they are {state(self.present)}."
            )
        if self.total and self.target and self.cheapest is None and self.advised != self.present:
            texts.append("Only settings near the present one are tried. Adopt the closest, and look again.")
        if self.total and not self.target:
            texts.append(
                f"To mark the cheapest setting that will do, give {spelt('target', '5%')} or the like."
            )
        if self.result.plan.token_parts and not self.in_tokens:
            texts.append("This model's token count does not follow its input, so cost is in pixels.")
        return [Finding(text) for text in (*texts, *self.trials.notes)]

    def postscript(self) -> str:
        """How the command adopts the advised setting."""
        if not self.total or self.advised == self.present:
            return ""
        changes = {**self.result.recipe.overrides, **self.rows[self.advised].changes}
        flags = (
            word for key, value in changes.items() for word in ("--set", f"{key}={as_text(value) or 'none'}")
        )
        return f"To adopt {self.rows[self.advised].choice.name}, audit again with: {shlex.join(flags)}"

    def tables(self) -> list[Table]:
        whole = Table(BUDGETS, self.columns, uncut=True)
        return [whole, Table("Budgets by class", self.class_columns)] if self.total else [whole]

    def columns(self) -> Columns:
        rows, images = self.rows, np.maximum([row.images for row in self.rows], 1)
        sliced = np.array([row.choice.kind == "slices" for row in rows])
        counts = {
            "In trouble": self.counts[TROUBLE],
            "Small": self.counts["small"],
            "Never whole": self.counts["seam"] * sliced,
            "No level": self.counts["no-level"],
            "Cropped away": self.counts["cropped-away"],
            "Tile seam": self.counts["seam"] * ~sliced,
        }
        wanted = ("In trouble", "Small", "Never whole", "No level" if self.result.head else "")
        shares = {
            f"{name}, %": _percents(n / self.total)
            for name, n in counts.items()
            if self.total and (name in wanted or n.any())
        }
        marks = [
            ["now"] * (n == self.present) + ["cheapest"] * (n == self.cheapest) for n in range(len(rows))
        ]
        costs = np.array([*map(self.cost_of, rows)])
        cost: Columns = {"MP an image": costs.round(3)}
        if self.in_tokens:
            cost = {
                "Tokens an image": costs.round().astype(int),
                "At most": [row.most_tokens for row in rows],
            }
        return {
            "Setting": [row.choice.name for row in rows],
            "Mark": [
                ", ".join(own) or "meets" * bool(meets) for own, meets in zip(marks, self.meets, strict=True)
            ],
            **cost,
            "Passes": (np.array([row.passes for row in rows]) / images).round(1),
            **shares,
            **({"Refused images": [row.refused for row in rows]} if any(row.refused for row in rows) else {}),
        }

    def class_columns(self) -> Columns:
        order, shares, names = self.worst_classes, self.class_shares, self.result.annotations.boxes.names
        meets = np.repeat(self.usable[:, None], len(names), axis=1)
        for name, limit in self.target.items():
            meets &= self.by_class([name]) <= [*map(limit.allowed, self.class_totals.tolist())]
        best = meets.argmax(axis=0) if self.target else (shares + ~self.usable[:, None]).argmin(axis=0)
        settings = [self.rows[best[n]].choice.name if meets[best[n], n] else "none" for n in order]
        return {
            "Class": [class_name(names[n]) or "no label" for n in order],
            "Boxes": self.class_totals[order],
            f"{self.shown_words.capitalize()} now, %": _percents(shares[self.present, order]),
            f"With {self.rows[self.advised].choice.name}, %": _percents(shares[self.advised, order]),
            "Its own cheapest setting" if self.target else "Its own best setting": settings,
        }

    def numbers(self) -> dict[str, Any]:
        names, of_boxes = self.result.annotations.boxes.names, (TROUBLE, *BY_SETTING)
        by_class = {name: self.by_class([name]) for name in of_boxes}
        settings = [
            {
                "name": row.choice.name,
                "kind": row.choice.kind,
                "set": row.changes,
                "cost": self.cost_of(row),
                "total_tokens": row.tokens,
                "total_pixels": row.pixels,
                "total_passes": row.passes,
                "refused": row.refused,
                "counts": {name: self.counts[name][at] for name in of_boxes},
                "share": self.shares[at],
                "meets": self.meets[at] if self.target else None,
                "classes": {
                    names[n]: {name: counts[at, n] for name, counts in by_class.items()}
                    for n in np.flatnonzero(by_class[TROUBLE][at] + by_class["seam"][at])
                },
            }
            for at, row in enumerate(self.rows)
        ]
        return {
            "unit": "tokens" if self.in_tokens else "megapixels",
            "target": limits_text(self.target) or None,
            "label": self.result.label,
            "box_count": self.total,
            "present": self.present,
            "cheapest": self.cheapest,
            "settings": settings,
            "notes": self.trials.notes,
        }


def _percents(shares: Floats) -> Floats:
    """A few boxes among many never round to none."""
    return np.where(shares > 0, np.maximum(100 * shares, 0.01), 0).round(2)
