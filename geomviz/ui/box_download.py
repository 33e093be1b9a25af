"""A download of boxes, in the format and coordinates that the user picks."""

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.save import as_one_file, in_model_pixels
from geomviz.formats.boxes.write import BoxFormat
from geomviz.recipes.recipe import Recipe
from geomviz.ui.downloads import download
from geomviz.ui.session import current
from geomviz.ui.widgets import say

_FORMATS: dict[str, BoxFormat] = {"CSV": "csv", "COCO": "coco", "VOC": "voc", "YOLO": "yolo"}
_WITH_SHAPES: dict[str, BoxFormat] = {"YOLO, boxes only": "yolo-detect", "YOLO, polygons": "yolo-segment"}


def box_download(
    annotations: Annotations, recipe: Recipe | None = None, label: str = "Download boxes"
) -> None:
    """It starts at the file's own format. With a recipe, the boxes may also be had in its coordinates."""
    formats = _FORMATS | (_WITH_SHAPES if len(annotations.boxes.shapes) else {})
    own = next((n for n, name in enumerate(formats.values()) if name == annotations.reading.format), 0)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        format = formats[st.radio("Format", formats, own, horizontal=True, key=f"save-format-{own}")]
        try:
            if (
                recipe
                and st.radio("Pixels of the", ["source", "model"], horizontal=True, key="save-in") == "model"
            ):
                annotations = in_model_pixels(annotations, recipe, current().photo)
            file, findings = as_one_file(annotations, format)
        except InputError as error:
            findings = [Finding(str(error), "fault")]
        else:
            download(label, lambda: file.data, file.name)
    if findings:
        say(*findings)
