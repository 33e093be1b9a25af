"""All the lessons, in classes of about ten minutes."""

from geomviz.core.errors import unknown
from geomviz.lessons import boxes, padding, ports, seeing, slices, tensors, tokens
from geomviz.lessons.lesson import Lesson

CLASSES = {
    "What a model sees": (seeing.centre_crop, seeing.data_set, seeing.small_object, seeing.aliasing),
    "Padding": (padding.letterbox, padding.vector_padding, padding.shrinking_window, padding.same_padding),
    "Image tokens": (tokens.portrait, tokens.one_more_pixel, tokens.pixel_budget, tokens.token_mismatch),
    "Boxes in the wrong place": (boxes.export, boxes.clipping, boxes.sideways_labels, boxes.point_units),
    "Tensors in memory": (tensors.odd_size, tensors.channel_order, tensors.row_stride, tensors.crossed_means),
    "What a detector finds": (seeing.feature_levels, slices.slices),
    "Your own code": (ports.right_on_every_photo,),
}
CLASS_OF = {lesson: name for name, lessons in CLASSES.items() for lesson in lessons}
LESSONS = tuple(CLASS_OF)
_BY_SLUG = {lesson.slug: lesson for lesson in LESSONS}


def lesson_named(slug: str) -> Lesson:
    if slug not in _BY_SLUG:
        raise unknown("lesson", slug, _BY_SLUG)
    return _BY_SLUG[slug]
