"""`geomviz window`."""

from geomviz.analysis.window.settings import WindowSettings
from geomviz.api.window import window
from geomviz.cli.image_command import image_command

command = image_command(
    window,
    WindowSettings,
    "Show what a sliding window reads, pads and leaves out: an ACL kernel's, or a convolution's.",
)
