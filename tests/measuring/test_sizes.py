from fractions import Fraction

import geomviz as gv
from geomviz.measuring.sizes import choose


def sizes(model, **settings):
    return [choice.size for choice in choose(gv.load_recipe(model, **settings))]


def test_a_letterbox_meets_both_kinds_of_tie_on_both_axes_and_an_exact_fit():
    chosen = sizes("yolo")
    for axis in (0, 1):
        exact = [Fraction(640 * size[axis], max(size)) for size in chosen]
        assert {int(value) % 2 for value in exact if value.denominator == 2} == {0, 1}
        assert {(640 - round(value)) % 4 for value in exact} == {0, 1, 2, 3}
    assert {(640, 640), (641, 640), (1, 1), (1920, 1080)} <= set(chosen)
    assert len(chosen) < 60


def test_both_sides_of_a_cliff_are_tried():
    def area(size):
        return round(size[0] / 28) * round(size[1] / 28) * 28 * 28

    chosen = sizes("qwen2-vl", max_pixels=200_000)
    pairs = [(a, b) for a in chosen for b in chosen if max(abs(a[0] - b[0]), abs(a[1] - b[1])) == 1]
    assert any(area(a) <= 200_000 < area(b) for a, b in pairs)
    assert any(area(a) < 3136 <= area(b) for a, b in pairs)
    assert any(190 < max(a) / min(a) <= 200 < max(b) / min(b) for a, b in pairs)


def test_every_grid_is_tried():
    recipe = gv.load_recipe("internvl", max_patches=6)
    grids = {tuple(grid) for grid in recipe.plan(sizes(recipe)).grid.tolist()}
    assert grids == {
        (rows, columns) for rows in range(1, 7) for columns in range(1, 7) if rows * columns <= 6
    }


def test_a_size_is_rounded_to_exactly_the_pixel_budget():
    chosen = sizes("qwen2-vl", max_pixels=256 * 28 * 28)
    assert any(round(w / 28) * round(h / 28) == 256 and w % 28 != h % 28 for w, h in chosen)
