"""The gallery of lessons."""

from functools import partial
from html import escape

import streamlit as st

from geomviz.figures.scene import Raster
from geomviz.lessons.course import LESSONS
from geomviz.lessons.cover import SIZE, cover
from geomviz.ui.lesson_card import ask
from geomviz.ui.session import current
from geomviz.ui.viewer.rasters import Shelf
from geomviz.ui.widgets import plain


def page() -> None:
    shelf = current().kept("lesson covers", Shelf)
    covers = [Raster(("lesson", lesson.slug), SIZE, partial(cover, lesson)) for lesson in LESSONS]
    shelf.stock(covers)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(
            '<p class="gv-lead">Start from a symptom, predict the answer, then see it on the live page. '
            "Your own photo, boxes and settings come back when you close it.</p>",
            width="stretch",
        )
        if st.button("Start with the first", type="primary", shortcut="N"):
            ask(LESSONS[0])
    with st.container(key="lesson-gallery"):
        for number, (lesson, picture) in enumerate(zip(LESSONS, covers, strict=True), 1):
            with st.container(key=f"lesson-tile-{lesson.slug}", gap=None):
                st.html(
                    f'<div class="gv-cover"><img alt="" loading="lazy" src="{shelf.address(picture)}" '
                    f'width="{SIZE[0]}" height="{SIZE[1]}"></div>'
                    f'<p class="gv-cover-place">{number} · {lesson.view.page}</p>'
                )
                if st.button(plain(lesson.title), type="tertiary"):
                    ask(lesson)
                st.html(f'<p class="gv-symptom">{escape(lesson.symptom)}</p>')
