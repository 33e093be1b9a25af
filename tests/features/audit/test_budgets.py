import json
import pickle
import shlex
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from sweeps import sampled

import geomviz as gv
from geomviz.cli.main import run
from geomviz.core.files import File
from geomviz.features.audit import trials
from geomviz.features.audit.budget_figure import budgets_scene, places, setting_at
from geomviz.features.audit.sources import load_dataset
from geomviz.figures.arrange import arrange
from geomviz.figures.lettering import place_labels
from geomviz.formats.boxes.annotations import Annotations
from geomviz.recipes.presets import PRESETS

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
# At imgsz, a side is imgsz / 1920 of itself: the plate needs 960 and the bolt 1920.
STREET = "a.jpg,1920,1080,plate,100,100,160,116\na.jpg,1920,1080,bolt,30,30,38,38\n"
STREET += "a.jpg,1920,1080,bus,400,100,1100,500\na.jpg,1920,1080,car,10,200,110,300\n"


def table(rows=STREET):
    return File("boxes.csv", (HEADER + rows).encode())


def budgets(rows=STREET, model="yolo", **more):
    found = gv.audit(table(rows), model=model, budgets=True, **more).to_dict()["budgets"]
    return found, {one["name"]: one for one in found["settings"]}


def test_input_sizes_and_slices_of_a_detector():
    found, by_name = budgets()
    assert found["settings"][found["present"]]["name"] == "input size 640"
    assert [by_name[f"input size {side}"]["counts"]["small"] for side in (640, 800, 960, 1920)] == [
        2,
        2,
        1,
        0,
    ]
    assert by_name["input size 960"]["classes"] == {
        "bolt": {"trouble": 1, "small": 1, "seam": 0, "no-level": 0, "cropped-away": 0}
    }
    # 4 columns and 2 rows, and the whole image. The bus is wider than a slice.
    sliced = by_name["slices of 640, overlap 20%"]
    assert (sliced["total_passes"], sliced["total_pixels"]) == (9, 9 * 640 * 640)
    assert (sliced["counts"]["small"], sliced["counts"]["seam"], sliced["share"]) == (0, 1, 0.25)


@pytest.mark.parametrize(
    ("more", "name"),
    [
        ({"target": "25%"}, "input size 960"),
        ({"target": 0}, "input size 1920"),
        ({"target": "never-whole=0"}, "input size 320"),
        ({"target": "small=0,never-whole=0"}, "input size 1920"),
        ({"target": "0%", "label": "plate"}, "input size 960"),
    ],
)
def test_the_cheapest_setting_that_meets_a_target(more, name):
    found, _ = budgets(**more)
    assert found["settings"][found["cheapest"]]["name"] == name


def test_slices_are_chosen_where_they_are_cheaper():
    # A strip wastes most of a square input: 6 passes of 640 cost less than one of 2560.
    found, _ = budgets("a.jpg,5000,600,bolt,30,30,46,46\n", target="0")
    assert found["settings"][found["cheapest"]]["name"] == "slices of 1280, overlap 20%"


def test_a_target_out_of_reach_marks_nothing():
    report = gv.audit(table("a.jpg,1920,1080,hair,0,0,1900,1\n"), model="yolo", target="0")
    assert report.to_dict()["budgets"]["cheapest"] is None
    assert report.result.answer().startswith("No setting tried has at most 0 boxes in trouble.")


def test_a_pixel_budget_trades_tokens_for_small_boxes():
    # 896x896 is 32 x 32 cells of 28. A quarter of the area halves each side, and the 12 px box with it.
    _, by_name = budgets("a.jpg,896,896,nail,0,0,12,12\n", gv.load_recipe("qwen2.5-vl", max_pixels=896**2))
    both = (by_name[f"max_pixels={side**2}"] for side in (896, 448))
    assert [(one["cost"], one["counts"]["small"]) for one in both] == [(1024, 0), (256, 1)]


def test_a_box_between_the_points_of_fcos_is_on_no_level():
    # At min_size=800 nothing is resized, and the points lie at multiples of 8.
    rows = "a.jpg,800,800,between,9,9,15,15\na.jpg,800,800,on one,13,13,19,19\n"
    report = gv.audit(table(rows), model="fcos", min_side=0, fail_on="no-level")
    assert (report.result.flags["no-level"].tolist(), report.result.failed) == ([True, False], ["no-level"])
    _, by_name = budgets(rows, "detr", head="fcos", min_side=0)
    assert [by_name[f"input size {side}"]["counts"]["no-level"] for side in (800, 1600)] == [1, 0]


