"""The gallery of lessons: a row for each class."""

from functools import partial
from html import escape

import streamlit as st

from geomviz.app.lesson_card import ask
from geomviz.figures.scene import Raster
from geomviz.lessons.course import CLASSES, LESSONS
from geomviz.lessons.cover import SIZE, cover
from geomviz.lessons.lesson import Lesson
from geomviz.ui.session import current
from geomviz.ui.viewer.rasters import RasterCache
from geomviz.ui.widgets import plain

_COVERS = {lesson: Raster(("lesson", lesson.slug), SIZE, partial(cover, lesson)) for lesson in LESSONS}


def page() -> None:
    raster_cache = current().kept("lesson covers", RasterCache)
    raster_cache.stock(_COVERS.values())
    st.html(
        '<p class="gv-lead">Each row is a class of about ten minutes. Pick a symptom, predict the answer, '
        "then see it on the live page. Your own photo, boxes and settings come back afterwards.</p>"
    )
    for name, lessons in CLASSES.items():
        st.subheader(name, anchor=False)
        for column, lesson in zip(st.columns(len(lessons)), lessons, strict=True):
            with column.container(key=f"lesson-tile-{lesson.slug}", gap=None, height="stretch"):
                _tile(lesson, raster_cache.address(_COVERS[lesson]))


def _tile(lesson: Lesson, picture: str) -> None:
    st.html(
        f'<div class="gv-cover"><img alt="" loading="lazy" src="{picture}" width="{SIZE[0]}" '
        f'height="{SIZE[1]}"></div><p class="gv-cover-place">{lesson.view.page}</p>'
    )
    st.button(plain(lesson.title), type="tertiary", on_click=ask, args=[lesson.slug])
    st.html(f'<p class="gv-symptom">{escape(lesson.symptom)}</p>')
