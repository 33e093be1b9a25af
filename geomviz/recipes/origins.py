"""Where a recipe's settings came from, and what reading them turned up."""

from dataclasses import dataclass
from typing import Literal

from geomviz.core.result import Finding

Origin = Literal["preset", "file", "default", "Processor", "user"]
CLASS_KEY = "image_processor_type"
ANY_KEY = "*"
"""The key of a note about the rules and the output as a whole."""
PRESET_KEY = "preset"
"""The key of the note that a preset is unconfirmed, which outlasts every edit."""


@dataclass(frozen=True)
class Note:
    """What reading a file turned up. One about a key lapses when the user sets that key."""

    finding: Finding
    key: str = ""
