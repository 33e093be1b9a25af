"""Any sequence of actions, against a plain list of what the user had after each."""

from given import BROKEN, COCO, DUMP, LABELS, NAMES, PHOTO, RESULTS, config, drop, photo, yolo_folder
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from geomviz.core.files import File
from geomviz.geometry.boxes import Boxes
from geomviz.pixels import examples
from geomviz.pixels.photo import Photo
from geomviz.workspace import history, store
from geomviz.workspace.history import History
from geomviz.workspace.in_use import in_use
from geomviz.workspace.links import follow, left_out, link_of
from geomviz.workspace.saved import opened, saved
from geomviz.workspace.state import Workspace

DROPS = [
    *([file] for file in (PHOTO, photo("a.png"), LABELS, NAMES, COCO, RESULTS, BROKEN, DUMP)),
    [config(300)],
    [config(200)],
    [File("notes.jpg", b"no photo")],
    [photo("b.png"), COCO],
    yolo_folder("set", "kettle"),
]


def linked(workspace):
    """What a link holds."""
    models = {group: own.recipe.key for group, own in workspace.models.items()}
    boxes = workspace.boxes
    # Pyramid's page names its mode as it is drawn, and a link that names none is of the first release.
    settings = {name: text for name, text in workspace.settings.items() if name != "pyramid.mode"}
    return workspace.photo.size, boxes.xyxy.tolist(), boxes.labels, settings, models


def content(workspace):
    """All that the user gave, as plain values."""
    files = [workspace.photo_file, workspace.dump, *(one.files for one in workspace.dataset)]
    latest = workspace.box_state.latest
    given = [(item.role, item.name) for item in in_use(workspace)]
    return linked(workspace), workspace.photo.name, files, given, latest and (latest.file, latest.reading)


