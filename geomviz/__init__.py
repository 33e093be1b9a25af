"""See exactly what a model's preprocessing does to an image and its bounding boxes.

The public names are listed in `__init__.pyi`. Each loads on first use, so a question about sizes imports
neither matplotlib nor Streamlit.
"""

__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    from geomviz.core.registry import EXPORTS, load

    if name == "__all__":
        return sorted(EXPORTS)
    if name not in EXPORTS:
        raise AttributeError(f"module 'geomviz' has no attribute {name!r}")
    return load(name)


def __dir__() -> list[str]:
    from geomviz.core.registry import EXPORTS

    return [*EXPORTS, "__all__", "__version__"]
