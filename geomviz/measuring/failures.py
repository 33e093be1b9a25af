"""The ways in which measuring fails. Each is an `InputError`, so each reaches the user as one message."""

from geomviz.core.errors import InputError


class CodeError(InputError):
    """The user's code hung, or gave no array."""


class CodeRaised(CodeError):
    """The user's code raised, exited or failed: it refuses this image."""


class Unmeasurable(InputError):
    """The code ran, but no plan describes what it did."""


class NoRules(InputError):
    """No rules of ours equal the code at every size."""