class Use(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.history = History(Workspace())
        self.seen, self.place = [content(self.now)], 0

    @property
    def now(self):
        return self.history.present

    def act(self, workspace):
        steps, self.history = len(self.history.past), self.history.then(workspace)
        if len(self.history.past) == steps:
            assert content(workspace) == self.seen[self.place], "a change that cannot be undone"
        else:
            self.place += 1
            self.seen[self.place :] = [content(workspace)]

    @rule(files=st.sampled_from(DROPS))
    def open_files(self, files):
        self.act(drop(self.now, *files))

    @rule(image=st.sampled_from([examples.photo("cat"), examples.photo("coffee"), Photo.of_size(64, 48)]))
    def pick_photo(self, image):
        self.act(self.now.with_photo(image))

    @rule(x=st.integers(0, 9), keep=st.integers(0, 3))
    def edit_boxes(self, x, keep):
        boxes = self.now.boxes.take(slice(keep))
        self.act(
            self.now.with_boxes(boxes.moved_to(boxes.xyxy + x) if len(boxes) else Boxes.of([x, 0, 20, 20]))
        )

    @rule(
        choice=st.sampled_from([{"order": "yx"}, {"format": "voc"}, {"format": "auto"}, {"entry": "b.png"}])
    )
    def read_another_way(self, choice):
        self.act(self.now.with_reading(**choice))

    @rule(name=st.sampled_from(["clip", "yolo", None]), group=st.sampled_from(["model", "model_b"]))
    def choose_model(self, name, group):
        self.act(self.now.with_model(group, name))

    @rule(name=st.sampled_from(["file", "truth"]), value=st.sampled_from(["1,2,3,4", "1 " * 2500]))
    def type_text(self, name, value):
        self.act(self.now.with_settings("diagnose_boxes", {name: value}))

    @rule(number=st.integers(0, 5))
    def remove(self, number):
        if items := list(in_use(self.now)):
            self.act(items[number % len(items)].remove(self.now))

    @rule(page=st.sampled_from(["crops", "audit", "diagnose"]), tab=st.sampled_from([None, "Code"]))
    def look_elsewhere(self, page, tab):
        before = self.history
        self.act(self.now.at(page).with_tab(tab))
        assert (self.history.past, self.history.future) == (before.past, before.future)

    @precondition(lambda self: not self.now.lesson)
    @rule(leave=st.booleans())
    def take_a_lesson(self, leave):
        before = content(self.now)
        self.act(self.now.in_lesson("odd-size", follow({"image": "153x153"}, "pyramid")[0]))
        self.act(self.now.with_settings("pyramid", {"levels": 3}))
        assert content(self.now.after_lesson()) == before
        if leave:
            self.act(self.now.after_lesson())

    @rule()
    def undo(self):
        self.history, self.place = self.history.undone(), max(self.place - 1, 0)

    @rule()
    def redo(self):
        self.history, self.place = self.history.redone(), min(self.place + 1, len(self.seen) - 1)

    @rule()
    def save_and_open(self):
        assert content(opened(File("saved.geomviz", saved(self.now)))) == content(self.now)

    @invariant()
    def the_present_is_what_the_user_had_then(self):
        assert content(self.now) == self.seen[self.place]
        assert (len(self.history.past), len(self.history.future)) == (
            self.place,
            len(self.seen) - 1 - self.place,
        )

    @invariant()
    def a_link_is_whole_or_says_what_it_lacks_and_gives_no_file_away(self):
        theirs, notices = follow(link_of(self.now), self.now.page)
        assert len(notices) == len(left_out(self.now))
        assert "text" in left_out(self.now) or linked(theirs) == linked(self.now)
        assert (theirs.photo_file, theirs.dump, theirs.dataset, theirs.box_state.latest) == (
            None,
            None,
            (),
            None,
        )

    @invariant()
    def an_edited_address_keeps_the_tabs_own_files(self):
        edited, notices = follow(link_of(self.now) | {"window.kernel": "5"}, self.now.page, own=self.now)
        assert linked(edited) == linked(self.now.with_settings("window", {"kernel": 5}))
        assert (edited.photo, edited.dump, edited.dataset) == (
            self.now.photo,
            self.now.dump,
            self.now.dataset,
        )
        assert not notices


TestUse = Use.TestCase
TestUse.settings = settings(max_examples=40, stateful_step_count=25)


def test_steps_are_named_for_what_they_did():
    done = History(Workspace())
    for action in (
        lambda w: drop(w, PHOTO),
        lambda w: drop(w, LABELS),
        lambda w: w.with_boxes(w.boxes.take(slice(1))),
        lambda w: w.with_model("model", "yolo"),
        lambda w: w.with_settings("model", {"imgsz": 320}),
    ):
        done = done.then(action(done.present))
    names = ["opening mine.png", "opening mine.txt", "deleting a box", "choosing yolo", "imgsz = 320"]
    assert [step.name for step in done.past] == names


def test_undo_returns_to_a_page_only_if_the_action_left_it():
    case = History(Workspace(page="audit")).then(Workspace().with_case(PHOTO, Boxes.of()))
    assert (case.undone().present.page, case.undone().redone().present.page) == ("audit", "crops")
    opened_here = History(Workspace()).then(drop(None, PHOTO))
    assert opened_here.then(opened_here.present.at("pyramid")).undone().present.page == "pyramid"


def test_the_history_is_bounded_in_steps_and_in_bytes(monkeypatch):
    done = History(Workspace())
    for n in range(history.MOST_STEPS + 20):
        done = done.then(done.present.with_settings("pyramid", {"levels": n}))
    assert len(done.past) == history.MOST_STEPS
    monkeypatch.setattr(history, "MOST_BYTES", 25_000)
    for n in range(6):
        done = done.then(done.present.with_dump(File(f"{n}.bin", bytes(10_000))))
    assert [step.workspace.dump.name for step in done.past] == ["3.bin", "4.bin"]
    done = done.then(done.present.with_dump(File("large.bin", bytes(99_000))))
    assert done.then(done.present.with_dump(None)).undone().present.dump.name == "large.bin"


def test_the_store_is_bounded_in_time_and_in_bytes(monkeypatch):
    now = [0]
    kept = store.Store(lambda: now[0])
    monkeypatch.setattr(store, "MOST_BYTES", 25_000)
    first, second, third = (History(Workspace(dump=File("a.bin", bytes(10_000)))) for _ in range(3))
    for key, one in (("a", first), ("b", second), ("b again", second), ("b once more", second)):
        kept.put(key, one)
    assert kept.get("a") is first
    kept.put("c", third)
    assert [kept.get(key) for key in ("a", "b", "c", "")] == [None, second, third, None]
    now[0] = store.MOST_SECONDS + 1
    assert kept.get("c") is None
