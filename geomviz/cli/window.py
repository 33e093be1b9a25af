"""`geomviz window`."""

from geomviz.cli.image_command import image_command
from geomviz.features.window import window
from geomviz.features.window.settings import WindowSettings

command = image_command(
    window,
    WindowSettings,
    "Show what a sliding window reads, pads and leaves out: an ACL kernel's, or a convolution's.",
)