@pytest.mark.parametrize("model", sampled(PRESETS, 4))
def test_every_preset_has_settings_of_its_own_and_slices(model):
    found, _ = budgets("a.jpg,3000,2000,x,0,0,20,20\nb.jpg,900,1600,x,0,0,20,20\n", model)
    kinds = [one["kind"] for one in found["settings"]]
    assert 0 < kinds.count("slices") < len(kinds) - 1


def test_a_model_with_nothing_to_vary_says_so_and_still_has_slices():
    found, by_name = budgets(model=gv.Recipe.of([], name="raw"))
    assert found["notes"] == [
        "raw has no setting for its input size and no budget, so only slices are varied."
    ]
    assert {"no slices", "slices of 640, overlap 20%"} < by_name.keys()


def test_batches_leave_out_slices_and_say_so():
    found, _ = budgets(model="detr", batch_size=2)
    assert {one["kind"] for one in found["settings"]} == {"size"}
    assert "batches" in found["notes"][0]


def shapes():
    """Triangles, boxes and rotated boxes, some past the edge."""
    random, lines = np.random.default_rng(0), []
    for n in range(60):
        points = random.uniform(-20, 700, 2) + random.uniform(0, 1, (3, 2)) * random.choice([12, 40, 300])
        corners = [*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist()]
        own = {"segmentation": [points.ravel().tolist()]} if n % 3 else {}
        lines.append({"id": n, "image_id": n % 2, "category_id": 1, "bbox": corners, **own})
    images = [{"id": 0, "file_name": "a.jpg", "width": 1100, "height": 700}]
    images.append({"id": 1, "file_name": "b.jpg", "width": 500, "height": 900})
    coco = {"images": images, "annotations": lines, "categories": [{"id": 1, "name": "x"}]}
    return load_dataset(File("coco.json", json.dumps(coco).encode()))


@pytest.mark.parametrize(
    "model",
    ["clip", "dinov2", "fcos", "llava-next", "glm-4.1v", "rt-detr", gv.load_recipe("yolo").sliced(300)],
)
def test_each_row_is_what_an_audit_gives_once_it_is_adopted(model):
    dataset, recipe = shapes(), gv.load_recipe(model)
    for one in gv.audit(dataset, model=recipe, budgets=True).to_dict()["budgets"]["settings"]:
        adopted = gv.audit(dataset, model=recipe, settings=one["set"]).result
        del one["counts"]["trouble"]
        assert one["counts"] == {name: adopted.counts[name] for name in one["counts"]}, one["name"]
        assert (one["total_tokens"], one["total_passes"]) == (adopted.tokens.sum(), adopted.passes.sum())


def test_thousands_of_stretched_rotated_boxes_are_judged_by_their_own_sides():
    # At 45°, both sides scale by the root of the mean square of the two scales. At an input of 320 that
    # is 0.73, so a side of 12 px is 8.7; by the box around it, it would be 12 × 0.25 = 3.
    boxes = gv.Boxes.of(rotated=[(100 + n / 4, 160, 100, 12, np.pi / 4) for n in range(3001)])
    dataset = replace(shapes(), annotations=Annotations.of(boxes, "a", (1280, 320)))
    settings = gv.audit(dataset, model="rt-detr", budgets=True).to_dict()["budgets"]["settings"]
    assert {one["name"]: one["counts"]["small"] for one in settings}["input size 320"] == 0


def test_a_plain_audit_tries_no_setting(monkeypatch):
    monkeypatch.setattr(trials, "try_settings", None)
    assert "budgets" not in gv.audit(table(), model="yolo").to_dict()


def test_the_command_prints_every_row_and_flags_that_adopt_the_cheapest(tmp_path, capsys):
    (path := tmp_path / "boxes.csv").write_text(HEADER + STREET)
    command = ["audit", str(path), "-m", "yolo", "--slice", "256"]
    assert run([*command, "--target", "25%"]) == 0
    printed = capsys.readouterr().out
    assert "slices of 256, overlap 40%" in printed
    flags = shlex.split(printed.rpartition("with: ")[2])
    assert run([*command[:4], *flags, "--json"]) == 0
    adopted = json.loads(capsys.readouterr().out)
    assert (adopted["settings"]["model"]["imgsz"], adopted["total_passes"]) == (960, 1)


