"""`geomviz pyramid`."""

from geomviz.analysis.pyramid.settings import PyramidSettings
from geomviz.api.pyramid import pyramid
from geomviz.cli.image_command import image_command

command = image_command(
    pyramid,
    PyramidSettings,
    "Show Arm Compute Library's image pyramid: level sizes, memory, and where boxes vanish.",
)
