"""The steps of a pipeline, and its `Output`.

Example:
    >>> from geomviz.rules import Fit, Pad
    >>> gv.Recipe.of([Fit(640, 640), Pad(640, 640)]).plan_one((1280, 720)).content().tolist()
    [[0.0, 0.0, 640.0, 360.0]]
"""
# ruff: noqa: F403

from typing import TYPE_CHECKING

from geomviz.geometry.rules.budgets import *
from geomviz.geometry.rules.draft import Rule as Rule
from geomviz.geometry.rules.draft import document_arguments
from geomviz.geometry.rules.edges import *
from geomviz.geometry.rules.grids import *
from geomviz.geometry.rules.hd import *
from geomviz.geometry.rules.limits import *
from geomviz.geometry.rules.local import *
from geomviz.geometry.rules.registry import RULES
from geomviz.geometry.rules.resizes import *
from geomviz.geometry.rules.sides import *
from geomviz.geometry.rules.slices import OverlappingTiles as OverlappingTiles
from geomviz.geometry.rules.tiles import *
from geomviz.geometry.rules.tokens import *
from geomviz.geometry.rules.turns import *
from geomviz.geometry.rules.windows import *
from geomviz.pixels.output import Output as Output

document_arguments(Output)
if not TYPE_CHECKING:  # a type checker follows the imports, and cannot read a computed list
    __all__ = ["Output", "Rule", *(rule.__name__ for rule in RULES.values())]
