from geomviz.ui.frame import file_first


def test_a_table_shows_each_images_file_and_its_folder_last():
    shown = file_first({"Image": ["set/train/a.jpg", "b.jpg"], "Box": [1, 2]})
    assert [*shown.items()] == [("Image", ["a.jpg", "b.jpg"]), ("Box", [1, 2]), ("Folder", ["set/train", ""])]
    assert file_first({"Image": ["a.jpg"]}) == {"Image": ["a.jpg"]}
