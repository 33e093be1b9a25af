# The one list of public names. Type checkers read it, and so does `core/registry.py`.
# A feature is a line here: that gives it its command and its page, in this order.
from geomviz.features.crops import crops as crops
from geomviz.features.pyramid import pyramid as pyramid
from geomviz.features.boxes import boxes as boxes
from geomviz.features.window import window as window
from geomviz.features.layout import layout as layout
from geomviz.features.compare import compare as compare
from geomviz.features.check import check as check
from geomviz.features.diagnose.boxes import diagnose_boxes as diagnose_boxes
from geomviz.features.diagnose.tokens import diagnose_tokens as diagnose_tokens
from geomviz.features.diagnose.tensor import diagnose_tensor as diagnose_tensor
from geomviz.features.audit import audit as audit

from geomviz import rules as rules
from geomviz.core.errors import InputError as InputError
from geomviz.features.boxes import save_boxes as save_boxes
from geomviz.figures.report import Report as Report
from geomviz.formats.inputs import BoxFile as BoxFile
from geomviz.formats.models import load_recipe as load_recipe
from geomviz.formats.models import measure as measure
from geomviz.formats.models import save_recipe as save_recipe
from geomviz.geometry.boxes import Boxes as Boxes
from geomviz.geometry.plan import Plan as Plan
from geomviz.recipes.recipe import Recipe as Recipe

__version__: str
