"""Slips that Check was not built around, written and labelled without reading its code.

Each is `models.slip(model, name, step, **arguments)`. Only their first run counts: once Check is changed for
one of them, they all move to `development`.
"""

SLIPS = []
