from given import COCO, DUMP, LABELS, PHOTO, config, drop, photo, text

from geomviz.geometry.boxes import Boxes
from geomviz.pixels import examples
from geomviz.pixels.photo import Photo
from geomviz.recipes.presets import preset
from geomviz.workspace.links import follow, link_of
from geomviz.workspace.models import OwnModel
from geomviz.workspace.state import Workspace

MINE = Boxes.of([[1, 2, 3, 4]], ["mine"])


def nudged(workspace):
    return workspace.with_boxes(workspace.boxes.moved_to(workspace.boxes.xyxy + 1))


def test_a_typed_size_has_no_boxes():
    assert len(Workspace().with_photo(Photo.of_size(640, 480)).boxes) == 0


def test_an_examples_boxes_stay_with_it_after_a_nudge():
    workspace = nudged(nudged(Workspace()))
    assert workspace.with_photo(examples.photo("cat")).boxes.labels == ["eye", "eye", "nose", "ear"]
    assert len(workspace.with_photo(PHOTO).boxes) == 0


def test_an_examples_nudged_boxes_stay_with_it_after_a_link_too():
    xyxy = Workspace().boxes.xyxy.copy()
    xyxy[0] += 1
    for boxes, following in ((Boxes.of(xyxy), 0), (MINE, len(MINE))):
        opened, _ = follow(link_of(Workspace().with_boxes(boxes)), "crops")
        assert (len(opened.boxes), len(drop(opened, PHOTO).boxes)) == (len(boxes), following)


def test_boxes_that_the_user_gave_follow_to_another_photo():
    drawn = Workspace().with_photo(PHOTO).with_boxes(MINE)
    assert drawn.with_photo(examples.photo("cat")).boxes is MINE
    scaled = drop(None, PHOTO, LABELS).with_photo(Photo.of_size(100, 200))
    assert scaled.boxes.xyxy[0].tolist() == [25, 50, 75, 150]


def test_a_file_of_many_images_gives_each_photo_its_own_boxes():
    workspace = drop(None, COCO)
    assert workspace.box_state.waiting.entries == ("a.png", "b.png")
    first = workspace.with_photo(photo("a.png"))
    assert first.boxes.xyxy.tolist() == [[1, 2, 11, 22]]
    assert len(nudged(first).with_photo(photo("b.png")).boxes) == 2
    assert len(first.with_photo(PHOTO).boxes) == 0


def test_a_worst_cases_boxes_stay_with_its_photo():
    assert len(Workspace().with_case(PHOTO, MINE).with_photo(photo("other.png")).boxes) == 0


def test_edited_boxes_are_saved_with_their_files_annotations():
    workspace = nudged(drop(None, photo("a.png"), COCO))
    annotations = workspace.box_state.annotations(workspace.photo)
    assert (annotations.boxes.xyxy.tolist(), annotations.reading.format) == ([[2, 3, 12, 23]], "coco")


def test_ground_truth_goes_with_its_photo_and_old_text_yields_to_a_file():
    workspace = Workspace().with_settings("diagnose_boxes", {"truth": "1,2,3,4", "file": "5 6 7 8"})
    assert workspace.with_photo(PHOTO).settings == {"diagnose_boxes.file": "5 6 7 8"}
    assert drop(workspace, text("new.txt", "1 2 30 40")).settings == {"diagnose_boxes.truth": "1,2,3,4"}


def test_a_lesson_gives_everything_back_and_uploads_during_it_stay():
    own = drop(None, PHOTO, LABELS).with_settings("pyramid", {"levels": 3})
    view = follow({"image": "634x634", "model": "internvl", "boxes": "[]"}, "crops")[0]
    second = own.in_lesson("one", view).with_boxes(MINE).in_lesson("two", view)
    after = second.after_lesson()
    assert (after.photo, after.boxes, after.settings) == (own.photo, own.boxes, own.settings)
    after = drop(second, photo("new.png", (100, 200)), DUMP, config(300)).after_lesson()
    assert (after.photo.name, after.dump, [*after.models]) == ("new.png", DUMP, ["model"])
    assert (after.boxes.xyxy[0].tolist(), after.settings) == ([25, 50, 75, 150], own.settings)


def test_a_pipeline_edited_in_a_lesson_does_not_replace_the_users_model():
    own = drop(None, config(300))
    during = own.in_lesson("one", Workspace()).with_model("model", OwnModel.of_rules(preset("yolo")))
    assert during.after_lesson().models == own.models