def test_the_chart_marks_both_settings_and_finds_a_click():
    report = pickle.loads(pickle.dumps(gv.audit(table(), model="yolo", target="25%", view="budgets")))
    assert {"640, now", "960, cheapest", "Target", "plate"} < set(report.scene().texts())
    found = report.result.budgets
    assert setting_at(found, *places(found)[found.cheapest] + 2) == found.cheapest
    assert setting_at(found, -40, -40) is None
    assert b"<td>input size 960</td><td>cheapest</td>" in report.html()


def test_a_loader_that_ignores_exif_has_its_own_sizes_beside_those_of_slices(tmp_path):
    (exif := Image.Exif())[274] = 6
    Image.new("RGB", (300, 200)).save(tmp_path / "a.jpg")
    Image.new("RGB", (200, 300)).save(tmp_path / "b.jpg", exif=exif)
    found = gv.audit(tmp_path, model="faster-rcnn", budgets=True).result.budgets
    assert {row.choice.kind for row in found.rows} == {"size", "slices"}


@pytest.mark.parametrize("model", ["glm-4.1v", "qwen2.5-vl"])
def test_no_floor_lies_above_the_budget(model, tmp_path):
    file = tmp_path / "a.csv"
    file.write_text("image,width,height,label,x1,y1,x2,y2\na.jpg,2000,1000,a,10,10,14,14\n")
    rows = gv.audit(file, model=model, budgets=True).result.budgets.rows
    budget = {"glm-4.1v": 9633792, "qwen2.5-vl": 12845056}[model]
    floors = [int(row.choice.name.split("=")[1]) for row in rows if row.choice.kind == "floor"]
    assert max(floors) == budget


def test_a_target_that_is_out_of_reach_says_how_to_go_on():
    # A box of 6 px in 2,560 reaches 8 px at an input of 3,414: over four times 320, but not four times 1,280.
    boxes = gv.Boxes.of([[0, 0, 6, 6], [20, 0, 40, 20]], "bolt")
    dataset = replace(shapes(), annotations=Annotations.of(boxes, "a", (2560, 2560)))
    first = gv.audit(dataset, model="yolo", settings={"imgsz": 320}, target="0%")
    assert any("look again" in text for text in first.findings)
    assert any(text.endswith(": bolt in a and 1 more.") for text in first.findings)
    again = gv.audit(dataset, model="yolo", settings={"imgsz": 1280}, target="0%")
    assert again.result.budgets.cheapest is not None


@pytest.mark.parametrize("width", [1040, 376])
def test_no_label_of_a_crowded_chart_covers_a_dot(width):
    found = gv.audit(table(), model="phi-3.5-vision", budgets=True).result.budgets
    cell = arrange(budgets_scene(found, width), (width, 600))[0][0]
    labels = place_labels(cell.panel.marks, cell.to_stage, cell.stage)
    others = np.array([label.rect for label in labels if "now" not in label.text])[:, None]
    dots = cell.to_stage.points(places(found))
    assert len(dots) > 10 and len(others) == len(labels) - 1
    assert any("slice" in label.text for label in labels)
    assert not ((others[..., :2] < dots) & (dots < others[..., 2:])).all(axis=2).any()


def test_cropped_polygons_count_as_in_an_audit_at_that_setting():
    random = np.random.default_rng(5)
    rings = random.uniform((100, 20), (180, 300), (300, 1, 2)) + random.uniform(-20, 20, (300, 5, 2))
    boxes = replace(gv.Boxes.of(polygons=rings.tolist()), only_polygons=True)
    dataset = replace(shapes(), annotations=Annotations.of(boxes, "a", (600, 320)))
    settings = gv.audit(dataset, model="clip", budgets=True).to_dict()["budgets"]["settings"]
    assert len({one["counts"]["small"] for one in settings}) > 3
    for one in settings:
        adopted = gv.audit(dataset, model="clip", settings=one["set"]).result
        del one["counts"]["trouble"]
        assert one["counts"] == {name: adopted.counts[name] for name in one["counts"]}, one["name"]
