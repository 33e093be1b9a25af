"""`geomviz pyramid`."""

from geomviz.cli.image_command import image_command
from geomviz.features.pyramid import pyramid
from geomviz.features.pyramid.settings import PyramidSettings

command = image_command(
    pyramid,
    PyramidSettings,
    "Show Arm Compute Library's image pyramid: level sizes, memory, and where boxes vanish.",
)
