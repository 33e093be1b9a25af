"""All the lessons, in the order of a class."""

from geomviz.core.errors import unknown
from geomviz.lessons import memory, models, pixels, symptoms
from geomviz.lessons.lesson import Lesson

LESSONS = (
    models.centre_crop,
    models.letterbox,
    models.export,
    models.portrait,
    models.one_more_pixel,
    models.pixel_budget,
    models.data_set,
    pixels.clipping,
    pixels.odd_size,
    pixels.small_object,
    pixels.aliasing,
    memory.vector_padding,
    memory.shrinking_window,
    memory.same_padding,
    memory.channel_order,
    memory.row_stride,
    symptoms.sideways_labels,
    symptoms.point_units,
    symptoms.token_mismatch,
    symptoms.crossed_means,
)
_BY_SLUG = {lesson.slug: lesson for lesson in LESSONS}


def lesson_named(slug: str) -> Lesson:
    if slug not in _BY_SLUG:
        raise unknown("lesson", slug, _BY_SLUG)
    return _BY_SLUG[slug]


def lesson_after(lesson: Lesson) -> Lesson | None:
    return next(iter(LESSONS[LESSONS.index(lesson) + 1 :]), None)
