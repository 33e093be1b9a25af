"""Turns a recorded case into calls of the public API. Each family of vectors has its module in `replays`."""

from importlib import import_module

MODULES = {
    "access_": "window",
    "box_clip_": "clipping",
    "box_files": "box_files",
    "hd_": "models",
    "letterbox": "models",
    "processors": "models",
    "pyramid_": "pyramid",
    "rknn_": "layout",
}


def replay(name, case):
    module = next(module for prefix, module in MODULES.items() if name.startswith(prefix))
    return getattr(import_module(f"replays.{module}"), name)(case)
