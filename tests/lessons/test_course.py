import json
import re

import pytest

from geomviz import InputError
from geomviz.app.main import PAGES
from geomviz.cli.main import run
from geomviz.lessons.course import LESSONS, lesson_named
from geomviz.lessons.cover import SIZE, cover
from geomviz.pixels import examples
from geomviz.workspace.links import follow, link_of

# For each lesson: its answer, then what its explanation and its follow-up must say.
# The values were recorded from upstream, or are derived in the comments.
EXPECTED = {
    "centre-crop": ("66.8%", "503×336", "1.5 times"),  # 336 / int(640 * 336 / 427), and 640 / 427
    "letterbox": ("53", "1.88 px", "100 px"),  # (320 - 213) // 2, 400 / 213, and their product
    "export": ("640×448", "96 px", "32 px"),  # (640 - 448) / 2, and (640 - 576) / 2
    "portrait": ("2×1", "336×448", "757 tokens, not 469"),
    "one-more-pixel": ("1,280", "5 times", "256 tokens"),
    "pixel-budget": ("1,316", "1316×728", "10,549 tokens instead of 1,222"),  # 137 * 77, and 47 * 26
    # Outside the middle square: the crumb, two towers, two lamps and the galaxy.
    "data-set": ("6", "24%", "loses 0 boxes"),
    "clipping": ("599", "edge is at 600", "x = 299"),
    "odd-size": ("154", "to 77", "160, 80, 40, 20, 10"),
    "small-object": ("level 4", "16×16", "5.1×4.2"),  # 10 / 16 < 1 < 10 / 8, and 12×10 times 2^(-5/4)
    "feature-levels": ("None", "between the points", "24×20"),  # 12×10, from a height of 400 to 800
    "slices": ("16", "10 passes", "at least 80 px"),  # 10 * 640 / 400; 3 * 3 + 1; 0.2 * 400
    "aliasing": ("They break into false patterns", "1 pixel in 64", "80×54"),
    "vector-padding": ("11", "16 elements from x = 15", "7 columns"),  # 15 + 16 - 24
    "shrinking-window": ("200", "x 8..8", "4 columns"),
    "same-padding": ("2 and 3", "112 outputs", "x = −3, not −2"),
    "channel-order": ("9 small grey copies", "135,300", "18 in NCHW and number 19"),  # 451 * 300
    "row-stride": ("1 px", "299 px", "1,360 bytes slip 2.33 px"),  # 1353 bytes, aligned to 4 and to 16
    "sideways-labels": ("6", "320 − 314 = 6, y = 122", "EXIF orientation 8"),
    "point-units": ("1136.64", "y = 509.76", "906, 639"),  # 0.472 * 1920, and 0.592 * 1080
    "token-mismatch": ("A separator for each row", "34 rows of 60", "1,933"),
    "crossed-means": ("BGR", "−2.12, −2.04, −1.8", "NHWC"),  # -0.485 / 0.229, and so on
    "right-on-every-photo": ("Small images", "is not enlarged", "passes at all"),
}
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.slug)


@each_lesson
def test_its_numbers_are_upstreams(lesson):
    script, (answer, why, outcome) = lesson.script, EXPECTED[lesson.slug]
    assert script.answer == answer
    assert why in script.why
    assert outcome in script.outcome


@each_lesson
def test_the_answer_is_one_of_several_choices_and_not_in_the_gallery(lesson):
    choices = lesson.script.choices
    assert 3 <= len(choices) == len(set(choices)) <= 4
    assert lesson.script.answer in choices
    assert lesson.script.answer not in lesson.title + lesson.symptom
    assert not re.search(r"(?<!Phi-)\d", lesson.title + lesson.symptom)


@each_lesson
def test_its_cover_is_a_picture_drawn_once(lesson):
    picture = cover(lesson)
    assert picture.size == SIZE
    assert sum(picture.getchannel("A").histogram()[128:]) > 0.1 * SIZE[0] * SIZE[1]
    assert cover(lesson) is picture


def test_every_page_has_a_lesson():
    assert {lesson.view.page for lesson in LESSONS} == set(PAGES) - {"lessons"}


def test_a_misspelt_lesson_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'aliasing'"):
        lesson_named("alising")


def test_the_command_lists_titles_and_links(capsys):
    assert run(["lessons", "--json"]) == 0
    urls = {row["title"]: row["url"] for row in json.loads(capsys.readouterr().out)["lessons"]}
    assert len(set(urls.values())) == len(EXPECTED)
    assert urls["One more pixel"] == "/?lesson=one-more-pixel"
    assert urls["A wrong row stride"] == "/layout?lesson=row-stride"

    assert run(["lessons"]) == 0
    printed = capsys.readouterr().out
    assert all(url in printed for url in urls.values())


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.slug)
def test_a_views_link_comes_back_as_it_was(lesson):
    """The card knows by the link which view is showing, and so what its button offers."""
    for view in (lesson.view, lesson.follow_up):
        assert {"image": examples.DEFAULT} | link_of(follow(view.link, view.page)[0]) == view.link
