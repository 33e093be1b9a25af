import json

import geomviz as gv


def test_the_json_and_the_report_state_the_settings(tmp_path):
    coco = {"images": [{"id": 1, "file_name": "a.jpg", "width": 64, "height": 48}], "categories": []}
    coco["annotations"] = [{"image_id": 1, "category_id": 1, "bbox": [1, 2, 30, 40]}]
    (labels := tmp_path / "labels.json").write_text(json.dumps(coco))
    chosen = {"min_side": 3.5, "tolerance": 2, "fail_on": "small"}
    report = gv.audit(labels, model="yolo", settings={"imgsz": 320}, read={"form": "xyxy"}, **chosen)

    settings = report.to_dict()["settings"]
    assert settings["model"]["imgsz"] == 320
    assert (settings["min_side"], settings["tolerance"], settings["fail_on"]) == (3.5, 2, ["small"])
    assert [(one["format"], one["form"]) for one in settings["readings"]] == [("coco", "corners")]
    html = report.html().decode()
    for words in ("imgsz</td><td>320", "3.5 px at the model", "<td>2 px", "x1, y1, x2, y2 in pixels"):
        assert words in html
