"""A download of boxes, in the format and coordinates that the user picks."""

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.save import as_one_file, download_name, in_model_pixels
from geomviz.formats.boxes.write import BoxFormat, require_sizes
from geomviz.recipes.recipe import Recipe
from geomviz.ui.frame import download
from geomviz.ui.widgets import say

_FORMATS: dict[str, BoxFormat] = {"CSV": "csv", "COCO": "coco", "YOLO": "yolo", "VOC": "voc"}


def box_download(
    annotations: Annotations, recipe: Recipe | None = None, label: str = "Download boxes"
) -> None:
    """With a recipe, the boxes may also be had in its coordinates."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        format = _FORMATS[st.radio("Format", _FORMATS, horizontal=True, key="save-format")]
        try:
            if (
                recipe
                and st.radio("Pixels of the", ["source", "model"], horizontal=True, key="save-in") == "model"
            ):
                annotations = in_model_pixels(annotations, recipe)
            if format == "yolo":
                require_sizes(annotations, "YOLO numbers are normalised to 0–1")
        except InputError as error:
            say(Finding(str(error), "fault"))
        else:
            download(label, lambda: as_one_file(annotations, format), download_name(annotations, format))
