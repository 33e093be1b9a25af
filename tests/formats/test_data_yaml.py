import pytest

from geomviz.features.audit.sources import load_dataset
from tests.datasets import CENTRED, jpeg, voc, written


def splits(root, *names):
    pairs = (("images/{}/a.jpg", jpeg(40, 20)), ("labels/{}/a.txt", CENTRED))
    return {root + pattern.format(name): content for name in names for pattern, content in pairs}


@pytest.mark.parametrize("key", ["validation", "valid", "minival", "test-dev", "night"])
def test_a_split_may_have_any_name(tmp_path, key):
    text = f"train: images/a\n{key}: images/b\nnames: [images, dog]\nlicense: MIT\nurl: https://x/images/y"
    dataset = load_dataset(written(tmp_path, splits("", "a", "b", "c") | {"d.yaml": text}) / "d.yaml")
    assert (list(dataset.images), dataset.unreadable) == (["images/a/a.jpg", "images/b/a.jpg"], {})


def test_an_absent_split_of_any_name_is_reported(tmp_path):
    root = written(tmp_path, splits("", "a") | {"d.yaml": "train: images/a\nnight: images/b"})
    assert list(load_dataset(root / "d.yaml").unreadable) == ["images/b"]


@pytest.mark.parametrize("path", ["sets/x", "../sets/x", ".cache/x"])
def test_path_is_from_the_working_directory_or_from_the_file(tmp_path, monkeypatch, path):
    text = f"path: {path}\ntrain: images/a\nnames: [cat, dog]"
    monkeypatch.chdir(written(tmp_path, splits(f"{path.removeprefix('../')}/", "a") | {"cfg/d.yaml": text}))
    assert load_dataset("cfg/d.yaml").annotations.boxes.labels == ["dog"]


def test_splits_are_not_gathered_from_two_places(tmp_path, monkeypatch):
    text = "path: .\ntrain: images/a\ntest: images/b"
    monkeypatch.chdir(written(tmp_path, splits("x/", "a") | splits("", "b") | {"x/d.yaml": text}))
    dataset = load_dataset("x/d.yaml")
    assert (list(dataset.images), list(dataset.unreadable)) == (["images/a/a.jpg"], ["images/b"])


@pytest.mark.parametrize("train", ["images/a", "train.txt"])
def test_labels_of_another_kind_and_cvats_list(tmp_path, train):
    files = splits("", "a") | {"images/a/b.jpg": jpeg(40, 20), "labels/a/b.xml": voc("b.jpg", 40, 20)}
    files |= {"train.txt": "data/images/a/a.jpg\ndata/images/a/b.jpg", "d.yaml": f"path: .\ntrain: {train}"}
    dataset = load_dataset(written(tmp_path, files) / "d.yaml")
    assert sorted(dataset.annotations.boxes.labels) == ["1", "cup"]
    assert {outcome.kind for outcome in dataset.account.values()} == {"used"}


def test_a_yaml_copied_from_a_chat(tmp_path):
    text = "```yaml\ntrain:\xa0images/a\nnames:\n\t0: cat\n\t1: dog\n```\n"
    root = written(tmp_path, splits("", "a") | {"d.yaml": text})
    assert load_dataset(root / "d.yaml").annotations.boxes.labels == ["dog"]
