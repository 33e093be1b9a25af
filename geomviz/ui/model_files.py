"""The files that the Code tab's commands read, for models that came from the page and not from a disk."""

from collections.abc import Iterable

from geomviz.core.files import zipped
from geomviz.recipes.recipe import Recipe
from geomviz.ui.downloads import download


def model_files_download(values: Iterable[object]) -> None:
    if files := [file for value in values if isinstance(value, Recipe) for file in value.files]:
        alone = len(files) == 1 and "/" not in files[0].name
        download(
            "Download the model's file, which they read" if alone else "Download models.zip, to unpack first",
            lambda: files[0].data if alone else zipped(files),
            files[0].name if alone else "models.zip",
        )
