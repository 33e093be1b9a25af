"""The columns that stand for dictionaries of files, against dictionaries."""

import pickle
import tracemalloc
import weakref

import numpy as np
import pytest

from geomviz.core.files import File
from geomviz.features.audit.sources import load_dataset
from geomviz.formats import label_files, pairing
from geomviz.formats.boxes import on_disk
from geomviz.formats.listing import Chained, Listing
from tests.datasets import CENTRED, as_files, coco, contents, jpeg, voc, written


def test_listings_that_are_thinned_out_and_chained_are_the_same_mapping():
    numbers = Listing.of({"d": 4, "a": 1, "c": 3, "b": 2, "e": 5})
    some = numbers.where(name != "b" for name in numbers).at(np.array([0, 2, 3]))
    whole, expected = Chained({"z": 0}, some, Listing()), {"z": 0, "a": 1, "d": 4, "e": 5}
    for mapping in whole, pickle.loads(pickle.dumps(whole)):
        assert (len(mapping), list(mapping.items())) == (4, list(expected.items()))
        assert [mapping.get(name) for name in "abcdefz"] == [expected.get(name) for name in "abcdefz"]
        assert (4 in mapping.values(), 2 in mapping.values()) == (True, False)


def test_names_with_one_hash_are_told_apart(monkeypatch):
    monkeypatch.setattr(pairing, "hash", len, raising=False)
    index = pairing.ImageIndex(["a.jpg", "b.jpg", "b.png", "c.jpg"])
    assert index.paired([["c.txt"], ["b.txt"], ["b.png"], ["d.txt"], ["a"]]).tolist() == [3, -1, 2, -1, 0]


@pytest.mark.parametrize("gathered", [1, 3, 100])
def test_files_keep_their_images_and_order_whatever_lies_between_them(gathered, monkeypatch):
    monkeypatch.setattr(label_files, "_GATHERED", gathered)
    labels = {"a.txt": CENTRED, "a.xml": voc("a.jpg", 40, 20), "b.txt": "1 0.5 x 1 1", "c.txt": CENTRED}
    labels |= {"d.xml": voc("d.jpg", 40, 20), "e.txt": CENTRED * 2}
    dataset = load_dataset(as_files(labels | {f"{name}.jpg": jpeg(40, 20) for name in "abcde"}))
    box = ("1", 10, 5, 30, 15)
    expected = {"a.jpg": [box], "c.jpg": [box], "e.jpg": [box, box], "d.jpg": [("cup", 0, 0, 10, 20)]}
    assert list(contents(dataset).items()) == [*expected.items(), ("b.jpg", [])]
    unused = {name: outcome.kind for name, outcome in dataset.account.items() if outcome.kind != "used"}
    assert unused == {"b.txt": "unreadable", "a.xml": "skipped"}


@pytest.mark.slow
@pytest.mark.parametrize("given", ["", "data.yaml"])
def test_a_further_image_of_a_faulty_folder_takes_less_than_twice_its_labels(given, tmp_path, monkeypatch):
    monkeypatch.setattr(label_files, "_TOGETHER", 32)
    monkeypatch.setattr(label_files, "_GATHERED", 256)
    text, image = "1 0.512345 0.512345 0.212345 0.212345\n" * 7, jpeg(8, 8)

    def peak(first, past):
        files = {f"labels/{n:012}.txt": text if n % 200 else "1 0.5 x 1 1" for n in range(first, past)}
        files |= {f"images/{n:012}.jpg": image for n in range(first, past) if n != 1}
        written(tmp_path, files | {"data.yaml": "train: images/\nnames: [a, b]"})
        tracemalloc.start()
        try:
            boxes = load_dataset(tmp_path / given).annotations.boxes
            assert (len(boxes), "xyxy" in vars(boxes)) == (7 * (past - past // 200 - 1), False)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(0, 200)  # for the imports
    assert -peak(200, 4000) + peak(4000, 8000) < 2 * 4000 * len(text)


def test_a_large_text_file_in_a_folder_is_never_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(on_disk, "LEFT_ON_DISK", 2**16)
    monkeypatch.setattr(on_disk.OnDisk, "data", property(lambda _: pytest.fail("It was read whole.")))
    text = "".join(f"images/{n:040}.jpg 1,2,30,40,0 5,6,70,80,1\n" for n in range(1200))
    dataset = load_dataset(written(tmp_path, {"train.txt": text}))
    assert contents(dataset) == contents(load_dataset([File("train.txt", text.encode())]))
    assert len(dataset.annotations.boxes) == 2400


def test_cycles_that_a_reader_leaves_do_not_pile_up(monkeypatch):
    class Cycle:
        pass

    alive, totals, read = weakref.WeakSet(), [], label_files.read_raw

    def leaking(*given):
        alive.add(cycle := Cycle())
        cycle.itself = cycle
        totals.append(len(alive))
        return read(*given)

    monkeypatch.setattr(label_files, "read_raw", leaking)
    monkeypatch.setattr(label_files, "_TOGETHER", 4)
    load_dataset(as_files({f"{n}.json": coco(f"{n}.jpg") for n in range(20)}))
    assert (len(totals), max(totals)) == (20, 4)
