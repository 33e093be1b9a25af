import pytest

from geomviz import BoxFile, InputError
from geomviz.core.files import File
from geomviz.formats.boxes.names import find_names, read_names
from geomviz.formats.inputs import load_annotations


@pytest.mark.parametrize(
    "text",
    [
        "no\r\nwine glass\r\n\r\n",
        "0: no\n1: wine glass",
        "nc: 2\nnames: [no, wine glass]",
        "path: .\nnames:\n  1: wine glass\n  0: no",
        '{"id2label": {"0": "no", "1": "wine glass"}}',
        '{"categories": [{"id": 0, "name": "no"}, {"id": 1, "name": "wine glass"}]}',
    ],
)
def test_forms_of_a_class_list(text):
    assert read_names(File("n", text.encode())).classes == {"0": "no", "1": "wine glass"}


@pytest.mark.parametrize(
    "text", ["", "0 0.5 0.5 0.2 0.2", "<annotation/>", "path: .", "names: [a", '{"a": 1}']
)
def test_other_files_are_refused(text):
    with pytest.raises(InputError):
        read_names(File("n", text.encode()))


@pytest.mark.parametrize("names", [["1 euro", "2 euro"], ["<unk>", "car [red]"]])
def test_odd_names_stay_as_they_are(names):
    assert list(read_names(File("n", "\n".join(names).encode())).classes.values()) == names


def test_a_class_without_a_name_keeps_its_number():
    labels = File("f", b"0 .5 .5 .1 .1\n7 .5 .5 .1 .1")
    annotations = load_annotations(BoxFile(labels, names=File("n", b"cup")), (9, 9))
    assert annotations.boxes.labels == ["cup", "7"]
    assert "n has no name for class 7." in [finding.text for finding in annotations.findings]


def test_coco_instances_name_the_classes_and_images_of_results():
    results = File("f", b'[{"image_id": 5, "category_id": 3, "bbox": [1, 2, 3, 4]}]')
    instances = (
        b'{"categories": [{"id": 3, "name": "cup"}],'
        b' "images": [{"id": 5, "file_name": "a.jpg", "width": 8, "height": 6}]}'
    )
    annotations = load_annotations(BoxFile(results, names=File("n", instances)))
    assert (annotations.boxes.labels, annotations.image_names) == (["cup"], ("a.jpg",))
    assert annotations.image_sizes.tolist() == [[8, 6]]


def test_names_are_found_only_where_they_are_unambiguous(tmp_path):
    (labels := tmp_path / "labels" / "val").mkdir(parents=True)
    (tmp_path / "data.yaml").write_text("names: [cup]")
    assert find_names(labels / "a.txt").classes == {"0": "cup"}
    assert find_names(tmp_path / "elsewhere" / "a.txt") is None
    (tmp_path / "obj.names").write_text("spoon")
    assert find_names(labels / "a.txt") is None
    (labels / "classes.txt").write_text("fork")
    assert find_names(labels / "a.txt").classes == {"0": "fork"}
